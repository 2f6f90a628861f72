package crew

import (
	"context"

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
	return []flow.Runner{plan.Kind(), spec.Kind(), review.Kind(), loop.Kind(), audit.Kind(), pr.Kind(), pr.RequestKind()}
}

// Answer answers the question that a workflow waits on: with one of its choices,
// by text or by number from 1, or where it allows that, in the user's own words.
// With a key, it refuses if the workflow has gone on to another question.
func (c *Crew) Answer(ctx context.Context, workflow, key, answer string) error {
	j, _, err := c.current()
	if err != nil {
		return err
	}
	return c.request(ctx, j, func(tx *ledger.Tx) error { return flow.Reply(tx, workflow, key, answer) })
}
