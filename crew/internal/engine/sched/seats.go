package sched

import (
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Allowed keeps the seats whose agent was approved and, where it needs that, consented to.
func Allowed(seats []tickets.Seat, terms *ledger.Terms, repo *ledger.Repo) []tickets.Seat {
	return slices.DeleteFunc(slices.Clone(seats), func(s tickets.Seat) bool {
		a, ok := terms.Agent(s.Agent)
		return !ok || !repo.May(a)
	})
}

// SeatsFor returns who may take a ticket in a class. A class with nobody in it
// borrows from those above, never from those below.
func SeatsFor(t tickets.Ticket, class tickets.Class, terms *ledger.Terms, repo *ledger.Repo) []tickets.Seat {
	if !t.Seat.IsZero() {
		return Allowed([]tickets.Seat{t.Seat}, terms, repo)
	}
	for ok := true; ok; class, ok = class.Up() {
		if seats := Allowed(terms.Config.Seats.Of(class), terms, repo); len(seats) > 0 {
			return seats
		}
	}
	return nil
}

// Verifiers returns the seats that may verify a diff. If a family that wrote none of it may be called,
// only such families are returned, so a usage limit there means waiting. Unless the user has named the
// verifiers, a family with no verifier's seat still counts, with its best remaining seat.
func Verifiers(terms *ledger.Terms, repo *ledger.Repo, wrote func(tickets.Seat) bool) []tickets.Seat {
	c := terms.Config
	ranks := [][]tickets.Seat{c.SeatsFor(tickets.RoleVerifier)}
	if len(c.Roles.Verifier) == 0 {
		// By default Gemini has a seat on the panel and in no class.
		panel := slices.DeleteFunc(slices.Clone(c.Roles.Reviewer), func(s tickets.Seat) bool { a, _ := terms.Agent(s.Agent); return a.Custom })
		ranks = append(ranks, c.Seats.Workhorse, c.Seats.Fast, panel)
	}
	for _, seats := range ranks {
		if fresh := slices.DeleteFunc(Allowed(seats, terms, repo), wrote); len(fresh) > 0 {
			return fresh
		}
	}
	return Allowed(ranks[0], terms, repo)
}

func sameModel(a, b tickets.Seat) bool { return a.Agent == b.Agent && a.Model == b.Model }
