package diffview

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

type kind uint8

const (
	context kind = iota
	added
	removed
	fileHead
	hunkHead
	stray // not understood, and so shown as it is
)

const none = -1

// line is one entry of the index. It holds no pointer, so the collector skips the index.
type line struct {
	from, to int   // its text within Diff.text, without the sign
	old, new int32 // its number on each side; on a side that lacks it, the next number there
	mate     int32 // the line that it replaces or is replaced by, or none
	file     int32
	kind     kind
	unended  bool // the file ends here, with no newline
}

func (l *line) isCode() bool { return l.kind <= removed }

type file struct {
	path, oldPath    string
	oldMode, newMode string
	key              string // stands for the whole of this file's change
	status           byte   // git's letter: A, C, D, M or R
	binary           bool
	generated        bool // as far as its name and its hunks say
	to               int  // where its text ends
	first, end       int  // its lines
	added, removed   int
	lf, crlf         int // lines of code by their ending
}

func (f *file) allCRLF() bool { return f.crlf > 0 && f.lf == 0 }

// Diff is an index of a unified diff. It never changes once made.
type Diff struct {
	text           string
	lines          []line
	files          []file
	byPath         map[string]int
	added, removed int
	digits         int // in the highest line number
}

// Parse indexes the output of git diff, with its usual a/ and b/ prefixes. It
// takes time in proportion to data, so call it off the UI goroutine. It cannot
// fail: a reviewer is shown whatever it does not understand.
func Parse(data []byte) *Diff {
	d := &Diff{text: string(data), byPath: map[string]int{}}
	d.lines = make([]line, 0, strings.Count(d.text, "\n")+2)
	p := parser{Diff: d}
	for from := 0; from < len(d.text); {
		s, _, _ := strings.Cut(d.text[from:], "\n")
		p.read(s, from)
		from += len(s) + 1
	}
	for i := range d.files {
		f, end := &d.files[i], len(data)
		f.end = len(d.lines)
		if i+1 < len(d.files) {
			f.end = d.files[i+1].first
			end = d.lines[f.end].from
		}
		sum := sha256.Sum256(data[d.lines[f.first].from:end])
		f.key, f.to, f.generated = hex.EncodeToString(sum[:16]), end, d.isGenerated(f, nil)
		d.byPath[f.path] = i
		d.added += f.added
		d.removed += f.removed
	}
	d.digits = max(len(strconv.Itoa(int(p.highest))), 3)
	d.pair()
	return d
}

// Size returns how many files the diff changes, and the lines it adds and removes.
func (d *Diff) Size() (files, added, removed int) { return len(d.files), d.added, d.removed }

// source returns the start of line i, as much as is ever shown.
func (d *Diff) source(i int) string {
	l := &d.lines[i]
	end := min(l.to, l.from+maxLine)
	for n := 1; n < utf8.UTFMax && end < l.to && !utf8.RuneStart(d.text[end]); n++ {
		end--
	}
	return d.text[l.from:end]
}

func (d *Diff) fileOf(i int) *file { return &d.files[d.lines[i].file] }

// file returns the file with that path, or nil.
func (d *Diff) file(path string) *file {
	if i, ok := d.byPath[path]; ok {
		return &d.files[i]
	}
	return nil
}

type parser struct {
	*Diff
	inHeader         bool
	old, new         int32
	oldLeft, newLeft int32 // lines that the hunk still owes
	highest          int32
}

func (p *parser) read(s string, from int) {
	sign, to := byte(' '), from+len(s) // git may leave an empty line of context without its space
	if s != "" {
		sign = s[0]
	}
	switch {
	case sign == ' ' && p.oldLeft > 0 && p.newLeft > 0:
		p.code(context, min(from+1, to), to)
	case sign == '-' && p.oldLeft > 0:
		p.code(removed, from+1, to)
	case sign == '+' && p.newLeft > 0:
		p.code(added, from+1, to)
	case sign == '\\' && len(p.lines) > 0 && p.lines[len(p.lines)-1].isCode():
		p.lines[len(p.lines)-1].unended = true
	default:
		p.oldLeft, p.newLeft = 0, 0
		p.other(strings.TrimSuffix(s, "\r"), from)
	}
}

