package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// TicketProposed holds the whole text of a new ticket, or of a revision.
type TicketProposed struct {
	Ticket tickets.Ticket `json:"ticket"`
	Origin Origin         `json:"origin,omitzero"`
}

func (e *TicketProposed) apply(r *Run) error {
	if e.Origin.Goal != "" {
		r.Goal = e.Origin.Goal
	}
	t := r.Ticket(e.Ticket.ID)
	if t == nil {
		t = &Ticket{State: Proposed, Since: r.updated}
		r.tickets[strings.ToLower(e.Ticket.ID)] = len(r.Tickets)
		r.Tickets = append(r.Tickets, t)
	}
	untrusted := t.Untrusted || e.Origin.Untrusted || e.Origin.Material != ""
	if t.Filed == nil || e.Origin.Flow != "" {
		t.Origin = e.Origin
	}
	t.Untrusted = untrusted
	t.Filed = &e.Ticket
	if t.State == Proposed {
		t.adopt(e.Ticket)
	} else {
		t.Proposal = &e.Ticket
	}
	return nil
}

func (t *Ticket) adopt(revision tickets.Ticket) {
	// Only a revision that itself asks for a lower class takes back a rise.
	if t.Level.Below(revision.Class) || revision.Class.Below(t.Class) {
		t.Level = revision.Class
	}
	t.Ticket, t.Proposal = revision, nil
	t.Revision++
}

// TicketDropped withdraws a proposal: a revision, or a ticket that was never approved.
type TicketDropped struct {
	Ticket string `json:"ticket"`
}

func (e *TicketDropped) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		if t.State != Proposed {
			approved := t.Ticket
			t.Proposal, t.Filed = nil, &approved
			return
		}
		r.Tickets = slices.DeleteFunc(r.Tickets, func(u *Ticket) bool { return u == t })
		clear(r.tickets)
		for i, u := range r.Tickets {
			r.tickets[strings.ToLower(u.ID)] = i
		}
	})
}

// TicketOrphaned records that a ticket carried over from a closed run no longer
// comes after another one, because that one's work never landed.
type TicketOrphaned struct {
	Ticket string `json:"ticket"`
	After  string `json:"after"`
	Ended  State  `json:"ended"` // how that other ticket ended
	Run    string `json:"run"`   // the closed run
}

// String words the event for people.
func (e *TicketOrphaned) String() string {
	return fmt.Sprintf("%s no longer comes after %s, which ended %s in run %s", e.Ticket, e.After, e.Ended, e.Run)
}

func (e *TicketOrphaned) apply(r *Run) error {
	r.Orphans = append(r.Orphans, e)
	return (&RunNoted{Text: e.String()}).apply(r)
}

// TicketApproved covers the ticket as it reads now, with its proposed revision.
type TicketApproved struct {
	Ticket  string `json:"ticket"`
	Attempt int    `json:"attempt,omitempty"` // the latest, if there is one
}

func (e *TicketApproved) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		if t.Proposal != nil {
			t.adopt(*t.Proposal)
			t.Holds = false // its paths may be others now
			if a := t.Attempt(e.Attempt); a != nil {
				a.Accepted = false // the user waived a verdict on the old text
			}
		}
	})
}

// TicketMoved changes a ticket's state.
type TicketMoved struct {
	Ticket string `json:"ticket"`
	To     State  `json:"to"`
	Reason Reason `json:"reason,omitzero"`

	// Release gives up the paths that a ticket otherwise keeps while it is pending.
	Release bool `json:"release,omitempty"`
}

func (e *TicketMoved) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		t.State, t.Reason, t.Since = e.To, e.Reason, r.updated
		if e.To != Pending || e.Release {
			t.Holds = e.To != Pending && e.To.Moving()
		}
	})
}

// TicketWidened adds to a ticket's write set.
type TicketWidened struct {
	Ticket string           `json:"ticket"`
	Paths  tickets.WriteSet `json:"paths"`
	Auto   bool             `json:"auto,omitempty"` // the user was not asked
}

func (e *TicketWidened) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		t.WriteSet = slices.Concat(t.WriteSet, e.Paths)
		if e.Auto {
			t.Taken = slices.Concat(t.Taken, e.Paths)
		}
	})
}

// TicketRaised moves a ticket to a higher class.
type TicketRaised struct {
	Ticket string        `json:"ticket"`
	Class  tickets.Class `json:"class"`
}

func (e *TicketRaised) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) { t.Level = e.Class })
}

// TicketForgiven restarts a ticket's counts.
type TicketForgiven struct {
	Ticket  string `json:"ticket"`
	Attempt int    `json:"attempt,omitempty"` // the latest, if there is one
}

