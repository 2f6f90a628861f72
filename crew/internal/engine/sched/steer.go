package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Find returns a run's ticket, or a refusal.
func Find(r *ledger.Run, id string) (*ledger.Ticket, error) {
	if t := r.Ticket(id); t != nil {
		return t, nil
	}
	return nil, refuse.Input("run %s has no ticket %q; foreman status lists them", r.ID, id)
}

// steerable returns a ticket that a request may change now.
func steerable(r *ledger.Run, id string) (*ledger.Ticket, error) {
	t, err := Find(r, id)
	switch {
	case err != nil:
		return nil, err
	case !r.Open():
		return nil, stillOpen(r)
	case t.Reverting:
		return nil, refuse.Guard("%s is cancelled, and its revert is going through the gates", t.ID)
	case !slices.ContainsFunc(OpenJobs(t), advancing):
		return t, nil
	case r.Hold != nil && !slices.ContainsFunc(OpenJobs(t), (*ledger.Job).Running):
		return nil, refuse.Guard("%s is half integrated, and %s", t.ID, r.Hold.Text)
	}
	return nil, refuse.ErrBusy
}

func stillOpen(r *ledger.Run) error {
	if r.Open() {
		return nil
	}
	return refuse.Input("run %s is closed; add a ticket to open a new one", r.ID)
}

// approved is steerable for requests that would have the ticket run.
func approved(r *ledger.Run, id string) (*ledger.Ticket, error) {
	t, err := steerable(r, id)
	switch {
	case err != nil:
		return nil, err
	case t.State == ledger.Proposed:
		return nil, refuse.Input("%s is not approved; run foreman approve %s", t.ID, t.ID)
	case t.Reason.Code == ledger.Unapproved:
		return nil, refuse.Input("%s was cancelled before it was approved; add it again", t.ID)
	case t.State == ledger.Landed:
		return nil, refuse.Input("%s has landed; add a new ticket", t.ID)
	}
	return t, nil
}

// interrupt gives up whatever the ticket is doing, at no cost to it.
func (c *core) interrupt(t *ledger.Ticket, why ledger.Reason) {
	if a := t.Last(); a != nil && a.End == nil {
		c.end(t, why, false)
	}
}

// RetryMode says how a ticket is tried again.
type RetryMode struct {
	Up    bool // one class up
	Gates bool // no worker: the gates once more, on the same tree
}

// Retry restarts a stopped ticket's counts. One that stopped in its checks takes them up again, with no new worker.
func Retry(tx *ledger.Tx, id string, mode RetryMode) error {
	t, err := approved(tx.Run, id)
	if err != nil {
		return err
	}
	c := &core{Tx: tx}
	up, canRise := rise(t)
	switch {
	case t.State.Delivered():
		return refuse.Input("%s is %s; to change it, use foreman tell %s TEXT", t.ID, t.State, t.ID)
	case t.State.Moving() && t.State != ledger.Pending && !mode.Up:
		return refuse.Input("%s is %s, and has not stopped; tell it something, or cancel it first", t.ID, t.State)
	case mode.Up && !canRise:
		return refuse.Input("%s has no class above it: it is frontier, or pinned to a seat", t.ID)
	case mode.Gates && (t.Last() == nil || len(t.Last().ResultOf(ledger.StageGates).Gates) == 0):
		return refuse.Input("the last attempt at %s did not reach its gates", t.ID)
	case mode.Gates && len(unmerged(t)) == 0:
		return refuse.Input("the last attempt at %s is on the run branch already", t.ID)
	case mode.Up:
		c.interrupt(t, ledger.Reason{Code: ledger.Told, Text: "you moved it one class up"})
		tx.Add(&ledger.TicketRaised{Ticket: t.ID, Class: up})
	}
	if mode.Gates || checkable(t) {
		c.revive(t, t.Last().Accepted, mode.Gates)
	} else {
		c.move(t, ledger.Pending, ledger.Reason{})
	}
	tx.Add(&ledger.TicketForgiven{Ticket: t.ID})
	c.note("you retried " + t.ID)
	return nil
}

