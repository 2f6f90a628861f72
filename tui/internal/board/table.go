package board

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Table is the rows, the filter on them and the selection. It draws only what is on screen.
type Table struct {
	all, rows     []Row
	filter        string
	cursor, top   int
	width, height int
	tall          bool // each row has a second line, for its write set and its figures
	widest        columns
}

// columns holds the widths of the columns. One that does not fit has none.
type columns struct{ id, state, title, paths, seat, attempt, took, lines, cost, note int }

// SetRows shows newer rows, and keeps the selection on its row.
func (b *Table) SetRows(rows []Row) {
	b.all, b.widest = rows, columns{id: 2, state: 10, title: 8, attempt: 1}
	for i := range rows {
		r, w := &rows[i], &b.widest
		w.id, w.state = max(w.id, theme.Width(r.ID)), max(w.state, theme.Width(r.State))
		if !r.External() {
			w.title = max(w.title, theme.Width(r.Title))
		}
		if r.Ticket != nil {
			w.paths, w.attempt = max(w.paths, 9, theme.Width(r.paths(math.MaxInt))), max(w.attempt, len(strconv.Itoa(len(r.Ticket.Attempts))))
		}
		if len(r.Jobs(0)) > 0 {
			w.seat = max(w.seat, 6, theme.Width(r.seat(math.MaxInt)))
		}
	}
	b.Search(b.filter)
}

// Search keeps the rows that hold every word of the query, in any case.
func (b *Table) Search(query string) bool {
	var key string
	if r := b.Selected(); r != nil {
		key = r.Key
	}
	b.filter, b.rows = query, b.all
	if words := strings.Fields(strings.ToLower(query)); len(words) > 0 {
		b.rows = slices.DeleteFunc(slices.Clone(b.all), func(r Row) bool {
			hay := Join(" ", r.ID, r.State, r.Title, r.seat(math.MaxInt), r.paths(math.MaxInt))
			if a := r.Attempt(0); a != nil {
				hay = Join(" ", hay, string(a.Status()), string(a.Verdict()), string(a.Assurance))
			}
			hay = strings.ToLower(hay)
			return slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(hay, w) })
		})
	}
	b.Select(key)
	return len(b.rows) > 0
}

// Filter returns the query that Search was last given.
func (b *Table) Filter() string { return b.filter }

// All returns the rows, whatever the filter.
func (b *Table) All() []Row { return b.all }

// Select puts the cursor on the row with that key, if it is there.
func (b *Table) Select(key string) {
	if i := slices.IndexFunc(b.rows, func(r Row) bool { return r.Key == key }); i >= 0 {
		b.cursor = i
	}
	b.Move(0)
}

// Selected returns the row under the cursor, or nil.
func (b *Table) Selected() *Row {
	if b.cursor >= len(b.rows) {
		return nil
	}
	return &b.rows[b.cursor]
}

// SetSize sets the width, and the most lines that the table may take, and returns how many it does.
// If roomy is set, rows take two lines where one would leave columns out.
func (b *Table) SetSize(width, most int, roomy bool) int {
	b.width, b.tall = width, false
	c := b.fit()
	b.tall = roomy && b.widest.seat > 0 && (c.cost == 0 || c.paths == 0 && b.widest.paths > 0)
	b.height = min(b.span(b.all[:min(len(b.all), most)])+1, most)
	b.Move(0)
	return b.height
}

// question returns the lines beneath a row that needs the user, which leave room for its key.
func (b *Table) question(r *Row) []string {
	const hint, most = 19, 2
	if !r.NeedsUser() {
		return nil
	}
	room := max(b.width-5-hint, 20)
	lines := theme.Wrap(r.Question(), room)
	if len(lines) > most {
		lines = append(lines[:most-1], theme.TruncateLeft(strings.Join(lines[most-1:], " "), room)) // a question comes last
	}
	return lines
}

func (b *Table) span(rows []Row) (n int) {
	for i := range rows {
		n += 1 + len(b.question(&rows[i]))
		if b.tall && !rows[i].External() {
			n++
		}
	}
	return n
}

// headings is the number of lines above the rows.
func (b *Table) headings() int {
	if b.height < 4 && b.height <= b.span(b.all[:min(len(b.all), 4)]) {
		return 0
	}
	return 1
}

