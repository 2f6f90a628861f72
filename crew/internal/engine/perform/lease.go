package perform

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
)

// Owner names a job's latest try across runs. Its worktree is leased under that name.
func Owner(run string, job *ledger.Job) string {
	return run + "/" + site.TryName(job.Name, len(job.Tries))
}

// ParseOwner is the inverse of Owner.
func ParseOwner(owner string) (run, job string, try int, ok bool) {
	run, rest, _ := strings.Cut(owner, "/")
	i := strings.LastIndexByte(rest, '/')
	if i < 0 {
		return "", "", 0, false
	}
	try, err := strconv.Atoi(rest[i+1:])
	return run, rest[:i], try, err == nil && try > 0
}

// Unsaved reports whether a try's worktree may hold the only copy of some work.
func Unsaved(job *ledger.Job, res *ledger.Result) bool {
	return job.Call != nil && job.Call.Write && res.Fault == ledger.Broken && len(res.Paths) > 0
}

// Release gives back the worktree and scratch folder of a try whose result is in the journal.
func Release(s *site.Site, owner string, job *ledger.Job, res *ledger.Result) error {
	if job.Kind == ledger.JobAdvance || Unsaved(job, res) {
		return nil
	}
	return errors.Join(os.RemoveAll(scratchDir(s, owner)), s.Pool.Around(job.Last().Dir).Release(owner))
}

// scratchDir is a try's own folder outside the repository. Its name is short,
// because programs make sockets in it, whose paths are limited.
func scratchDir(s *site.Site, owner string) string {
	sum := sha256.Sum256([]byte(s.Repo.Common + "\x00" + owner))
	return filepath.Join(s.Env.StateHome(), "foreman", "tmp", fmt.Sprintf("%x", sum[:5]))
}
