package sched

import (
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Propose adds tickets, or revisions of them: all or none. Text that was proposed
// before is no revision, so adding the same files again changes nothing.
func Propose(tx *ledger.Tx, added []tickets.Ticket, origin ledger.Origin) error {
	return proposeEach(tx, added, func(int) ledger.Origin { return origin })
}

func proposeEach(tx *ledger.Tx, added []tickets.Ticket, origin func(index int) ledger.Origin) error {
	if err := stillOpen(tx.Run); err != nil {
		return err
	}
	if err := tickets.Check(tx.Run.Asked(), added); err != nil {
		return refuse.AsInput(err)
	}
	for i, next := range added {
		t := tx.Run.Ticket(next.ID)
		if t != nil {
			next.ID = t.ID
		}
		switch {
		case t == nil:
		case t.Kind != next.Kind && (t.State != ledger.Proposed || len(t.Attempts) > 0):
			return refuse.Input("%s is a %s ticket and can no longer change its kind; give the new one another id", t.ID, t.Kind)
		case t.State == ledger.Cancelled && t.Proposal == nil:
		case t.Filed.Equal(next) || t.Latest().Equal(next):
			continue
		case t.State != ledger.Proposed && t.Equal(next):
			tx.Add(&ledger.TicketDropped{Ticket: t.ID})
			continue
		}
		tx.Add(&ledger.TicketProposed{Ticket: next, Origin: origin(i)})
	}
	return nil
}

// Approve lets tickets run as they read now. A revision sends a ticket round again.
func Approve(tx *ledger.Tx, ids []string) error {
	c := &core{Tx: tx}
	for _, id := range ids {
		if t := tx.Run.Ticket(id); t != nil && !t.AwaitsApproval() {
			continue
		}
		t, err := steerable(tx.Run, id)
		if err != nil {
			return err
		}
		was := t.Ticket
		tx.Add(&ledger.TicketApproved{Ticket: t.ID, Attempt: len(t.Attempts)})
		sameTask := was.Body == t.Body && slices.Equal(was.Attach, t.Attach)
		switch {
		case sameTask && t.State.Delivered() && slices.Equal(was.Gates, t.Gates):
			continue // a worker would find nothing to do, and fail for it
		case sameTask && t.State != ledger.Dispatched && !t.State.Delivered() && checkable(t):
			// Finished work need not be done again for a new commit message, gate or write set.
			c.restartChecks(t, false, false)
		default:
			c.interrupt(t, ledger.Reason{Code: ledger.Revised, Text: "the ticket was revised"})
			c.move(t, ledger.Pending, ledger.Reason{})
		}
		tx.Add(&ledger.TicketForgiven{Ticket: t.ID, Attempt: len(t.Attempts)})
	}
	approved := make([]tickets.Ticket, len(tx.Run.Tickets))
	for i, t := range tx.Run.Tickets {
		approved[i] = t.Ticket
	}
	return refuse.AsInput(tickets.Check(nil, approved)) // half of two revisions may be a cycle
}

// Deliver proposes a ticket whose work a workflow has done already. Once
// approved it goes straight to the checks, and to a worker only if it fails them.
func Deliver(tx *ledger.Tx, ticket tickets.Ticket, origin ledger.Origin, seat tickets.Seat, base string, work ledger.Result) error {
	if tx.Run.Ticket(ticket.ID) != nil {
		return refuse.Input("the run has a ticket %s already", ticket.ID)
	}
	if err := Propose(tx, []tickets.Ticket{ticket}, origin); err != nil {
		return err
	}
	c, t := &core{Tx: tx}, tx.Run.Ticket(ticket.ID)
	spec := &ledger.JobSpec{Kind: ledger.JobAgent, Base: base, Call: &ledger.Call{Role: tickets.RoleAuthor, Write: true}}
	work.Usage, work.Wrote = ledger.Usage{}, true // its cost is the workflow's
	tx.Add(&ledger.AttemptBegun{Ticket: t.ID, Attempt: 1, Seat: seat, Base: base})
	c.queue(t, ledger.StageWork, spec)
	tx.Add(&ledger.JobEnded{Job: spec.Name, Result: work})
	return nil
}

// Withdraw ends a ticket for which its workflow has no more use, unless some of it is, or is about to be, on the run branch.
func Withdraw(tx *ledger.Tx, id string, why ledger.Reason) bool {
	t, err := steerable(tx.Run, id)
	if err != nil || len(t.Commits) > 0 {
		return false
	}
	c := &core{Tx: tx}
	if t.Proposal != nil {
		tx.Add(&ledger.TicketDropped{Ticket: t.ID}) // approving it would bring the ticket back
	}
	c.interrupt(t, why)
	c.move(t, ledger.Cancelled, why)
	return true
}

// FollowTarget moves the baseline to the target's present commit, if no ticket
// has built on the old one. The user often commits between adding and approving.
func FollowTarget(tx *ledger.Tx, head string) {
	r := tx.Run
	if r.Open() && head != r.Baseline && r.Tip == r.Baseline && !slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool {
		return j.Purpose != ledger.ForWorkflow && j.Result == nil
	}) {
		(&core{Tx: tx}).advance(&ledger.JobSpec{Purpose: ledger.ForBaseline, Commit: head})
	}
}

// Orphaned words what a ticket was to build on in an earlier run, and which never landed.
func Orphaned(r *ledger.Run, id string) (warnings []string) {
	for _, o := range r.Orphans {
		if o.Ticket == id {
			warnings = append(warnings, o.String())
		}
	}
	return warnings
}

// CarryOver returns the events that propose again, in the next run, what a closed run left unapproved.
func CarryOver(last *ledger.Run) (events []ledger.Event) {
	if last == nil {
		return nil
	}
	for _, t := range last.Tickets {
		if !t.AwaitsApproval() || t.Resolves != nil || t.Apart != nil { // its conflict ended with its run
			continue
		}
		ticket := t.Latest()
		ticket.After = slices.DeleteFunc(slices.Clone(ticket.After), func(id string) bool {
			dep := last.Ticket(id)
			if dep != nil && !dep.AwaitsApproval() && dep.State != ledger.Landed {
				events = append(events, &ledger.TicketOrphaned{Ticket: t.ID, After: dep.ID, Ended: dep.State, Run: last.ID})
			}
			return dep == nil || !dep.AwaitsApproval()
		})
		origin := ledger.Origin{Goal: t.Goal, Source: t.Source, Untrusted: t.Untrusted, Material: t.Material, Issue: t.Issue}
		events = append(events, &ledger.TicketProposed{Ticket: ticket, Origin: origin})
	}
	return events
}
