package pane

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

// maxPaths bounds the map, whose every path is tried against every ticket.
const maxPaths = 400

// claim is one ticket's stake in a path.
type claim struct {
	*ledger.Ticket
	own bool // the path is in its write set as it stands, rather than under or over a pattern of it
}

func (c claim) look() (string, theme.Role) {
	switch {
	case c.State.Delivered():
		return "✓", theme.Good
	case !c.own:
		return "~", theme.Warn
	case c.Holds:
		return "●", theme.Accent
	}
	return "○", theme.Muted
}

// Map draws tickets against the paths that they may change, and marks the paths that make one wait for another.
func (p Paper) Map(run *ledger.Run) pager.Page {
	writers := slices.DeleteFunc(slices.Clone(run.Tickets), func(t *ledger.Ticket) bool {
		return len(t.WriteSet) == 0 || t.State == ledger.Cancelled
	})
	if len(writers) == 0 {
		return p.Words(theme.Muted, "No ticket has a write set yet.")
	}
	unique, column, grid := map[string]bool{}, 12, 0
	for _, t := range writers {
		grid += max(len(t.ID), 2) + 1
		for _, path := range t.WriteSet {
			unique[path], column = true, max(column, theme.Width(text.Line(path)))
		}
	}
	pen, paths := p.pen(), slices.Sorted(maps.Keys(unique))
	column = min(column+2, pen.width*2/5)
	if column+grid+24 > pen.width {
		grid = 0 // too many for a grid, so each path lists its own
	}
	for _, path := range paths[:min(len(paths), maxPaths)] {
		claims := claimsOn(path, writers)
		var cells strings.Builder
		for _, t := range writers {
			sign, role := "·", theme.Faint
			i := slices.IndexFunc(claims, func(c claim) bool { return c.Ticket == t })
			if i >= 0 {
				sign, role = claims[i].look()
			}
			if grid > 0 {
				cells.WriteString(theme.Fit(pen.Paint(role, sign), max(len(t.ID), 2)+1))
			} else if i >= 0 {
				cells.WriteString(pen.Paint(role, sign+" "+t.ID) + "  ")
			}
		}
		name, clash := theme.Fit(theme.TruncateLeft(text.Line(path), column-2), column), clashOf(path, claims, run.Terms.Shared())
		if clash != "" {
			name = pen.Paint(theme.Warn, name)
			if grid == 0 { // after a long list it would be out of sight
				name, clash = name+pen.Paint(theme.Warn, "clash: "), ""
			}
		}
		pen.line(name + cells.String() + " " + pen.Paint(theme.Warn, clash))
	}
	if len(paths) > maxPaths {
		pen.line(pen.Paint(theme.Muted, fmt.Sprintf("and %d more paths", len(paths)-maxPaths)))
	}
	head := p.pen()
	head.line(head.legend(key{"●", theme.Accent, "holds"}, key{"○", theme.Muted, "will write"},
		key{"~", theme.Warn, "overlaps by another pattern"}, key{"✓", theme.Good, "done"}))
	ids := head.Paint(theme.Faint, theme.Fit("path", column))
	for _, t := range writers[:min(grid, len(writers))] {
		ids += head.Paint(theme.Strong, theme.Fit(t.ID, max(len(t.ID), 2)+1))
	}
	return pager.Page{Head: append(head.lines, "", " "+ids), Lines: pen.lines}
}

func claimsOn(path string, writers []*ledger.Ticket) (claims []claim) {
	for _, t := range writers {
		if slices.Contains(t.WriteSet, path) {
			claims = append(claims, claim{t, true})
		} else if _, overlaps := t.WriteSet.Overlap(tickets.WriteSet{path}); overlaps && !t.State.Delivered() {
			claims = append(claims, claim{t, false})
		}
	}
	return claims
}

// clashOf says who must take turns at a path, or nothing if no two unfinished tickets want it to themselves.
func clashOf(path string, claims []claim, shared tickets.WriteSet) string {
	var holders, others []string
	wanted := false
	for _, c := range claims {
		if len((tickets.Ticket{WriteSet: tickets.WriteSet{path}, Shared: c.Shared}).Held(shared)) == 0 {
			continue
		}
		wanted = wanted || c.own && !c.State.Delivered()
		if c.Holds {
			holders = append(holders, c.ID)
		} else if !c.State.Delivered() {
			others = append(others, c.ID)
		}
	}
	switch {
	case !wanted || len(holders)+len(others) < 2:
		return ""
	case len(holders) == 0 || len(others) == 0:
		return "clash: " + strings.Join(append(holders, others...), ", ") + " take turns"
	}
	return "clash: " + strings.Join(others, ", ") + " after " + strings.Join(holders, ", ")
}

type key struct {
	sign    string
	role    theme.Role
	meaning string
}

func (p *pen) legend(keys ...key) (s string) {
	for _, k := range keys {
		s = board.Join("   ", s, p.Paint(k.role, k.sign)+" "+p.Paint(theme.Muted, k.meaning))
	}
	return s
}