// Move moves the cursor n rows down, or up if n is negative.
func (b *Table) Move(n int) {
	b.cursor = max(min(b.cursor+n, len(b.rows)-1), 0)
	room := max(b.height-b.headings(), 1)
	b.top = max(min(b.top, b.cursor), b.cursor-room)
	for b.top < b.cursor && b.span(b.rows[b.top:b.cursor+1]) > room {
		b.top++
	}
	for b.top > 0 && len(b.rows)-b.top < room && b.span(b.rows[b.top-1:]) <= room {
		b.top--
	}
}

// Page moves n screens.
func (b *Table) Page(n int) { b.Move(n * max(b.height-2, 1)) }

// HalfPage moves n half screens.
func (b *Table) HalfPage(n int) { b.Move(n * max(b.height/2, 1)) }

// Top selects the first row.
func (b *Table) Top() { b.Move(-len(b.rows)) }

// Bottom selects the last row.
func (b *Table) Bottom() { b.Move(len(b.rows)) }

// Click selects the row on a line of the table.
func (b *Table) Click(y int) {
	y -= b.headings()
	for i := b.top; i < len(b.rows) && y >= 0; i++ {
		y -= b.span(b.rows[i : i+1])
		if y < 0 {
			b.Move(i - b.cursor)
		}
	}
}

// Status draws, for the lower border, what the columns leave out of the selected row, and where the cursor is.
func (b *Table) Status(t *theme.Theme, live Live) string {
	place := fmt.Sprintf("%d of %d", min(b.cursor+1, len(b.rows)), len(b.rows))
	if b.filter != "" {
		place = fmt.Sprintf("/%s · %s, %d hidden", short(b.filter), place, len(b.all)-len(b.rows))
	}
	var rest string
	if r := b.Selected(); r != nil {
		rest = r.leftOut(t, live, b.fit(), b.width-7-theme.Width(place))
	}
	return Join(t.Paint(theme.Faint, " · "), rest, t.Paint(theme.Muted, place))
}

// fit shares out the width. The title and the note always show; the rest come in as there is room.
func (b *Table) fit() columns {
	w := b.widest
	c := columns{id: min(w.id, 14), state: min(w.state, 12), title: min(w.title, 18), note: 25} // a status, a verdict and an assurance
	free := b.width - 3 - (c.id + 1) - (c.state + 1) - (c.title + 1)
	if b.tall { // the write set goes beneath the title, and the figures beneath the note
		c.seat, c.attempt, c.took, c.lines, c.cost = 6, w.attempt, 6, 9, 7
		free -= c.figures()
		more := max(min(w.seat, 24, c.seat+free-max(min(w.title, 32)-c.title, 0))-c.seat, 0)
		c.seat, free = c.seat+more, free-more
		c.title = max(c.title+min(free, max(w.title, w.paths)+1-c.title), 8)
		c.paths, c.note = c.title-1, b.width-4-(c.id+1)-(c.state+1)-(c.title+1)
		return c
	}
	if w.seat == 0 {
		c.note = 16
	}
	free -= c.note + 1
	grow := func(column *int, least, most int) {
		room := *column + free
		if *column == 0 {
			room-- // for the gap
		}
		if to := min(most, room); to >= min(least, most) && to > *column {
			*column, free = to, room-to
		}
	}
	if w.seat > 0 { // else nothing has run, and there are no figures
		grow(&c.seat, 6, 6)
		grow(&c.took, 6, 6)
		grow(&c.attempt, w.attempt, w.attempt)
		grow(&c.lines, 9, 9)
		grow(&c.cost, 7, 7)
	}
	grow(&c.paths, 12, min(w.paths, 12))
	grow(&c.title, 0, min(w.title, 22))
	grow(&c.paths, 12, min(w.paths, 16))
	grow(&c.title, 0, min(w.title, 32))
	grow(&c.seat, 15, min(w.seat, 15))
	if w.seat > 0 {
		grow(&c.note, 0, 44)
	}
	grow(&c.paths, 12, min(w.paths, 44))
	grow(&c.title, 0, min(w.title, 60))
	grow(&c.seat, 15, min(w.seat, 24))
	c.note += free
	return c
}

