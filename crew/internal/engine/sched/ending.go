package sched

import (
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
)

// Pause interrupts the agents and the checks. It counts against no ticket.
func Pause(tx *ledger.Tx) {
	Hold(tx, ledger.NewReason(ledger.Paused, "the run is paused", ledger.Action{Kind: ledger.ActionResume, Goal: "go on"}))
}

// Resume lifts a hold, restarts the tickets and workflows that an agent's fault stopped, and gives a baseline that failed another go, unless its red gates are to be allowed.
func Resume(tx *ledger.Tx, allowRed bool) {
	r := tx.Run
	if !r.Open() {
		return
	}
	if r.Hold != nil {
		tx.Add(&ledger.RunResumed{})
	}
	if code := baselineBlocker(r).Code; code != "" && code != ledger.BaselineRunning && (code != ledger.BaselineRed || !allowRed) {
		tx.Add(&ledger.RunRegated{})
	}
	if allowRed && !r.AllowRed {
		tx.Add(&ledger.RunAllowedRed{})
	}
	restartStoppedByAgents(tx)
}

// Adopt takes a tip that foreman did not make as the run's own. Nothing builds on
// it or lands before the gates have run there.
func Adopt(tx *ledger.Tx, tip string) error {
	if err := stillOpen(tx.Run); err != nil {
		return err
	}
	for _, j := range tx.Run.Jobs {
		switch {
		case movesTip(j) && j.Running():
			return refuse.ErrBusy
		case advancing(j) && j.Commit == tip:
			return nil // foreman's own after all, and recorded once the run goes on
		case advancing(j):
			Abandon(tx, []*ledger.Job{j}, ledger.TipMoved)
		}
	}
	tx.Add(&ledger.RunAdvanced{Tip: tip}, &ledger.RunRegated{},
		&ledger.RunNoted{Alarm: true, Text: "you adopted " + tip + " as the run branch's tip; no verifier has read what it adds"})
	return nil
}

// Unfinished reports whether an approved ticket still has something to give.
// A failed one has: closing its run would take away the chance to retry it.
func Unfinished(t *ledger.Ticket) bool {
	return t.State != ledger.Proposed && t.State != ledger.Landed && t.State != ledger.Reported && t.State != ledger.Cancelled
}

func (c *core) closeIfDone() {
	if c.Run.Open() && !slices.ContainsFunc(c.Run.Tickets, Unfinished) &&
		!slices.ContainsFunc(c.Run.Flows, func(f *ledger.Flow) bool { return f.End == nil }) {
		Abandon(c.Tx, c.Run.Jobs, ledger.UserCancelled)
		c.Add(&ledger.RunClosed{})
	}
}

// Close ends the run whatever is left. The run branch and the snapshots stay.
func Close(tx *ledger.Tx) error {
	r := tx.Run
	if !r.Open() {
		return nil
	}
	if r.Landing != nil || slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return advancing(j) && j.Running() }) {
		return refuse.ErrBusy
	}
	c := &core{Tx: tx}
	why := ledger.Reason{Code: ledger.UserCancelled, Text: "the run was closed"}
	for _, t := range r.Tickets {
		if t.State.Moving() || t.State == ledger.NeedsUser {
			c.interrupt(t, why)
			c.move(t, ledger.Cancelled, why)
		}
		if t.Reverting {
			tx.Add(&ledger.TicketUndoing{Ticket: t.ID, GiveUp: true})
			c.move(t, ledger.Integrated, reason(ledger.RevertFailed, "it stays on the run branch: the run was closed before its revert"))
		}
	}
	for _, f := range r.Flows {
		EndFlow(tx, &ledger.FlowEnded{Flow: f.ID, Ending: ledger.StoppedShort, Summary: why.Text, Obstacle: why})
	}
	Abandon(tx, r.Jobs, why.Code)
	tx.Add(&ledger.RunClosed{})
	return nil
}

// EndFlow ends a workflow that is still open, and gives up its calls.
func EndFlow(tx *ledger.Tx, end *ledger.FlowEnded) {
	if f := tx.Run.Flow(end.Flow); f != nil && f.End == nil {
		Abandon(tx, f.Jobs, ledger.UserCancelled)
		tx.Add(end)
	}
}

// PauseCopy pauses a run that has approved work left, in a copy of the repository at original.
func PauseCopy(tx *ledger.Tx, original string) {
	r := tx.Run
	if slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return j.Result == nil }) ||
		slices.ContainsFunc(r.Tickets, func(t *ledger.Ticket) bool { return t.State.Moving() }) {
		Hold(tx, ledger.NewReason(ledger.Paused, "the run is paused, since it was copied from "+original+", where it may still be at work",
			ledger.Action{Kind: ledger.ActionResume, Goal: "go on with it here"}))
	}
}
