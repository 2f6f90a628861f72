package redact

import (
	"regexp"
	"strings"
	"sync"
)

// zeroWidth after an at sign reads the same, and mentions nobody.
const zeroWidth = "\u200b"

var (
	closer = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[\s:]*((?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/(?:issues|pull)/\d)`)
	})
	marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)FOREMAN_(?:GATE|AUDIT_EVIDENCE)_V\d+`) })
	escape = sync.OnceValue(func() *strings.Replacer {
		pairs := []string{zeroWidth, "&#8203;"}
		for _, c := range "\\`*_[]<>|~&$#" {
			pairs = append(pairs, string(c), `\`+string(c))
		}
		return strings.NewReplacer(pairs...)
	})
)

// KeepOpen parts a word such as "fixes" from the issue after it, which GitHub would close on a merge.
func KeepOpen(s string) string { return closer().ReplaceAllString(s, "$1 issue $2") }

// Unmarked takes the names of foreman's marker lines out of s.
func Unmarked(s string) string { return marker().ReplaceAllString(s, "(marker)") }

// Inert returns plain text that mentions nobody, closes no issue and holds no marker of foreman's.
func Inert(s string) string {
	return strings.ReplaceAll(KeepOpen(Unmarked(s)), "@", "@"+zeroWidth)
}

// Markdown is Inert for a page: s shows as it reads, placeholders included. Redact it first.
func Markdown(s string) string { return escape().Replace(Inert(s)) }
