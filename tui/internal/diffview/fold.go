package diffview

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/verify"
)

const (
	longChange  = 50 // lines changed, from which a file is read to see if it is generated
	noticeLines = 30 // at the top of a file, in which a tool says that it wrote it
)

// isGenerated reports whether a tool writes f, given its first lines if they are known. A notice
// that the change itself adds to an old file does not count: nobody can fold their work away.
func (d *Diff) isGenerated(f *file, lines []string) bool {
	top := make([]string, noticeLines)
	copy(top, lines)
	for i := f.first; i < f.end && d.lines[i].new <= noticeLines; i++ {
		switch l := &d.lines[i]; {
		case l.new == 0:
		case l.kind == context || l.kind == added && f.status == 'A':
			top[l.new-1] = d.source(i)
		case l.kind == added:
			top[l.new-1] = ""
		}
	}
	start := strings.Join(top, "\n")
	if !strings.Contains(strings.ToLower(start), "generated") { // spares most files a slow pattern
		start = ""
	}
	return verify.IsGenerated(f.path, []byte(start))
}

func (v *View) isGenerated(i int) bool {
	f := &v.diff.files[i]
	return f.generated || v.texts[f.path].generated
}

// isFolded reports whether only the heading of file i is shown. Unless the user has
// chosen, that is so for a file that is seen, and for a generated one with no note.
func (v *View) isFolded(i int) bool {
	f := &v.diff.files[i]
	if folded, chosen := v.folds[f.path]; chosen {
		return folded
	}
	return v.seen[f.path] || v.isGenerated(i) && v.tally[i].findings+v.tally[i].comments == 0
}

// ToggleFold folds the cursor's file down to its heading, or unfolds it.
func (v *View) ToggleFold() {
	if at := v.currentFile(); at != none {
		folded := v.isFolded(at)
		v.rearrange(func() { v.folds[v.diff.files[at].path] = !folded })
	}
}

// unfold makes sure that line i has a row.
func (v *View) unfold(i int) {
	if l := &v.diff.lines[i]; l.kind != fileHead && v.isFolded(int(l.file)) {
		v.rearrange(func() { v.folds[v.diff.fileOf(i).path] = false })
	}
}

// File is one file of a diff.
type File struct {
	Path string
	Key  string // stands for its whole change, so it differs once that does
}

// Files returns the diff's files.
func (v *View) Files() []File {
	files := make([]File, len(v.diff.files))
	for i := range files {
		files[i] = File{v.diff.files[i].path, v.diff.files[i].key}
	}
	return files
}

// SetSeen replaces the paths that are marked as seen.
func (v *View) SetSeen(paths map[string]bool) { v.rearrange(func() { v.seen = paths }) }

// AllSeen reports whether there are files, and every one is marked as seen.
func (v *View) AllSeen() bool {
	return len(v.diff.files) > 0 && !slices.ContainsFunc(v.Files(), func(f File) bool { return !v.seen[f.Path] })
}

// ToggleSeen marks the cursor's file as seen, which folds it, and goes on to the
// next unseen one. Or it takes the mark off. It returns the file and its new state.
func (v *View) ToggleSeen() (f File, seen bool) {
	files, at := v.Files(), v.currentFile()
	if at == none {
		return f, false
	}
	f, seen = files[at], !v.seen[files[at].Path]
	v.rearrange(func() {
		v.seen[f.Path] = seen
		delete(v.folds, f.Path)
	})
	for n := 0; seen && n < len(files); n++ {
		if i := (at + n) % len(files); !v.seen[files[i].Path] {
			v.showFile(i)
			break
		}
	}
	return f, seen
}