func (p *parser) add(k kind, from, to int) {
	p.lines = append(p.lines, line{
		from: from, to: to, old: p.old, new: p.new, mate: none, file: int32(len(p.files) - 1), kind: k,
	})
}

func (p *parser) code(k kind, from, to int) {
	p.add(k, from, to)
	p.highest = max(p.highest, p.old, p.new)
	f := &p.files[len(p.files)-1]
	switch {
	case strings.HasPrefix(p.text[to:], "\n\\"): // no ending at all
	case strings.HasSuffix(p.text[from:to], "\r"):
		f.crlf++
	default:
		f.lf++
	}
	if k == added {
		f.added++
	} else {
		p.old++
		p.oldLeft--
	}
	if k == removed {
		f.removed++
	} else {
		p.new++
		p.newLeft--
	}
}

func (p *parser) other(s string, from int) {
	names, isGit := strings.CutPrefix(s, "diff --git ")
	if isGit || len(p.files) == 0 || !p.inHeader && strings.HasPrefix(s, "--- ") {
		// Two names that differ are given again by later lines, so this need only split equal ones.
		path := fileName(strings.TrimPrefix(names[len(names)/2:], " "), "b/")
		p.files = append(p.files, file{path: path, status: 'M', first: len(p.lines)})
		p.inHeader, p.old, p.new = true, 0, 0
		p.add(fileHead, from, from)
		if isGit {
			return
		}
		p.files[len(p.files)-1].path = ""
	}
	switch {
	case p.hunk(s):
		p.inHeader = false
		p.add(hunkHead, from, from+len(s))
	case s == "", p.inHeader && p.files[len(p.files)-1].header(s):
	default:
		p.add(stray, from, from+len(s))
	}
}

// hunk reads "@@ -1,2 +3,4 @@".
func (p *parser) hunk(s string) bool {
	s, opens := strings.CutPrefix(s, "@@ -")
	s, _, closes := strings.Cut(s, " @@")
	before, after, _ := strings.Cut(s, " +")
	oldStart, oldCount, oldOK := lineRange(before)
	newStart, newCount, newOK := lineRange(after)
	if !opens || !closes || !oldOK || !newOK {
		return false
	}
	p.old, p.oldLeft, p.new, p.newLeft = oldStart, oldCount, newStart, newCount
	return true
}

func lineRange(s string) (start, count int32, ok bool) {
	first, length, found := strings.Cut(s, ",")
	if !found {
		length = "1"
	}
	a, errA := strconv.ParseUint(first, 10, 30)
	b, errB := strconv.ParseUint(length, 10, 30)
	return int32(a), int32(b), errA == nil && errB == nil
}

// header takes in one line between a file's first and its hunks, if it knows it.
func (f *file) header(s string) bool {
	var rest string
	is := func(prefix string) (ok bool) {
		rest, ok = strings.CutPrefix(s, prefix)
		return ok
	}
	switch {
	case is("index "), is("similarity index "), is("dissimilarity index "):
	case is("--- /dev/null"):
		f.status = 'A'
	case is("+++ /dev/null"):
		f.status = 'D'
	case is("--- "):
		f.path = fileName(rest, "a/")
	case is("+++ "):
		f.path = fileName(rest, "b/")
	case is("new file mode "):
		f.status, f.newMode = 'A', rest
	case is("deleted file mode "):
		f.status = 'D'
	case is("old mode "):
		f.oldMode = rest
	case is("new mode "):
		f.newMode = rest
	case is("rename from "):
		f.status, f.oldPath = 'R', fileName(rest, "")
	case is("copy from "):
		f.status, f.oldPath = 'C', fileName(rest, "")
	case is("rename to "), is("copy to "):
		f.path = fileName(rest, "")
	case is("Binary files "), is("GIT binary patch"):
		f.binary = true
	default:
		return false
	}
	return true
}

// fileName undoes git's quoting, whose escapes are a subset of Go's.
func fileName(s, prefix string) string {
	s, _, _ = strings.Cut(s[:min(len(s), 4*maxLine)], "\t")
	if plain, err := strconv.Unquote(s); err == nil && s[0] == '"' {
		s = plain
	}
	return strings.TrimPrefix(s, prefix)
}
