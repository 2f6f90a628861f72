package crew

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// Range is two commits or trees to compare. The zero Range has no changes.
type Range struct{ From, To string }

// DiffOf chooses a diff.
type DiffOf struct {
	ID        string // a ticket or a workflow; empty for the whole run
	Attempt   int    // zero for the latest that has files
	SinceLast bool   // only what that attempt changed of what it was given
}

// Range finds a diff's ends. For a live worker it takes a snapshot of the worktree, without touching its index.
func (c *Crew) Range(ctx context.Context, of DiffOf) (Range, error) {
	j, run, err := c.current()
	if err != nil {
		return Range{}, err
	}
	if of.ID == "" {
		return Range{From: run.Synced, To: run.Tip}, nil // without the user's own commits
	}
	work, checked, err := workOf(run, of)
	if f := run.Flow(of.ID); work == nil && f != nil {
		return c.reviewedRange(ctx, f)
	} else if work == nil {
		return Range{}, err
	}
	r := Range{From: work.Base, To: checked}
	if r.To == "" && work.Result != nil {
		r.To = work.Result.Snapshot
	}
	if work.Running() {
		if r.To, err = perform.LiveTree(ctx, c.site, j, run.ID, work); err != nil {
			if now, readErr := j.Read(); readErr == nil && !now.Job(work.Name).Running() {
				return c.Range(ctx, of) // the worker has just ended, and its files are in a snapshot
			}
			return Range{}, err
		}
	}
	if of.SinceLast && work.Commit != "" {
		given, err := c.site.Repo.Merge(ctx, work.Base, work.Commit)
		return Range{From: given.Tree, To: r.To}, err
	}
	return r, nil
}

// reviewedRange returns what a workflow that writes nothing last had Codex review, if that was a diff.
func (c *Crew) reviewedRange(ctx context.Context, f *ledger.Flow) (Range, error) {
	for _, j := range slices.Backward(f.Jobs) {
		if j.Call == nil || j.Call.Review == nil {
			continue
		}
		if from := cmp.Or(j.Call.Review.Base, j.Call.Review.Head); from != "" {
			return Range{From: from, To: j.Commit}, nil
		}
		if commit := j.Call.Review.Commit; commit != "" {
			parent, err := c.site.Repo.Resolve(ctx, commit+"^")
			return Range{From: parent, To: commit}, err
		}
	}
	return Range{}, nil
}

// workOf returns the job whose files are meant, or nil, and the commit that was made of them, if any.
func workOf(run *ledger.Run, of DiffOf) (work *ledger.Job, checked string, err error) {
	hasFiles := func(j *ledger.Job) bool {
		return j.Running() && j.Last().Dir != "" || j.Result != nil && j.Result.Snapshot != ""
	}
	if f := run.Flow(of.ID); f != nil && run.Ticket(of.ID) == nil {
		for _, j := range slices.Backward(f.Jobs) {
			if hasFiles(j) {
				return j, "", nil
			}
		}
		return nil, "", nil
	}
	t, err := sched.Find(run, of.ID)
	if err != nil {
		return nil, "", err
	}
	if of.Attempt < 0 || of.Attempt > len(t.Attempts) {
		return nil, "", refuse.Input("%s has %s", t.ID, text.Count(len(t.Attempts), "attempt"))
	}
	for _, a := range slices.Backward(t.Attempts) {
		if j := a.Job(ledger.StageWork); cmp.Or(of.Attempt, a.N) == a.N && hasFiles(j) {
			return j, a.ResultOf(ledger.StageCommit).Commit, nil
		}
	}
	return nil, "", nil
}

// Diff writes a range as a unified diff, as git prints it: it is not safe for a terminal.
func (c *Crew) Diff(ctx context.Context, w io.Writer, r Range) error {
	if r.From == r.To {
		return nil
	}
	return c.site.Repo.Diff(ctx, w, r.From, r.To)
}

// DiffIgnoringSpace is Diff without the lines in which only whitespace changed.
func (c *Crew) DiffIgnoringSpace(ctx context.Context, w io.Writer, r Range) error {
	if r.From == r.To {
		return nil
	}
	return c.site.Repo.DiffIgnoringSpace(ctx, w, r.From, r.To)
}

// File returns a file as it is at the end of a range. If it is not there, the error is fs.ErrNotExist.
func (c *Crew) File(ctx context.Context, r Range, path string) ([]byte, error) {
	if r.To == "" {
		return nil, fs.ErrNotExist
	}
	return c.site.Repo.Show(ctx, r.To, path)
}

// Changes lists the files of a range.
func (c *Crew) Changes(ctx context.Context, r Range) ([]verify.Change, error) {
	if r.From == r.To {
		return nil, nil
	}
	return c.site.Repo.Changes(ctx, r.From, r.To)
}
