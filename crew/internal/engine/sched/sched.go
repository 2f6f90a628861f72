// Package sched is the scheduler's core: pure functions from a run's state and
// the time to the events that come next. It alone moves tickets. Its actions are
// jobs, which it records as started; someone else performs them and reports to Finish.
package sched

import (
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// World is what the core knows beyond the run.
type World struct {
	Repo       *ledger.Repo
	Cores      int
	OtherGates int  // jobs of other runs that hold a gate's place
	OtherRerun bool // another run has reserved the gates, to run a red one alone
}

type core struct {
	*ledger.Tx
	World
	wake   time.Time
	chosen []tickets.Seat // given to calls in this round
}

// Next adds all that can happen now. It returns when a waiting job or ticket
// could start though nothing else happened, or the zero time.
func Next(tx *ledger.Tx, w World) time.Time {
	c := &core{Tx: tx, World: w}
	// Each round that adds events moves some ticket or job forward, and none moves
	// back without a job's result, so this ends.
	for before := -1; ; {
		events, err := tx.Events()
		if err != nil || len(events) == before || !tx.Run.Open() {
			return c.wake
		}
		before, c.wake, c.chosen = len(events), time.Time{}, nil
		c.gateBaseline()
		baseline := baselineBlocker(tx.Run)
		for _, t := range tx.Run.Tickets {
			c.progress(t, baseline)
		}
		c.dispatch()
		c.integrate()
		c.admit()
	}
}

func (c *core) progress(t *ledger.Ticket, baseline ledger.Reason) {
	switch t.State {
	case ledger.Dispatched:
		c.afterWork(t)
	case ledger.Verifying:
		// Until the baseline is settled, a red gate may not be the ticket's doing.
		if baseline.Code == "" {
			c.check(t)
		}
	default:
	}
}

// Active reports whether anything runs, or will without the user.
func Active(r *ledger.Run, w World, now time.Time) bool {
	return r.Open() && r.Hold == nil && slices.ContainsFunc(r.Flows, func(f *ledger.Flow) bool { return hasNextMove(r, f) }) || Busy(r, w, now)
}

// Busy is Active without the workflows that only watch.
func Busy(r *ledger.Run, w World, now time.Time) bool {
	if slices.ContainsFunc(r.Jobs, (*ledger.Job).Running) {
		return true
	}
	if !r.Open() {
		return false
	}
	if r.Hold == nil && slices.ContainsFunc(r.Flows, func(f *ledger.Flow) bool { return !f.Watches && hasNextMove(r, f) }) {
		return true
	}
	w.OtherGates, w.OtherRerun = 0, false // they will end
	tx := ledger.Begin(r.Clone(), now)
	wake := Next(tx, w)
	events, _ := tx.Events()
	return len(events) > 0 || !wake.IsZero()
}

// hasNextMove reports whether a workflow's own code has the next move, rather than
// the user, one of its jobs or one of its tickets.
func hasNextMove(r *ledger.Run, f *ledger.Flow) bool {
	return f.End == nil && f.Asking() == nil &&
		!slices.ContainsFunc(f.Jobs, (*ledger.Job).Waiting) &&
		!slices.ContainsFunc(r.Tickets, func(t *ledger.Ticket) bool {
			return t.Flow == f.ID && (t.State.Moving() || !f.Watches && Underway(t)) // one that watches goes on past a stopped ticket
		})
}

func (c *core) wakeAt(t time.Time) {
	if !t.IsZero() && (c.wake.IsZero() || t.Before(c.wake)) {
		c.wake = t
	}
}

func (c *core) move(t *ledger.Ticket, to ledger.State, why ledger.Reason) {
	c.Add(&ledger.TicketMoved{Ticket: t.ID, To: to, Reason: why})
}

func (c *core) note(text string) { c.Add(&ledger.RunNoted{Text: text}) }
