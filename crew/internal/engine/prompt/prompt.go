// Package prompt writes what agents are told about a ticket. Every prompt is
// whole in itself, so a conversation that cannot be resumed costs only its memory.
package prompt

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
	"text/template"
)

//go:embed *.md
var files embed.FS

// Set is a folder of templates, parsed on first use. Each can use those in
// shared.md, and the functions quote, join, indent and number.
type Set struct {
	parsed func() (*template.Template, error)
}

// NewSet returns the templates in the *.md files of fsys.
func NewSet(fsys fs.FS) Set {
	return Set{sync.OnceValues(func() (*template.Template, error) {
		t, err := template.New("").Funcs(template.FuncMap{"quote": Quote, "join": strings.Join, "indent": indent, "number": number}).ParseFS(files, "shared.md")
		if err != nil {
			return nil, err
		}
		return t.ParseFS(fsys, "*.md")
	})}
}

// Render fills in the template of that file name.
func Render[T any](s Set, name string, data T) (string, error) {
	t, err := s.parsed()
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = t.ExecuteTemplate(&b, name, data)
	return strings.TrimSpace(b.String()) + "\n", err
}

// number turns an index into a place in a list.
func number(index int) int { return index + 1 }

// indent keeps all of a text under its item of a list, so that no line of it can pass for a heading.
func indent(s string) string { return strings.ReplaceAll(s, "\n", "\n    ") }

// Quote fences text verbatim, with a fence longer than any run of backticks in
// it, so that nothing inside can pass for the prompt's own words.
func Quote(s string) string {
	fence := "````"
	for strings.Contains(s, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimSuffix(s, "\n") + "\n" + fence
}
