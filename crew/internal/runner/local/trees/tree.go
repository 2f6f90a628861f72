package trees

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Tree is a leased worktree.
type Tree struct {
	Dir  string
	Slot int // unique among the repository's worktrees, from 1

	pool  *Pool
	use   runner.Use
	token string
}

// record is what the pool remembers of a worktree, outside it.
type record struct {
	Config []byte `json:"config,omitempty"` // config.worktree as git created it

	Token   string       `json:"token,omitempty"` // the lease whose Reset finished last; empty during one
	State   runner.State `json:"state,omitzero"`
	Flat    bool         `json:"flat,omitempty"` // the state has no submodule
	Sparse  bool         `json:"sparse,omitempty"`
	Keys    string       `json:"keys,omitempty"` // git-crypt's, with which the files were written
	Copied  []string     `json:"copied,omitempty"`
	CopySum string       `json:"copy_sum,omitempty"`

	Setup   string   `json:"setup,omitempty"`   // digest of the inputs of the setup that is in place
	Pending string   `json:"pending,omitempty"` // the same, of one that may be running
	Made    []string `json:"made,omitempty"`
}

// file names one of the pool's own files about the worktree.
func (t *Tree) file(name string) string { return filepath.Join(t.Dir+".state", name) }

func (t *Tree) record() (record, error) {
	var rec record
	err := durable.Load(t.file("record.json"), &rec)
	return rec, err
}

func (t *Tree) save(rec record) error { return durable.Save(t.file("record.json"), rec) }

// locked runs f with the worktree to itself, if the lease still stands. It comes before the pool's lock.
func (t *Tree) locked(ctx context.Context, f func(*git.Repo, record) error) error {
	return withLock(ctx, t.Dir+".lock", func(lock *os.File) error {
		slots, err := t.pool.slots()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(slots, func(l runner.Lease) bool { return l.Token == t.token }) {
			return runner.ErrNoLease
		}
		rec, err := t.record()
		if err != nil {
			return err
		}
		return f(t.pool.repo.Holding(lock), rec)
	})
}

// ready is locked for what needs Reset to have run.
func (t *Tree) ready(ctx context.Context, f func(*git.Repo, record) error) error {
	return t.locked(ctx, func(repo *git.Repo, rec record) error {
		if rec.Token != t.token {
			return fmt.Errorf("%s has not been reset for this owner", t.Dir)
		}
		return f(repo, rec)
	})
}

// Intact reports whether the folder still is a worktree of the repository.
func (t *Tree) Intact() bool {
	gitDir, err := git.Dir(t.Dir)
	if err != nil || !isDir(t.Dir) || realPath(filepath.Dir(gitDir)) != realPath(t.registry()) || registered(gitDir) != realPath(t.Dir) {
		return false
	}
	for _, name := range []string{"HEAD", "commondir"} {
		if info, err := os.Stat(filepath.Join(gitDir, name)); err != nil || info.Size() == 0 {
			return false
		}
	}
	return true
}

// detach leaves a branch that the last user switched to, which git would
// otherwise let nobody else check out or delete. Should it fail, the next Reset does it.
func (t *Tree) detach() {
	gitDir, _ := git.Dir(t.Dir)
	if head, _ := os.ReadFile(filepath.Join(gitDir, "HEAD")); t.Intact() && strings.HasPrefix(string(head), "ref:") {
		_, _ = t.pool.repo.In(t.Dir).Run(context.Background(), "update-ref", "--no-deref", "HEAD", "HEAD")
	}
}

// registry is where git lists linked worktrees, one git directory each.
func (t *Tree) registry() string { return filepath.Join(t.pool.repo.Common, "worktrees") }

// registered returns the folder that a linked worktree's git directory belongs to, if it says.
func registered(gitDir string) string {
	data, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	dotGit := strings.TrimSuffix(string(data), "\n")
	if dotGit == "" {
		return ""
	}
	if !filepath.IsAbs(dotGit) {
		dotGit = filepath.Join(gitDir, dotGit)
	}
	return realPath(filepath.Dir(dotGit))
}

// discard moves the worktree to the trash and unregisters it, in whatever state a kill left it.
// git worktree prune would also drop worktrees of the user's that are on an unmounted disk.
// The caller holds the pool's lock.
func (t *Tree) discard() error {
	trash := filepath.Join(t.pool.dir, "trash")
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	for _, dir := range []string{t.file(""), t.Dir} {
		if isDir(dir) {
			_ = os.Chmod(dir, 0o700) // moving a folder writes to it
		}
		if err := os.Rename(dir, filepath.Join(trash, rand.Text())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	entries, _ := os.ReadDir(t.registry())
	for _, e := range entries {
		gitDir := filepath.Join(t.registry(), e.Name())
		if dir := registered(gitDir); dir == realPath(t.Dir) || dir == "" && e.Name() == filepath.Base(t.Dir) {
			if err := remove(gitDir); err != nil {
				return err
			}
		}
	}
	return nil
}

// build replaces the worktree with an empty one. The caller holds the pool's lock, since git's own
// bookkeeping races; the slow part, the checkout, is left to Reset.
func (t *Tree) build(ctx context.Context, repo *git.Repo, head string) error {
	if err := t.discard(); err != nil {
		return err
	}
	if _, err := repo.Run(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", t.Dir, head); err != nil {
		return err
	}
	gitDir, err := git.Dir(t.Dir)
	if err != nil {
		return err
	}
	var rec record
	if rec.Config, err = os.ReadFile(filepath.Join(gitDir, "config.worktree")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Mkdir(t.file(""), 0o700); err != nil {
		return err
	}
	return t.save(rec)
}

// Copied returns the files that the last Reset copied in. A snapshot must exclude them.
func (t *Tree) Copied() []string {
	rec, _ := t.record() // every operation that makes a worktree usable reports a damaged record
	return rec.Copied
}

// Made returns what setup made: ignored folders as a whole, and other files one by one.
// A snapshot must exclude them.
func (t *Tree) Made() []string {
	rec, _ := t.record()
	return rec.Made
}

// Changed reports whether HEAD is not at head, or any file that is not ignored differs from what
// Reset and setup left. An empty head means the one given to Reset.
func (t *Tree) Changed(ctx context.Context, head string) (bool, error) {
	changed := true
	err := t.ready(ctx, func(repo *git.Repo, rec record) error {
		want, err := repo.Resolve(ctx, cmp.Or(head, rec.State.Head))
		if err != nil || !t.Intact() {
			return err
		}
		if at, err := repo.In(t.Dir).Resolve(ctx, "HEAD"); err != nil || at != want {
			return ctx.Err()
		}
		ours := slices.Concat(rec.Copied, rec.Made)
		if _, index := t.trusted(repo, ""); rec.Flat && repo.Untouched(ctx, t.Dir, index, ours) {
			changed = false
			return nil
		}
		changed, err = repo.Differs(ctx, t.Dir, rec.State.Files(), ours)
		return err
	})
	return changed || err != nil, err
}

// Leased reports whether the lease still stands. Deleting the pool ends it, and the folder may then be another's.
func (t *Tree) Leased() bool {
	slots, err := t.pool.slots() // a damaged list is reported by whatever next changes it
	return err != nil || slices.ContainsFunc(slots, func(l runner.Lease) bool { return l.Token == t.token })
}
