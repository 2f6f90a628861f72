package board

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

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
	tight         bool // there is no room for a stopped row's second line
	crowded       bool // the rows do not all fit
	browsing      bool // the user has moved the cursor below the running rows
	widest        columns
	changed       map[string]bool // by key, since the user last looked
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
		if u := r.usage(); u.Calls > u.UnknownUSD {
			w.cost = max(w.cost, 7, theme.Width(u.Cost()))
		}
	}
	b.Search(b.filter)
}

// Search keeps the rows that suit every word of the query, in any case.
func (b *Table) Search(query string) bool {
	var was Row
	if r := b.Selected(); r != nil {
		was = *r
	}
	b.filter, b.rows = query, b.all
	if words := strings.Fields(strings.ToLower(query)); len(words) > 0 {
		b.rows = slices.DeleteFunc(slices.Clone(b.all), func(r Row) bool { return !b.matches(&r, words) })
	}
	browsing := b.browsing
	b.Select(was.Key)
	if r := b.Selected(); r != nil && r.group == was.group {
		b.browsing = browsing
	}
	b.scroll()
	return len(b.rows) > 0
}

// Filter returns the query that Search was last given.
func (b *Table) Filter() string { return b.filter }

// All returns the rows, whatever the filter.
func (b *Table) All() []Row { return b.all }

// Select puts the cursor on the row with that key, if it is there.
func (b *Table) Select(key string) {
	if i := slices.IndexFunc(b.rows, func(r Row) bool { return r.Key == key }); i >= 0 {
		b.cursor, b.browsing = i, false
	}
	b.cursor = max(min(b.cursor, len(b.rows)-1), 0)
}

// Selected returns the row under the cursor, or nil.
func (b *Table) Selected() *Row {
	if b.cursor >= len(b.rows) {
		return nil
	}
	return &b.rows[b.cursor]
}

// Move moves the cursor n rows down, or up if n is negative.
func (b *Table) Move(n int) {
	b.cursor = max(min(b.cursor+n, len(b.rows)-1), 0)
	b.browsing = b.cursor >= max(upTo(b.rows, checking), 1)
	b.scroll()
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
	shown, folded := b.window()
	if folded >= 0 {
		shown = append(shown, folded)
	}
	for _, i := range shown {
		lines := b.span(b.rows[i : i+1])
		if y >= 0 && y < lines {
			b.Move(i - b.cursor)
			return
		}
		y -= lines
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
		if r.NeedsUser() && b.tight { // its one line may have no room for this
			place = Join(" · ", ansi.Strip(r.toll(t, live.Now)), place)
		}
		rest = r.leftOut(t, live, b.fit(), b.width-7-theme.Width(place))
	}
	return Join(t.Paint(theme.Faint, " · "), rest, t.Paint(theme.Muted, place))
}

// fit shares out the width. Ids are whole if they can be, and the note always shows. The rest come in as there is room.
func (b *Table) fit() columns {
	w := b.widest
	c := columns{id: min(w.id, max(b.width/3, 14)), state: min(w.state, 12), title: min(w.title, 18), note: 25} // a status, a verdict and an assurance
	free := b.width - 3 - (c.id + 1) - (c.state + 1) - (c.title + 1)
	if b.tall { // the write set goes beneath the title, and the figures beneath the note
		c.seat, c.attempt, c.took, c.lines, c.cost = 6, w.attempt, 6, 9, w.cost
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
	if free < 0 { // long ids say more than a few letters of a title would
		c.title, free = 0, free+c.title+1
	}
	grow := func(column *int, least, most int) {
		room := *column + free
		if *column == 0 {
			room-- // for the gap
		}
		if to := min(most, room); to >= min(least, most) && to > *column {
			*column, free = to, room-to
		}
	}
	if b.width >= 110 {
		grow(&c.paths, 12, min(w.paths, 16))
	}
	if w.seat > 0 { // else nothing has run, and there are no figures
		grow(&c.lines, 9, 9)
		grow(&c.seat, 6, 6)
		grow(&c.took, 6, 6)
		grow(&c.attempt, w.attempt, w.attempt)
		grow(&c.cost, w.cost, w.cost) // none if no row knows its cost
	}
	if c.paths > 0 {
		grow(&c.paths, 12, min(w.paths, 20))
	}
	grow(&c.paths, 12, min(w.paths, 12))
	grow(&c.title, 18, min(w.title, 22))
	grow(&c.paths, 12, min(w.paths, 16))
	grow(&c.title, 18, min(w.title, 32))
	grow(&c.seat, 15, min(w.seat, 15))
	if w.seat > 0 {
		grow(&c.note, 0, 44)
	}
	grow(&c.paths, 12, min(w.paths, 44))
	grow(&c.title, 18, min(w.title, 60))
	grow(&c.seat, 15, min(w.seat, 24))
	c.note += free
	return c
}

func (c columns) figures() int {
	return c.seat + c.attempt + c.took + c.lines + c.cost + 4 + min(c.cost, 1)
}

// Lines draws the table.
func (b *Table) Lines(t *theme.Theme, live Live, focused bool) (out []string) {
	c := b.fit()
	if b.headings() > 0 {
		task, last := left("task", c.title)+left("write set", c.paths), " status, verdict, now"
		if b.tall {
			task, last = left("task, write set", c.title), ""
		} else if b.widest.seat == 0 {
			last = "now"
		}
		out = append(out, t.Paint(theme.Faint, "   "+left("id", c.id)+left("state", c.state)+task+left("seat", c.seat)+
			right("#", c.attempt)+right("time", c.took)+right("lines", c.lines)+right("cost", c.cost)+last))
	}
	if len(b.rows) == 0 {
		return append(out, noMatch(t))
	}
	shown, folded := b.window()
	for _, i := range shown {
		for n, line := range b.draw(t, &b.rows[i], live, c, i == b.cursor) {
			line = theme.Truncate(strings.TrimRight(line, " "), b.width-2) // clear of the border
			switch line = theme.Fit(line, b.width-1); {
			case i != b.cursor && n == 0 && b.changed[b.rows[i].Key]:
				line = t.Bold(theme.Warn, changedMark) + line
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
	if folded >= 0 {
		out = append(out, b.foldLine(t, folded))
	}
	return out
}

func noMatch(t *theme.Theme) string {
	return t.Paint(theme.Muted, "   Nothing matches. ") + Hint(t, "esc", "clears the filter")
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
	if r.NeedsUser() {
		return b.drawStopped(t, r, live.Now, line, selected)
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
	title, paths, note := line+left(r.Title, c.title), left(muted(r.paths(c.paths)), c.paths), r.note(t, live, c.note-1)
	if figures == "" { // with none yet, a long note may have their room
		figures = theme.Spaces(b.width - 1 - theme.Width(title+paths) - max(theme.Width(note)+1, c.note))
	}
	if b.tall {
		return []string{title + note, theme.Spaces(c.id+c.state+4) + paths + " " + strings.TrimSuffix(figures, " ")}
	}
	return []string{title + paths + figures + note}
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
