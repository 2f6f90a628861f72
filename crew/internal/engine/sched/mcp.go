package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

const (
	maxOffered = 100 // tickets of one program that may wait for approval
	maxRelayed = 3   // answers of programs to one ticket, with no word from the user between them
)

// Offer is Propose for a program other than the user's own commands. It adds
// tickets, and changes none. Offering the same tickets again changes nothing.
// Material is what comes with each ticket, by its id.
func Offer(tx *ledger.Tx, added []tickets.Ticket, source string, material map[string]string) error {
	waiting := 0
	for _, t := range tx.Run.Tickets {
		if t.State == ledger.Proposed && t.Source == source {
			waiting++
		}
	}
	for _, next := range added {
		switch t := tx.Run.Ticket(next.ID); {
		case t == nil && tx.Run.Flow(strings.ToLower(next.ID)) == nil:
			if waiting++; waiting > maxOffered {
				return refuse.Input("at most %d of your tickets may wait for approval; let the user approve or cancel some first", maxOffered)
			}
		case t == nil || t.Source != source || t.State == ledger.Cancelled || !t.Latest().Equal(next) || t.Material != material[next.ID]:
			return refuse.Input("the id %s is taken, and only the user can change what has it; choose another", next.ID)
		}
	}
	return proposeEach(tx, added, func(i int) ledger.Origin { return ledger.Origin{Source: source, Material: material[added[i].ID]} })
}

// Asks reports whether a ticket is parked on its worker's own question.
func Asks(t *ledger.Ticket) bool {
	return t.State == ledger.NeedsUser && (t.Reason.Code == ledger.NeedsContext || t.Reason.Code == ledger.Blocked)
}

// Relay gives a program's answer to the worker that asked in that attempt. Unlike
// the user's Tell, it stops no work, reopens none, and forgives no failure.
func Relay(tx *ledger.Tx, id string, attempt int, answer, via string) error {
	t, err := steerable(tx.Run, id)
	if err != nil {
		return err
	}
	relayed := 0
	for _, m := range slices.Backward(t.Messages) {
		if m.FromUser() {
			break
		}
		if m.Via != "" {
			relayed++
		}
	}
	switch {
	case !Asks(t):
		return refuse.Input("%s is %s, and its worker has no question open; anything else is for the user to decide", t.ID, t.State)
	case t.Last().N != attempt:
		return refuse.Input("the open question of %s is from attempt %d, not %d; read it first", t.ID, t.Last().N, attempt)
	case strings.TrimSpace(answer) == "":
		return refuse.Input("the answer is empty")
	case relayed >= maxRelayed:
		return refuse.Guard("%s still asks after %d answers; the next is the user's, with foreman tell %s TEXT", t.ID, relayed, t.ID)
	}
	c := &core{Tx: tx}
	tx.Add(&ledger.TicketTold{Ticket: t.ID, Text: answer, Via: via})
	c.note(fmt.Sprintf("%s answered %s: %s", via, t.ID, brief(answer)))
	c.move(t, ledger.Pending, ledger.Reason{})
	return nil
}
