package sched

import (
	"cmp"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Halt stops whatever a ticket is doing and parks it, so that the user can take it over.
// If they could not take it over now, it refuses and stops nothing.
func Halt(tx *ledger.Tx, id string) error {
	if _, err := allowed(tx.Run, ledger.ActionTakeover, id); err != nil {
		return err
	}
	return Reserve(tx, id)
}

// Reserve keeps a ticket from the workers, for the user to take over once it can start.
func Reserve(tx *ledger.Tx, id string) error {
	t, err := steerable(tx.Run, id)
	if err != nil {
		return err
	}
	if err := cmp.Or(refuseRunning(t), refuseScout(t, "and has no files to work on")); err != nil {
		return err
	}
	if t.State.Moving() {
		c := &core{Tx: tx}
		why := reason(ledger.TakenOver, "you chose to do it by hand")
		c.interrupt(t, why)
		c.park(t, leftToUser(t, why))
	}
	return nil
}

// Takeover begins an attempt by hand on a halted ticket, and returns its job's name.
// With converse, the job carries the conversation that the user may continue.
func Takeover(tx *ledger.Tx, id string, converse bool) (string, error) {
	t, err := allowed(tx.Run, ledger.ActionTakeover, id)
	if err != nil {
		return "", err
	}
	if t.State.Moving() || len(OpenJobs(t)) > 0 {
		return "", refuse.ErrBusy
	}
	c := &core{Tx: tx}
	call := &ledger.Call{Role: tickets.RoleWorker, Write: true}
	if converse {
		call.Session = conversation(t, "")
	}
	c.interrupt(t, ledger.Reason{Code: ledger.TakenOver, Text: "you took it over"})
	tx.Add(&ledger.TicketForgiven{Ticket: t.ID, Attempt: len(t.Attempts)})
	c.begin(t, ledger.JobManual, tickets.Seat{}, call)
	return t.Last().JobName(ledger.StageWork), nil
}
