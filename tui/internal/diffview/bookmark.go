package diffview

import (
	"maps"
	"slices"
)

// Bookmark is the reader's place in a diff, with what they have opened and folded. It can be saved as JSON.
type Bookmark struct {
	Path   string            `json:"path,omitempty"`
	Line   int               `json:"line,omitempty"`
	Old    bool              `json:"old,omitempty"`
	Offset int               `json:"offset,omitempty"` // the cursor's screen line
	Opened map[string][]span `json:"opened,omitempty"`
	Folds  map[string]bool   `json:"folds,omitempty"`
}

// Bookmark returns the place for Restore.
func (v *View) Bookmark() Bookmark {
	p := v.Place()
	b := Bookmark{Path: p.Path, Line: p.Line, Old: p.Old, Offset: v.cursorOffset(), Opened: maps.Clone(v.opened), Folds: maps.Clone(v.folds)}
	if at := v.cursorLine(); at != none && v.diff.lines[at].kind == hunkHead {
		b.Line, b.Offset = p.EditLine, b.Offset+1
	}
	if v.cursor == 0 {
		b.Path = ""
	}
	return b
}

// Restore goes back to a bookmark. The zero Bookmark is the top of the diff, with nothing opened.
func (v *View) Restore(b Bookmark) {
	v.rearrange(func() {
		v.opened, v.folds, v.anchor = map[string][]span{}, map[string]bool{}, none
		maps.Copy(v.opened, b.Opened)
		maps.Copy(v.folds, b.Folds)
	})
	v.Top()
	v.goToBookmark(b)
}

func (v *View) goToBookmark(b Bookmark) {
	v.resume = nil
	f := v.diff.file(b.Path)
	if f == nil || b.Path == "" {
		return
	}
	at := v.diff.find(f, b.Line, b.Old)
	if b.Line > 0 && at == f.first && slices.Contains(v.wanted, b.Path) {
		v.resume = &b // its line comes with the file
	}
	v.goToLine(at)
	v.top = v.step(spot{row: v.cursor}, -b.Offset)
	v.follow(0)
}
