package diffview

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type search struct {
	query   string
	anyCase bool
	folded  string // the diff's text in lower case, made for the first query that needs it
	lines   []int  // those that match, ascending
}

// Search finds the lines and file names that hold query, and goes to the first
// from the cursor on. Case counts only if query has a capital. It is quick
// enough to call on each key; an empty query ends the search.
func (v *View) Search(query string) (found bool) {
	v.search.query, v.search.anyCase, v.cache = query, query == fold(query), cache{}
	v.search.find(v.diff)
	at, _ := slices.BinarySearch(v.search.lines, v.cursorLine())
	return v.showMatch(at)
}

// NextMatch goes to the next match, or the previous one if dir is negative, round the ends.
func (v *View) NextMatch(dir int) bool {
	at, on := slices.BinarySearch(v.search.lines, v.cursorLine())
	if on || dir < 0 {
		at += sign(dir)
	}
	return v.showMatch(at)
}

func (v *View) showMatch(at int) bool {
	n := len(v.search.lines)
	if n == 0 {
		return false
	}
	i := v.search.lines[(at+n)%n]
	v.unfold(i)
	v.goToLine(i)
	v.reveal()
	if v.wrap || !v.diff.lines[i].isCode() {
		return true
	}
	c, w := v.code(i), v.codeWidth(i)
	switch end := c.match + len(v.search.query); {
	case c.match == none: // in the part of a long line that is only counted
		v.left = max(c.width-w, 0)
	case end < w:
		v.left = 0
	case c.match < v.left || end >= v.left+w:
		v.left = max(c.match-w/3, 0)
	}
	return true
}

func (s *search) find(d *Diff) {
	s.lines = s.lines[:0]
	if s.query == "" {
		s.folded = ""
		return
	}
	text := d.text
	if s.anyCase {
		if s.folded == "" {
			s.folded = fold(d.text)
		}
		text = s.folded
	}
	for i := range d.lines {
		l := &d.lines[i]
		in := text[l.from:l.to]
		if l.kind == fileHead {
			in = s.comparable(d.files[l.file].path)
		}
		if l.kind != hunkHead && strings.Contains(in, s.query) {
			s.lines = append(s.lines, i)
		}
	}
}

func (s *search) comparable(text string) string {
	if s.anyCase {
		return fold(text)
	}
	return text
}

// within yields the offset of each byte of text that is part of a match.
func (s *search) within(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if s.query == "" {
			return
		}
		text := s.comparable(text)
		for at := 0; ; {
			n := strings.Index(text[at:], s.query)
			if n < 0 {
				return
			}
			at += n
			for end := at + len(s.query); at < end; at++ {
				if !yield(at) {
					return
				}
			}
		}
	}
}

// fold returns s in lower case with every byte at its old offset, which
// strings.ToLower does not promise.
func fold(s string) string {
	b := []byte(s)
	for i := 0; i < len(b); i++ {
		if c := b[i]; c-'A' < 26 {
			b[i] = c | 0x20
		} else if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(b[i:])
			if lower := unicode.ToLower(r); utf8.RuneLen(lower) == size {
				utf8.EncodeRune(b[i:], lower)
			}
			i += size - 1
		}
	}
	return string(b)
}
