package tickets

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Overlap returns the first pattern of w that could cover a path, existing or not, that other covers
// too. A pattern that ends in a file's name, such as a.go, is not taken for a folder unless the other
// pattern names it as one. Letter case and Unicode normal form are ignored.
func (w WriteSet) Overlap(other WriteSet) (pattern string, ok bool) {
	const few = 16 // below this, comparing every pair beats building an index
	if min(len(w), len(other)) >= few {
		var held index
		held.add(other.shapes(nil))
		for _, pattern := range w {
			if held.meets(shapeOf(pattern)) {
				return pattern, true
			}
		}
		return "", false
	}
	theirs := other.shapes(make([]shape, 0, few))
	for _, pattern := range w {
		mine := shapeOf(pattern)
		for _, their := range theirs {
			if stemsMeet(mine.stem, their.stem) && mine.endsMeet(their) {
				return pattern, true
			}
		}
	}
	return "", false
}

// shape is a pattern as overlap compares it. Two overlap if their stems and their ends meet.
type shape struct {
	whole string // in one letter case and normal form
	stem  string // its segments before the first **
	file  bool   // it ends in a file's name
}

func (w WriteSet) shapes(out []shape) []shape {
	for _, pattern := range w {
		out = append(out, shapeOf(pattern))
	}
	return out
}

func shapeOf(pattern string) shape {
	s := shape{whole: pattern, file: namesFile(pattern)}
	if strings.ContainsFunc(pattern, func(r rune) bool { return r >= 0x80 || 'A' <= r && r <= 'Z' }) {
		s.whole = strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFD.String(pattern))
	}
	s.stem, _, _ = strings.Cut(s.whole, "**")
	return s
}

// namesFile reports whether a path ends in what is plainly a file's extension. Folders have dots
// too, as in .github, v1.2, yaml.v3, conf.d, example.com and Shop.Tests.
func namesFile(pattern string) bool {
	name := path.Base(pattern)
	dot := strings.LastIndexByte(name, '.')
	ext := name[dot+1:]
	return dot > 0 && len(ext) > 0 && len(ext) <= 6 && !strings.ContainsFunc(ext, func(r rune) bool { return r < 'a' || r > 'z' }) &&
		!slices.Contains([]string{"d", "app", "bundle", "com", "core", "dev", "git", "io", "net", "org", "test", "tests"}, ext)
}

// endsMeet decides between two patterns whose stems meet: they overlap unless one would have to go on beneath a file.
func (s shape) endsMeet(other shape) bool {
	if !s.file && !other.file || s.whole == other.whole {
		return true
	}
	a, b := s.segments(other), other.segments(s)
	// reached[j] says whether some path matches both the segments of a so far and the first j of b.
	reached := make([]bool, len(b)+1)
	reached[0] = true
	for i := 0; ; i++ {
		deep := i < len(a) && a[i] == "**"
		for j := range b {
			reached[j+1] = reached[j+1] || reached[j] && (deep || b[j] == "**")
		}
		if i == len(a) {
			return reached[len(b)]
		}
		for j := len(b); j >= 0 && !deep; j-- {
			reached[j] = reached[j] && j < len(b) && b[j] == "**" || j > 0 && reached[j-1] && segmentsMeet(a[i], b[j-1])
		}
	}
}

// segments returns those of the pattern, and a last ** unless it ends in a file that other does not name as a folder.
func (s shape) segments(other shape) []string {
	own := strings.Split(s.whole, "/")
	isFolder := func(name string) bool { return strings.Contains(name, ".") && segmentsMeet(name, own[len(own)-1]) }
	if theirs := strings.Split(other.whole, "/"); !s.file || slices.ContainsFunc(theirs[:len(theirs)-1], isFolder) {
		return append(own, "**")
	}
	return own
}

func stemsMeet(a, b string) bool {
	for a != "" && b != "" {
		var x, y string
		x, a, _ = strings.Cut(a, "/")
		y, b, _ = strings.Cut(b, "/")
		if !segmentsMeet(x, y) {
			return false
		}
	}
	return true
}

// segmentsMeet reports whether some name matches both. When both have a star,
// one name can hold all their middles, so only the ends have to agree.
func segmentsMeet(a, b string) bool {
	i, j := strings.IndexByte(a, '*'), strings.IndexByte(b, '*')
	switch {
	case j < 0:
		return matches(a, b)
	case i < 0:
		return matches(b, a)
	}
	head := min(i, j)
	tail := min(len(a)-strings.LastIndexByte(a, '*'), len(b)-strings.LastIndexByte(b, '*')) - 1
	return a[:head] == b[:head] && a[len(a)-tail:] == b[len(b)-tail:]
}

// index is a tree of patterns, by the segments of their stems.
type index struct {
	ends         []shape // those whose stems end here
	names, globs map[string]*index
}

func (x *index) add(shapes []shape) {
	for _, s := range shapes {
		node := x
		for rest := s.stem; rest != ""; {
			var segment string
			segment, rest, _ = strings.Cut(rest, "/")
			children := &node.names
			if strings.Contains(segment, "*") {
				children = &node.globs
			}
			if *children == nil {
				*children = map[string]*index{}
			}
			if node = (*children)[segment]; node == nil {
				node = &index{}
				(*children)[segment] = node
			}
		}
		node.ends = append(node.ends, s)
	}
}

// meets reports whether a pattern overlaps any that was added.
func (x *index) meets(s shape) bool { return x.search(s, s.stem) }

func (x *index) search(s shape, stem string) bool {
	if slices.ContainsFunc(x.ends, s.endsMeet) {
		return true
	}
	segment, rest, _ := strings.Cut(stem, "/")
	among := func(children map[string]*index) bool {
		for name, child := range children {
			if (stem == "" || segmentsMeet(segment, name)) && child.search(s, rest) {
				return true
			}
		}
		return false
	}
	if stem == "" || strings.Contains(segment, "*") {
		return among(x.names) || among(x.globs)
	}
	child := x.names[segment]
	return child != nil && child.search(s, rest) || len(x.globs) > 0 && among(x.globs)
}
