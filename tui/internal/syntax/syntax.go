// Package syntax colours source code one line at a time.
//
// It runs inside a frame, on fragments of files that an agent wrote. So it is
// one forward scan over constant tables: nothing to load or compile, and time
// linear in the line whatever the line holds.
package syntax

import (
	"path"
	"strings"
)

// Class is what a byte of source belongs to.
type Class uint8

// The classes.
const (
	Plain Class = iota
	Keyword
	Type
	Function
	String
	Number
	Comment
)

// State is the comment or string that a line leaves open. Zero is none.
type State uint8

// Language is the rules for one kind of file. Lists of words have a space on
// both sides of each word.
type Language struct {
	files    string // extensions, with their dot, and whole names, in lower case
	spans    []span // tried in order
	keywords string
	types    string
	inWord   string // punctuation that a word may hold
	keys     string // punctuation that makes the word or string before it a key
	anyCase  bool   // keywords are matched whatever their case
	capitals bool   // a word like ThisOne is a type
	tags     bool   // a word after < or </ is a keyword
	prose    bool   // only spans are coloured
}

// span is text between two marks. With no closing mark it ends with the line.
type span struct {
	open, close string
	class       Class
	long        bool // may go on over lines
	raw         bool // a backslash escapes nothing
	first       bool // opens only as the first thing on a line
	apart       bool // opens only after white space
	char        bool // holds one character, so a lone mark is something else
}

// For returns the language of the file at a slash-separated path, or nil.
func For(file string) *Language {
	name := strings.ToLower(path.Base(file))
	stem, _, _ := strings.Cut(name, ".")
	for _, word := range [...]string{name, path.Ext(name), stem} {
		for i := range languages {
			if has(languages[i].files, word) {
				return &languages[i]
			}
		}
	}
	return nil
}

// Scan classifies each byte of line into out, which is as long as line, and
// returns the state for the next line. With a nil out it only tracks the state.
func (l *Language) Scan(line string, state State, out []Class) State {
	mark := func(from, to int, c Class) {
		for i := from; i < min(to, len(out)); i++ {
			out[i] = c
		}
	}
	mark(0, len(line), Plain)
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	for i := 0; i < len(line); {
		from := i
		if state == 0 {
			state = l.opens(line, i, i == indent)
			if state != 0 {
				i += len(l.spans[state-1].open)
			}
		}
		switch {
		case state != 0:
			s := &l.spans[state-1]
			end, closed := s.end(line, i)
			i = end
			if closed || !s.long {
				state = 0
			}
			class := s.class
			if class == String && l.isKey(line, i) {
				class = Function
			}
			mark(from, i, class)
		case isWord(line[i]):
			number := isDigit(line[i])
			for i++; i < len(line) && (isWord(line[i]) || strings.IndexByte(l.inWord, line[i]) >= 0 ||
				number && line[i] == '.' && i+1 < len(line) && isDigit(line[i+1])); {
				i++
			}
			if out != nil && !l.prose {
				mark(from, i, l.word(line, from, i))
			}
		default:
			i++
		}
	}
	return state
}

func (l *Language) opens(line string, i int, first bool) State {
	for n := range l.spans {
		s := &l.spans[n]
		switch {
		case line[i] != s.open[0] || !strings.HasPrefix(line[i:], s.open):
		case s.first && !first:
		case s.apart && i > 0 && strings.IndexByte(" \t", line[i-1]) < 0:
		case s.char && !isChar(line[i+1:]):
		default:
			return State(n + 1)
		}
	}
	return 0
}

// isChar reports whether s, which follows a quote, finishes a character literal.
func isChar(s string) bool {
	for i, r := range s {
		if i > 0 || r == '\\' {
			return r == '\'' || i == 0
		}
	}
	return false
}

func (s *span) end(line string, i int) (end int, closed bool) {
	for ; i < len(line) && s.close != ""; i++ {
		if line[i] == '\\' && !s.raw {
			i++
		} else if line[i] == s.close[0] && strings.HasPrefix(line[i:], s.close) {
			return i + len(s.close), true
		}
	}
	return len(line), false
}

func (l *Language) word(line string, from, to int) Class {
	word, before := line[from:to], line[:from]
	if l.anyCase {
		word = strings.ToLower(word)
	}
	member := strings.HasSuffix(before, ".")
	switch {
	case l.isKey(line, to):
		return Function
	case l.tags:
		if strings.HasSuffix(before, "<") || strings.HasSuffix(before, "</") {
			return Keyword
		}
	case isDigit(line[from]), !member && has(constants, word):
		return Number
	case !member && has(l.keywords, word):
		return Keyword
	case !member && has(l.types, word):
		return Type
	case strings.HasPrefix(line[to:], "("):
		return Function
	case l.capitals && word[0] >= 'A' && word[0] <= 'Z' && word != strings.ToUpper(word):
		return Type
	}
	return Plain
}

func (l *Language) isKey(line string, end int) bool {
	if l.keys == "" {
		return false
	}
	rest := strings.TrimLeft(line[end:], " ")
	return rest != "" && strings.IndexByte(l.keys, rest[0]) >= 0 && !strings.HasPrefix(rest, "://")
}

func has(list, word string) bool {
	return word != "" && len(word) <= 24 && strings.Contains(list, " "+word+" ")
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWord(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}
