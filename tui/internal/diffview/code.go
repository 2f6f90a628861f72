package diffview

import (
	"fmt"
	"strings"

	"github.com/foreman/foreman/tui/internal/syntax"
	"github.com/foreman/foreman/tui/internal/theme"
)

const (
	maxLine     = 4096    // bytes of a line that are shown; the rest is counted
	maxLookBack = 8 << 10 // bytes above a line that are read to see if it is inside a comment or string
	maxCache    = 8 << 20 // bytes of prepared lines
)

var classRoles = [...]theme.Role{
	syntax.Plain: theme.Text, syntax.Keyword: theme.Keyword, syntax.Type: theme.Type,
	syntax.Function: theme.Function, syntax.String: theme.String, syntax.Number: theme.Number,
	syntax.Comment: theme.Comment,
}

type style struct {
	role   theme.Role
	ground theme.Ground
}

// code is a line prepared for the screen: safe, with tabs expanded.
type code struct {
	text   string
	styles []style // one for each byte of text
	width  int
	match  int   // the column of the first search match, or none
	breaks []int // the columns at which its screen lines start when wrapped
	wrapAt int   // the width that breaks is for
}

// cache holds the lines prepared lately. When full it starts again, which costs one cold frame.
type cache struct {
	lines  map[int]*code
	states map[sideLine]syntax.State
	bytes  int
}

// sideLine is a line as seen from the side of the diff that lacks one kind of line.
type sideLine struct {
	line  int
	lacks kind
}

func (v *View) code(i int) *code {
	if c := v.cache.lines[i]; c != nil {
		return c
	}
	if v.cache.lines == nil || v.cache.bytes > maxCache {
		v.cache = cache{lines: map[int]*code{}, states: map[sideLine]syntax.State{}}
	}
	c := v.prepare(i)
	v.cache.lines[i] = c
	v.cache.bytes += 3*len(c.text) + 150
	return c
}

func lineGrounds(k kind) (whole, word theme.Ground) {
	switch k {
	case added:
		return theme.Added, theme.AddedWord
	case removed:
		return theme.Removed, theme.RemovedWord
	default:
		return theme.Bare, theme.Bare
	}
}

func (v *View) prepare(i int) *code {
	d := v.diff
	l, f, src := &d.lines[i], d.fileOf(i), d.source(i)
	cut := l.to - l.from - len(src)
	styles := v.styles(i, src)
	if f.allCRLF() { // said once, in the file's heading
		src = strings.TrimSuffix(src, "\r")
	}

	c := &code{match: none, styles: make([]style, 0, len(src)+16)}
	var b strings.Builder
	put := func(s string, st style) {
		if st.ground == theme.Match && c.match == none {
			c.match = c.width
		}
		b.WriteString(s)
		c.width += theme.Width(s)
		for range len(s) {
			c.styles = append(c.styles, st)
		}
	}
	for at := 0; at < len(src); {
		shown, size, standIn := glyph(src[at:])
		st := styles[at]
		switch {
		case src[at] == '\t':
			shown = theme.Spaces(tabStop - c.width%tabStop)
		case src[at:] == "\r":
			st.role = theme.Warn
		case standIn:
			st.role = theme.Alarm
		}
		put(shown, st)
		at += size
	}
	ground, _ := lineGrounds(l.kind)
	if cut > 0 {
		put(fmt.Sprintf(" … %d more bytes ", cut), style{theme.Alarm, ground})
	}
	if l.unended {
		put("  ∅ no newline at end", style{theme.Warn, ground})
	}
	c.text = b.String()
	c.width = theme.Width(c.text)
	return c
}

// styles returns the style of each byte of src, the source of line i: its
// syntax, then what changed, then what a search found.
func (v *View) styles(i int, src string) []style {
	d := v.diff
	l := &d.lines[i]
	classes := make([]syntax.Class, len(src))
	if lang := syntax.For(d.fileOf(i).path); lang != nil && l.isCode() {
		lang.Scan(src, v.stateAt(i, lang), classes)
	}
	var changed []bool
	switch {
	case l.mate == none:
	case l.kind == removed:
		changed, _ = changedWords(src, d.source(int(l.mate)))
	default:
		_, changed = changedWords(d.source(int(l.mate)), src)
	}
	whole, word := lineGrounds(l.kind)
	styles := make([]style, len(src))
	for at := range styles {
		styles[at] = style{classRoles[classes[at]], whole}
		if changed != nil && changed[at] {
			styles[at].ground = word
			if classes[at] == syntax.Comment { // too pale for the stronger ground
				styles[at].role = theme.Text
			}
		}
	}
	for at := range v.search.within(src) {
		styles[at] = style{theme.Strong, theme.Match}
	}
	return styles
}

// stateAt returns the state in which line i starts, on its side of its hunk.
// It scans from the nearest line whose state is known, or else guessed.
func (v *View) stateAt(i int, lang *syntax.Language) syntax.State {
	d, other := v.diff, removed
	if d.lines[i].kind == removed {
		other = added
	}
	near := func(a, b int) bool { return d.lines[b].from-d.lines[a].from < maxLookBack }
	first := i
	state, known := v.cache.states[sideLine{i, other}]
	for !known && d.lines[first-1].isCode() && near(first-1, i) {
		first--
		state, known = v.cache.states[sideLine{first, other}]
	}
	if !known && d.lines[first].number() > 1 {
		var ahead []string
		for j := first; j < len(d.lines) && d.lines[j].isCode() && near(first, j); j++ {
			if d.lines[j].kind != other {
				ahead = append(ahead, d.source(j))
			}
		}
		state = lang.Resume(ahead)
	}
	for j := first; ; j++ {
		v.cache.states[sideLine{j, other}] = state
		v.cache.bytes += 32
		if j == i {
			return state
		}
		if d.lines[j].kind != other {
			state = lang.Scan(d.source(j), state, nil)
		}
	}
}

// wrapped returns the column at which each screen line starts, at width w.
func (c *code) wrapped(w int) []int {
	if c.wrapAt == w && c.breaks != nil {
		return c.breaks
	}
	c.wrapAt, c.breaks = w, []int{0}
	for at, col := 0, 0; at < len(c.text); {
		size, cells := theme.Next(c.text[at:])
		if start := c.breaks[len(c.breaks)-1]; col+cells-start > w && col > start {
			c.breaks = append(c.breaks, col)
		}
		at, col = at+size, col+cells
	}
	return c.breaks
}

// draw writes exactly w cells of c, from column left. Ground lies behind
// whatever has none of its own.
func (c *code) draw(b *strings.Builder, t *theme.Theme, left, w int, ground theme.Ground) {
	at, col := 0, 0
	for at < len(c.text) && col < left {
		size, cells := theme.Next(c.text[at:])
		at, col = at+size, col+cells
	}
	used := min(max(col-left, 0), w) // the far half of a wide character
	b.WriteString(t.PaintOn(theme.Text, ground, theme.Spaces(used)))
	for full := false; at < len(c.text) && !full; {
		from, st := at, c.styles[at]
		for at < len(c.text) && c.styles[at] == st {
			size, cells := theme.Next(c.text[at:])
			full = used+cells > w
			if full {
				break
			}
			at, used = at+size, used+cells
		}
		if st.ground == theme.Bare {
			st.ground = ground
		}
		b.WriteString(t.PaintOn(st.role, st.ground, c.text[from:at]))
	}
	b.WriteString(t.PaintOn(theme.Text, ground, theme.Spaces(w-used)))
}
