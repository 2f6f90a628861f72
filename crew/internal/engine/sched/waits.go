package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
)

// Waits says why each ticket or workflow that is not running waits or has stopped.
// The keys are ticket ids, and "flow." before workflow ids.
func Waits(r *ledger.Run, w World, now time.Time) map[string]ledger.Reason {
	c := &core{Tx: ledger.Begin(r, now), World: w} // nothing here adds an event
	waits := make(map[string]ledger.Reason, len(r.Tickets))
	say := func(key string, why ledger.Reason) {
		if why.Code != "" {
			waits[key] = why
		}
	}
	blocker := Blocker(r)
	for _, t := range r.Tickets {
		idle := (t.State == ledger.Verifying || t.State == ledger.Verified) && !slices.ContainsFunc(t.Last().Jobs, (*ledger.Job).Running)
		switch {
		case t.State == ledger.Proposed && r.Open():
			say(t.ID, ledger.NewReason(ledger.Unapproved, "it waits for your approval", ledger.Action{Kind: ledger.ActionApprove}))
		case t.State == ledger.Proposed:
			say(t.ID, ledger.Reason{Code: ledger.Unapproved, Text: "it was not approved, and carries over to the next run"})
		case t.Reverting && blocker.Code != "":
			say(t.ID, introduce("its revert waits: ", blocker))
		case t.Reverting:
			say(t.ID, ledger.Reason{Code: ledger.UserCancelled, Text: "you cancelled it; its revert is going through the gates"})
		case idle && t.State == ledger.Verified:
			say(t.ID, cmp.Or(blocker, ledger.Reason{Code: ledger.Queued, Text: "it waits its turn to be integrated"}))
		case idle:
			say(t.ID, blocker)
		default:
			say(t.ID, t.Reason)
		}
	}
	if !r.Open() {
		return waits
	}
	for _, t := range r.Tickets {
		if StoppedByAgent(t) && t.Flow != "" {
			if f := r.Flow(t.Flow); f != nil && f.End == nil && !f.Watches {
				say(FlowKey(f.ID), ledger.NewReason(t.Reason.Code, t.ID+" has stopped: "+t.Reason.Cause(), t.Reason.Next()...))
			}
		}
	}
	for _, ch := range c.choices() {
		say(ch.ticket.ID, ch.wait)
	}
	l := c.load()
	for _, j := range r.Jobs {
		if !j.Waiting() {
			continue
		}
		// A proof is only a note, so it is what a ticket waits for only once the verdict is in.
		if _, wait := c.place(j, l); j.Purpose == ledger.ForWorkflow {
			say(FlowKey(j.Flow), wait)
		} else if j.Ticket != "" && (j.Kind != ledger.JobProof || r.Ticket(j.Ticket).Attempt(j.Attempt).Assurance != "") {
			say(j.Ticket, wait)
		}
	}
	sayDelays(r, waits)
	return waits
}

// FlowKey is a workflow's key in Waits, and the first part of its jobs' names.
func FlowKey(id string) string { return "flow." + id }