func (e *TicketForgiven) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		t.CountFrom = e.Attempt
		if a := t.Attempt(e.Attempt); a != nil && a.End == nil {
			t.CountFrom-- // that attempt can still fail, and will be the first to
		}
	})
}

// TicketTold is a message for the ticket's next attempt.
type TicketTold struct {
	Ticket string `json:"ticket"`
	Text   string `json:"text"`
	Lead   bool   `json:"lead,omitempty"`
	Via    string `json:"via,omitempty"` // the program that said it, if that was not the user
}

func (e *TicketTold) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		t.Messages = append(t.Messages, Message{Text: e.Text, Lead: e.Lead, Via: e.Via})
	})
}

// TicketHeard records that an attempt's agent has received its messages.
type TicketHeard struct {
	Ticket  string `json:"ticket"`
	Attempt int    `json:"attempt"`
}

func (e *TicketHeard) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) {
		for i := range t.Messages {
			if t.Messages[i].Attempt == e.Attempt {
				t.Messages[i].Delivered = true
			}
		}
	})
}

// TicketUndoing begins, or gives up, the revert of a ticket's commits.
type TicketUndoing struct {
	Ticket string `json:"ticket"`
	GiveUp bool   `json:"give_up,omitempty"`
}

func (e *TicketUndoing) apply(r *Run) error {
	return r.onTicket(e.Ticket, func(t *Ticket) { t.Reverting = !e.GiveUp })
}

// AttemptBegun opens a ticket's next attempt. The first job queued for it is its work.
type AttemptBegun struct {
	Ticket  string       `json:"ticket"`
	Attempt int          `json:"attempt"`
	Seat    tickets.Seat `json:"seat,omitzero"`
	Base    string       `json:"base"`
}

func (e *AttemptBegun) apply(r *Run) error {
	if t := r.Ticket(e.Ticket); t != nil && e.Attempt != len(t.Attempts)+1 {
		return fmt.Errorf("attempt %d is not the next at ticket %q", e.Attempt, e.Ticket)
	}
	return r.onTicket(e.Ticket, func(t *Ticket) {
		t.Attempts = append(t.Attempts, &Attempt{
			Ticket: t.ID, N: e.Attempt, Seat: e.Seat, Class: t.Level, Base: e.Base, Started: r.updated,
		})
		for i := range t.Messages {
			if !t.Messages[i].Delivered && !e.Seat.IsZero() {
				t.Messages[i].Attempt = e.Attempt
			}
		}
	})
}

// AttemptJudged records what the readers made of an attempt.
type AttemptJudged struct {
	Ticket    string           `json:"ticket"`
	Attempt   int              `json:"attempt"`
	Review    *verify.Review   `json:"review,omitempty"`
	Assurance verify.Assurance `json:"assurance"`
}

func (e *AttemptJudged) apply(r *Run) error {
	return r.onAttempt(e.Ticket, e.Attempt, func(a *Attempt) { a.Review, a.Assurance = e.Review, e.Assurance })
}

// AttemptEnded says why an attempt goes no further.
type AttemptEnded struct {
	Ticket  string `json:"ticket"`
	Attempt int    `json:"attempt"`
	Reason  Reason `json:"reason"`
	Counted bool   `json:"counted,omitempty"`
}

func (e *AttemptEnded) apply(r *Run) error {
	return r.onAttempt(e.Ticket, e.Attempt, func(a *Attempt) { a.End, a.Counted = &e.Reason, e.Counted })
}

// AttemptRevived sends an attempt's snapshot through the checks again, with no new worker.
type AttemptRevived struct {
	Ticket  string `json:"ticket"`
	Attempt int    `json:"attempt"`
	Accept  bool   `json:"accept,omitempty"` // without a verifier
	Rerun   bool   `json:"rerun,omitempty"`  // with its gates run afresh
}

func (e *AttemptRevived) apply(r *Run) error {
	return r.onAttempt(e.Ticket, e.Attempt, func(a *Attempt) {
		a.pass, a.passFrom = a.pass+1, len(a.Jobs)
		a.End, a.Counted, a.Assurance, a.Accepted, a.Rerun = nil, false, "", e.Accept, e.Rerun
		if !e.Accept {
			a.Review = nil // a waived verdict stays in view
		}
	})
}

func (r *Run) onTicket(id string, change func(*Ticket)) error {
	t := r.Ticket(id)
	if t == nil {
		return errUnknown("ticket", id)
	}
	change(t)
	return nil
}

func (r *Run) onAttempt(id string, n int, change func(*Attempt)) error {
	t := r.Ticket(id)
	if t == nil || t.Attempt(n) == nil {
		return errUnknown(fmt.Sprintf("attempt %d at ticket", n), id)
	}
	change(t.Attempt(n))
	return nil
}