// Tell gives the ticket's worker a message in a new attempt: at once if it is
// working, and on top of its commit if it is integrated.
func Tell(tx *ledger.Tx, id, message string) error {
	t, err := approved(tx.Run, id)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(message) == "":
		return refuse.Input("the message is empty")
	case t.State == ledger.Cancelled:
		return errCancelled(t)
	}
	c := &core{Tx: tx}
	c.interrupt(t, ledger.Reason{Code: ledger.Told, Text: "you sent it a message"})
	tx.Add(&ledger.TicketTold{Ticket: t.ID, Text: message}, &ledger.TicketForgiven{Ticket: t.ID})
	c.move(t, ledger.Pending, ledger.Reason{})
	return nil
}

func errCancelled(t *ledger.Ticket) error {
	return refuse.Input("%s is cancelled; foreman retry %s brings it back", t.ID, t.ID)
}

// Accept waives the verdict on the last attempt. Scope and gates still have to pass.
func Accept(tx *ledger.Tx, id string) error {
	t, err := approved(tx.Run, id)
	if err != nil {
		return err
	}
	a := t.Last()
	switch {
	case t.State.Delivered() || t.State == ledger.Verified:
		return refuse.Input("%s is %s already", t.ID, t.State)
	case t.State == ledger.Cancelled:
		return errCancelled(t)
	case t.State == ledger.Dispatched:
		return refuse.Guard("a worker is still on %s; wait for it, or run foreman pause first", t.ID)
	case len(unmerged(t)) == 0 || len(a.Outcome().Changes) == 0:
		return refuse.Guard("the last attempt at %s left no change to accept", t.ID)
	case a.End != nil && slices.Contains([]ledger.Code{ledger.OutOfScope, ledger.GateRed, ledger.HookRejected, ledger.Conflict, ledger.SetupFailed}, a.End.Code):
		return refuse.Guard("accept waives only the verdict, never scope or gates, and %s stopped because %s", t.ID, a.End.Text)
	}
	c := &core{Tx: tx}
	c.revive(t, true, false)
	c.note(fmt.Sprintf("you accepted attempt %d of %s as self-reviewed", a.N, t.ID))
	return nil
}

// Widen adds paths to a write set. Work that failed only for lack of them goes on to its checks.
func Widen(tx *ledger.Tx, id string, paths tickets.WriteSet) error {
	t, err := steerable(tx.Run, id)
	if err != nil {
		return err
	}
	switch why := heldPaths(tx.Run).clash(t, paths); {
	case t.Kind == tickets.Scout:
		return refuse.Input("%s is a scout, so it has no write set to widen", t.ID)
	case t.State == ledger.Landed:
		return refuse.Input("%s has landed; add a new ticket", t.ID)
	case why.Code != "" && t.State != ledger.Proposed:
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
		c.revive(t, a.Accepted, false)
	}
	return nil
}

// Cancel ends a ticket. What it has on the run branch is undone by a gated revert first.
func Cancel(tx *ledger.Tx, id string) error {
	t, err := steerable(tx.Run, id)
	switch {
	case err != nil:
		return err
	case t.State == ledger.Cancelled:
		return nil
	case t.State == ledger.Landed:
		return refuse.Guard("%s has landed; to undo it, revert its commit on your branch", t.ID)
	case tx.Run.Landing != nil:
		return refuse.ErrBusy
	}
	c := &core{Tx: tx}
	why := ledger.Reason{Code: ledger.UserCancelled, Text: "you cancelled it"}
	if len(t.Commits) > 0 {
		if err := c.recallDependents(t); err != nil {
			return err
		}
	}
	if t.Proposal != nil {
		tx.Add(&ledger.TicketDropped{Ticket: t.ID})
	}
	c.note("you cancelled " + t.ID)
	if t.State == ledger.Proposed {
		why = reason(ledger.Unapproved, "you cancelled it before it was approved") // so that no retry can run it
	} else {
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

// recallDependents stops the work that builds on a ticket which is about to be reverted.
func (c *core) recallDependents(t *ledger.Ticket) error {
	for _, d := range c.Run.Tickets {
		if !slices.ContainsFunc(d.After, func(id string) bool { return strings.EqualFold(id, t.ID) }) {
			continue
		}
		if len(d.Commits) > 0 {
			return refuse.Guard("%s comes after %s and is integrated; cancel %s first", d.ID, t.ID, d.ID)
		}
		if d.State.Moving() && d.State != ledger.Pending {
			if _, err := steerable(c.Run, d.ID); err != nil {
				return err
			}
			c.requeue(d, ledger.Reason{Code: ledger.Stopped, Text: t.ID + ", which it comes after, was cancelled"})
		}
	}
	return nil
}
