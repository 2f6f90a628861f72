package perform

import (
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// Claim names the workspace of a job's latest try. Its owner is RUN/JOB/TRY.
func Claim(run string, job *ledger.Job) runner.Claim {
	return runner.Claim{Owner: run + "/" + site.TryName(job.Name, len(job.Tries)), Dir: job.Last().Dir}
}

// FindTry returns the job whose try owns a workspace, and that try's result, which is nil while it runs.
// The job is nil if the owner is no try, or if its run cannot be read.
func FindTry(s *site.Site, owner string) (*ledger.Job, *ledger.Result) {
	id, rest, _ := strings.Cut(owner, "/")
	n, _ := strconv.Atoi(path.Base(rest))
	if run, err := s.Store.Journal(id).Read(); err == nil {
		if job := run.Job(path.Dir(rest)); job != nil && n >= 1 && n <= len(job.Tries) {
			return job, job.Tries[n-1].Result
		}
	}
	return nil, nil
}

// Unsaved reports whether a try's workspace may hold the only copy of some work.
func Unsaved(job *ledger.Job, res *ledger.Result) bool {
	return job.Call != nil && job.Call.Write && res.Fault == ledger.Broken && len(res.Paths) > 0
}

// Release gives back the workspace of a try whose result is in the journal, unless it holds unsaved work.
func Release(ctx context.Context, s *site.Site, c runner.Claim, job *ledger.Job, res *ledger.Result) error {
	if job.Kind == ledger.JobAdvance || Unsaved(job, res) {
		return nil
	}
	return GiveUp(ctx, s, c)
}
