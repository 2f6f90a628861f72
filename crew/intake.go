package crew

import (
	"context"
	"io"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/intake"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Origin returns what a ticket for a goal is to carry: the user's words and, if a number or a URL names one, an issue
// from GitHub. A goal that is only such a name stands for the issue. One that is only some other URL is refused.
func (c *Crew) Origin(ctx context.Context, goal, issue string) (ledger.Origin, error) {
	return intake.Read(ctx, c.site, goal, issue)
}

// Attach keeps a copy of a file, and returns the path by which a ticket or a plan can attach it.
func (c *Crew) Attach(name string, content io.Reader) (string, error) {
	if err := c.mayRequest(); err != nil {
		return "", err
	}
	return intake.Attach(c.site, name, content)
}

// ProposeFrom is Propose for a ticket that has more of an origin.
func (c *Crew) ProposeFrom(ctx context.Context, t tickets.Ticket, origin ledger.Origin) error {
	return c.propose(ctx, func(tx *ledger.Tx) error { return sched.Propose(tx, []tickets.Ticket{t}, origin) })
}

// Interrupt stops one ticket while the rest of the run goes on, and returns once its work is saved. Retry takes it up again.
func (c *Crew) Interrupt(ctx context.Context, id string) error {
	j, _, err := c.current()
	if err != nil {
		return err
	}
	if err := c.request(ctx, j, func(tx *ledger.Tx) error { return sched.Interrupt(tx, id) }); err != nil {
		return err
	}
	return c.awaitStops(ctx, j)
}
