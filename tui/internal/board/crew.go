package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

// The smallest tile, with its border. Eight fit in 80x24.
const tileWidth, tileHeight = 40, 4

// Crew is the table drawn as tiles: one for each worker, then for each row that is being checked or needs the
// user. The selected row always has one, since keys act on it. Tiles run down each column, a screenful at a time.
type Crew struct {
	*Table
	Width, Height int
}

// tiles returns the indexes of the rows that have a tile, and the place of the selected one among them.
func (c Crew) tiles() (rows []int, at int) {
	needs, busy := upTo(c.rows, stopped), upTo(c.rows, checking)
	for i := range busy {
		rows = append(rows, (needs+i)%busy)
	}
	if c.cursor >= busy && len(c.rows) > 0 {
		rows = append(rows, c.cursor)
	}
	return rows, max(slices.Index(rows, c.cursor), 0)
}

// grid returns the shape of a screenful: one that holds n tiles with room to read each, or else as many as fit.
func (c Crew) grid(n int) (across, down int) {
	mostAcross, mostDown := max(c.Width/tileWidth, 1), max(c.Height/tileHeight, 1)
	across, down = mostAcross, mostDown
	best := 0
	for a := 1; a <= mostAcross; a++ {
		d := max((n+a-1)/a, 1)
		if worth := min(c.Width/a, 80) * (min(c.Height/d, 20) - 2); d <= mostDown && worth > best {
			across, down, best = a, d, worth
		}
	}
	return across, down
}

// Start selects the first tile, unless the selected row has one by right.
func (c Crew) Start() {
	if rows, _ := c.tiles(); len(rows) > 0 && c.cursor >= upTo(c.rows, checking) {
		c.Top()
	}
}

// Move selects the tile n further on.
func (c Crew) Move(n int) {
	if rows, at := c.tiles(); len(rows) > 0 {
		c.cursor, c.browsing = rows[max(min(at+n, len(rows)-1), 0)], false
	}
}

// Pan moves n columns to the right.
func (c Crew) Pan(n int) {
	rows, _ := c.tiles()
	_, down := c.grid(len(rows))
	c.Move(n * down)
}

// Page moves n screens.
func (c Crew) Page(n int) {
	rows, _ := c.tiles()
	across, down := c.grid(len(rows))
	c.Move(n * across * down)
}

// HalfPage moves n columns.
func (c Crew) HalfPage(n int) { c.Pan(n) }

// Top selects the first tile.
func (c Crew) Top() { c.Move(-len(c.rows)) }

// Bottom selects the last tile.
func (c Crew) Bottom() { c.Move(len(c.rows)) }

// Click selects the tile at a cell.
func (c Crew) Click(x, y int) {
	rows, at := c.tiles()
	across, down := c.grid(len(rows))
	column, line := ((x+1)*across-1)/c.Width, ((y+1)*down-1)/c.Height
	if to := at - at%(across*down) + column*down + line; to < len(rows) {
		c.Move(to - at)
	}
}

// Lines draws the screenful that holds the selected tile.
func (c Crew) Lines(t *theme.Theme, live Live) []string {
	rows, at := c.tiles()
	if len(rows) == 0 {
		return t.Box(theme.Box{Title: "Crew", Width: c.Width, Height: c.Height, Focused: true}, []string{noMatch(t)})
	}
	across, down := c.grid(len(rows))
	share := func(total, parts, i int) int { return total*(i+1)/parts - total*i/parts }
	columns := make([][]string, across)
	for i := range across * down {
		n, column := at-at%(across*down)+i, &columns[i/down]
		box := theme.Box{Width: share(c.Width, across, i/down), Height: share(c.Height, down, i%down), Focused: n == at}
		if n >= len(rows) {
			*column = append(*column, theme.Block(nil, box.Width, box.Height)...)
			continue
		}
		var place string
		if n == at {
			place = Join(" ", short(strings.TrimSuffix("/"+c.filter, "/")), fmt.Sprintf("%d of %d", at+1, len(rows)))
		}
		r := &c.rows[rows[n]]
		*column = append(*column, r.tile(t, live, box, place, c.changed[r.Key])...)
	}
	return theme.Columns(columns[0], columns[1:]...)
}

