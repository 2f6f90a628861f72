package sched

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// paths files the tickets that hold paths by directory, so that a write set is
// compared only with those above and beneath it: when the checks are slow, a
// thousand tickets may hold paths while a thousand wait.
type paths struct {
	at, beneath map[string][]*ledger.Ticket
}

func heldPaths(r *ledger.Run) paths {
	p := paths{at: make(map[string][]*ledger.Ticket, len(r.Tickets)), beneath: map[string][]*ledger.Ticket{}}
	for _, t := range r.Tickets {
		if t.Holds {
			p.add(t)
		}
	}
	return p
}

func (p paths) add(t *ledger.Ticket) {
	file := func(by map[string][]*ledger.Ticket, dir string) {
		if held := by[dir]; len(held) == 0 || held[len(held)-1] != t {
			by[dir] = append(held, t)
		}
	}
	for _, pattern := range t.WriteSet {
		dir := root(pattern)
		for file(p.at, dir); dir != ""; {
			dir = parent(dir)
			file(p.beneath, dir)
		}
	}
}

// clash says which other ticket holds a path that want could match.
func (p paths) clash(t *ledger.Ticket, want tickets.WriteSet) (why ledger.Reason) {
	for i, pattern := range want {
		clashes := func(holder *ledger.Ticket) bool {
			held, ok := holder.WriteSet.Overlap(want[i : i+1])
			if !ok || holder == t {
				return false
			}
			why = ledger.Reason{Code: ledger.PathHeld, Text: holder.ID + " holds " + held}
			return true
		}
		dir := root(pattern)
		found := slices.ContainsFunc(p.at[dir], clashes) || slices.ContainsFunc(p.beneath[dir], clashes)
		for !found && dir != "" {
			dir = parent(dir)
			found = slices.ContainsFunc(p.at[dir], clashes)
		}
		if found {
			break
		}
	}
	return why
}

// root returns a pattern's leading segments that name one path, in lower case. It
// stops at the first that is not ASCII too, since those have many spellings.
func root(pattern string) string {
	if i := strings.IndexFunc(pattern, func(r rune) bool { return r == '*' || r >= 0x80 }); i >= 0 {
		pattern = parent(pattern[:i])
	}
	return strings.ToLower(pattern)
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }
