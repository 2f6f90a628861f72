package tickets

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/tickets/internal/form"
	"github.com/foreman/foreman/tickets/text"
)

const (
	maxPatterns     = 1000
	maxPatternBytes = 4096
)

var errTooManyPatterns = errors.New("over the limit of 1,000 patterns after brace expansion; name directories or use *")

// ParseWriteSet checks patterns, expands their braces and drops repeats. An
// argument may list several, separated by commas or semicolons; backticks
// protect a path that holds one. A note in parentheses is dropped.
func ParseWriteSet(patterns ...string) (WriteSet, error) {
	var c collector
	for _, p := range patterns {
		if err := c.add(entry{text: p}); err != nil {
			return nil, fmt.Errorf("write set: %w", err)
		}
	}
	return c.set, nil
}

// entry is a line or list item of a write set, as typed.
type entry struct {
	text string
	line int
	bare bool // nothing marks where it ends, so words in it are probably prose
}

// collector gathers a write set from its entries.
type collector struct {
	set      WriteSet
	expanded int // repeats count too, so that a file of them is refused as quickly
}

func (c *collector) add(e entry) error {
	patterns, err := e.patterns()
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		if len(pattern) > maxPatternBytes {
			return fmt.Errorf("%s is over the limit of %d bytes", form.Quote(pattern), maxPatternBytes)
		}
		expanded, err := expand(nil, pattern)
		if err != nil {
			return fmt.Errorf("%s: %w", form.Quote(pattern), err)
		}
		if c.expanded += len(expanded); c.expanded > 10*maxPatterns {
			return errTooManyPatterns
		}
		for _, p := range expanded {
			clean, err := cleanPattern(p)
			if err != nil {
				return fmt.Errorf("%s %w", form.Quote(p), err)
			}
			if slices.Contains(c.set, clean) {
				continue
			}
			if len(c.set) == maxPatterns {
				return errTooManyPatterns
			}
			c.set = append(c.set, clean)
		}
	}
	return nil
}

// patterns returns what an entry lists, without quotes and notes.
func (e entry) patterns() ([]string, error) {
	var out []string
	for _, item := range splitItems(e.text) {
		typed := strings.TrimSpace(item)
		item = dropNote(dropStop(typed))
		if n := len(item); n > 4 && strings.HasPrefix(item, "**") && strings.HasSuffix(item, "**") && item[2] != '/' && item[n-3] != '/' {
			item = item[2 : n-2] // bold
		}
		switch n := len(item); {
		case n > 2 && strings.Contains("`\"'", item[:1]) && strings.IndexByte(item[1:], item[0]) == n-2:
			out = append(out, item[1:n-1])
		case slices.Contains([]string{"", "-", "–", "—", "none", "(none)", "n/a"}, strings.ToLower(item)):
		case isProse(item, e.bare):
			return nil, fmt.Errorf("%s is not a path; list only paths, with a note in parentheses and a path that has spaces in backticks", form.Quote(typed))
		default:
			out = append(out, item)
		}
	}
	return out, nil
}

// splitItems cuts at the separators that are outside quotes, braces and parentheses.
func splitItems(s string) []string {
	var items []string
	var quote byte
	depth, start, blank := 0, 0, true
	for i := range len(s) {
		switch c := s[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '`' || blank && (c == '"' || c == '\''):
			quote = c
		case c == '{' || c == '(':
			depth++
		case c == '}' || c == ')':
			depth = max(0, depth-1)
		case depth == 0 && (c == ',' || c == ';' || c == '\n'):
			items, start, blank = append(items, s[start:i]), i+1, true
			continue
		}
		blank = blank && s[i] == ' '
	}
	return append(items, s[start:])
}

// dropStop drops the full stop that ends a sentence.
func dropStop(s string) string {
	if rest, ok := strings.CutSuffix(s, "."); ok && rest != "" && !strings.HasSuffix(rest, ".") {
		return rest
	}
	return s
}

// dropNote drops a closing remark in parentheses. With no space before it, it must plainly be one:
// parentheses are also part of names, as in app/(shop).
func dropNote(s string) string {
	depth := 0
	for i := len(s) - 1; i > 0 && strings.HasSuffix(s, ")"); i-- {
		switch s[i] {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth == 0 {
			if rest := strings.TrimRightFunc(s[:i], unicode.IsSpace); len(rest) < i || isNote(rest, s[i+1:len(s)-1]) {
				return rest
			}
			break
		}
	}
	return s
}

func isNote(name, remark string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(remark, ",", " ")), " ")
	return !strings.HasSuffix(name, "/") && (namesFile(name) || strings.ContainsAny(name[len(name)-1:], "`*}") ||
		slices.Contains(strings.Fields("new add added create created edit edited modify modified update updated delete deleted existing"), first))
}

// isProse tells "a.go and its tests" from "docs/my notes.md".
func isProse(s string, bare bool) bool {
	words := strings.Fields(strings.ReplaceAll(s, ", ", ",")) // the commas left are within braces
	last := len(words) - 1
	if last < 1 {
		return bare && strings.HasSuffix(s, ":")
	}
	for _, word := range words[:last] {
		if word == "+" || len(path.Ext(word)) > 1 && unicode.IsLetter(rune(path.Ext(word)[1])) || strings.ContainsAny(word[len(word)-1:], "*}/:`") ||
			bare && slices.Contains([]string{"and", "or", "&", "plus", "except", "but", "not", "with", "in", "-", "–", "—"}, word) {
			return true
		}
	}
	return bare && (!strings.Contains(words[0], "/") || len(path.Ext(words[last])) < 2)
}

// expand appends the brace expansions of pattern. Braces with no comma are plain text.
func expand(out []string, pattern string) ([]string, error) {
	var open [][]int // for each open brace, its position and those of its commas
	var first []int  // the same, with the closing brace, for the leftmost group
	for i := range len(pattern) {
		switch top := len(open) - 1; {
		case pattern[i] == '{':
			open = append(open, []int{i})
		case pattern[i] == ',' && top >= 0:
			open[top] = append(open[top], i)
		case pattern[i] == '}' && top < 0:
			return nil, errors.New("a } has no {")
		case pattern[i] == '}':
			if group := open[top]; len(group) > 1 && (first == nil || group[0] < first[0]) {
				first = append(slices.Clip(group), i)
			}
			open = open[:top]
		}
	}
	switch {
	case len(open) > 0:
		return nil, errors.New("a { has no }")
	case len(out) == maxPatterns:
		return nil, errTooManyPatterns
	case first == nil:
		return append(out, pattern), nil
	}
	head, tail := pattern[:first[0]], pattern[first[len(first)-1]+1:]
	for i := range len(first) - 1 {
		var err error
		if out, err = expand(out, head+strings.TrimSpace(pattern[first[i]+1:first[i+1]])+tail); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// cleanPattern returns the one spelling of a pattern. Its errors continue a sentence.
func cleanPattern(p string) (string, error) {
	p = strings.TrimSpace(p)
	parts := slices.DeleteFunc(strings.Split(p, "/"), func(s string) bool { return s == "" || s == "." })
	clean := cmp.Or(strings.Join(parts, "/"), "**")
	switch {
	case p == "":
		return "", errors.New("is empty; write ** for the whole repository")
	case text.Line(p) != p || strings.ContainsAny(p, "`\uFFFD"):
		return "", errors.New("holds a control character or a stray backtick")
	case strings.Contains(p, `\`):
		return "", errors.New("holds a backslash; separate directories with /")
	case p[0] == '/' || slices.Contains(parts, "..") || len(parts) > 0 && (parts[0] == "~" || len(parts[0]) == 2 && parts[0][1] == ':'):
		return "", errors.New("leaves the repository; write it from the repository's root, with no .. in it")
	case len(parts) > 0 && isReserved(parts):
		return "", errors.New("is in .foreman/ or .git, which no ticket may change")
	case clean[0] == '!':
		return "", errors.New("opens with !, but a write set has no exclusions; list what may change")
	}
	for _, part := range parts {
		switch {
		case part == "..." || part != "**" && strings.Contains(part, "**"):
			return "", errors.New("is ambiguous; for any depth put ** between slashes, as in dir/**/*.go")
		case strings.TrimSpace(part) != part:
			return "", errors.New("has a space beside a slash; remove it")
		}
	}
	return clean, nil
}