func (r *Row) tile(t *theme.Theme, live Live, box theme.Box, place string, changed bool) []string {
	dot, muted := t.Paint(theme.Faint, " · "), func(s string) string { return t.Paint(theme.Muted, s) }
	sign, word, role := r.Look(live.Now)
	width, height, job := box.Width-4, box.Height-2, r.Running()
	if job != nil && job.Purpose != ledger.ForWork && r.Ticket != nil {
		word = JobWord(job)
	} else if r.group == working {
		word = ""
	}
	if a := r.Attempt(0); a != nil && a.N > 1 {
		word = Join(" ", word, fmt.Sprint("#", a.N))
	}
	if changed {
		word = Join(" ", word, changedMark)
	}
	box.Title = t.Bold(role, sign) + " " + t.Bold(theme.Text, r.ID)
	if more := Join(" ", box.Title, t.Paint(role, word)); theme.Width(more) <= width-2 {
		box.Title = more
	}
	box.Status = Join(dot, r.lines(t, live), muted(place))
	if len(r.Jobs(0)) > 0 {
		for _, fact := range []string{text.Span(r.took(live.Now)), r.seat(width / 3)} {
			if more := Join(dot, muted(fact), box.Status); theme.Width(more) <= width-2 {
				box.Status = more
			}
		}
	}

	var lines []string
	if height > 2 || r.Ticket == nil {
		lines = append(lines, r.Title)
	} else if width-theme.Width(box.Title) > 12 { // the smallest tile has its title in its border
		box.Title += " " + r.Title
	}
	if outside := r.Outside(live); len(outside) > 0 {
		lines = append(lines, t.Paint(theme.Alarm, " outside ")+" "+t.Paint(theme.Bad, theme.TruncateLeft(short(outside[0]), width-10)))
	} else if r.Ticket != nil && (height > 2 || !r.NeedsUser()) {
		lines = append(lines, muted(r.paths(width)))
	}
	files := diffstat(t, r.Changes(live), width, (height-len(lines))/2-1)
	lines = append(lines, r.lastSteps(t, live, width, max(height-len(lines)-len(files), 1))...)
	lines = append(theme.Block(lines, width, height-len(files)), files...)
	for i := range lines {
		lines[i] = " " + lines[i]
	}
	return t.Box(box, lines)
}

// lastSteps draws, in at most height lines, what the row has been doing or why it does nothing.
func (r *Row) lastSteps(t *theme.Theme, live Live, width, height int) (lines []string) {
	if r.NeedsUser() {
		_, _, role := r.Look(live.Now)
		cause := theme.Wrap(r.Question(), width)
		if last := max(height-2, 0); last < len(cause) {
			cause = append(cause[:last], theme.Truncate(strings.Join(cause[last:], " "), width))
		}
		for _, line := range cause {
			lines = append(lines, t.Paint(role, line))
		}
		return append(lines, r.toll(t, live.Now))
	}
	job := r.Running()
	if job == nil || job.Last().Delay != "" || job.Last().Stop != "" {
		return []string{r.note(t, live, width)}
	}
	pulse := live.Pulses[job.Name]
	if pulse.Command != "" {
		lines = append(lines, t.Paint(theme.Accent, "$ ")+short(pulse.Command))
	}
	steps := pulse.Steps()
	for i := max(len(steps)-height+len(lines), 0); i < len(steps); i++ {
		ink := theme.Muted
		if i == len(steps)-1 {
			ink = theme.Text
		}
		lines = append(lines, drawStep(t, steps[i], ink, width))
	}
	if len(lines) == 0 {
		return []string{doing(t, job, live, width)}
	}
	return lines
}

// drawStep draws one step of an agent. A path is shortened from the left.
func drawStep(t *theme.Theme, s feed.Step, ink theme.Role, width int) string {
	sign, role := Sign(s.Kind)
	words := s.Text
	switch {
	case s.Failed:
		sign, role = "✗", theme.Bad
	case s.Kind == ledger.Edited || s.Kind == ledger.Looked:
		words = theme.TruncateLeft(words, max(width-2, 12))
	}
	return t.Paint(role, sign) + " " + t.Paint(ink, words)
}

// diffstat draws a line for each changed file, the largest first, in at most height lines.
func diffstat(t *theme.Theme, changes []verify.Change, width, height int) (lines []string) {
	const bar, mostSorted = 8, 200
	if height < 1 || len(changes) == 0 {
		return nil
	}
	size := func(c verify.Change) int { return c.Plus + c.Minus }
	largest := slices.SortedStableFunc(slices.Values(changes[:min(len(changes), mostSorted)]), func(a, b verify.Change) int { return cmp.Compare(size(b), size(a)) })
	scale := max(size(largest[0]), 5*bar) // so that a bar grows with a small change too
	for i, c := range largest[:min(len(largest), height)] {
		if left := len(changes) - i; i == height-1 && left > 1 && i > 0 {
			return append(lines, t.Paint(theme.Muted, "and "+text.Count(left, "more file")))
		}
		plus := (c.Plus*bar + scale - 1) / scale
		minus := min((c.Minus*bar+scale-1)/scale, bar-plus)
		figures := t.Paint(theme.Muted, fmt.Sprint(size(c))) + " " +
			t.Paint(theme.Good, strings.Repeat("+", plus)) + t.Paint(theme.Bad, strings.Repeat("-", minus)) + theme.Spaces(bar-plus-minus)
		lines = append(lines, theme.Spread(theme.TruncateLeft(short(c.Path), width-theme.Width(figures)-1), figures, width))
	}
	return lines
}
