package sched

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// resolver returns the ticket that is to resolve the run's conflict with its target, or nil.
func resolver(r *ledger.Run) *ledger.Ticket {
	for _, t := range r.Tickets {
		if t.Resolving() && t.State != ledger.Cancelled {
			return t
		}
	}
	return nil
}

// ProposeResolver proposes the ticket that resolves a conflict with the target, and returns its id. A run has
// one at a time: one that is at work on the same commits stays, and any other makes way.
func ProposeResolver(tx *ledger.Tx, conflict *ledger.Resolution) string {
	c, r := &core{Tx: tx}, tx.Run
	if t := resolver(r); t != nil {
		if slices.Equal(t.Resolves.Replaces, conflict.Replaces) && (t.State != ledger.Proposed || t.Resolves.Target == conflict.Target) {
			return t.ID
		}
		c.retire(t, "the conflict with "+r.Target+" has changed")
	}
	ticket := resolvingTicket(r, conflict, r.Target)
	untrusted := slices.ContainsFunc(ticket.After, func(id string) bool { return r.Ticket(id).Untrusted }) // it quotes their text
	tx.Add(&ledger.TicketProposed{Ticket: ticket, Origin: ledger.Origin{Source: "sync", Resolves: conflict, Untrusted: untrusted}})
	c.note(fmt.Sprintf("%s conflicts with the run in %s, so %s is proposed", r.Target, list(conflict.Conflicts), ticket.ID))
	return ticket.ID
}

// ProposeApart proposes the ticket that resolves a conflict of a workflow's pull request with onto, and returns its id.
func ProposeApart(tx *ledger.Tx, conflict *ledger.Resolution, onto, flow string) string {
	ticket := resolvingTicket(tx.Run, conflict, onto)
	ticket.After = nil // it does not start from the run branch
	ticket.Body += "\nThe work is a pull request's, as it is on GitHub. It may also hold changes that other people pushed there; keep those too.\n"
	tx.Add(&ledger.TicketProposed{Ticket: ticket, Origin: ledger.Origin{Source: flow, Flow: flow, Apart: conflict, Untrusted: true}})
	return ticket.ID
}

// Resolving says what the resolving ticket with that id is for, and how to go on with it.
func Resolving(r *ledger.Run, id string) ledger.Reason {
	t := r.Ticket(id)
	why := reason(ledger.TargetConflict, "%s conflicts with the run in %s, and the ticket %s is to resolve that", r.Target, list(t.Resolves.Conflicts), t.ID)
	if t.State == ledger.Proposed {
		return advise(why, ledger.Action{Kind: ledger.ActionApprove, Target: t.ID})
	}
	return advise(why, ledger.Action{Kind: ledger.ActionShow, Target: t.ID})
}

// retire ends a resolving ticket for which there is no more use.
func (c *core) retire(t *ledger.Ticket, why string) {
	if t.State == ledger.Proposed {
		c.Add(&ledger.TicketDropped{Ticket: t.ID})
	} else {
		Withdraw(c.Tx, t.ID, ledger.Reason{Code: ledger.Revised, Text: why})
	}
}

// retireStaleResolver retires a resolving ticket once some of the work that it would redo has landed or is reverted.
func (c *core) retireStaleResolver() {
	if t := resolver(c.Run); t != nil && staleResolution(c.Run, t) {
		c.retire(t, "the work that it was to redo has landed, or was cancelled")
	}
}

func staleResolution(r *ledger.Run, t *ledger.Ticket) bool {
	return slices.ContainsFunc(t.Resolves.Replaces, func(commit string) bool {
		_, d := r.Delivery(commit)
		return !d.Landable()
	})
}

// resolvingTicket stands in for the tickets whose commits conflict: it has their text, their gates and their subject.
func resolvingTicket(r *ledger.Run, conflict *ledger.Resolution, onto string) tickets.Ticket {
	ticket := tickets.Ticket{Kind: tickets.Build, Class: tickets.Workhorse, Revise: tickets.ReviseNever, WriteSet: conflict.Paths}
	for n := 1; ticket.ID == "" || r.Ticket(ticket.ID) != nil; n++ {
		ticket.ID = fmt.Sprintf("resolve-%d", n)
	}
	var quoted strings.Builder
	var subjects []string
	for _, commit := range conflict.Replaces {
		t, _ := r.Delivery(commit)
		if t == nil || slices.Contains(ticket.After, t.ID) {
			continue
		}
		ticket.After, ticket.Gates = append(ticket.After, t.ID), union(ticket.Gates, t.Gates)
		if t.Resolves != nil {
			continue // the tickets that it stood in for are among these too
		}
		ticket.Commit = cmp.Or(ticket.Commit, t.Message())
		subject, _, _ := strings.Cut(t.Message(), "\n")
		subjects = append(subjects, subject)
		asked := t.Body
		for _, m := range t.Messages {
			if m.FromUser() {
				asked += "\n\nThe user added: " + m.Text
			}
		}
		fmt.Fprintf(&quoted, "\nTicket %s asked:\n\n> %s\n", t.ID, strings.ReplaceAll(strings.TrimSpace(text.Clip(asked, 20000)), "\n", "\n> "))
	}
	if len(subjects) > 1 {
		ticket.Commit = fmt.Sprintf("%s (and %d more)\n\n- %s", subjects[0], len(subjects)-1, strings.Join(subjects, "\n- "))
	}
	work := cmp.Or(list(ticket.After), "the run's work")
	ticket.Title = text.Line(fmt.Sprintf("Redo %s on top of %s", work, onto))
	ticket.Body = text.Line(fmt.Sprintf("TASK: Redo %s on top of the new commits on %s, which conflict with that work in %s.", work, onto, list(conflict.Conflicts))) +
		"\n\nEXPECTED OUTCOME: The change does what the earlier work did, and keeps what the new commits did. No conflict marker is left.\n"
	if quoted.Len() > 0 {
		ticket.Body += "\nCONTEXT:\n" + quoted.String()
	}
	return ticket
}

// cancelReplaced ends the tickets whose whole work went with the revert of the ticket that had redone it.
func (c *core) cancelReplaced(by *ledger.Ticket) {
	if by.Resolves == nil {
		return
	}
	for _, commit := range by.Resolves.Replaces {
		if t, d := c.Run.Delivery(commit); d.RevertedBy != "" && t.State == ledger.Integrated && len(t.Commits) == 0 {
			c.move(t, ledger.Cancelled, reason(ledger.UserCancelled, "its work was redone in %s, which you cancelled", by.ID))
		}
	}
}
