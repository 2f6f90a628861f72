package diffview

const (
	margin     = 3 // screen lines kept between the cursor and an edge
	wheelLines = 3
	hunkGap    = 6 // the most unchanged lines that git leaves between two changes of one hunk
)

// spot is one screen line of the body: a row, and which of that row's lines.
type spot struct{ row, sub int }

func (s spot) before(o spot) bool { return s.row < o.row || s.row == o.row && s.sub < o.sub }

func (v *View) rowHeight(i int) int {
	r := v.rows[i]
	if r.note != none {
		return len(v.noteBody(r.note)) + 2
	}
	h := 1
	for _, at := range [...]int{int(r.old), int(r.new)} {
		if v.wrap && at != none && v.diff.lines[at].isCode() {
			h = max(h, len(v.code(at).wrapped(v.codeWidth(at))))
		}
	}
	return h
}

// step returns the spot n screen lines on from s, stopping at either end.
func (v *View) step(s spot, n int) spot {
	for s.sub += n; s.sub < 0 && s.row > 0; s.sub += v.rowHeight(s.row) {
		s.row--
	}
	for s.row+1 < len(v.rows) && s.sub >= v.rowHeight(s.row) {
		s = spot{s.row + 1, s.sub - v.rowHeight(s.row)}
	}
	s.sub = max(min(s.sub, v.rowHeight(s.row)-1), 0)
	return s
}

// cursorOffset returns the cursor's screen line.
func (v *View) cursorOffset() int {
	n := -v.top.sub
	for i := v.top.row; i < v.cursor && n < v.layout.height; i++ {
		n += v.rowHeight(i)
	}
	return max(n, 0)
}

func (v *View) setTop(s spot) {
	v.top = s
	// Checked from here down, so that the far end of the diff is not prepared for nothing.
	if bottom := v.step(s, max(v.layout.height-1, 0)); bottom.row == len(v.rows)-1 {
		v.top = v.step(bottom, -max(v.layout.height-1, 0))
	}
}

// follow scrolls as little as keeps the cursor in sight, with room around it.
func (v *View) follow(room int) {
	room = min(room, (v.layout.height-1)/2)
	top := v.top
	if least := v.step(spot{v.cursor, v.rowHeight(v.cursor) - 1}, room+1-v.layout.height); top.before(least) {
		top = least
	}
	most := spot{row: v.cursor}
	for n := 0; !v.isHeading(most) && (n < room || n == 0 && v.pins(most)); n++ {
		most = v.step(most, -1)
	}
	if most.before(top) {
		top = most
	}
	v.setTop(top)
}

func (v *View) isHeading(s spot) bool {
	r := v.rows[s.row]
	return r.note == none && r.new != none && v.diff.lines[r.new].kind == fileHead
}

// pins reports whether, with s at the top, its file's heading is drawn over it.
func (v *View) pins(s spot) bool {
	r := v.rows[s.row]
	return v.layout.height >= 5 && max(r.old, r.new) != none && !v.isHeading(s)
}

// Move moves the cursor n rows down, or up if n is negative. A row taller than
// the screen is scrolled through first.
func (v *View) Move(n int) {
	if len(v.rows) == 0 {
		return
	}
	if h := v.rowHeight(v.cursor); h >= v.layout.height && h > 1 {
		rest := v.step(v.top, v.layout.height-1).before(spot{v.cursor, h - 1})
		if n == 1 && rest || n == -1 && !v.top.before(spot{row: v.cursor}) && v.top != (spot{}) {
			v.setTop(v.step(v.top, n))
			return
		}
	}
	v.cursor = max(min(v.cursor+n, len(v.rows)-1), 0)
	v.follow(margin)
}

// Page moves n screens down, or up if n is negative.
func (v *View) Page(n int) { v.page(n * max(v.layout.height-2, 1)) }

// HalfPage is Page by half a screen.
func (v *View) HalfPage(n int) { v.page(n * max(v.layout.height/2, 1)) }

func (v *View) page(lines int) {
	if len(v.rows) > 0 {
		v.cursor = v.step(v.top, v.cursorOffset()+lines).row
		v.scroll(lines)
	}
}

// scroll moves the text, and the cursor only if it would leave the screen.
func (v *View) scroll(lines int) {
	v.setTop(v.step(v.top, lines))
	first := v.top
	if v.pins(first) {
		first = v.step(first, 1)
	}
	v.cursor = max(min(v.cursor, v.step(v.top, v.layout.height-1).row), first.row)
}

