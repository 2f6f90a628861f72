package diffview

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
)

const (
	expandBy   = 10 // lines on each side of a hunk
	aroundNote = 3  // lines on each side of a note that is outside the hunks
	maxAsked   = 40 // files that are read without the user's asking
)

// span is the first and the last of some lines of a new file.
type span [2]int

var wholeFile = span{1, math.MaxInt32}

// fileText is a file as it is after the change. One that could not be read has no lines.
type fileText struct {
	key       string // of the change that it was read for; empty if the diff lacks the file
	lines     []string
	generated bool
}

// canExpand reports whether the file may have lines that its hunks lack.
func (f *file) canExpand() bool { return f.status != 'A' && f.status != 'D' && !f.binary }

// Expand shows more lines above and below the cursor's hunk. It reports whether the file can have more.
func (v *View) Expand() bool {
	d, at := v.diff, v.cursorLine()
	if at == none || !d.fileOf(at).canExpand() {
		return false
	}
	f := d.fileOf(at)
	for at+1 < f.end && !d.lines[at].isCode() {
		at++
	}
	first, last := at, at
	for first > f.first && d.lines[first-1].isCode() {
		first--
	}
	for last+1 < f.end && d.lines[last+1].isCode() {
		last++
	}
	more := span{int(d.lines[first].new) - expandBy, int(d.lines[last].new) + expandBy}
	v.rearrange(func() { v.opened[f.path], v.folds[f.path] = append(v.opened[f.path], more), false })
	return true
}

// ToggleWhole shows all of the cursor's file, or only its hunks again. It reports whether the two can differ.
func (v *View) ToggleWhole() bool {
	at := v.currentFile()
	if at == none || !v.diff.files[at].canExpand() {
		return false
	}
	name := v.diff.files[at].path
	v.rearrange(func() {
		if v.folds[name] = false; slices.Contains(v.opened[name], wholeFile) {
			delete(v.opened, name)
		} else {
			v.opened[name] = []span{wholeFile}
		}
	})
	return true
}

// Wanted returns the files that the view needs to be given with SetFiles.
func (v *View) Wanted() []string { return v.wanted }

// SetFiles gives the view files as they are after the change, by path. One that cannot be read is given as empty.
func (v *View) SetFiles(files map[string][]byte) {
	v.rearrange(func() {
		for name, data := range files {
			var t fileText
			if len(data) > 0 {
				t.lines = strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
			}
			if f := v.given.file(name); f != nil {
				t.key, t.generated = f.key, v.given.isGenerated(f, t.lines)
			}
			v.texts[name] = t
		}
	})
	if b := v.resume; b != nil && !slices.Contains(v.wanted, b.Path) {
		v.goToBookmark(*b)
	}
}

// dropStaleTexts forgets the files that may read otherwise in the diff that was just given.
func (v *View) dropStaleTexts() {
	maps.DeleteFunc(v.texts, func(name string, t fileText) bool {
		f := v.given.file(name)
		return f == nil || f.key != t.key
	})
}

// reshape makes the diff that is shown: the given one, with the lines that the user and the notes ask for.
func (v *View) reshape() {
	d, spans := v.given, map[string][]span{}
	v.wanted = nil
	have := func(name string, most int) bool {
		t, read := v.texts[name]
		if !read && len(v.wanted)+len(v.texts) < most && !slices.Contains(v.wanted, name) {
			v.wanted = append(v.wanted, name)
		}
		return len(t.lines) > 0
	}
	for _, name := range slices.Sorted(maps.Keys(v.opened)) {
		if f := d.file(name); f != nil && f.canExpand() && have(name, math.MaxInt) {
			spans[name] = slices.Clone(v.opened[name])
		}
	}
	for _, n := range v.notes {
		switch name := path.Clean(n.Path); {
		case n.Line <= 0 || n.Old:
		case d.file(name) == nil:
			have(name, math.MaxInt) // the note quotes it
		case d.file(name).canExpand() && !d.lines[d.find(d.file(name), n.Line, false)].isCode() && have(name, math.MaxInt):
			spans[name] = append(spans[name], span{n.Line - aroundNote, n.Line + aroundNote})
		}
	}
	for i := range d.files {
		if f := &d.files[i]; f.canExpand() && !f.generated && f.added+f.removed >= longChange {
			have(f.path, maxAsked) // its first lines say whether it is generated
		}
	}
	if v.shapedFrom == d && maps.EqualFunc(spans, v.shape, slices.Equal) {
		return
	}
	v.diff, v.shapedFrom, v.shape = d, d, spans
	if len(spans) > 0 {
		v.diff = d.expanded(spans, v.texts)
	}
	v.cache, v.search.folded = cache{}, ""
	v.search.find(v.diff)
}

