package crew

import (
	"context"
	"errors"
	"fmt"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// ReadTickets parses ticket files, and reports the faults of all of them.
func ReadTickets(paths ...string) ([]tickets.Ticket, error) {
	var all []tickets.Ticket
	var errs []error
	for _, path := range paths {
		data, err := site.ReadInput(path)
		if err == nil {
			var t tickets.Ticket
			t, err = tickets.Parse(path, data)
			all = append(all, t)
		}
		errs = append(errs, err)
	}
	return all, refuse.AsInput(errors.Join(errs...))
}

// Propose adds tickets, or revisions of them, all or none, opening a run if need
// be. Nothing runs until they are approved. Goal is the user's own words, if any,
// and source says who or what proposed them.
func (c *Crew) Propose(ctx context.Context, proposed []tickets.Ticket, goal, source string) error {
	return c.propose(ctx, func(tx *ledger.Tx) error {
		return sched.Propose(tx, proposed, ledger.Origin{Goal: goal, Source: source})
	})
}

func (c *Crew) propose(ctx context.Context, add func(*ledger.Tx) error) error {
	j, err := c.client.OpenedFor(ctx, add)
	if err != nil {
		return err
	}
	return c.request(ctx, j, add)
}

// FreeID returns the first of T1, T2 and so on that the next proposal could take.
func (v *View) FreeID() string {
	for n := 1; ; n++ {
		id := fmt.Sprintf("T%d", n)
		if v.Run == nil || v.Run.Ticket(id) == nil || !v.Run.Open() && v.Run.Ticket(id).State != ledger.Proposed {
			return id
		}
	}
}
