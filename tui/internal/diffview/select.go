package diffview

import (
	"slices"
	"strings"
)

// Selection is some lines of one file, all from one side of the diff. Its strings are not safe to show.
type Selection struct {
	Path        string
	First, Last int
	Old         bool // the numbers count in the old file
	Lines       []string
}

// ToggleSelect starts a selection at the cursor, or ends it. It reports false if the cursor is on no code.
func (v *View) ToggleSelect() bool {
	switch at := v.cursorLine(); {
	case v.Selecting():
		v.anchor = none
	case at == none || !v.diff.lines[at].isCode():
		return false
	default:
		v.anchor = at
	}
	return true
}

// Selecting reports whether a selection has been started.
func (v *View) Selecting() bool { return v.anchor != none }

// Selection returns the lines from where the selection began to the cursor, or else the cursor's line.
func (v *View) Selection() (s Selection) {
	lines, old := v.selected()
	for _, i := range lines {
		l := &v.diff.lines[i]
		if s.Last = int(l.new); old {
			s.Last = int(l.old)
		}
		if len(s.Lines) == 0 {
			s.Path, s.First, s.Old = v.diff.fileOf(i).path, s.Last, old
		}
		s.Lines = append(s.Lines, strings.TrimSuffix(v.diff.text[l.from:l.to], "\r"))
	}
	return s
}

// selected returns the selection's lines in order. They are the old side's if it has removed lines and no added ones.
func (v *View) selected() (lines []int, old bool) {
	d, at := v.diff, v.cursorLine()
	if !v.Selecting() {
		if at == none || !d.lines[at].isCode() {
			return nil, false
		}
		return []int{at}, d.lines[at].kind == removed
	}
	from := v.rowOf(v.anchor)
	for _, r := range v.rows[min(from, v.cursor) : max(from, v.cursor)+1] {
		if i := v.lineOf(r); r.note == none && d.lines[i].isCode() && d.lines[i].file == d.lines[v.anchor].file {
			lines = append(lines, i)
		}
	}
	is := func(k kind) func(int) bool { return func(i int) bool { return d.lines[i].kind == k } }
	if slices.ContainsFunc(lines, is(removed)) && (v.oldSide && v.layout.split || !slices.ContainsFunc(lines, is(added))) {
		return slices.DeleteFunc(lines, is(added)), true
	}
	return slices.DeleteFunc(lines, is(removed)), false
}
