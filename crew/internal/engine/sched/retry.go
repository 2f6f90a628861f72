package sched

import (
	"fmt"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// How often, since the counts last restarted, an attempt may end this way for free.
const (
	maxTriages   = 2
	maxConflicts = 2
)

// afterWork decides what follows from a worker's or scout's ending.
func (c *core) afterWork(t *ledger.Ticket) {
	a := t.Last()
	work := a.Job(ledger.StageWork)
	res := work.Result
	if res == nil {
		return
	}
	status := a.Status()
	switch {
	case work.Kind == ledger.JobManual && res.Fault != "":
		// No worker follows work by hand unasked.
		why := reason(res.Fault, "your takeover was cut short: %s", cause(res))
		c.end(t, why, false)
		c.park(t, leftToUser(t, why))
	case res.Fault == ledger.Evicted || res.Fault == ledger.NoWorkspace:
		c.requeue(t, ledger.Reason{Code: res.Fault, Text: cause(res)})
	case interrupted(res.Fault):
		c.requeue(t, ledger.Reason{Code: ledger.Stopped, Text: "it was interrupted"})
	case res.Fault.Unavailable():
		c.requeue(t, unavailable(a.Seat, res))
		if len(c.workerSeats(t)) == 0 {
			why := needsUser(t, a.Seat, res)
			if len(missed(workTries(t))) >= maxMisses {
				why = introduce(fmt.Sprintf("%d calls in a row found no agent, and now ", maxMisses), why)
			}
			c.park(t, why)
		}
	case res.Fault == ledger.ContextFull:
		c.afterFull(t, res)
	case res.Fault.Lost():
		c.fail(t, reason(res.Fault, "the worker was lost: %s", cause(res)))
	case res.Fault != "":
		why := needsUser(t, a.Seat, res)
		c.end(t, why, false)
		c.park(t, why)
	case status == verify.NeedsContext || status == verify.Blocked:
		c.triage(t)
	case t.Kind == tickets.Scout:
		c.move(t, ledger.Reported, ledger.Reason{})
	case declinesAll(t):
		c.decline(t)
	case work.Kind == ledger.JobManual && len(res.Changes) == 0:
		why := ledger.Reason{Code: ledger.EmptyDiff, Text: "you changed nothing"}
		c.end(t, why, false)
		if len(t.Commits) > 0 {
			c.move(t, ledger.Integrated, ledger.Reason{})
		} else {
			c.park(t, leftToUser(t, why))
		}
	default:
		c.move(t, ledger.Verifying, ledger.Reason{})
	}
}

func (c *core) end(t *ledger.Ticket, why ledger.Reason, counted bool) {
	Abandon(c.Tx, OpenJobs(t), why.Code)
	c.Add(&ledger.AttemptEnded{Ticket: t.ID, Attempt: t.Last().N, Reason: why, Counted: counted})
}

// requeue ends an attempt at no cost to the ticket.
func (c *core) requeue(t *ledger.Ticket, why ledger.Reason) {
	c.end(t, why, false)
	c.move(t, ledger.Pending, ledger.Reason{})
}

// park hands the ticket to the user. If its attempt has not ended, a retry takes up the checks again.
func (c *core) park(t *ledger.Ticket, why ledger.Reason) {
	Abandon(c.Tx, OpenJobs(t), why.Code)
	c.move(t, ledger.NeedsUser, why)
}

// fail counts a failure: the first in a class goes back to the same seat, the second goes one class up.
func (c *core) fail(t *ledger.Ticket, why ledger.Reason) {
	c.end(t, why, true)
	up, canRise := nextClass(t)
	switch {
	case t.Loop != nil && why.Code.Lost():
		c.move(t, ledger.Failed, gaveUp(t, why))
	case t.Loop != nil && failures(t) >= t.Loop.Rounds:
		c.move(t, ledger.Failed, gaveUp(t, reason(ledger.RoundsUsed, "round %d was the loop's last, and %s", failures(t), why.Text)))
	case t.Loop != nil || failures(t) < 2:
		c.move(t, ledger.Pending, ledger.Reason{})
	case canRise:
		c.Add(&ledger.TicketRaised{Ticket: t.ID, Class: up})
		c.note(fmt.Sprintf("%s goes up to %s after two failures", t.ID, up))
		c.move(t, ledger.Pending, ledger.Reason{})
	default: // the cause comes first, since a row cuts the rest
		c.move(t, ledger.Failed, gaveUp(t, reason(why.Code, "%s (it failed twice %s)", why.Text, seatOrClass(t))))
	}
}

// nextClass returns the class above the ticket's, which a pinned seat does not have.
func nextClass(t *ledger.Ticket) (tickets.Class, bool) {
	up, ok := t.Level.Up()
	return up, ok && t.Seat.IsZero()
}

// failures counts the ticket's failures in its present class.
func failures(t *ledger.Ticket) (n int) {
	for _, a := range t.Attempts[t.CountFrom:] {
		if a.Counted && a.Class == t.Level {
			n++
		}
	}
	return n
}

// uncountedEndings counts the attempts that ended for one of these causes at no cost to the ticket.
func uncountedEndings(t *ledger.Ticket, codes ...ledger.Code) (n int) {
	for _, a := range t.Attempts[t.CountFrom:] {
		for _, code := range codes {
			if a.End != nil && !a.Counted && a.End.Code == code {
				n++
			}
		}
	}
	return n
}
