// Package pane draws the dashboard's pages of text. Each is a pure function of
// what it is given, and makes all foreign text safe before it paints it.
package pane

import (
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Paper is the theme and the width that a page is drawn with.
type Paper struct {
	Theme *theme.Theme
	Width int
}

// pen collects a page's lines. Every line has a margin of one cell on each side.
type pen struct {
	*theme.Theme
	width int
	lines []string
}

func (p Paper) pen() *pen { return &pen{Theme: p.Theme, width: p.Width - 2} }

func (p *pen) page() pager.Page { return pager.Page{Lines: p.lines} }

// line adds a line that is safe and painted already.
func (p *pen) line(s string) { p.lines = append(p.lines, " "+s) }

// gap adds an empty line, but never a second, nor one at the top.
func (p *pen) gap() {
	if n := len(p.lines); n > 0 && p.lines[n-1] != "" {
		p.lines = append(p.lines, "")
	}
}

// hang wraps any text after a painted lead, and indents the lines that follow to match.
func (p *pen) hang(lead string, role theme.Role, s string) {
	indent := theme.Spaces(theme.Width(lead))
	for _, line := range theme.Wrap(text.Plain(s), p.width-len(indent)) {
		p.line(lead + p.Paint(role, line))
		lead = indent
	}
}

// field adds a label with its values beside it.
func (p *pen) field(label string, values ...string) {
	const column = 14
	lead := p.Paint(theme.Muted, theme.Fit(label, max(column, theme.Width(label)+1)))
	for _, value := range values {
		if value != "" {
			p.hang(lead, theme.Text, value)
			lead = theme.Spaces(column)
		}
	}
}

func (p *pen) heading(left, right string) {
	p.gap()
	p.rule(left, right)
}

// rule adds a line across the page, with painted words at its ends.
func (p *pen) rule(left, right string) {
	if right != "" {
		right = " " + right
	}
	left = theme.Truncate(left, p.width-theme.Width(right)-3) + " "
	p.line(left + p.Paint(theme.Faint, strings.Repeat("─", max(p.width-theme.Width(left)-theme.Width(right), 0))) + right)
}

func (p *pen) title(s string) { p.heading(p.Paint(theme.Strong, text.Line(s)), "") }

// quote adds the last lines of some output behind a bar, one screen line each.
func (p *pen) quote(output string, most int) {
	output = strings.TrimRight(text.Plain(output), " \n")
	if output == "" {
		return
	}
	lines := strings.Split(output, "\n")
	if len(lines) > most {
		lines = append([]string{"…"}, lines[len(lines)-most:]...)
	}
	for _, line := range lines {
		for _, part := range theme.Wrap(text.Clip(line, 4*p.width), p.width-4) {
			p.line(p.Paint(theme.Faint, "  │ ") + p.Paint(theme.Muted, part))
		}
	}
}

func (p *pen) toned(tone crew.Tone, s string) {
	switch tone {
	case crew.Good:
		p.hang(p.Bold(theme.Good, "✓ "), theme.Text, s)
	case crew.Doubt:
		p.hang(p.Bold(theme.Warn, "! "), theme.Warn, s)
	case crew.Bad:
		p.hang(p.Bold(theme.Bad, "✗ "), theme.Bad, s)
	case crew.Plain:
		p.hang(p.Paint(theme.Faint, "· "), theme.Text, s)
	}
}

func (p *pen) sections(sections ...crew.Section) {
	for _, s := range sections {
		if len(s.Lines) > 0 {
			p.title(s.Title)
		}
		for _, line := range s.Lines {
			p.point(line)
		}
	}
}

func (p *pen) point(line crew.Line) {
	p.toned(line.Tone, line.Text)
	if line.Detail != "" {
		p.hang("  ", theme.Muted, line.Detail)
	}
}

// prose adds Markdown as it was written, with its headings and fenced code picked out.
func (p *pen) prose(s string) {
	fenced := false
	for line := range strings.SplitSeq(strings.TrimSpace(text.Plain(s)), "\n") {
		role := theme.Text
		switch {
		case strings.HasPrefix(line, "```"):
			fenced, role = !fenced, theme.Faint
		case fenced:
			role = theme.String
		case strings.HasPrefix(line, "#"):
			role = theme.Focus
		}
		p.hang("", role, line)
	}
}

// Words draws a plain message.
func (p Paper) Words(role theme.Role, s string) pager.Page {
	pen := p.pen()
	pen.hang("", role, s)
	return pen.page()
}
