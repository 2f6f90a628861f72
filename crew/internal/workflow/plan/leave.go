package plan

import (
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

const (
	leaveKey = "leave"
	yes, no  = "yes", "no"
)

// AskLeave returns the first question of an unapproved plan. Whoever starts the plan
// records it in the same journal line, so that no scheduler has reason to start before the answer.
func AskLeave(id, text string) *ledger.FlowAsked {
	return &ledger.FlowAsked{Flow: id, Question: ledger.Question{Key: leaveKey, Text: text, Choices: []string{no, yes}, Yes: yes}}
}

// Agreed reports whether the user has agreed to a workflow's terms, as they have by starting any but an unapproved plan.
func Agreed(f *ledger.Flow) bool {
	return len(f.Questions) == 0 || f.Questions[0].Key != leaveKey || f.Questions[0].Answer == yes
}

func awaitLeave(f *flow.Flow, in Input) error {
	run, err := f.Await(func(r *ledger.Run) bool {
		asked := r.Flow(f.ID).Questions
		return len(asked) > 0 && asked[0].Answer != ""
	})
	if err != nil {
		return err
	}
	if !Agreed(run.Flow(f.ID)) {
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
