package crew

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
)

// ErrChanged is the refusal of a request that was confirmed on a view which is out of date. It is also an ErrRefused, or from Approve an ErrInput.
var ErrChanged = refuse.ErrChanged

// AsShown returns a client for one request that the user confirmed while looking at v. The request is
// refused with ErrChanged unless the ticket or workflow id is still as v shows it. An empty id means the whole run.
func (c *Crew) AsShown(v *View, id string) *Crew {
	bound := *c
	bound.confirmed = &confirmation{id: id, facts: decisiveFacts(v.Run, id)}
	bound.client = &client.Client{Site: c.site, RunID: c.client.RunID, Confirmed: bound.confirmed}
	return &bound
}

// confirmation is what the user said yes to.
type confirmation struct {
	id, facts string
	accepted  atomic.Bool // the request has begun, so later changes may be its own
}

func (s *confirmation) Check(run *ledger.Run) error {
	switch {
	case s.accepted.Load() || decisiveFacts(run, s.id) == s.facts:
		return nil
	case s.id == "":
		return refuse.Guard("the run has %w", ErrChanged)
	}
	return refuse.Guard("%s has %w", s.id, ErrChanged)
}

func (s *confirmation) Accept() {
	s.accepted.Store(true)
}

// checkShownTip refuses to settle a run branch that was moved again after the user saw where it was.
func (c *Crew) checkShownTip(ctx context.Context, j *ledger.Journal) error {
	if c.confirmed == nil {
		return nil
	}
	if err := c.site.Reconcile(ctx, j); err != nil { // the hold then names the present tip
		return err
	}
	run, err := j.Read()
	if err != nil {
		return err
	}
	return c.confirmed.Check(run)
}

// decisiveFacts lists all that could change the user's answer, as text to compare.
func decisiveFacts(run *ledger.Run, id string) string {
	if run == nil {
		return ""
	}
	switch t, f := run.Ticket(id), run.Flow(id); {
	case t != nil && (t.State == ledger.Proposed || t.AwaitsApproval() && !run.Open()): // it stays the same ticket when it carries over to the next run
		return fmt.Sprintln(ledger.Proposed, t.Latest().Title, t.Latest().Body)
	case t != nil:
		return fmt.Sprintln(run.ID, t.State, t.Reason.Code, t.Revision, t.Level, len(t.Attempts), t.Commits)
	case f != nil:
		return fmt.Sprintln(run.ID, f.End == nil, len(f.Questions))
	case id != "":
		return ""
	}
	facts := fmt.Sprintln(run.ID, run.Tip)
	if run.Hold != nil {
		facts += fmt.Sprintln(run.Hold.Text)
	} else if sched.Blocker(run).Code == ledger.BaselineRed {
		facts += fmt.Sprintln(run.BaselineJob().Name)
	}
	for _, t := range run.Tickets {
		if sched.Unfinished(t) {
			facts += fmt.Sprintln(t.ID)
		}
	}
	for _, f := range run.Flows {
		if f.End == nil {
			facts += fmt.Sprintln(f.ID)
		}
	}
	return facts
}
