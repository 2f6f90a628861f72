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
	shared      tickets.WriteSet
	at, beneath map[string][]holding
}

type holding struct {
	ticket *ledger.Ticket
	held   tickets.WriteSet
}

func heldPaths(r *ledger.Run) paths {
	p := paths{shared: r.Terms.Shared(), at: make(map[string][]holding, len(r.Tickets)), beneath: map[string][]holding{}}
	for _, t := range r.Tickets {
		if t.Holds {
			p.add(t)
		}
	}
	return p
}

func (p paths) add(t *ledger.Ticket) {
	h := holding{t, t.Held(p.shared)}
	file := func(by map[string][]holding, dir string) {
		if all := by[dir]; len(all) == 0 || all[len(all)-1].ticket != t {
			by[dir] = append(all, h)
		}
	}
	for _, pattern := range h.held {
		dir := root(pattern)
		for file(p.at, dir); dir != ""; {
			dir = parent(dir)
			file(p.beneath, dir)
		}
	}
}

// clash says which other ticket holds a path that want could match.
func (p paths) clash(t *ledger.Ticket, want tickets.WriteSet) ledger.Reason {
	if holder, held := p.holder(t, want); holder != nil {
		return ledger.Reason{Code: ledger.PathHeld, Text: holder.ID + " holds " + held}
	}
	return ledger.Reason{}
}

// holder returns a ticket that t would have to wait for to change those paths, or nil, and the pattern that is in the way.
func (p paths) holder(t *ledger.Ticket, want tickets.WriteSet) (holder *ledger.Ticket, held string) {
	want = tickets.Ticket{WriteSet: want, Shared: t.Shared}.Held(p.shared)
	for i, pattern := range want {
		clashes := func(h holding) bool {
			if theirs, ok := h.held.Overlap(want[i : i+1]); ok && h.ticket != t {
				holder, held = h.ticket, theirs
			}
			return holder != nil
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
	return holder, held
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