// expanded returns the same change with more lines of context.
func (d *Diff) expanded(spans map[string][]span, texts map[string]fileText) *Diff {
	var p patch
	for i := range d.files {
		f := &d.files[i]
		odd := slices.ContainsFunc(d.lines[f.first:f.end], func(l line) bool { return l.kind == stray })
		if len(spans[f.path]) == 0 || odd {
			p.text = append(p.text, d.text[d.lines[f.first].from:f.to]...)
		} else {
			p.addFile(d, f, spans[f.path], texts[f.path].lines)
		}
	}
	wider := Parse(p.text)
	if len(wider.files) != len(d.files) { // the text was not a diff of git's
		return d
	}
	for i := range d.files {
		wider.files[i].key, wider.files[i].generated = d.files[i].key, d.files[i].generated
	}
	return wider
}

// patch writes lines as a unified diff, and starts a hunk wherever their numbers jump.
type patch struct {
	text, hunk       []byte
	caption          string // what follows the hunk's ranges
	oldFrom, newFrom int
	old, new         int // the numbers that would continue the hunk
}

func (p *patch) addFile(d *Diff, f *file, spans []span, lines []string) {
	header := f.to
	if f.first+1 < f.end {
		header = d.lines[f.first+1].from
	}
	p.text = append(p.text, d.text[d.lines[f.first].from:header]...)
	next, shift := 1, 0 // the next line of the new file, and how much higher its old number is
	fill := func(until int) {
		for ; next < until && next <= len(lines); next++ {
			if slices.ContainsFunc(spans, func(s span) bool { return s[0] <= next && next <= s[1] }) {
				p.add(context, next+shift, next, lines[next-1], "")
			}
		}
	}
	var caption string
	for _, l := range d.lines[f.first+1 : f.end] {
		if l.kind == hunkHead {
			fill(int(l.new))
			_, caption, _ = strings.Cut(d.text[l.from:l.to], " @@")
			continue
		}
		p.add(l.kind, int(l.old), int(l.new), d.text[l.from:l.to], caption)
		if l.unended {
			p.hunk = append(p.hunk, "\\ No newline at end of file\n"...)
		}
		next, shift = p.new, p.old-p.new
	}
	fill(math.MaxInt)
	p.endHunk()
}

func (p *patch) add(k kind, before, after int, text, caption string) {
	if len(p.hunk) == 0 || before != p.old || after != p.new {
		p.endHunk()
		p.oldFrom, p.newFrom, p.old, p.new, p.caption = before, after, before, after, caption
	}
	p.hunk = append(append(append(p.hunk, " +-"[k]), text...), '\n')
	if k != added {
		p.old++
	}
	if k != removed {
		p.new++
	}
}

func (p *patch) endHunk() {
	if len(p.hunk) > 0 {
		p.text = fmt.Appendf(p.text, "@@ -%d,%d +%d,%d @@%s\n%s", p.oldFrom, p.old-p.oldFrom, p.newFrom, p.new-p.newFrom, p.caption, p.hunk)
		p.hunk = p.hunk[:0]
	}
}

// excerpt returns the numbered lines around a note whose file the diff lacks.
func (v *View) excerpt(n *Note) (quoted []string) {
	lines := v.texts[path.Clean(n.Path)].lines
	if n.Line <= 0 || n.Line > len(lines) {
		return nil
	}
	for i := max(n.Line-aroundNote, 1); i <= min(n.Line+aroundNote, len(lines)); i++ {
		mark, s := " ", strings.TrimSuffix(lines[i-1], "\r")
		if i == n.Line {
			mark = "›"
		}
		quoted = append(quoted, fmt.Sprintf("%s%4d  %s", mark, i, visible(strings.ReplaceAll(s[:min(len(s), maxLine)], "\t", "    "))))
	}
	return append(quoted, "")
}
