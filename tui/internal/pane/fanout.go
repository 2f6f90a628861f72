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

// What the summary of a fan-out holds. The rest is beneath it.
const mostWaves, mostWarnings = 4, 2

// Fanout draws all that approving a sheet would cover: a summary, then each ticket, then those that the user
// has left out. If folded is set, a ticket takes one line.
func (p Paper) Fanout(s *crew.Sheet, left []crew.SheetTicket, how crew.Approval, folded bool) (page pager.Page, entries []Entry) {
	pen, waves, warnings := p.pen(), s.WavesUnder(how), s.WarningsUnder(how)
	for _, problem := range s.Problems {
		pen.toned(crew.Bad, problem)
	}
	if len(warnings) > mostWarnings {
		pen.toned(crew.Doubt, text.Count(len(warnings), "warning")+", beneath the terms")
	} else {
		pen.warn(warnings)
	}
	for _, a := range s.Consent {
		pen.line(pen.Paint(theme.Needs, "? "+text.Line(a.Name)+" bills another account, so it stays out.") + "  " + board.Hint(p.Theme, "c", "consent"))
	}
	pen.waves(waves)
	for _, f := range s.FactsUnder(how) {
		pen.field(f.Label, f.Lines...)
	}
	offers := s.OffersUnder(how)
	for _, o := range [][2]string{{"S", offers.ShareAll}, {"w", offers.AutoWiden}} {
		if o[1] != "" {
			pen.field("Offer", o[1]+" (press "+o[0]+")")
		}
	}
	if len(warnings) > mostWarnings {
		pen.title("Warnings")
		pen.warn(warnings)
	}

	ids, byID := 2, map[string]crew.SheetTicket{}
	for _, t := range slices.Concat(s.Tickets, left) {
		ids, byID[t.ID] = min(max(ids, len(t.ID)), p.Width/3), t
	}
	add := func(t crew.SheetTicket, box string) {
		from := len(pen.lines)
		pen.entry(t, box+" "+pen.Paint(theme.Strong, theme.Fit(t.ID, ids))+" ", folded)
		entries = append(entries, Entry{t, from, len(pen.lines)})
	}
	for i, wave := range waves {
		together := ""
		if len(wave) > 1 && !how.OneAtATime {
			together = fmt.Sprintf("%d may run side by side", len(wave))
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
	return pen.page(), entries
}

func (p *pen) warn(warnings []string) {
	for _, warning := range warnings {
		p.toned(crew.Doubt, warning)
	}
}

// waves says on one line how many tickets each wave has.
func (p *pen) waves(waves [][]string) {
	var sizes []string
	later := 0
	for i, wave := range waves {
		switch {
		case i == 0:
			sizes = append(sizes, text.Count(len(wave), "ticket"))
		case i < mostWaves || len(waves) == mostWaves+1:
			sizes = append(sizes, fmt.Sprint(len(wave)))
		default:
			later += len(wave)
		}
	}
	if later > 0 {
		sizes = append(sizes, fmt.Sprintf("%d in %d more waves", later, len(waves)-mostWaves))
	}
	p.field("Waves", strings.Join(sizes, ", then "))
}

func (p *pen) entry(t crew.SheetTicket, lead string, folded bool) {
	who := p.Paint(theme.Accent, text.Line(tickets.JoinSeats(t.Seats, " or ")))
	if len(t.Seats) == 0 {
		who = p.Paint(theme.Bad, "no seat")
	}
	title := text.Line(text.Clip(t.Title, 600))
	if t.Revised {
		title = p.Paint(theme.Warn, "revised: ") + title
	}
	scope, brief := t.WriteSet.String(), text.Count(len(t.WriteSet), "path")
	if t.Kind == tickets.Scout {
		scope, brief = "a scout: it changes nothing", "scout"
	}
	if folded {
		if len(t.Seats) == 0 {
			brief = who
		}
		p.line(theme.Spread(lead+title, p.Paint(theme.Muted, brief), p.width))
		return
	}
	p.line(theme.Spread(lead+title, p.Paint(theme.Muted, text.Line(t.Why)), p.width))
	if len(t.After) > 0 {
		scope += " · after " + strings.Join(t.After, ", ")
	}
	indent := theme.Spaces(min(theme.Width(lead), 8))
	p.hang(indent, theme.Muted, scope)
	if last := &p.lines[len(p.lines)-1]; theme.Width(*last)+theme.Width(who) < p.width {
		*last = theme.Spread(*last, who, p.width+1)
	} else {
		p.line(theme.Spread(indent, who, p.width))
	}
}
