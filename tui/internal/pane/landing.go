package pane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

// LandingSheet is all that the landing sheet shows.
type LandingSheet struct {
	Plan    *crew.Landing // nil until it has loaded
	Stale   bool          // the plan is not yet that of the tickets that are ticked
	Notes   []crew.Line   // on the whole run
	Own     []crew.Commit // of no ticket; they land only with all the rest
	Tickets []LandingTicket
	Cursor  int
	Unsent  int // comments
	Squash  bool

	Subjects map[string]string // by commit, also of the tickets that are left out
}

// LandingTicket is a row of the landing sheet.
type LandingTicket struct {
	crew.Candidate
	Plus, Minus int
	Files, Seen int
	Unread      *ledger.Attempt // the first with a file that is not seen
}

// Doubt weighs how much a ticket needs a look. An alarm, or work that no other agent read, counts for most.
func (t LandingTicket) Doubt() (n int) {
	const grave = 100
	for _, note := range t.Notes {
		n += map[crew.Tone]int{crew.Bad: grave, crew.Doubt: 1}[note.Tone]
	}
	for _, a := range t.Attempts {
		if a.Review == nil && a.Assurance != verify.Exempt || a.Accepted {
			n += grave
		}
	}
	return n
}

// Landing draws the sheet in at most height lines, and says where the cursor is. Only the
// tickets scroll: what will happen, the cursor's ticket and what stays behind keep their places.
func (p Paper) Landing(s *LandingSheet, height int) (lines []string, status string) {
	if s.Plan == nil {
		return p.Words(theme.Muted, "Reading the run branch…").Lines, ""
	}
	head := p.landingHead(s, height/3)
	behind := p.staysBehind(s, max(height/5, 5))
	if len(s.Tickets) == 0 {
		return slices.Concat(head, behind), ""
	}
	room := height - len(head) - len(behind) - 1
	about := 4 // the same for every ticket, so that the sheet keeps its size
	for i := 0; i < len(s.Tickets) && about < room-len(s.Tickets); i++ {
		about = max(about, min(len(p.landingDetail(s, i)), room-len(s.Tickets)))
	}
	rows := min(room-about, len(s.Tickets))
	first := max(min(s.Cursor-rows/2, len(s.Tickets)-rows), 0)
	detail := p.cut(p.landingDetail(s, s.Cursor), about, "enter, then 3, shows all")
	status = fmt.Sprintf("ticket %d/%d", s.Cursor+1, len(s.Tickets))
	return slices.Concat(head, p.landingRows(s, first, rows), theme.Block(detail, p.Width, about), behind), status
}

// cut keeps the first lines, and says where the rest is.
func (p Paper) cut(lines []string, most int, rest string) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most-1], p.Theme.Paint(theme.Muted, fmt.Sprintf("   and %d more lines; %s", len(lines)-most+1, rest)))
}

// landingHead draws what will happen, and the notes on the whole run. If those would take
// it over height lines, each has one line, so that a long one hides no other.
func (p Paper) landingHead(s *LandingSheet, height int) []string {
	pen, l, how := p.pen(), s.Plan, "by fast-forward"
	if s.Squash {
		how = "squashed into one"
	}
	switch {
	case !slices.ContainsFunc(s.Tickets, func(t LandingTicket) bool { return t.Goes }) && s.Stale:
		pen.hang("", theme.Warn, "Nothing is chosen.")
	case s.Stale:
		pen.hang("", theme.Muted, "Working out what would land…")
	default:
		pen.hang("", theme.Text, fmt.Sprintf("%s to %s, %s. Nothing is pushed.", text.Count(len(l.Commits), "commit"), l.Run.Target, how))
	}
	if len(l.Conflicts) > 0 {
		pen.toned(crew.Bad, "this does not fit on "+l.Run.Target+" as it is, in "+text.List(l.Conflicts, 6))
	} else if l.TargetMoved {
		pen.toned(crew.Doubt, l.Run.Target+" has moved, so these commits are made again on top of it, and gated")
	}
	for _, r := range l.Remainders {
		pen.toned(crew.Bad, r.Text)
	}
	if len(s.Own) > 0 && l.IDs == nil {
		pen.toned(crew.Doubt, text.Count(len(s.Own), "commit")+" of no ticket will land too: "+subjects(s.Own))
	}
	if r := l.Review; r != nil {
		pen.toned(r.Tone, "Codex review: "+r.Text)
	}
	if s.Unsent > 0 {
		pen.toned(crew.Doubt, "you have "+text.Count(s.Unsent, "comment")+" not sent; a ticket that has landed takes none")
	}
	brief := p.pen()
	brief.lines = slices.Clone(pen.lines)
	for _, note := range s.Notes {
		pen.toned(note.Tone, note.Text)
		brief.toned(note.Tone, theme.Truncate(text.Line(note.Text), pen.width-2))
	}
	if len(pen.lines) <= height || len(s.Notes) == 0 {
		return p.cut(pen.lines, height, "a taller terminal shows them")
	}
	const rest = "esc, then 7, shows all"
	if len(brief.lines) >= height {
		return p.cut(brief.lines, height, rest)
	}
	return append(brief.lines, p.Theme.Paint(theme.Muted, "   "+rest))
}

