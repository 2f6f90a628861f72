package perform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// maxListed bounds the changes and paths in a result. Scope is checked on all of them.
const maxListed = 1000

// start is how a writer's worktree was when it was handed over.
type start struct {
	Tree      string
	Conflicts []string
	Setup     string // why setup failed on the carried edits
	Excluded  []string
	Token     string // tells this lease from a later one, made after the pool was deleted
}

// write prepares a worktree, has it worked in, and snapshots it however that ended.
func (t *try) write(work func(start) error) error {
	begun, err := t.handOver()
	if err != nil {
		if dir := t.Last().Dir; dir != "" { // an earlier scheduler handed it over
			t.res.Paths = []string{dir}
			err = fmt.Errorf("cannot reach the work, which stays in %s: %w", dir, err)
		}
		return err
	}
	outcome := work(begun)
	if _, err := os.Stat(t.tree.Dir); errors.Is(err, fs.ErrNotExist) || !t.ownsTree() {
		return errTreeGone
	}
	whole := t.tree.Intact()
	if err := t.snapshot(begun, whole); err != nil {
		t.res.Paths = []string{t.tree.Dir}
		return fmt.Errorf("cannot save the work, which stays in %s: %w", t.tree.Dir, err)
	}
	if !whole {
		return faultf(ledger.Crashed, "its folder stopped being a worktree while it ran; the files that were left are saved")
	}
	if _, known := errors.AsType[*fault](outcome); outcome != nil && !known {
		t.res.Paths = []string{t.tree.Dir} // something of the step may still be writing there
	}
	return outcome
}

func (t *try) handOver() (begun start, err error) {
	if err = t.lease(trees.Work, t.lastDir()); err != nil {
		return begun, err
	}
	if begun, err = remember(t, "start", t.prepare); err != nil {
		return begun, err
	}
	t.token = begun.Token
	return begun, t.place()
}

// lastDir returns the worktree in which the conversation last ran: its paths are in the agent's memory.
func (t *try) lastDir() string {
	if s := t.session(); s != nil {
		return s.Dir
	}
	return ""
}

func (t *try) prepare() (s start, err error) {
	if t.Flow == "" {
		if err := t.CheckTip(t.ctx, t.journal); err != nil {
			return s, err
		}
	}
	carry := t.Commit
	for _, earlier := range t.Tries {
		if earlier.Result != nil && earlier.Result.Snapshot != "" {
			carry = earlier.Result.Snapshot
		}
	}
	if carry == "" {
		s.Tree, err = t.Repo.Tree(t.ctx, t.Base)
	} else if merged, mergeErr := t.Repo.Merge(t.ctx, t.Base, carry); mergeErr == nil {
		s.Tree, s.Conflicts = merged.Tree, merged.Conflicts
	} else {
		err = mergeErr
	}
	if err != nil {
		return s, err
	}
	state := trees.State{Head: t.Base}
	if carry != "" { // a plain commit is checked out several times as fast as a tree
		state.Tree = s.Tree
	}
	// A workflow's own terms approve its calls, not the project's commands.
	err = t.ready(state, t.Flow == "")
	if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.SetupFailed && (carry != "" || t.Kind == ledger.JobManual) {
		s.Setup, err = f.Text, nil // the edits may be what broke it, and only a worker can mend them
	}
	s.Excluded, s.Token = slices.Concat(t.tree.Copied(), t.tree.Made()), t.tree.Token()
	return s, err
}

func (t *try) place() error {
	if t.Last().Dir != "" {
		return nil
	}
	return t.journal.Update(func(tx *ledger.Tx) error {
		tx.Add(&ledger.JobPlaced{Job: t.Name, Dir: t.tree.Dir})
		return nil
	})
}

func (t *try) snapshot(begun start, whole bool) error {
	_ = agent.Sweep(t.tree.Dir) // what it misses, the scope check finds
	snap, err := t.Repo.Snapshot(t.ctx, t.tree.Dir, t.Base, begun.Excluded, "foreman: snapshot of "+t.name)
	if err == nil && !whole {
		snap.Tree, snap.Commit, err = t.salvage(begun, snap.Tree)
	}
	if err != nil {
		return err
	}
	if err := t.keep(snap.Commit); err != nil {
		return err
	}
	if snap.Patch != "" {
		snap.Unsaved = append(listed(snap.Unsaved), "saved as "+snap.Patch)
	}
	changes, err := t.Repo.Changes(t.ctx, t.Base, snap.Commit)
	t.res.Snapshot, t.res.Wrote, t.res.Changes = snap.Commit, snap.Tree != begun.Tree, listed(changes)
	t.res.Unsaved, t.res.Conflicts = snap.Unsaved, listed(begun.Conflicts)
	return err
}

// salvage lays what is left of a damaged worktree over how it began: a file that is missing there is no edit.
func (t *try) salvage(begun start, left string) (tree, commit string, err error) {
	entries, err := t.Repo.Entries(t.ctx, left)
	if err != nil {
		return "", "", err
	}
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	if tree, err = t.Repo.Overlay(t.ctx, begun.Tree, left, paths); err != nil {
		return "", "", err
	}
	commit, err = t.Repo.CommitTree(t.ctx, tree, []string{t.Base}, "foreman: what was left of "+t.name, false)
	return tree, commit, err
}

func listed[T any](items []T) []T { return items[:min(len(items), maxListed)] }

// lend waits until the user is done with the worktree. Not even a cancel takes it from under them.
func (t *try) lend(start) error {
	t.res.Word = string(verify.Done)
	return lock.Freed(t.ctx, site.TakeoverLock(t.journal, t.Ticket))
}

// Excluded returns the paths that are left out of a live writer's snapshots.
func Excluded(j *ledger.Journal, job *ledger.Job) ([]string, error) {
	t := &try{journal: j, name: site.TryName(job.Name, len(job.Tries))}
	begun, err := remember(t, "start", func() (start, error) { return start{}, errors.New("its worktree is not ready yet") })
	return begun.Excluded, err
}
