package diffview

import (
	"slices"
)

const (
	splitFrom = 140 // columns that the tree leaves, from which the diff is side by side
	treeFrom  = 100 // columns from which the tree shows unasked
)

// layout divides the view between the tree of files and the diff itself, the body.
// A rule lies between them.
type layout struct {
	split         bool
	listW         int // zero with no tree
	x             int // of the body
	width, height int
}

func (v *View) measure() layout {
	l := layout{height: v.height}
	if len(v.diff.files) > 1 && v.width >= treeFrom != v.listFlipped {
		l.listW = min(max(v.width/5, 34), 48, v.width*2/5)
		l.x = l.listW + 1
	}
	l.width = v.width - l.x
	l.split = l.width >= splitFrom != v.flipped
	return l
}

// row is one stop of the cursor. It may take several screen lines.
type row struct {
	old, new int32 // the line on each side, or none; a row that is not split has its line in both
	note     int32 // if not none, the row is this placed note, and the lines are the one it is under
}

func (r row) has(i int) bool { return int(r.old) == i || int(r.new) == i }

// isSplit reports whether line i is drawn in two columns. A file that was added
// or deleted would leave one of them empty.
func (v *View) isSplit(i int) bool {
	f := v.diff.fileOf(i)
	return v.layout.split && v.diff.lines[i].isCode() && f.status != 'A' && f.status != 'D'
}

func (v *View) buildRows() {
	lines, next := v.diff.lines, v.placeNotes()
	v.rows = slices.Grow(v.rows[:0], len(lines)+len(v.placed))
	notesUnder := func(i int32) {
		for _, n := range next[i] {
			v.rows = append(v.rows, row{i, i, n})
		}
	}
	add := func(before, after int32) {
		v.rows = append(v.rows, row{before, after, none})
		if before != none && before != after {
			notesUnder(before)
		}
		if after != none {
			notesUnder(after)
		}
	}
	notesUnder(none)
	for i := int32(0); int(i) < len(lines); {
		if f := int(lines[i].file); lines[i].kind == fileHead && v.isFolded(f) {
			v.rows = append(v.rows, row{i, i, none})
			i = int32(v.diff.files[f].end)
			continue
		}
		if k := lines[i].kind; k != added && k != removed || !v.isSplit(int(i)) {
			add(i, i)
			i++
			continue
		}
		j := i
		for int(j) < len(lines) && lines[j].kind == removed {
			j++
		}
		for middle := j; i < middle || int(j) < len(lines) && lines[j].kind == added; {
			switch {
			case i < middle && lines[i].mate == none:
				add(i, none)
				i++
			case lines[j].mate == none:
				add(none, j)
				j++
			default:
				add(i, j)
				i, j = i+1, j+1
			}
		}
		i = j
	}
}

// rowOf returns the row of a line, which in a folded file is the heading's.
func (v *View) rowOf(line int) int {
	if v.isFolded(int(v.diff.lines[line].file)) {
		line = v.diff.fileOf(line).first
	}
	return max(slices.IndexFunc(v.rows, func(r row) bool { return r.has(line) }), 0)
}

// rearrange makes a change that moves rows, and then finds the reader's place again.
func (v *View) rearrange(change func()) {
	before, at, offset, note := v.diff, v.cursorLine(), v.cursorOffset(), v.Place().Note
	atStart := v.cursor == 0 && v.top == spot{}
	change()
	v.reshape()
	v.layout = v.measure()
	v.list = v.listEntries()
	v.buildRows()
	if v.Selecting() && before != v.diff {
		v.anchor = v.diff.counterpart(before, v.anchor)
	}
	if v.Selecting() && v.isFolded(int(v.diff.lines[v.anchor].file)) {
		v.anchor = none
	}
	if at != none && before != v.diff {
		at = v.diff.counterpart(before, at)
	}
	v.cursor, v.top = 0, (spot{})
	if atStart || len(v.rows) == 0 {
		return
	}
	if at != none {
		v.goToLine(at)
	}
	if note != nil {
		same := func(r row) bool { return r.note != none && *v.placed[r.note].Note == *note }
		if i := slices.IndexFunc(v.rows, same); i >= 0 {
			v.cursor = i
		}
	}
	v.top = v.step(spot{row: v.cursor}, -offset)
	v.follow(0)
}

func (v *View) goToLine(i int) {
	v.cursor = v.rowOf(i)
	if k := v.diff.lines[i].kind; k == added || k == removed {
		v.oldSide = k == removed && v.layout.split
	}
}

// counterpart returns the line of d that best stands for line i of an earlier
// diff: the nearest with the same text, else the nearest. Distance is measured
// on the old side first, which edits do not move.
func (d *Diff) counterpart(earlier *Diff, i int) int {
	was, path, text := &earlier.lines[i], earlier.fileOf(i).path, earlier.source(i)
	at := slices.IndexFunc(d.files, func(f file) bool { return f.path == path })
	if at < 0 {
		return none
	}
	apart := func(a, b int32) int64 { return int64(max(a-b, b-a)) }
	best, least := none, int64(0)
	for j := d.files[at].first; j < d.files[at].end; j++ {
		l := &d.lines[j]
		cost := apart(l.old, was.old)<<24 + apart(l.new, was.new)<<1
		if l.kind != was.kind {
			cost++
		}
		if l.kind != was.kind || d.source(j) != text {
			cost += 1 << 60
		}
		if best == none || cost < least {
			best, least = j, cost
		}
	}
	return best
}
