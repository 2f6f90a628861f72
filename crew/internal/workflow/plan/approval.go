package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// maxWaiting bounds the goals that may wait for approval at once.
const maxWaiting = 5

// RequestApproval records a plan for a goal that another program, named by source, has proposed, and
// returns its id. The plan asks the user to approve the goal and the sheet, and calls no agent until they do.
func RequestApproval(ctx context.Context, c *client.Client, goal, material, source string) (id string, err error) {
	if _, run, err := c.Current(); err == nil {
		waiting := slices.DeleteFunc(slices.Clone(run.Flows), func(f *ledger.Flow) bool { return f.End != nil || approval.Granted(f) })
		if len(waiting) >= maxWaiting {
			return "", refuse.Input("%d goals wait for the user's approval already; let them answer those first", len(waiting))
		}
	}
	if len(material) > maxMaterial {
		return "", refuse.Input("the material is over the limit of 64 KiB; send the part that matters")
	}
	s, err := approval.ForWorkflow(ctx, c, false)
	if err != nil {
		return "", err
	}
	in, title, err := Request{Goal: goal}.input(c, s)
	if err = cmp.Or(err, c.MayRequest(), s.Err()); err != nil {
		return "", err
	}
	in.Unapproved, in.Source, in.Material = true, text.Clip(text.Line(source), 200), material
	in.Budget = &s.Budget // a yes sets what the question shows, whatever happens in between
	j, err := c.Opened(ctx)
	if err != nil {
		return "", err
	}
	err = c.Request(ctx, j, func(tx *ledger.Tx) (err error) {
		id, err = Kind().Start(tx, title, in, s.Survey.Terms, false)
		tx.Add(approval.Request(id, approvalQuestion(in, s)))
		return err
	})
	return id, err
}

// approvalQuestion sets the goal off with a margin, so that none of it can pass for a fact of the sheet.
func approvalQuestion(in Input, s *approval.Sheet) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Let the lead plan this? It comes from %s.\n", in.Source)
	fmt.Fprintf(&b, "\nGoal:\n  | %s\n", strings.ReplaceAll(strings.TrimSpace(text.Plain(in.Goal)), "\n", "\n  | "))
	if in.Material != "" {
		fmt.Fprintf(&b, "\nWith %d bytes of material: %s\n", len(in.Material), text.Clip(text.Line(in.Material), 200))
	}
	for _, f := range s.Facts {
		fmt.Fprintf(&b, "\n%s:\n  %s", f.Kind, strings.Join(f.Lines, "\n  "))
	}
	return b.String()
}

// awaitApproval waits for the answer to that question. After a yes it sets the budget that the question showed.
func awaitApproval(f *flow.Flow, in Input) error {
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
