package site

import (
	"context"
	"errors"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
)

// Stray is a run branch that is not where the journal says.
type Stray struct {
	Branch string
	Tip    string // the journal's
	Found  string // empty if the branch is gone
}

// Reason explains the stray branch, and how to settle it.
func (s *Stray) Reason() ledger.Reason { return sched.TipMoved(s.Branch, s.Tip, s.Found) }

func (s *Stray) Error() string { return s.Reason().Text }

// CheckTip returns a *Stray if the run branch is at a commit that the journal did not record.
func (s *Site) CheckTip(ctx context.Context, j *ledger.Journal) error {
	before, err := j.Read()
	if err != nil {
		return err
	}
	found, err := s.Repo.Resolve(ctx, BranchRef(before.Branch))
	if found == before.Tip || err != nil && !errors.Is(err, git.ErrNoCommit) {
		return err
	}
	// A move is recorded before it is made, so reading again shows any that was ours.
	after, err := j.Read()
	if err != nil || found == after.Tip {
		return err
	}
	for _, job := range after.Jobs {
		if was := before.Job(job.Name); job.Kind == ledger.JobAdvance && job.Commit == found && (was == nil || was.Result == nil) {
			return nil
		}
	}
	return &Stray{Branch: after.Branch, Tip: after.Tip, Found: found}
}

// Reconcile compares an open run with git after a time in which nobody watched:
// it settles a landing that was cut short, and holds the run if its branch has strayed.
func (s *Site) Reconcile(ctx context.Context, j *ledger.Journal) error {
	if err := s.SettleLanding(ctx, j); err != nil {
		return err
	}
	run, err := j.Read()
	if err != nil || !run.Open() {
		return err
	}
	err = s.CheckTip(ctx, j)
	if stray, ok := errors.AsType[*Stray](err); ok {
		return j.Update(func(tx *ledger.Tx) error {
			sched.Hold(tx, stray.Reason())
			return nil
		})
	}
	return err
}

// SettleLanding records how a landing ended whose command was killed.
func (s *Site) SettleLanding(ctx context.Context, j *ledger.Journal) error {
	if run, err := j.Read(); err != nil || run.Landing == nil {
		return err
	}
	held, err := lock.Try(LandLock(j))
	if held == nil {
		return err
	}
	defer held.Release()
	return s.EndLanding(ctx, j)
}

// EndLanding asks git whether the target moved, and records that. The caller holds the LandLock.
func (s *Site) EndLanding(ctx context.Context, j *ledger.Journal) error {
	run, err := j.Read()
	if err != nil || run.Landing == nil {
		return err
	}
	moved := false
	if head, err := s.Repo.Resolve(ctx, BranchRef(run.Target)); err == nil {
		if moved, err = s.Repo.IsAncestor(ctx, run.Landing.Commit, head); err != nil {
			return err
		}
		if l := run.Landing; l.Undo && len(l.Made) == 0 && l.From != l.Commit { // a move back, to a commit that it had all along
			stayed, err := s.Repo.IsAncestor(ctx, l.From, head)
			if err != nil {
				return err
			}
			moved = !stayed
		}
	} else if !errors.Is(err, git.ErrNoCommit) {
		return err
	}
	return j.Update(func(tx *ledger.Tx) error { sched.EndLanding(tx, moved); return nil })
}
