package plan

import (
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

func awaitLeave(f *flow.Flow, in Input) error {
	run, err := f.Await(func(r *ledger.Run) bool {
		asked := r.Flow(f.ID).Questions
		return len(asked) > 0 && asked[0].Answer != ""
	})
	if err != nil {
		return err
	}
	if !approval.Granted(run.Flow(f.ID)) {
		return Stop(ledger.UserCancelled, "you declined it, and no agent was called")
	}
	head, err := f.Site.Repo.Resolve(f.Context(), site.BranchRef(run.Target))
	if err != nil {
		return err
	}
	return f.Once("agreed", func(tx *ledger.Tx) error {
		if in.Budget != nil {
			tx.Add(&ledger.RunBudgeted{Budget: *in.Budget})
		}
		sched.FollowTarget(tx, head)
		return nil
	})
}
