package crew

import (
	"context"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// steer makes a request of the run about one ticket. If it awaits approval in a closed run, it is first carried over.
func (c *Crew) steer(ctx context.Context, id string, change func(*ledger.Tx) error) error {
	j, run, err := c.current()
	if err == nil && !run.Open() && run.Ticket(id) != nil && run.Ticket(id).AwaitsApproval() {
		j, err = c.client.OpenedFor(ctx, change)
	}
	if err != nil {
		return err
	}
	return c.request(ctx, j, change)
}

// Retry is how a ticket is tried again.
type Retry struct {
	Up    bool // one class up
	Gates bool // no worker: the gates once more on the same tree, where a green result counts
}

// Retry restarts a ticket's counts, and lets it try agents that were last found unavailable.
func (c *Crew) Retry(ctx context.Context, id string, how Retry) error {
	retry := func(tx *ledger.Tx) error { return sched.Retry(tx, id, sched.RetryMode(how)) }
	// The scheduler picks a seat as soon as it sees the retry, so the agents come back first, unless the retry would be refused.
	if _, run, err := c.current(); err == nil && c.client.Rehearse(run, retry) == nil {
		if waited := run.Ticket(id); waited.State == ledger.Pending && how == (Retry{}) {
			request := retry
			retry = func(tx *ledger.Tx) error {
				if t := tx.Run.Ticket(id); t != nil && t.State.Moving() && t.State != ledger.Pending {
					return nil // it waited only for its agent, and has started meanwhile
				}
				return request(tx)
			}
		}
		if err := c.forgetDowntime(func(ledger.Downtime) bool { return true }); err != nil {
			return err
		}
	}
	return c.steer(ctx, id, retry)
}

func (c *Crew) forgetDowntime(forget func(ledger.Downtime) bool) error {
	repo, err := c.site.Store.Repo()
	if err != nil {
		return err
	}
	var up []ledger.RepoEvent
	for name, down := range repo.Downtime {
		if forget(down) {
			up = append(up, ledger.RepoEvent{Up: name})
		}
	}
	return c.site.Store.Record(up...)
}

// Tell answers a parked ticket, redirects a live worker, or asks for a change to an integrated ticket.
func (c *Crew) Tell(ctx context.Context, id, message string) error {
	return c.steer(ctx, id, func(tx *ledger.Tx) error { return sched.Tell(tx, id, message) })
}

// Accept waives a ticket's verdict, never its scope or gates.
func (c *Crew) Accept(ctx context.Context, id string) error {
	return c.steer(ctx, id, func(tx *ledger.Tx) error { return sched.Accept(tx, id) })
}

// Widen adds patterns to a ticket's write set, unless another ticket holds them.
func (c *Crew) Widen(ctx context.Context, id string, patterns ...string) error {
	paths, err := tickets.ParseWriteSet(patterns...)
	if err != nil {
		return refuse.AsInput(err)
	}
	return c.steer(ctx, id, func(tx *ledger.Tx) error { return sched.Widen(tx, id, paths) })
}

// Cancel ends a ticket or a workflow. An integrated ticket is reverted, through the gates.
func (c *Crew) Cancel(ctx context.Context, id string) error {
	return c.steer(ctx, id, func(tx *ledger.Tx) error {
		if tx.Run.Ticket(id) != nil || tx.Run.Flow(id) == nil {
			return sched.Cancel(tx, id)
		}
		sched.EndFlow(tx, &ledger.FlowEnded{Flow: id, Ending: ledger.StoppedShort, Summary: "you cancelled it", Obstacle: ledger.Reason{Code: ledger.UserCancelled}})
		return nil
	})
}
