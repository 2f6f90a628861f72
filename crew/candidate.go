package crew

import (
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/service/evidence"
	"github.com/foreman/foreman/ledger"
)

// Candidate is a ticket that has work to land.
type Candidate struct {
	*ledger.Ticket
	Attempts []*ledger.Attempt // only those whose work has yet to land, oldest first
	Notes    []Line            // what is worth a look in that work
	Goes     bool              // the landing takes it
}

// Candidates returns every ticket that could land, whether or not this landing takes it.
func (l *Landing) Candidates() (all []Candidate) {
	for _, t := range l.Run.Tickets {
		if len(t.Commits) == 0 {
			continue
		}
		c := Candidate{Ticket: t, Notes: exportSection(evidence.TicketNotes(t)).Lines}
		for _, d := range t.Deliveries {
			if d.Landable() {
				c.Attempts = append(c.Attempts, t.Attempt(d.Attempt))
				c.Goes = c.Goes || slices.ContainsFunc(l.Commits, func(o Commit) bool { return o.ID == d.Commit || o.ID == d.ReplacedBy })
			}
		}
		c.Goes = c.Goes || t.State == ledger.Integrated && !slices.Contains(l.LeftBehind, t) // redone more than once
		all = append(all, c)
	}
	return all
}

// Notes lists what deserves a look in the work that would land.
func (l *Landing) Notes() Section {
	stays := func(t *ledger.Ticket) bool { return len(l.IDs) > 0 && slices.Contains(l.LeftBehind, t) }
	return exportSection(evidence.NotesOn(l.Run, slices.DeleteFunc(slices.Clone(l.Run.Tickets), stays)))
}

// RunNotes returns what is worth a look in the run as a whole, whichever tickets land.
func (l *Landing) RunNotes() []Line { return exportSection(evidence.RunNotes(l.Run)).Lines }

// Needs returns the tickets that land if that one does, itself among them.
func (l *Landing) Needs(id string) (ids []string) {
	var all line.Work
	for _, t := range l.Run.Tickets {
		if len(t.Commits) > 0 {
			all = append(all, line.Change{Ticket: t})
		}
	}
	needed := all.Of(l.Run, l.Run.Ticket(id))
	redone := func(d ledger.Delivery) bool { // by a commit that lands in its place
		if !d.Landable() || d.ReplacedBy == "" {
			return false
		}
		return slices.ContainsFunc(needed, func(c line.Change) bool { return slices.Contains(c.Ticket.Commits, d.ReplacedBy) })
	}
	for _, c := range all {
		if slices.ContainsFunc(needed, func(o line.Change) bool { return o.Ticket == c.Ticket }) || slices.ContainsFunc(c.Ticket.Deliveries, redone) {
			ids = append(ids, c.Ticket.ID)
		}
	}
	return ids
}
