package theme

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const ellipsis = "…"

// Width returns the cells that one line takes. Like all layout here, it skips
// styling and counts CJK and emoji as two.
func Width(s string) int { return ansi.StringWidth(s) }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Truncate returns s in at most w cells, ending in … if it was cut.
func Truncate(s string, w int) string { return ansi.Truncate(s, max(w, 0), ellipsis) }

// TruncateLeft returns s in at most w cells, opening with … if it was cut. It suits paths.
func TruncateLeft(s string, w int) string {
	over := Width(s) - w
	switch {
	case over <= 0:
		return s
	case w <= 1:
		return Truncate(ellipsis, w)
	}
	if cut := ansi.TruncateLeft(s, over+1, ellipsis); Width(cut) <= w {
		return cut
	}
	return ansi.TruncateLeft(s, over+2, ellipsis) // the cut fell inside a wide character
}

// From returns what is left of a line once its first x cells are covered.
func From(s string, x int) string {
	if rest := ansi.TruncateLeft(s, x, ""); Width(rest) <= max(Width(s)-x, 0) {
		return rest
	}
	return ansi.TruncateLeft(s, x+1, " ") // the edge is inside a wide character
}

// Fit returns s in exactly w cells, padded or truncated on the right.
func Fit(s string, w int) string {
	n := Width(s)
	if n > w {
		s = Truncate(s, w)
		n = Width(s)
	}
	return s + Spaces(w-n)
}

// FitRight returns s in exactly w cells, padded on the left. It suits numbers.
func FitRight(s string, w int) string { return Fit(Spaces(w-Width(s))+s, w) }

// Spread returns exactly w cells with left and right at their ends. Left gives way first.
func Spread(left, right string, w int) string {
	if right == "" {
		return Fit(left, w)
	}
	if room := w - Width(right) - 1; room >= 0 {
		return Fit(left, room) + " " + right
	}
	return Fit(right, w)
}

// Wrap breaks unstyled text into lines of at most w cells, between words where
// it can. It keeps line breaks and indents, and turns a tab into four spaces.
func Wrap(s string, w int) []string {
	w = max(w, 2)
	var lines []string
	for line := range strings.SplitSeq(strings.ReplaceAll(s, "\t", "    "), "\n") {
		for {
			head := firstLine(line, w)
			lines = append(lines, strings.TrimRight(head, " "))
			line = strings.TrimLeft(line[len(head):], " ")
			if line == "" {
				break
			}
		}
	}
	return lines
}

func firstLine(s string, w int) string {
	indent := len(s) - len(strings.TrimLeft(s, " "))
	gap := 0
	for i, used := 0, 0; i < len(s); {
		size, cells := Next(s[i:])
		if i > indent && (s[i] == ' ' || cells > 1) {
			gap = i
		}
		used += cells
		if used > w && gap > 0 {
			return s[:gap]
		} else if used > w && i > 0 {
			return s[:i]
		}
		i += size
	}
	return s
}

// Next returns the bytes and the cells of the character that opens the
// unstyled text s, as Width counts them.
func Next(s string) (size, cells int) {
	if s[0] < 0x80 {
		return 1, 1
	}
	cluster, cells := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return len(cluster), cells
}

// Block returns exactly h lines of exactly w cells.
func Block(lines []string, w, h int) []string {
	out := make([]string, max(h, 0))
	for i := range out {
		if i < len(lines) {
			out[i] = Fit(lines[i], w)
		} else {
			out[i] = Spaces(w)
		}
	}
	return out
}

// Columns joins blocks of one height side by side.
func Columns(first []string, rest ...[]string) []string {
	out := make([]string, len(first))
	copy(out, first)
	for _, block := range rest {
		for i := range min(len(out), len(block)) {
			out[i] += block[i]
		}
	}
	return out
}

// Box is a border with words in it. Its inside is two cells less each way.
type Box struct {
	Title         string // top left; may be painted, as for tabs
	Status        string // bottom right; may be painted
	Width, Height int
	Focused       bool // a heavy border, so that focus shows without colour too
}

// Box draws b around body, as a block of b's size.
func (t *Theme) Box(b Box, body []string) []string {
	if b.Width < 2 || b.Height < 2 {
		return Block(nil, b.Width, b.Height)
	}
	border, title, corners, flat, upright := Faint, Strong, [4]string{"╭", "╮", "╰", "╯"}, "─", "│"
	if b.Focused {
		border, title, corners, flat, upright = Focus, Focus, [4]string{"┏", "┓", "┗", "┛"}, "━", "┃"
	}
	inside := b.Width - 2
	edge := func(left, right string, r Role, label string, atEnd bool) string {
		if label == "" || inside < 6 {
			return t.Paint(border, left+strings.Repeat(flat, inside)+right)
		}
		label = " " + Truncate(label, inside-4) + " "
		if !strings.Contains(label, reset) {
			label = t.Paint(r, label)
		}
		before, after := flat, strings.Repeat(flat, inside-1-Width(label))
		if atEnd {
			before, after = after, before
		}
		return t.Paint(border, left+before) + label + t.Paint(border, after+right)
	}
	side := t.Paint(border, upright)
	out := append(make([]string, 0, b.Height), edge(corners[0], corners[1], title, b.Title, false))
	for _, line := range Block(body, inside, b.Height-2) {
		out = append(out, side+line+side)
	}
	return append(out, edge(corners[2], corners[3], Muted, b.Status, true))
}
