package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// maxListed bounds the changes and paths in a result. Scope is checked on all of them.
const maxListed = 1000

// start is how a writer's workspace was when it was handed over. Its JSON form is stored.
type start struct {
	Tree      string
	Conflicts []string
	Stale     []string // generated files that lost the carried edits, and were not remade
	Setup     string   // why setup failed on the carried edits
	Excluded  []string
	Rescued   rescued `json:",omitzero"`
	Revision  int     // the ticket's
	Fresh     bool    // the snapshot that it was to go on from is gone
	Token     string  // tells this lease from a later one, made after the pool was deleted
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
	var outcome error
	finished := t.finishedBy(begun)
	if finished == nil {
		outcome = work(begun)
	}
	health := t.health()
	if health.Gone && t.stop.Err() != nil { // as in a copy of the repository, which has none of the original's worktrees
		return errStopped
	} else if health.Gone {
		return errWorkspaceLost
	}
	if err := t.snapshot(begun, health.Damaged); err != nil {
		t.res.Paths = []string{t.dir()}
		return fmt.Errorf("cannot save the work, which stays in %s: %w", t.dir(), err)
	}
	if why := t.health().Evicted; why != "" { // so the snapshot is an earlier one, whatever the worker said
		return faultf(ledger.Evicted, "%s", why)
	}
	if finished != nil {
		t.takeReport(finished, begun)
	}
	if health.Damaged {
		return faultf(ledger.Crashed, "its folder stopped being a worktree while it ran; the files that were left are saved")
	}
	if _, known := errors.AsType[*fault](outcome); outcome != nil && !known {
		t.res.Paths = []string{t.dir()} // something of the step may still be writing there
	}
	return outcome
}

func (t *try) handOver() (begun start, err error) {
	saved, err := t.rescue()
	if err != nil {
		return begun, err
	}
	if err = t.acquire(runner.Work, t.lastDir()); err != nil {
		return begun, err
	}
	begun, err = remember(t.steps, "start", func() (start, error) { return t.prepare(saved) })
	if err != nil {
		return begun, err
	}
	t.token = begun.Token
	if t.Kind == ledger.JobManual && t.Last().Dir == "" {
		t.restoreConversation(t.session())
	}
	return begun, t.place()
}

// lastDir returns the worktree in which the conversation last ran: its paths are in the agent's memory.
func (t *try) lastDir() string {
	if s := t.session(); s != nil {
		return s.Dir
	}
	return ""
}

func (t *try) prepare(saved rescued) (s start, err error) {
	if t.Purpose != ledger.ForWorkflow {
		s.Revision = t.ticket().Revision
		if err := t.CheckTip(t.ctx, t.journal); err != nil {
			return s, err
		}
	}
	s.Rescued = saved
	carry := cmp.Or(saved.Snapshot, t.Commit)
	for _, earlier := range t.Tries {
		if earlier.Result != nil && earlier.Result.Snapshot != "" {
			carry = earlier.Result.Snapshot
		}
	}
	if carry != "" && t.Repo.Lacks(t.ctx, carry) {
		t.warn("%s starts afresh: git no longer has the snapshot %.10s of its earlier work", cmp.Or(t.Ticket, t.Flow), carry)
		carry, s.Fresh = "", true
	}
	if carry == "" {
		s.Tree, err = t.Repo.Tree(t.ctx, t.Base)
	} else if merged, mergeErr := t.carry(carry); mergeErr == nil {
		s.Tree, s.Conflicts, s.Stale = merged.Tree, merged.Conflicts, merged.Stale
	} else {
		err = mergeErr
	}
	if err != nil {
		return s, err
	}
	state := runner.State{Head: t.Base}
	if carry != "" { // a plain commit is checked out several times as fast as a tree
		state.Tree = s.Tree
	}
	// A workflow's own terms approve its calls, not the project's commands.
	err = t.ready(state, t.Purpose != ledger.ForWorkflow)
	if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.SetupFailed && (carry != "" || t.Kind == ledger.JobManual) {
		s.Setup, err = f.Text, nil // the edits may be what broke it, and only a worker can mend them
	}
	s.Excluded, s.Token = t.workspace.Supplied(), t.workspace.Lease().Token
	return s, err
}

// place records which workspace the writer has, so that clients can find it.
func (t *try) place() error {
	if t.Last().Dir != "" {
		return nil
	}
	return t.journal.Update(func(tx *ledger.Tx) error {
		tx.Add(&ledger.JobPlaced{Job: t.Name, Dir: t.dir()})
		return nil
	})
}

func (t *try) snapshot(begun start, damaged bool) error {
	snap, err := t.workspace.Snapshot(t.ctx, runner.Snapshot{Base: t.Base, Exclude: begun.Excluded, Message: "foreman: snapshot of " + t.name})
	if err == nil {
		err = unreadableIn(t.writeSet(), snap.Unreadable)
	}
	if err == nil && damaged {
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

// writeSet is what the try may change. A workflow's writer has no ticket, and may change anything.
func (t *try) writeSet() tickets.WriteSet {
	if t.Purpose == ledger.ForWorkflow {
		return tickets.WriteSet{"**"}
	}
	return t.ticket().WriteSet
}

// unreadableIn refuses a snapshot that may lack some of the work. An unreadable folder
// elsewhere, such as a container's data, holds nothing that could land.
func unreadableIn(writeSet tickets.WriteSet, folders []string) error {
	for _, folder := range folders {
		if _, overlaps := writeSet.Overlap(tickets.WriteSet{folder}); overlaps {
			return fmt.Errorf("the folder %q cannot be read, so its files would be left out; make it readable with chmod -R u+rX", folder)
		}
	}
	return nil
}

// salvage lays the files that are left in a damaged workspace over the tree that it began with,
// so that a file which was lost does not count as deleted by the worker.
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

// notePaths records the paths that a fault is about.
func (t *try) notePaths(paths []string) {
	t.res.Paths = listed(paths)
	t.res.Unlisted = len(paths) - len(t.res.Paths)
}

func listed[T any](items []T) []T { return items[:min(len(items), maxListed)] }

// awaitUser waits until the user ends their takeover. Not even a cancel takes the workspace away before that.
func (t *try) awaitUser(start) error {
	t.res.Word = string(verify.Done)
	return lock.Freed(t.ctx, site.TakeoverLock(t.journal, t.Ticket))
}

// LiveTree returns the files of a writer that is at work, as a git tree, without disturbing it.
func LiveTree(ctx context.Context, s *site.Site, j *ledger.Journal, run string, job *ledger.Job) (string, error) {
	steps := site.StepDir(j, site.TryName(job.Name, len(job.Tries)))
	begun, err := remember(steps, "start", func() (start, error) { return start{}, errors.New("its worktree is not ready yet") })
	if err != nil {
		return "", err
	}
	w, err := s.Runner.Adopt(ctx, Claim(run, job))
	if err != nil {
		return "", err
	}
	snap, err := w.Snapshot(ctx, runner.Snapshot{Base: job.Base, Exclude: begun.Excluded, Message: "foreman: live view", Live: true})
	return snap.Tree, err
}