// Top goes to the first row.
func (v *View) Top() { v.Move(-len(v.rows) - 1) }

// Bottom goes to the last row.
func (v *View) Bottom() { v.Move(len(v.rows) + 1) }

// Pan scrolls n columns to the right, or left if n is negative, as far as the
// longest line on screen needs. Wrapped lines do not pan.
func (v *View) Pan(n int) {
	most := 0
	for _, r := range v.rows[v.top.row:min(v.top.row+v.layout.height, len(v.rows))] {
		for _, at := range [...]int{int(r.old), int(r.new)} {
			if !v.wrap && at != none && v.diff.lines[at].isCode() {
				most = max(most, v.code(at).width-v.codeWidth(at))
			}
		}
	}
	v.left = max(min(v.left+n, most), 0)
}

// SwitchSide moves the cursor between the old and the new side of a split diff.
func (v *View) SwitchSide() { v.oldSide = !v.oldSide && v.layout.split }

// NextHunk goes to the first change of the next hunk, or of the previous one
// if dir is negative. Like the other jumps, it reports whether there was one.
func (v *View) NextHunk(dir int) bool {
	kindOf := func(i int) kind {
		if r := v.rows[i]; r.note == none {
			return v.diff.lines[max(r.old, r.new)].kind
		}
		return context
	}
	return v.jump(dir, func(i int) bool {
		if k := kindOf(i); k != added && k != removed {
			return false
		}
		apart := 0
		for i--; kindOf(i) == context; i-- {
			if v.rows[i].note == none {
				apart++
			}
		}
		return kindOf(i) == hunkHead || apart > hunkGap
	})
}

// NextNote goes to the next or the previous note.
func (v *View) NextNote(dir int) bool {
	return v.jump(dir, func(i int) bool { return v.rows[i].note != none })
}

// NextFile goes to the heading of the next or the previous file.
func (v *View) NextFile(dir int) bool {
	to := v.currentFile() + sign(dir)
	if to < 0 || to >= len(v.diff.files) {
		return false
	}
	v.showFile(to)
	return true
}

// Show goes to a line of a file, or to its heading if the diff lacks the line.
// It reports whether the diff has the file.
func (v *View) Show(path string, line int) bool {
	f := v.diff.file(path)
	if f != nil {
		at := v.diff.find(f, line, false)
		v.unfold(at)
		v.goToLine(at)
		v.reveal()
	}
	return f != nil
}

func sign(dir int) int {
	if dir < 0 {
		return -1
	}
	return 1
}

func (v *View) jump(dir int, wanted func(row int) bool) bool {
	for i := v.cursor + sign(dir); i >= 0 && i < len(v.rows); i += sign(dir) {
		if wanted(i) {
			v.cursor = i
			v.reveal()
			return true
		}
	}
	return false
}

// reveal brings the cursor a quarter of the way down, unless it is well in sight.
func (v *View) reveal() {
	if v.cursor <= v.top.row || v.cursorOffset() > v.layout.height*2/3 {
		v.top = v.step(spot{row: v.cursor}, -v.layout.height/4)
	}
	v.follow(margin)
}

func (v *View) showFile(i int) {
	v.cursor, v.left = v.rowOf(v.diff.files[i].first), 0
	v.setTop(spot{row: v.cursor})
}

// Wheel turns the mouse wheel n notches down, or up if n is negative, over a
// column of the view. Over the list it goes from file to file.
func (v *View) Wheel(x, n int) {
	switch {
	case len(v.rows) == 0:
	case x < v.layout.listW:
		v.NextFile(n)
	default:
		v.scroll(n * wheelLines)
	}
}

// Click puts the cursor on the file or the line at a cell of the view.
func (v *View) Click(x, y int) {
	l := v.layout
	switch {
	case len(v.rows) == 0 || x < 0 || y < 0 || x >= v.width || y >= v.height:
	case x < l.listW:
		for _, e := range v.list[min(v.listTop()+y, len(v.list)):] {
			if e.file != none { // a folder stands for its first file
				v.showFile(e.file)
				break
			}
		}
	case x < l.x:
	case y == 0 && v.pins(v.top):
		r := v.rows[v.top.row]
		v.showFile(int(v.diff.lines[max(r.old, r.new)].file))
	default:
		v.cursor = v.step(v.top, y).row
		v.oldSide = l.split && x-l.x < l.width/2
	}
}
