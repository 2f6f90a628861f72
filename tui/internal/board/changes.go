package board

import (
	"fmt"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
)

// changedMark is in the margin of a row that has changed since the user last looked.
const changedMark = "•"

// MarkSince marks the rows that have stopped, finished, started or been proposed after a time, in
// place of those marked before. It sums them up in a few words, which are empty if there is none.
func (b *Table) MarkSince(looked time.Time) string {
	b.changed = map[string]bool{}
	var order []string
	counts := map[string]int{}
	for i := range b.all {
		r := &b.all[i]
		if what := r.happened(); what != "" && r.Since.After(looked) {
			b.changed[r.Key] = true
			if counts[what]++; counts[what] == 1 {
				order = append(order, what)
			}
		}
	}
	for i, what := range order {
		order[i] = fmt.Sprint(counts[what], " ", what)
	}
	b.Search(b.filter)
	return strings.Join(order, ", ")
}

// Unmark takes away the marks that MarkSince made.
func (b *Table) Unmark() {
	b.changed = nil
	b.Search(b.filter)
}

// happened names what brought the row to its state. Waiting for a turn is no news.
func (r *Row) happened() string {
	switch state := ledger.State(r.State); {
	case state == ledger.Failed || r.ended(ledger.Errored):
		return "failed"
	case r.NeedsUser():
		return "stopped"
	case r.Phase == overview.Running:
		return "running"
	case r.Flow != nil && r.Flow.End != nil:
		return "ended"
	case state == ledger.Proposed || r.Phase == overview.Done:
		return strings.ToLower(r.State)
	}
	return ""
}
