package diffview

import (
	"path"
	"strconv"
	"strings"

	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

const (
	maxNote      = 16 << 10 // bytes of a note that are shown
	maxNoteWidth = 100
)

// NoteKind says whose a note is and how much it weighs.
type NoteKind uint8

// The kinds of note.
const (
	Comment NoteKind = iota // the user's draft
	Remark                  // a finding that asks for nothing
	Fault                   // a finding that needs a fix
)

var noteLooks = [...]struct {
	title string
	role  theme.Role
}{
	Comment: {"✎ your comment", theme.Accent},
	Remark:  {"● note", theme.Warn},
	Fault:   {"● needs fix", theme.Bad},
}

// Note is shown under its line. If the diff lacks that line it is shown at the
// top of its file, and if the diff lacks the file, at the top of the diff.
type Note struct {
	ID    string // the owner's, to know the note again in a Place
	Kind  NoteKind
	Path  string
	Line  int    // zero for the whole file
	Old   bool   // Line counts in the old file
	Label string // such as severity and author
	Text  string
}

// FindingNote returns the note for a finding, placed by a target such as
// path, path:12, path:12-20 or path:12:5.
func FindingNote(f verify.Finding) Note {
	n := Note{ID: f.Key, Kind: Remark, Text: f.Reason, Label: joinDots(f.Severity, f.By)}
	if f.Position == verify.NeedsFix {
		n.Kind = Fault
	}
	if f.Fix != "" {
		n.Text = strings.TrimSpace(n.Text) + "\nFix: " + f.Fix
	}
	n.Path, n.Line = f.Place()
	if n.Line == 0 {
		n.Path = strings.Trim(f.Target, "` \t\r\n") // prose too is shown as it was written
	}
	return n
}

type placedNote struct {
	*Note
	at     int      // the line that it is under, or none
	adrift bool     // not under its own line, so it says where that is
	body   []string // wrapped when first needed
}

// tally is what the file list says about a file beyond the diff itself.
type tally struct {
	findings, comments int
	faulty             bool
	checked            bool // outside is known
	outside            string
}

// placeNotes counts each file's notes and returns the placed notes under each line.
func (v *View) placeNotes() map[int32][]int32 {
	d := v.diff
	v.placed, v.tally = make([]placedNote, len(v.notes)), make([]tally, len(d.files))
	if len(v.notes) == 0 {
		return nil
	}
	files := make(map[string]int, len(d.files))
	for i := range d.files {
		files[d.files[i].path] = i
		if _, taken := files[d.files[i].oldPath]; d.files[i].status == 'R' && !taken {
			files[d.files[i].oldPath] = i
		}
	}
	under := map[int32][]int32{}
	for i := range v.notes {
		n, at := &v.notes[i], none
		if f, ok := files[path.Clean(n.Path)]; ok {
			at = d.find(&d.files[f], n.Line, n.Old)
			if t := &v.tally[f]; n.Kind == Comment {
				t.comments++
			} else {
				t.findings++
				t.faulty = t.faulty || n.Kind == Fault
			}
		}
		v.placed[i] = placedNote{Note: n, at: at, adrift: at == none || n.Line > 0 && !d.lines[at].isCode()}
		under[int32(at)] = append(under[int32(at)], int32(i))
	}
	return under
}

// find returns the line of f with that number, or else f's heading.
func (d *Diff) find(f *file, number int, old bool) int {
	old = old || f.status == 'D'
	for i := f.first; i < f.end && number > 0; i++ {
		switch l := &d.lines[i]; {
		case !l.isCode():
		case old && l.kind != added && int(l.old) == number, !old && l.kind != removed && int(l.new) == number:
			return i
		}
	}
	return f.first
}

// noteBox returns the column and the width of a note's box, which is under its line's side.
func (v *View) noteBox(n *placedNote) (x, width int) {
	x, width = min(v.diff.digits+2, v.layout.width/4), v.layout.width
	if half := (width - 1) / 2; n.at != none && v.isSplit(n.at) && half >= minWidth {
		width = half
		if !n.Old {
			x, width = x+half+1, 2*half+1
		}
	}
	return x, min(width-x-1, maxNoteWidth)
}

func (v *View) noteBody(i int32) []string {
	n := &v.placed[i]
	if n.body == nil {
		_, w := v.noteBox(n)
		n.body = theme.Wrap(strings.TrimSpace(text.Plain(text.Clip(n.Text, maxNote))), w-4)
		if n.at == none {
			n.body = append(v.excerpt(n.Note), n.body...)
		}
	}
	return n.body
}

// drawNote returns screen line sub of a note, which has two more than its body.
func (v *View) drawNote(i int32, sub int, current bool) string {
	t, n, body := v.theme, &v.placed[i], v.noteBody(i)
	look := noteLooks[n.Kind]
	x, w := v.noteBox(n)
	var s string
	switch {
	case sub == 0:
		where := ""
		if n.adrift {
			where = visible(text.Clip(n.Path, maxLine))
			if n.Line > 0 {
				where += ":" + strconv.Itoa(n.Line)
			}
		}
		title := t.Bold(look.role, look.title)
		if more := joinDots(text.Line(text.Clip(n.Label, maxLine)), where); more != "" {
			title += t.Paint(theme.Muted, " · "+more)
		}
		title = theme.Truncate(title, w-6)
		rule := strings.Repeat("─", max(w-5-theme.Width(title), 0))
		s = t.Paint(look.role, "╭─ ") + title + t.Paint(look.role, " "+rule+"╮")
	case sub <= len(body):
		side := t.Paint(look.role, "│")
		s = side + " " + theme.Fit(body[sub-1], w-4) + " " + side
	default:
		s = t.Paint(look.role, "╰"+strings.Repeat("─", max(w-2, 0))+"╯")
	}
	return theme.Fit(theme.Spaces(x-1)+v.marker(current)+s, v.layout.width)
}
