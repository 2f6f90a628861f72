// Package diffview shows a diff for review. A View does no I/O and knows no
// keys: its owner calls methods and draws the lines that it returns. Only the
// lines on screen are ever highlighted.
package diffview

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/tui/internal/theme"
)

// View is a diff, the notes on it and the reader's place in it. It belongs to one goroutine.
type View struct {
	theme    *theme.Theme
	given    *Diff
	diff     *Diff // the given one, with more context
	notes    []Note
	outside  func(path string) bool
	untested map[string][]int
	owners   func(path string) string
	seen     map[string]bool // by path, like the three below
	folds    map[string]bool // as the user chose
	opened   map[string][]span
	texts    map[string]fileText

	wanted     []string
	shapedFrom *Diff // with shape, what diff was made from
	shape      map[string][]span
	resume     *Bookmark // waits for its file

	width, height int
	flipped       bool // the user chose the layout that the width would not
	wrap          bool
	listFlipped   bool // and likewise whether the tree shows

	layout layout
	rows   []row
	list   []entry
	placed []placedNote
	tally  []tally // for each file
	cache  cache
	search search

	cursor  int   // a row
	oldSide bool  // side by side, the cursor is on the left
	anchor  int   // the line at which the selection began, or none
	marked  []int // the selected lines, as last drawn
	top     spot
	left    int // columns scrolled out of sight
}

// New returns a view of an empty diff.
func New(t *theme.Theme) *View {
	return &View{
		theme: t, given: &Diff{}, diff: &Diff{}, anchor: none,
		seen: map[string]bool{}, folds: map[string]bool{}, opened: map[string][]span{}, texts: map[string]fileText{},
	}
}

// SetTheme changes the colours.
func (v *View) SetTheme(t *theme.Theme) { v.theme = t }

// SetSize sets the cells that Lines fills.
func (v *View) SetSize(width, height int) {
	width, height = max(width, 0), max(height, 0)
	if width != v.width || height != v.height {
		v.rearrange(func() { v.width, v.height = width, height })
	}
}

// SetDiff shows d. If it has the cursor's file, as when a live diff is loaded
// again, the cursor stays with its line, at the same height on screen.
func (v *View) SetDiff(d *Diff) {
	v.rearrange(func() {
		v.given, v.resume = d, nil
		v.dropStaleTexts()
	})
}

// SetNotes replaces the findings and comments.
func (v *View) SetNotes(notes []Note) { v.rearrange(func() { v.notes = slices.Clone(notes) }) }

// SetOutside sets the test for a path outside the write set; nil flags none.
// Set it again when the write set changes.
func (v *View) SetOutside(outside func(path string) bool) {
	v.outside = outside
	for i := range v.tally {
		v.tally[i].checked = false
	}
}

// SetOwners sets what says whose a file is; nil says nothing.
func (v *View) SetOwners(owners func(path string) string) { v.owners = owners }

// SetUntested sets each file's added lines that no test ran, in order. The gutter marks them.
func (v *View) SetUntested(lines map[string][]int) { v.untested = lines }

// ToggleSplit changes between unified and side by side.
func (v *View) ToggleSplit() { v.rearrange(func() { v.flipped = !v.flipped }) }

// ToggleWrap changes between wrapping long lines and scrolling them.
func (v *View) ToggleWrap() { v.rearrange(func() { v.wrap, v.left = !v.wrap, 0 }) }

// ToggleList hides or shows the tree of files. A diff of one file has none.
func (v *View) ToggleList() { v.rearrange(func() { v.listFlipped = !v.listFlipped }) }

// ListHidden reports whether ToggleList would show the tree.
func (v *View) ListHidden() bool { return v.layout.listW == 0 && len(v.diff.files) > 1 }

// Place is what the cursor is on. Its strings are as the diff has them, and not safe to show.
type Place struct {
	Path     string
	Line     int    // zero on a heading; on a note, the line that the note is under
	Old      bool   // the line was removed, and Line counts in the old file
	Text     string // the start of the line, without its sign or ending
	EditLine int    // where to open the file; zero if it was deleted
	Outside  string // the file's path, or its old one, if that is outside the write set
	Note     *Note  // the note under the cursor, if any
}

// Place returns what the cursor is on, which in an empty diff is nothing.
func (v *View) Place() Place {
	var p Place
	if len(v.rows) == 0 {
		return p
	}
	if n := v.rows[v.cursor].note; n != none {
		note := *v.placed[n].Note
		p.Note = &note
	}
	i := v.cursorLine()
	if i == none {
		return p
	}
	l, f := &v.diff.lines[i], v.diff.fileOf(i)
	p.Path, p.Outside = f.path, v.outsidePath(int(l.file))
	if f.status != 'D' {
		p.EditLine = max(int(l.new), 1)
	}
	if l.isCode() {
		p.Line, p.Old, p.Text = l.number(), l.kind == removed, strings.TrimSuffix(v.diff.source(i), "\r")
	}
	return p
}

func (l *line) number() int {
	if l.kind == removed {
		return int(l.old)
	}
	return int(l.new)
}

// cursorLine returns the line that the cursor is on or under, or none.
func (v *View) cursorLine() int {
	if len(v.rows) == 0 {
		return none
	}
	return v.lineOf(v.rows[v.cursor])
}

// lineOf returns a row's line on the cursor's side, if it has one there.
func (v *View) lineOf(r row) int {
	if r.old != none && (v.oldSide || r.new == none) {
		return int(r.old)
	}
	return int(r.new)
}

func (v *View) currentFile() int {
	if i := v.cursorLine(); i != none {
		return int(v.diff.lines[i].file)
	}
	return none
}

// outsidePath asks about a file only once it is on screen, since a write set may be large.
func (v *View) outsidePath(i int) string {
	t, f := &v.tally[i], &v.diff.files[i]
	if !t.checked {
		t.checked, t.outside = true, ""
		switch {
		case v.outside == nil:
		case v.outside(f.path):
			t.outside = f.path
		case f.status == 'R' && v.outside(f.oldPath):
			t.outside = f.oldPath
		}
	}
	return t.outside
}
