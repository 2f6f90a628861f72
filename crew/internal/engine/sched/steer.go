package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// interrupt gives up whatever the ticket is doing, at no cost to it.
func (c *core) interrupt(t *ledger.Ticket, why ledger.Reason) {
	if a := t.Last(); a != nil && a.End == nil {
		c.end(t, why, false)
	}
}

// Interrupt parks a ticket that is on its way, at no cost to it, until the user retries it.
func Interrupt(tx *ledger.Tx, id string) error {
	t, err := steerable(tx.Run, id)
	if err != nil || !t.State.Moving() {
		return err
	}
	c := &core{Tx: tx}
	why := ledger.NewReason(ledger.Paused, "you interrupted it", ledger.Action{Kind: ledger.ActionRetry, Target: t.ID, Goal: "go on"})
	c.interrupt(t, ledger.Reason{Code: why.Code, Text: why.Cause()})
	c.move(t, ledger.NeedsUser, why)
	return nil
}

// RetryMode says how a ticket is tried again.
type RetryMode struct {
	Up    bool // one class up
	Gates bool // no worker: the gates once more, on the same tree
}

func (m RetryMode) option() ledger.ActionOption {
	switch {
	case m.Up && m.Gates:
		return retryUpAndGates
	case m.Up:
		return ledger.RetryUp
	case m.Gates:
		return ledger.RetryGates
	}
	return ""
}

// retryUpAndGates is open only to Go programs: the command takes one flag or the other.
const retryUpAndGates = ledger.RetryUp + " " + ledger.RetryGates

// Retry restarts a stopped ticket's counts. One that stopped in its checks takes them up again, with no new worker.
func Retry(tx *ledger.Tx, id string, mode RetryMode) error {
	if err := Refusal(tx.Run, ledger.Action{Kind: ledger.ActionRetry, Target: id, Option: mode.option()}); err != nil {
		return err
	}
	c, t := &core{Tx: tx}, tx.Run.Ticket(id)
	if mode.Up {
		up, _ := nextClass(t)
		c.interrupt(t, ledger.Reason{Code: ledger.Told, Text: "you moved it one class up"})
		tx.Add(&ledger.TicketRaised{Ticket: t.ID, Class: up})
	}
	if mode.Gates || checkable(t) {
		c.restartChecks(t, t.Last().Accepted, mode.Gates)
	} else {
		c.move(t, ledger.Pending, ledger.Reason{})
	}
	tx.Add(&ledger.TicketForgiven{Ticket: t.ID, Attempt: len(t.Attempts)})
	c.note("you retried " + t.ID)
	return nil
}

// Tell gives the ticket's worker a message in a new attempt: at once if it is
// working, and on top of its commit if it is integrated.
func Tell(tx *ledger.Tx, id, message string) error {
	t, err := allowed(tx.Run, ledger.ActionTell, id)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(message) == "":
		return refuse.Input("the message is empty")
	}
	c := &core{Tx: tx}
	c.interrupt(t, ledger.Reason{Code: ledger.Told, Text: "you sent it a message"})
	tx.Add(&ledger.TicketTold{Ticket: t.ID, Text: message}, &ledger.TicketForgiven{Ticket: t.ID, Attempt: len(t.Attempts)})
	c.move(t, ledger.Pending, ledger.Reason{})
	return nil
}

// Accept waives the verdict on the last attempt. Scope and gates still have to pass.
func Accept(tx *ledger.Tx, id string) error {
	t, err := allowed(tx.Run, ledger.ActionAccept, id)
	if err != nil {
		return err
	}
	c := &core{Tx: tx}
	c.restartChecks(t, true, false)
	c.note(fmt.Sprintf("you accepted attempt %d of %s as self-reviewed", t.Last().N, t.ID))
	return nil
}

// Widen adds paths to a write set. Work that failed only for lack of them goes on to its checks,
// and a worker that asked for them goes on with its work.
func Widen(tx *ledger.Tx, id string, paths tickets.WriteSet) error {
	t, err := allowed(tx.Run, ledger.ActionWiden, id)
	if err != nil {
		return err
	}
	if why := heldPaths(tx.Run).clash(t, paths); why.Code != "" && t.State != ledger.Proposed {
		return refuse.Guard("cannot widen %s while %s; try again once that is integrated", t.ID, why.Text)
	}
	if _, err := tickets.ParseWriteSet(slices.Concat(t.WriteSet, paths).String()); err != nil {
		return refuse.AsInput(err)
	}
	c := &core{Tx: tx}
	tx.Add(&ledger.TicketWidened{Ticket: t.ID, Paths: paths})
	c.note(fmt.Sprintf("you widened %s with %s", t.ID, list(paths)))
	// A message that no attempt was given yet needs a worker all the same.
	news := slices.ContainsFunc(t.Messages, func(m ledger.Message) bool { return m.Attempt == 0 })
	if a := t.Last(); a != nil && a.End != nil && t.State != ledger.Cancelled && !news && widenedOver(t, a.ResultOf(ledger.StageCommit)) {
		c.restartChecks(t, a.Accepted, false)
	} else if Asks(t) && offersWiden(t.Reason) && !stillAsks(t, t.Reason, false) {
		c.move(t, ledger.Pending, ledger.Reason{})
	}
	return nil
}

// Cancel ends a ticket and drops its proposed revision. What it has on the run branch is undone by a gated revert first.
func Cancel(tx *ledger.Tx, id string) error {
	t, err := allowed(tx.Run, ledger.ActionCancel, id)
	if t != nil && t.State == ledger.Cancelled && t.Proposal == nil && tx.Run.Open() {
		return nil // cancelling twice is harmless
	}
	if err != nil {
		return err
	}
	c := &core{Tx: tx}
	for _, d := range builtOn(tx.Run, t) {
		c.requeue(d, ledger.Reason{Code: ledger.Stopped, Text: t.ID + ", which it comes after, was cancelled"})
	}
	if t.Proposal != nil {
		tx.Add(&ledger.TicketDropped{Ticket: t.ID})
	}
	c.note("you cancelled " + t.ID)
	why := ledger.Reason{Code: ledger.UserCancelled, Text: "you cancelled it"}
	switch t.State {
	case ledger.Cancelled:
		return nil // it had been added again, and that proposal is gone now
	case ledger.Proposed:
		why = reason(ledger.Unapproved, "you cancelled it before it was approved") // so that no retry can run it
	default:
		c.interrupt(t, why)
	}
	if len(t.Commits) > 0 {
		c.move(t, ledger.Integrated, ledger.Reason{})
		tx.Add(&ledger.TicketUndoing{Ticket: t.ID})
		return nil
	}
	c.move(t, ledger.Cancelled, why)
	if why.Code == ledger.UserCancelled {
		c.closeIfDone()
	}
	return nil
}
