package pane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Entry is where a ticket is on the fan-out sheet.
type Entry struct {
	crew.SheetTicket
	From, To int // its lines
}

// Fanout draws all that approving a sheet would cover, and the tickets that the user has left out of it.
func (p Paper) Fanout(s *crew.Sheet, left []crew.SheetTicket, how crew.Approval) (page pager.Page, entries []Entry) {
	pen := p.pen()
	for _, problem := range s.Problems {
		pen.toned(crew.Bad, problem)
	}
	for _, warning := range s.WarningsUnder(how) {
		pen.toned(crew.Doubt, warning)
	}
	for _, a := range s.Consent {
		pen.line(pen.Paint(theme.Needs, "? "+text.Line(a.Name)+" bills another account, so it stays out.") + "  " + board.Hint(p.Theme, "c", "consent"))
	}
	ids := 2
	for _, t := range slices.Concat(s.Tickets, left) {
		ids = min(max(ids, len(t.ID)), 14)
	}
	add := func(t crew.SheetTicket, box string) {
		from := len(pen.lines)
		pen.entry(t, box, ids)
		entries = append(entries, Entry{t, from, len(pen.lines)})
	}
	byID := map[string]crew.SheetTicket{}
	for _, t := range s.Tickets {
		byID[t.ID] = t
	}
	for i, wave := range s.WavesUnder(how) {
		together := ""
		if len(wave) > 1 && !how.OneAtATime {
			together = fmt.Sprintf("%d side by side", len(wave))
		}
		pen.heading(pen.Paint(theme.Strong, fmt.Sprint("Wave ", i+1)), pen.Paint(theme.Muted, together))
		for _, id := range wave {
			add(byID[id], pen.Paint(theme.Good, "[x]"))
		}
	}
	for i, t := range left {
		if i == 0 {
			pen.title("Left out, and still proposed")
		}
		add(t, pen.Paint(theme.Muted, "[ ]"))
	}
	pen.title("Terms")
	for _, f := range s.FactsUnder(how) {
		pen.field(f.Label, f.Lines...)
	}
	offers := s.OffersUnder(how)
	for _, o := range [][2]string{{"S", offers.ShareAll}, {"w", offers.AutoWiden}} {
		if o[1] != "" {
			pen.field("Offer", o[1]+" (press "+o[0]+")")
		}
	}
	return pen.page(), entries
}

func (p *pen) entry(t crew.SheetTicket, box string, ids int) {
	who := p.Paint(theme.Accent, text.Line(tickets.JoinSeats(t.Seats, " or ")))
	if len(t.Seats) == 0 {
		who = p.Paint(theme.Bad, "no seat")
	}
	title := text.Line(text.Clip(t.Title, 600))
	if t.Revised {
		title = p.Paint(theme.Warn, "revised: ") + title
	}
	p.line(theme.Spread(box+" "+p.Paint(theme.Strong, theme.Fit(t.ID, ids))+" "+title, p.Paint(theme.Muted, text.Line(t.Why)), p.width))
	scope := t.WriteSet.String()
	if t.Kind == tickets.Scout {
		scope = "a scout: it changes nothing"
	}
	if len(t.After) > 0 {
		scope += " · after " + strings.Join(t.After, ", ")
	}
	indent := theme.Spaces(ids + 5)
	p.hang(indent, theme.Muted, scope)
	if last := &p.lines[len(p.lines)-1]; theme.Width(*last)+theme.Width(who) < p.width {
		*last = theme.Spread(*last, who, p.width+1)
	} else {
		p.line(theme.Spread(indent, who, p.width))
	}
}

// Welcome draws the first screen of a repository with nothing on its board.
func (p Paper) Welcome() []string {
	pen := p.pen()
	pen.hang("", theme.Strong, "Give the crew something to do.")
	pen.gap()
	for _, step := range [][2]string{
		{"P", "Say your goal in a sentence. The lead reads the repository and proposes tickets."},
		{"+", "Or write a ticket yourself, in your editor."},
		{},
		{"a", "See what would run, and approve it. Each ticket gets its own worktree, your gates and a blind verifier."},
		{"L", "Land what passed. Until then your branch does not change."},
	} {
		pen.hang("  "+pen.Bold(theme.Accent, step[0])+"  ", theme.Text, step[1])
	}
	pen.title("From the shell")
	for _, c := range [][2]string{
		{"foreman add tickets/*.md", "propose ticket files"},
		{"foreman doctor", "check git, agents and gates"},
		{"foreman demo", "watch a whole run, at no cost"},
	} {
		pen.line("  " + pen.Paint(theme.Accent, theme.Fit(c[0], 28)) + pen.Paint(theme.Muted, c[1]))
	}
	return pen.lines
}
