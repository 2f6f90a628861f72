package diffview

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/tui/internal/theme"
)

const maxIndent = 8

// listTop returns the first entry in the list, which keeps the cursor's file in the middle.
func (v *View) listTop() int {
	h, current := v.layout.height, v.currentFile()
	at := slices.IndexFunc(v.list, func(e entry) bool { return e.file == current })
	return max(min(at-h/2, len(v.list)-h), 0)
}

func (v *View) drawList() []string {
	t, l, top := v.theme, v.layout, v.listTop()
	w := l.listW
	step := 1
	if w >= 40 {
		step = 2
	}
	var lines []string
	for _, e := range v.list[top:min(top+l.height, len(v.list))] {
		indent := theme.Spaces(min(e.depth, maxIndent) * step)
		if e.file == none {
			lines = append(lines, "   "+indent+t.Paint(theme.Muted, theme.TruncateLeft(visible(e.name), w-len(indent)-4)))
			continue
		}
		i := e.file
		f, current := &v.diff.files[i], i == v.currentFile()
		seen, name := " ", theme.Text
		if v.seen[f.path] {
			seen, name = t.Paint(theme.Good, "✓"), theme.Muted
		}
		flag := ""
		if v.outsidePath(i) != "" {
			flag, name = t.Paint(theme.Alarm, "!"), theme.Bad
		}
		right := joinSpaces(flag, v.noteCounts(i), v.lineCounts(f)) + " "
		left := v.marker(current) + seen + " " + indent + v.statusLetter(f) + " "
		left += v.drawPath(e.name, name, w-theme.Width(right)-len(indent)-6)
		line := theme.Spread(left, right, w)
		if current {
			line = t.On(theme.Selected, line)
		}
		lines = append(lines, line)
	}
	return theme.Block(lines, w, l.height)
}

func (v *View) drawHeading(i int, current bool) string {
	t, f, w := v.theme, &v.diff.files[i], v.layout.width
	var flag, seen, owners, folded string
	if v.outsidePath(i) != "" {
		flag = " outside the write set "
		if w < 70 {
			flag = " outside "
		}
		flag = t.Paint(theme.Alarm, flag)
	}
	if v.seen[f.path] {
		seen = t.Paint(theme.Good, "✓ seen")
	}
	if v.owners != nil {
		owners = t.Paint(theme.Accent, theme.Truncate(visible(v.owners(f.path)), w/3))
	}
	if v.isFolded(i) {
		folded = "▸ "
	}
	right := theme.Truncate(joinSpaces(flag, owners, seen, v.noteCounts(i), v.lineCounts(f)), w*2/3) + " "
	left := v.marker(current) + folded + v.statusLetter(f) + " " + v.drawPath(f.path, theme.Strong, w-theme.Width(right+folded)-4)
	about := f.describe()
	if v.isGenerated(i) {
		about = joinDots("generated", about)
	}
	if about != "" {
		left += "  " + t.Paint(theme.Muted, about)
	}
	ground := theme.Bar
	if current {
		ground = theme.Selected
	}
	return t.On(ground, theme.Spread(left, right, w))
}

// describe says what the lines of a file's change do not.
func (f *file) describe() string {
	var what, mode, form string
	switch f.status {
	case 'A':
		what = "new"
	case 'D':
		what = "deleted"
	case 'R':
		what = "renamed from " + visible(f.oldPath)
	case 'C':
		what = "copied from " + visible(f.oldPath)
	}
	switch {
	case f.oldMode != "":
		mode = "mode " + visible(f.oldMode) + " → " + visible(f.newMode)
	case f.newMode == "100755":
		mode = "executable"
	case f.newMode == "120000":
		mode = "symlink"
	case f.newMode == "160000":
		mode = "submodule"
	}
	switch {
	case f.binary:
		form = "binary"
	case f.allCRLF():
		form = "CRLF"
	case f.added+f.removed == 0 && (f.status == 'A' || f.status == 'D'):
		form = "empty"
	}
	return joinDots(mode, what, form)
}

// drawPath fits a path in w cells. Its directory gives way first, and is muted.
func (v *View) drawPath(p string, name theme.Role, w int) string {
	shown := visible(p)
	if shown != p {
		name = theme.Alarm
	}
	dir, base := path.Split(theme.TruncateLeft(shown, w))
	return v.theme.Paint(theme.Muted, dir) + v.theme.Paint(name, base)
}

func (v *View) statusLetter(f *file) string {
	role := theme.Accent
	switch f.status {
	case 'A':
		role = theme.Good
	case 'D':
		role = theme.Bad
	case 'M':
		role = theme.Warn
	}
	return v.theme.Paint(role, string(f.status))
}

func (v *View) count(role theme.Role, sign string, n int) string {
	if n == 0 {
		return ""
	}
	return v.theme.Paint(role, sign+strconv.Itoa(n))
}

func (v *View) lineCounts(f *file) string {
	if f.binary {
		return v.theme.Paint(theme.Muted, "bin")
	}
	return joinSpaces(v.count(theme.Good, "+", f.added), v.count(theme.Bad, "-", f.removed))
}

func (v *View) noteCounts(i int) string {
	t, role := v.tally[i], theme.Warn
	if t.faulty {
		role = theme.Bad
	}
	return joinSpaces(v.count(role, "●", t.findings), v.count(theme.Accent, "✎", t.comments))
}

func joinSpaces(parts ...string) string { return join(" ", parts) }

func joinDots(parts ...string) string { return join(" · ", parts) }

// join leaves out empty parts.
func join(sep string, parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), sep)
}