func subjects(commits []crew.Commit) string {
	var all []string
	for _, c := range commits {
		all = append(all, text.Clip(text.Line(c.Subject), 72))
	}
	return text.List(all, 3)
}

// landingRows draws a heading, and n tickets.
func (p Paper) landingRows(s *LandingSheet, first, n int) []string {
	t, pen, ids := p.Theme, p.pen(), len("ticket")
	for _, ticket := range s.Tickets {
		ids = min(max(ids, len(ticket.ID)), p.Width*2/5)
	}
	columns := func(box, id, title, lines, flags, seen string) string {
		right := theme.FitRight(lines, 11) + theme.FitRight(flags, 7) + theme.FitRight(seen, 8)
		return theme.Spread(box+" "+theme.Fit(id, ids)+"  "+title, right, pen.width)
	}
	var more string
	if first > 0 {
		more = fmt.Sprint("↑ ", first)
	}
	if below := len(s.Tickets) - first - n; below > 0 {
		more = board.Join("  ", more, fmt.Sprint("↓ ", below))
	}
	pen.line(t.Paint(theme.Muted, columns("   ", "ticket", more, "lines", "flags", "seen")))
	for i, ticket := range s.Tickets[first : first+n] {
		box, name, flags, seen := t.Paint(theme.Good, "[x]"), theme.Strong, "", theme.Muted
		if !ticket.Goes {
			box, name = t.Paint(theme.Muted, "[ ]"), theme.Muted
		}
		if ticket.Doubt() > 0 {
			flags = t.Bold(theme.Warn, fmt.Sprint("! ", max(len(ticket.Notes), 1)))
		}
		if ticket.Seen == ticket.Files {
			seen = theme.Good
		}
		lines := t.Paint(theme.Good, fmt.Sprint("+", ticket.Plus)) + " " + t.Paint(theme.Bad, fmt.Sprint("-", ticket.Minus))
		pen.line(columns(box, t.Paint(name, ticket.ID), text.Line(text.Clip(ticket.Title, 600)), lines, flags, t.Paint(seen, fmt.Sprint(ticket.Seen, "/", ticket.Files))))
		if last := &pen.lines[len(pen.lines)-1]; first+i == s.Cursor {
			*last = t.On(theme.Selected, t.Paint(theme.Focus, "▌")+(*last)[1:]+" ")
		}
	}
	return pen.lines
}

// landingDetail draws why one ticket needs a look, and its commits with their own verdicts.
func (p Paper) landingDetail(s *LandingSheet, at int) []string {
	pen, t := p.pen(), s.Tickets[at]
	pen.rule(pen.Paint(theme.Strong, t.ID), "")
	for _, d := range t.Deliveries {
		if !d.Landable() {
			continue
		}
		subject := cmp.Or(s.Subjects[d.Commit], t.Title)
		commit := pen.Paint(theme.Warn, fmt.Sprintf("%.7s ", d.Commit)) + text.Line(text.Clip(subject, 600))
		pen.line(theme.Spread(commit, board.Outcome(p.Theme, t.Attempt(d.Attempt), 0), pen.width))
	}
	for _, note := range t.Notes {
		pen.toned(note.Tone, board.Join(": ", strings.TrimPrefix(note.Text, t.ID+": "), text.Line(note.Detail)))
	}
	return pen.lines
}

// staysBehind draws what the landing leaves, in at most height lines. Every group is counted, even where its ids do not fit.
func (p Paper) staysBehind(s *LandingSheet, height int) []string {
	type group struct {
		name string
		ids  []string
	}
	groups, total := []group{{name: "left out"}, {name: "stopped"}, {name: "unfinished"}, {name: "not approved"}}, 0
	add := func(i int, id string) { groups[i].ids, total = append(groups[i].ids, id), total+1 }
	for _, t := range s.Tickets {
		if !t.Goes {
			add(0, t.ID)
		}
	}
	for _, t := range s.Plan.LeftBehind {
		switch {
		case t.State == ledger.Integrated || slices.Contains(groups[0].ids, t.ID): // it has a row, which says whether it goes
		case t.State == ledger.Failed || t.State == ledger.NeedsUser:
			add(1, t.ID)
		case t.State == ledger.Proposed:
			add(3, t.ID)
		default:
			add(2, t.ID)
		}
	}
	for _, c := range s.Own {
		if s.Plan.IDs != nil {
			add(0, fmt.Sprintf("commit %.7s", c.ID))
		}
	}
	pen := p.pen()
	if total == 0 {
		pen.rule(pen.Paint(theme.Muted, "Nothing stays behind"), "")
		return pen.lines
	}
	pen.rule(pen.Paint(theme.Strong, fmt.Sprint("Stays behind: ", total)), "")
	groups = slices.DeleteFunc(groups, func(g group) bool { return len(g.ids) == 0 })
	for i, g := range groups {
		label, room := fmt.Sprintf("%3d %-13s", len(g.ids), g.name), height-len(pen.lines)-(len(groups)-1-i)
		width := pen.width - len(label)
		lines := theme.Wrap(strings.Join(g.ids, ", "), width)
		if len(lines) > room {
			lines = append(lines[:room-1], theme.Truncate(lines[room-1]+" "+lines[room], width))
		}
		for _, line := range lines {
			pen.line(pen.Paint(theme.Warn, label) + line)
			label = theme.Spaces(len(label))
		}
	}
	return pen.lines
}
