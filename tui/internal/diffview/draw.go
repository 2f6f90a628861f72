package diffview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/tui/internal/theme"
)

const (
	minWidth     = 30
	untestedMark = "!"
)

// Lines draws the view, as a block of the size last set.
func (v *View) Lines() []string {
	t, l := v.theme, v.layout
	switch {
	case v.width < minWidth:
		return theme.Block([]string{t.Paint(theme.Muted, "Too narrow")}, v.width, v.height)
	case len(v.rows) == 0:
		return theme.Block([]string{"", t.Paint(theme.Muted, "  No changes.")}, v.width, v.height)
	}
	if v.marked = nil; v.Selecting() {
		v.marked, _ = v.selected()
	}
	if l.listW == 0 {
		return v.drawBody()
	}
	return theme.Columns(v.drawList(), slices.Repeat([]string{t.Paint(theme.Faint, "│")}, l.height), v.drawBody())
}

// Status says in one unstyled line where the reader is, for a border or a footer.
func (v *View) Status() string {
	d := v.diff
	if len(d.files) == 0 {
		return ""
	}
	var selected, match, column, seen, untested string
	switch at, on := slices.BinarySearch(v.search.lines, v.cursorLine()); {
	case v.search.query == "":
	case on:
		match = fmt.Sprintf("match %d/%d", at+1, len(v.search.lines))
	case len(v.search.lines) == 0:
		match = "no match"
	default:
		match = fmt.Sprintf("match -/%d", len(v.search.lines))
	}
	if v.Selecting() {
		lines, _ := v.selected()
		selected = fmt.Sprintf("%d selected", len(lines))
	}
	if v.left > 0 {
		column = fmt.Sprintf("column %d", v.left+1)
	}
	n := 0
	for i := range d.files {
		if v.seen[d.files[i].path] {
			n++
		}
	}
	if n > 0 {
		seen = fmt.Sprintf("%d seen", n)
	}
	if at := v.currentFile(); at != none && len(v.untested[d.files[at].path]) > 0 {
		untested = untestedMark + " no test ran it"
	}
	files := fmt.Sprintf("file %d/%d", max(v.currentFile(), 0)+1, len(d.files))
	return joinDots(selected, match, column, untested, files, seen, fmt.Sprintf("+%d -%d", d.added, d.removed))
}

func (v *View) drawBody() []string {
	out := make([]string, 0, v.layout.height)
	for i, sub := v.top.row, v.top.sub; i < len(v.rows) && len(out) < cap(out); i, sub = i+1, 0 {
		for h := v.rowHeight(i); sub < h && len(out) < cap(out); sub++ {
			out = append(out, v.drawRow(v.rows[i], sub, i == v.cursor))
		}
	}
	if r := v.rows[v.top.row]; v.pins(v.top) {
		out[0] = v.drawHeading(int(v.diff.lines[max(r.old, r.new)].file), false)
	}
	for len(out) < cap(out) {
		out = append(out, theme.Spaces(v.layout.width))
	}
	return out
}

func (v *View) marker(current bool) string {
	if current {
		return v.theme.Paint(theme.Focus, "▌")
	}
	return " "
}

func (v *View) drawRow(r row, sub int, current bool) string {
	if r.note != none {
		return v.drawNote(r.note, sub, current)
	}
	t, w, i := v.theme, v.layout.width, int(max(r.old, r.new))
	l := &v.diff.lines[i]
	var b strings.Builder
	b.Grow(4 * w)
	switch {
	case l.kind == fileHead:
		return v.drawHeading(int(l.file), current)
	case !l.isCode():
		return v.drawAside(i, current)
	case v.isSplit(i):
		onOld := r.old != none && (v.oldSide || r.new == none)
		v.drawCode(&b, int(r.old), sub, current && onOld, oldNumber)
		b.WriteString(t.Paint(theme.Faint, "│"))
		v.drawCode(&b, int(r.new), sub, current && !onOld, newNumber)
		b.WriteString(theme.Spaces((w - 1) % 2))
	default:
		v.drawCode(&b, i, sub, current, v.numbers(i))
	}
	return b.String()
}