func (c columns) figures() int { return c.seat + c.attempt + c.took + c.lines + c.cost + 5 }

// Lines draws the table.
func (b *Table) Lines(t *theme.Theme, live Live, focused bool) (out []string) {
	c := b.fit()
	if b.headings() > 0 {
		task, last := left("task", c.title)+left("write set", c.paths), " status, verdict, now"
		if b.tall {
			task, last = left("task, write set", c.title), ""
		} else if c.seat == 0 {
			last = "now"
		}
		out = append(out, t.Paint(theme.Faint, "   "+left("id", c.id)+left("state", c.state)+task+left("seat", c.seat)+
			right("#", c.attempt)+right("time", c.took)+right("lines", c.lines)+right("cost", c.cost)+last))
	}
	if len(b.rows) == 0 {
		return append(out, t.Paint(theme.Muted, "   Nothing matches. ")+Hint(t, "esc", "clears the filter"))
	}
	for i := b.top; i < len(b.rows) && len(out) < b.height; i++ {
		for _, line := range b.draw(t, &b.rows[i], live, c, i == b.cursor) {
			switch line = theme.Fit(line, b.width-1); {
			case i != b.cursor:
				line = " " + line
			case focused:
				line = t.On(theme.Selected, t.Paint(theme.Focus, "▌")+line)
			default:
				line = t.On(theme.Bar, t.Paint(theme.Muted, "▌")+line)
			}
			out = append(out, line)
		}
	}
	return out
}

func left(s string, width int) string {
	if width == 0 {
		return ""
	}
	return theme.Fit(s, width) + " "
}

func right(s string, width int) string {
	if width == 0 {
		return ""
	}
	return theme.FitRight(s, width) + " "
}

func (b *Table) draw(t *theme.Theme, r *Row, live Live, c columns, selected bool) []string {
	muted := func(s string) string { return t.Paint(theme.Muted, s) }
	sign, word, role := r.Look(live.Now)
	line := t.Bold(role, sign) + " " + left(t.Bold(theme.Text, r.ID), c.id) + left(t.Paint(role, word), c.state)
	if r.External() {
		return []string{theme.Spread(line+muted(r.Title), r.note(t, live, 0)+" ", b.width-1)}
	}
	var figures string
	if len(r.Jobs(0)) > 0 {
		var attempt string
		if a := r.Attempt(0); a != nil && a.N > 1 {
			attempt = t.Paint(theme.Warn, fmt.Sprint(a.N))
		} else if a != nil {
			attempt = muted("1")
		}
		figures = left(muted(r.seat(c.seat)), c.seat) + right(attempt, c.attempt) + right(muted(text.Span(r.took(live.Now))), c.took) +
			right(r.lines(t, live), c.lines) + right(muted(r.cost(true)), c.cost) + " "
	}
	title, paths, note := line+left(r.Title, c.title), left(muted(r.paths(c.paths)), c.paths), r.note(t, live, c.note)
	if figures == "" { // with none yet, a long note may have their room
		figures = theme.Spaces(b.width - 1 - theme.Width(title+paths) - max(theme.Width(note), c.note))
	}
	lines := []string{title + paths + figures + note}
	if b.tall {
		lines = []string{title + note, theme.Spaces(c.id+c.state+4) + paths + " " + strings.TrimSuffix(figures, " ")}
	}
	for i, part := range b.question(r) {
		line = "    " + t.Paint(role, part)
		if i == 0 {
			var hint string
			if keys := r.Keys(); len(keys) > 0 && selected {
				hint = keys[0].Draw(t)
			} else if len(keys) > 0 { // the key acts on the selected row
				hint = Hint(t, "n then "+keys[0].Press, keys[0].Does)
			}
			line = theme.Spread("  "+t.Paint(role, "└ "+part), hint+" ", b.width-1)
		}
		lines = append(lines, line)
	}
	return lines
}

// NextNeed selects the next row that needs the user, round the end and whatever the filter.
func (b *Table) NextNeed() {
	if len(b.rows) == 0 || !b.rows[0].NeedsUser() {
		b.Search("")
	}
	b.cursor++
	if b.cursor >= len(b.rows) || !b.rows[b.cursor].NeedsUser() {
		b.cursor = 0 // they come first
	}
	b.Move(0)
}
