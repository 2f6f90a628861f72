package flow

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/ledger"
)

// TicketID returns want, or a variant of it that no ticket of the run has.
func TicketID(run *ledger.Run, want string) string {
	id := want
	for n := 2; run.Ticket(id) != nil; n++ {
		id = fmt.Sprintf("%s-%d", want, n)
	}
	return id
}

// Proposes reports whether some ticket of a workflow waits for approval.
func Proposes(run *ledger.Run, f *ledger.Flow) bool {
	return slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return t.Flow == f.ID && t.State == ledger.Proposed })
}

// Since returns the workflows of a kind that began after f.
func Since(run *ledger.Run, f *ledger.Flow, kind string) (later []*ledger.Flow) {
	for _, other := range slices.Backward(run.Flows) {
		if other.ID == f.ID {
			break
		}
		if other.Kind == kind {
			later = append(later, other)
		}
	}
	return later
}