// drawAside draws a hunk's heading or a stray line.
func (v *View) drawAside(i int, current bool) string {
	t, w := v.theme, v.layout.width
	text := visible(strings.ReplaceAll(v.diff.source(i), "\t", " "))
	s := t.Paint(theme.Warn, text)
	if v.diff.lines[i].kind == hunkHead {
		ranges, within, _ := strings.Cut(text, " @@")
		s = t.Paint(theme.Accent, ranges+" @@") + t.Paint(theme.Muted, within)
		s += " " + t.Paint(theme.Faint, strings.Repeat("┄", max(w-theme.Width(s)-3, 0)))
	}
	s = theme.Fit(v.marker(current)+s, w)
	if current {
		return t.On(theme.Selected, s)
	}
	return s
}

// numbers says which line numbers a gutter has.
type numbers uint8

const (
	oldNumber numbers = iota
	newNumber
	bothNumbers
)

// numbers returns the gutter of line i when it is not split.
func (v *View) numbers(i int) numbers {
	switch status := v.diff.fileOf(i).status; {
	case !v.layout.split:
		return bothNumbers
	case status == 'D':
		return oldNumber
	}
	return newNumber
}

// codeWidth returns the cells left for the text of line i after the cursor's
// marker, the numbers, the sign and a last cell that says there is more.
func (v *View) codeWidth(i int) int {
	w, gutter := v.layout.width, v.diff.digits+1
	if !v.layout.split {
		gutter *= 2
	} else if v.isSplit(i) {
		w = (w - 1) / 2
	}
	return max(w-gutter-4, 0)
}

func (v *View) isUntested(i int) bool {
	_, found := slices.BinarySearch(v.untested[v.diff.fileOf(i).path], int(v.diff.lines[i].new))
	return found && v.diff.lines[i].kind == added
}

// drawCode writes screen line sub of line i, or as much empty space for none.
func (v *View) drawCode(b *strings.Builder, i, sub int, current bool, which numbers) {
	t := v.theme
	if i == none {
		b.WriteString(theme.Spaces((v.layout.width - 1) / 2))
		return
	}
	l, c, w := &v.diff.lines[i], v.code(i), v.codeWidth(i)
	ground, _ := lineGrounds(l.kind)
	role, mark := theme.Faint, " "
	switch l.kind {
	case added:
		role, mark = theme.Good, "+"
	case removed:
		role, mark = theme.Bad, "-"
	default:
		if current && t.Depth() >= theme.Colors256 {
			ground = theme.Selected
		}
	}

	number := func(n int32, has bool) string {
		s := ""
		if has && sub == 0 {
			s = strconv.Itoa(int(n))
		}
		return theme.Spaces(v.diff.digits-len(s)) + s + " "
	}
	gutter := ""
	if which != newNumber {
		gutter = number(l.old, l.kind != added)
	}
	if which != oldNumber {
		gutter += number(l.new, l.kind != removed)
	}
	if current {
		b.WriteString(t.PaintOn(theme.Focus, theme.Selected, "▌"+gutter))
	} else if _, marked := slices.BinarySearch(v.marked, i); marked && (which == bothNumbers || l.kind != context || (which == oldNumber) == v.oldSide) {
		b.WriteString(t.PaintOn(theme.Focus, theme.Selected, "▏"+gutter))
	} else if v.isUntested(i) {
		b.WriteString(t.PaintOn(theme.Warn, ground, untestedMark) + t.PaintOn(role, ground, gutter))
	} else {
		b.WriteString(t.PaintOn(role, ground, " "+gutter))
	}

	left, before, after := v.left, " ", " "
	if v.wrap {
		breaks := c.wrapped(w)
		left = c.width
		if sub < len(breaks) {
			left = breaks[sub]
		} else {
			mark = " "
		}
		if sub+1 < len(breaks) {
			after = "↩"
		}
	} else {
		if left > 0 && c.width > 0 {
			before = "‹"
		}
		if c.width > left+w {
			after = "›"
		}
	}
	b.WriteString(t.PaintOn(role, ground, mark+before))
	c.draw(b, t, left, w, ground)
	b.WriteString(t.PaintOn(theme.Warn, ground, after))
}
