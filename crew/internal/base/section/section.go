// Package section holds the parts of a report for people. Package crew exports types of the same shape.
package section

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/text"
)

// Section is a titled part of a report for people. The commands and the dashboard show the same ones.
type Section struct {
	Title string
	Lines []Line
}

// Line is one point of a Section. Its texts are safe for a terminal.
type Line struct {
	Tone   Tone
	Text   string // one line
	Detail string // any number of lines to show beneath it
	Step   string // the step that has the whole output, if there is one
}

// Tone is what a Line means for trust in the work.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Doubt
	Bad
)

// Add appends a line, and makes its texts safe for a terminal.
func (s *Section) Add(tone Tone, detail, format string, args ...any) {
	s.Lines = append(s.Lines, Line{Tone: tone, Text: text.Line(fmt.Sprintf(format, args...)), Detail: text.Plain(strings.TrimSpace(detail))})
}

// Filled returns the sections that have lines.
func Filled(sections ...Section) []Section {
	return slices.DeleteFunc(sections, func(s Section) bool { return len(s.Lines) == 0 })
}
