package landing

import (
	"context"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
)

// Sync takes the target's new commits into the run, through the gates, and reports whether there were any.
// It refuses if they are red, unless that is allowed. If they conflict it proposes a ticket, and refuses.
func Sync(ctx context.Context, c *client.Client, allowRed bool, progress func(string)) (took bool, err error) {
	if err := c.MayRequest(); err != nil {
		return false, err
	}
	j, run, err := seeTarget(ctx, c)
	if err != nil || !run.Open() {
		return false, err
	}
	head, err := c.TargetHead(ctx, j)
	if err != nil || !run.Behind() {
		return false, err
	}
	s := &session{client: c, journal: j, repo: c.Site.Repo, progress: progress}
	if run.Terms == nil { // no gate is approved, and no work stands on the old commit
		if err := c.Request(ctx, j, func(tx *ledger.Tx) error { sched.FollowTarget(tx, head); return nil }); err != nil {
			return false, err
		}
		run, err = c.Site.Follow(ctx, j, func(r *ledger.Run) (bool, error) {
			return r.Hold != nil && r.Hold.Code != ledger.Paused || !sched.Settling(r), nil
		})
	} else {
		progress("running the gates on the run with your commits on " + run.Target)
		run, _, err = s.await(ctx, func(tx *ledger.Tx) string { return sched.MergeTarget(tx, head, allowRed) })
	}
	if err != nil {
		return false, err
	}
	if why := sched.Lag(run); run.Synced != head && why.Code != "" {
		return false, refuse.WithNext(refuse.ErrGuard, why.Cause(), why.Next()...)
	}
	return true, c.SyncPage(j)
}
