package crew

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Pause interrupts the agents and checks, and returns once their work is saved.
func (c *Crew) Pause(ctx context.Context) error {
	j, run, err := c.current()
	if err != nil || !run.Open() {
		return err
	}
	if err := c.request(ctx, j, func(tx *ledger.Tx) error { sched.Pause(tx); return nil }); err != nil {
		return err
	}
	return c.awaitStops(ctx, j)
}

// Close ends the run, and returns once what was running has been saved. The run branch and the snapshots stay.
func (c *Crew) Close(ctx context.Context) error {
	j, _, err := c.current()
	if err != nil {
		return err
	}
	if err := c.request(ctx, j, sched.Close); err != nil {
		return err
	}
	return c.awaitStops(ctx, j)
}

func (c *Crew) awaitStops(ctx context.Context, j *ledger.Journal) error {
	_, err := c.site.Follow(ctx, j, func(r *ledger.Run) (bool, error) {
		return !slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool {
			return j.Running() && j.Last().Stop != "" && j.Kind != ledger.JobManual
		}), nil
	})
	if err != nil {
		return err
	}
	return c.syncPage(j)
}

// Resume is how a run goes on.
type Resume struct {
	AllowRed bool          // gates that are red on the baseline become advisory
	Budget   config.Budget // each part that is set replaces the run's
	Adopt    bool          // keep a run branch that someone else moved forward
	Restore  bool          // put such a branch back
}

// Resume lifts a pause, restarts the tickets and workflows that an account or an installation stopped,
// gates a failed baseline again, and revives a dead scheduler.
func (c *Crew) Resume(ctx context.Context, how Resume) error {
	j, run, err := c.current()
	if err = errors.Join(err, c.mayRequest()); err != nil {
		return err
	}
	if !run.Open() {
		return errors.Join(c.announce(ctx, j), refuse.Input("run %s is closed", run.ID))
	}
	head, err := c.targetHead(ctx, j) // it may refuse, so it comes before the run branch is touched
	if err != nil {
		return err
	}
	if err := c.settleTip(ctx, j, how); err != nil {
		return err
	}
	// The user may have mended the login or the network, but not a limit that has a known end.
	if err := c.forgetDowntime(func(d ledger.Downtime) bool { return d.Until.IsZero() || d.Misses > 0 }); err != nil {
		return err
	}
	if err := c.site.SeeTarget(ctx, j); err != nil {
		return err
	}
	return c.request(ctx, j, func(tx *ledger.Tx) error {
		if budget := tx.Run.Budget; how.Budget != (config.Budget{}) {
			if how.Budget.USD > 0 {
				budget.USD = how.Budget.USD
			}
			if how.Budget.Tokens > 0 {
				budget.Tokens = how.Budget.Tokens
			}
			tx.Add(&ledger.RunBudgeted{Budget: budget})
		}
		begun := slices.ContainsFunc(tx.Run.Tickets, func(t *ledger.Ticket) bool { return len(t.Attempts) > 0 })
		if len(tx.Run.Tickets) > 0 && !begun || sched.Blocker(tx.Run).Code == ledger.BaselineRed {
			sched.FollowTarget(tx, head) // the user may have mended a red baseline with a commit
		}
		if sched.Blocker(tx.Run).Code == ledger.BaselineRed && !how.AllowRed || sched.AwaitsTarget(tx.Run) {
			sched.TakeTarget(tx, how.AllowRed)
		}
		sched.Resume(tx, how.AllowRed)
		return nil
	})
}

// settleTip adopts or restores a run branch that has strayed, or refuses to go on with it.
func (c *Crew) settleTip(ctx context.Context, j *ledger.Journal, how Resume) error {
	err := c.site.CheckTip(ctx, j)
	stray, ok := errors.AsType[*site.Stray](err)
	if ok {
		if err := c.checkShownTip(ctx, j); err != nil {
			return err
		}
	}
	switch {
	case !ok:
		return err
	case how.Adopt && how.Restore:
		return refuse.Input("either adopt the tip or restore it")
	case how.Restore:
		return c.restore(ctx, j, stray)
	case !how.Adopt:
		return errors.Join(refuse.Guard("%v", stray), c.site.Reconcile(ctx, j))
	}
	if grown, _ := c.site.Repo.IsAncestor(ctx, stray.Tip, stray.Found); !grown {
		return refuse.Guard("%s has lost commits that foreman put there, so it can only be restored", stray.Branch)
	}
	return c.request(ctx, j, func(tx *ledger.Tx) error { return sched.Adopt(tx, stray.Found) })
}

func (c *Crew) restore(ctx context.Context, j *ledger.Journal, stray *site.Stray) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	note := "you restored the run branch"
	if stray.Found != "" {
		ref := site.RefPrefix(run.ID) + "run.stray/" + stray.Found
		if err := c.site.Repo.Keep(ctx, ref, stray.Found); err != nil {
			return err
		}
		note = fmt.Sprintf("%s; the other tip is kept as %s", note, ref)
	}
	if err := c.site.Repo.MoveRef(ctx, site.BranchRef(run.Branch), stray.Found, stray.Tip); err != nil {
		return err
	}
	return j.Update(func(tx *ledger.Tx) error { tx.Add(&ledger.RunNoted{Text: note}); return nil })
}
