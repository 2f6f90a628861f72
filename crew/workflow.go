package crew

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/loop"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/crew/internal/workflow/pr"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/crew/internal/workflow/spec"
	"github.com/foreman/foreman/ledger"
)

// workflows lists every kind that a journal may name.
func workflows() []flow.Runner {
	return []flow.Runner{plan.Kind(), spec.Kind(), review.Kind(), loop.Kind(), audit.Kind(), pr.Kind()}
}

// start records a workflow under a WorkflowSheet that the user has agreed to, and returns its id.
func start[In, Out any](ctx context.Context, c *Crew, s *Sheet, how Approval, kind flow.Kind[In, Out], title string, in In) (id string, err error) {
	return approval.Start(ctx, c.client, s.internal(), approval.Options(how), kind, title, in)
}

// unfinished returns the run's workflows of a kind that have not ended.
func (c *Crew) unfinished(kind string) []*ledger.Flow {
	_, run, err := c.current()
	if err != nil {
		return nil // there is no run, or starting a workflow will say what is wrong with it
	}
	return slices.DeleteFunc(slices.Clone(run.Flows), func(f *ledger.Flow) bool { return f.Kind != kind || f.End != nil })
}

func startedWith[In any](f *ledger.Flow, in In) bool {
	var was In
	return json.Unmarshal(f.Input, &was) == nil && reflect.DeepEqual(was, in)
}

const claimedKey = "claimed"

// unclaimed reports whether a workflow came to a result that no command has given the user, as
// when its own was killed. A failure is none: the same command should then try again.
func unclaimed(run *ledger.Run, f *ledger.Flow) bool {
	_, claimed := f.Recall(claimedKey)
	return run.Open() && !claimed && f.End != nil && len(f.End.Output) > 0 && f.End.Ending != ledger.Errored
}

// Answer answers the question that a workflow waits on: with one of its choices,
// by text or by number from 1, or where it allows that, in the user's own words.
// With a key, it refuses if the workflow has gone on to another question.
func (c *Crew) Answer(ctx context.Context, workflow, key, answer string) error {
	j, _, err := c.current()
	if err != nil {
		return err
	}
	return c.request(ctx, j, func(tx *ledger.Tx) error {
		f := tx.Run.Flow(workflow)
		if f == nil || f.Asking() == nil || key != "" && f.Asking().Key != key {
			return refuse.Input("%s is not waiting for that answer", workflow)
		}
		q, answer := f.Asking(), strings.TrimSpace(answer)
		i := slices.IndexFunc(q.Choices, func(choice string) bool { return strings.EqualFold(choice, answer) })
		if n, err := strconv.Atoi(answer); i < 0 && err == nil && n >= 1 && n <= len(q.Choices) {
			i = n - 1
		}
		switch {
		case i >= 0:
			answer = q.Choices[i]
		case answer == "":
			return refuse.Input("the answer is empty")
		case !q.Free:
			return refuse.Input("answer with one of: %s", strings.Join(q.Choices, "; "))
		}
		tx.Add(&ledger.FlowAnswered{Flow: f.ID, Answer: answer})
		return nil
	})
}
