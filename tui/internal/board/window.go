package board

import (
	"fmt"
	"slices"
	"sort"

	"github.com/foreman/foreman/tui/internal/theme"
)

// This file decides which rows are on screen. When they do not all fit, the top of the board stays in
// sight, and one line stands for the rest. The rest open only when the user moves the cursor into them.

// upTo returns how many rows are in that group or an earlier one.
func upTo(rows []Row, g group) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].group > g })
}

// span returns the lines that rows take.
func (b *Table) span(rows []Row) (n int) {
	for i := range rows {
		if r := &rows[i]; r.NeedsUser() && !b.tight || b.tall && !r.External() {
			n++
		}
	}
	return n + len(rows)
}

// Wants returns the lines that show every row that needs the user or is running.
func (b *Table) Wants() int { return b.wants(b.all) }

func (b *Table) wants(rows []Row) int {
	busy := upTo(rows, checking)
	return 1 + busy + upTo(rows, stopped) + min(len(rows)-busy, 1+len(b.pinned(upTo(b.rows, checking))))
}

// SetSize sets the width, and the most lines that the table may take, and returns how many it does.
// If roomy is set, rows take two lines where one would leave columns out.
func (b *Table) SetSize(width, most int, roomy bool) int {
	b.width, b.tall, b.tight = width, false, b.wants(b.rows)-1 > most
	c, w := b.fit(), b.widest
	b.tall = roomy && w.seat > 0 && (c.took == 0 || c.cost == 0 && w.cost > 0 || c.paths == 0 && w.paths > 0)
	b.height = b.span(b.all[:min(len(b.all), most)]) + 1
	b.crowded, b.height = b.height > most, min(b.height, most)
	if end := b.unfolded(); end < len(b.rows) {
		b.height = min(b.span(b.rows[:min(end, most)])+2+b.span(b.pinned(end)), most)
	}
	b.scroll()
	return b.height
}

// unfolded returns the number of rows before the fold.
func (b *Table) unfolded() int {
	open := upTo(b.rows, fellShort)
	if !b.crowded || b.filter != "" || open == 0 || b.browsing && b.cursor >= open {
		return len(b.rows)
	}
	return open
}

// pinned returns the selected row if it is at index from or later, and the user did not move there.
// Such a row, say one that has just finished, is drawn beneath the others, which stay where they are.
func (b *Table) pinned(from int) []Row {
	if b.browsing || b.cursor < from || from == 0 || b.cursor >= len(b.rows) {
		return nil
	}
	return b.rows[b.cursor : b.cursor+1]
}

// headings is the number of lines above the rows. They give way to the rows that matter.
func (b *Table) headings() int {
	if b.crowded && (b.height < 3 || b.height < b.Wants()) {
		return 0
	}
	return 1
}

// room returns the lines there are for the rows from top on, and whether one more is kept for the fold.
func (b *Table) room(top int) (lines int, fold bool) {
	lines = max(b.height-b.headings(), 1)
	if b.unfolded() == len(b.rows) && len(b.rows)-top <= lines && b.span(b.rows[top:]) <= lines {
		return lines, false
	}
	if lines < 2+b.span(b.rows[b.cursor:b.cursor+1]) && b.height < b.Wants() {
		return lines, false
	}
	return lines - 1, true
}

// scroll keeps the cursor on a row, and that row in sight.
func (b *Table) scroll() {
	b.cursor = max(min(b.cursor, len(b.rows)-1), 0)
	if len(b.rows) == 0 || b.pinned(upTo(b.rows, checking)) != nil {
		b.top = 0
		return
	}
	fits := func(top, end int) bool {
		room, _ := b.room(top)
		return end-top <= room && b.span(b.rows[top:end]) <= room
	}
	b.top = max(min(b.top, b.cursor), b.cursor-b.height)
	for b.top < b.cursor && !fits(b.top, b.cursor+1) {
		b.top++
	}
	for b.top > 0 && (fits(b.top-1, b.unfolded()) || b.cursor < upTo(b.rows, checking) && fits(0, b.cursor+1)) {
		b.top--
	}
}

// window returns the indexes of the rows on screen, and that of the first which the fold stands for, or -1.
func (b *Table) window() (shown []int, folded int) {
	if len(b.rows) == 0 {
		return nil, -1
	}
	room, fold := b.room(b.top)
	room -= b.span(b.rows[b.cursor : b.cursor+1])
	next := b.top
	for end := b.unfolded(); next < end; next++ {
		if next != b.cursor {
			room -= b.span(b.rows[next : next+1])
		}
		if room < 0 && next != b.cursor {
			break
		}
		shown = append(shown, next)
	}
	if !slices.Contains(shown, b.cursor) {
		shown = append(shown, b.cursor)
	}
	if next == b.cursor {
		next++
	}
	if !fold || next >= len(b.rows) {
		return shown, -1
	}
	return shown, next
}

// foldLine counts the rows from an index on, apart from the selected one.
func (b *Table) foldLine(t *theme.Theme, from int) string {
	names := [...]string{stopped: "stopped", working: "running", checking: "running", waiting: "waiting", fellShort: "done", done: "done", external: "external"}
	var order, parts []string
	counts, changed := map[string]int{}, 0
	for i := from; i < len(b.rows); i++ {
		if i == b.cursor {
			continue
		}
		name := names[b.rows[i].group]
		if counts[name]++; counts[name] == 1 {
			order = append(order, name)
		}
		if b.changed[b.rows[i].Key] {
			changed++
		}
	}
	for _, name := range order {
		parts = append(parts, t.Paint(theme.Muted, fmt.Sprint(counts[name], " ", name)))
	}
	if changed > 0 {
		parts = append(parts, t.Paint(theme.Warn, fmt.Sprint(changedMark, " ", changed, " changed")))
	}
	return " " + t.Paint(theme.Faint, "▸ ") + Join(t.Paint(theme.Faint, " · "), parts...)
}
