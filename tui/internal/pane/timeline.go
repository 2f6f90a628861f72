package pane

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

// The phases differ in sign as well as in colour.
var (
	working   = key{"■", theme.Accent, "work"}
	gating    = key{"▲", theme.Warn, "gates"}
	verifying = key{"◆", theme.Keyword, "verify"}
	merging   = key{"●", theme.Good, "integrate"}
	sentBack  = key{"✗", theme.Bad, "failed"}
	waiting   = key{"┄", theme.Faint, "waiting"}
)

func phaseOf(j *ledger.Job) key {
	switch {
	case j.Kind == ledger.JobIntegrate || j.Kind == ledger.JobAdvance:
		return merging
	case j.Call == nil:
		return gating
	case j.Call.Role == tickets.RoleVerifier || j.Call.Role == tickets.RoleReviewer:
		return verifying
	}
	return working
}

// axis places times in cells.
type axis struct {
	from, to time.Time
	cells    int
}

func (a axis) at(t time.Time) int {
	return min(max(int(float64(a.cells)*t.Sub(a.from).Seconds()/a.to.Sub(a.from).Seconds()), 0), a.cells-1)
}

// Timeline draws a bar for each ticket and workflow, by phase, and beneath them the run's digest.
func (p Paper) Timeline(v *crew.View, rows []board.Row, now time.Time) pager.Page {
	var a axis
	for _, j := range v.Run.Jobs {
		for _, try := range j.Tries {
			if a.from.IsZero() || try.Started.Before(a.from) {
				a.from = try.Started
			}
			if end := cmp.Or(try.Ended, now); end.After(a.to) {
				a.to = end
			}
		}
	}
	if !a.to.After(a.from) {
		return p.Words(theme.Muted, "Nothing has run yet.")
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r board.Row) bool { return r.External() })
	pen, ids := p.pen(), 2
	for _, r := range rows {
		ids = min(max(ids, theme.Width(r.ID)), pen.width*2/5)
	}
	label := max(min(pen.width/4, ids+42), ids)
	a.cells = pen.width - label - 14
	for _, r := range rows {
		_, word, role := r.Look(now)
		name := pen.Paint(theme.Strong, theme.Fit(r.ID, ids))
		if label-ids > 10 {
			name += " " + r.Title
		}
		pen.line(theme.Fit(name, label) + " " + pen.bar(a, &r, now) + " " + pen.Paint(role, word))
	}
	pen.sections(v.Digest()[min(len(v.Run.Tickets), 1):]...) // its first section lists the tickets again
	head := p.pen()
	head.line(head.legend(working, gating, verifying, merging, sentBack, waiting))
	return pager.Page{Head: append(head.lines, "", theme.Spaces(label+2)+pen.Paint(theme.Faint, a.scale())), Lines: pen.lines}
}

func (a axis) scale() string {
	const step = 16
	var b strings.Builder
	total := a.to.Sub(a.from)
	for cell := 0; cell+step <= a.cells-7; cell += step {
		b.WriteString(theme.Fit("┌"+text.Span(total*time.Duration(cell)/time.Duration(a.cells)), step))
	}
	return theme.Spread(b.String(), text.Span(total)+"┐", a.cells)
}

func (p *pen) bar(a axis, r *board.Row, now time.Time) string {
	cells, attempts := make([]key, a.cells), 1
	if r.Ticket != nil {
		attempts = len(r.Ticket.Attempts)
	}
	first, last := a.cells, 0
	for n := 1; n <= attempts; n++ {
		for _, j := range r.Jobs(n) {
			for _, try := range j.Tries {
				from, to := a.at(try.Started), a.at(cmp.Or(try.Ended, now))
				for i := from; i <= to; i++ {
					if cells[i] != sentBack {
						cells[i] = phaseOf(j)
					}
				}
				first, last = min(first, from), max(last, to)
			}
		}
		if attempt := r.Attempt(n); attempt != nil && attempt.Counted {
			cells[last] = sentBack
		}
	}
	if r.NeedsUser() || r.Ticket != nil && r.Ticket.State.Moving() {
		last = a.cells - 1
	}
	if r.Ticket != nil && (first <= last || r.Ticket.State == ledger.Pending) {
		first = 0
	}
	var b strings.Builder
	for i := 0; i < len(cells); {
		look := func(i int) key {
			if i < first || i > last {
				return key{sign: " "}
			}
			return cmp.Or(cells[i], waiting)
		}
		k, n := look(i), 1
		for i+n < len(cells) && look(i+n) == k {
			n++
		}
		b.WriteString(p.Paint(k.role, strings.Repeat(k.sign, n)))
		i += n
	}
	return b.String()
}
