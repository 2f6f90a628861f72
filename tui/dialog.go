package tui

import (
	"slices"

	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

// dialog is a box over the screen that takes the keys. Only the user opens one,
// so an event in the run can never steal a key that was meant for the board.
type dialog interface {
	scope() scope
	arrange(m *model)       // fits it to the screen, after every message
	draw(m *model) []string // as a box
}

func (m *model) dialog() dialog {
	if len(m.dialogs) == 0 {
		return nil
	}
	return m.dialogs[len(m.dialogs)-1]
}

func (m *model) open(d dialog) { m.dialogs = append(m.dialogs, d) }

func (m *model) close(d dialog) {
	m.dialogs = slices.DeleteFunc(m.dialogs, func(o dialog) bool { return o == d })
}

// paper returns the theme and the width for the inside of a dialog.
func (m *model) paper(widest int) pane.Paper {
	if inside := m.frame.body.w - 2; widest > inside-8 { // a narrow margin would only double the borders
		widest = inside
	}
	return pane.Paper{Theme: m.theme, Width: widest}
}

func (m *model) box(title, status string, p pane.Paper, lines []string) []string {
	return m.theme.Box(theme.Box{Title: text.Line(title), Status: status, Width: p.Width + 2, Height: len(lines) + 2, Focused: true}, lines)
}

// scroll is a dialog's page, which is drawn again only when it or the screen has changed.
type scroll struct {
	pager.Pager
	paper pane.Paper // what it was drawn for; zero if it is stale
	size  int
}

func (s *scroll) fit(p pane.Paper, height int, draw func(pane.Paper) pager.Page) {
	if s.paper != p {
		page := draw(p)
		s.paper, s.size = p, len(page.Lines)
		s.Set(page)
	}
	s.SetSize(p.Width, min(s.size, height))
}

// choice is one line of a menu.
type choice struct {
	key, label string
	do         func(*model) // nil only closes the menu
}

// menu asks the user to pick. The cursor starts on the first choice, so a confirmation puts No there.
type menu struct {
	title, about string
	choices      []choice
	cursor       int
	text         scroll
	room         int // for choices
}

func (m *model) confirm(title, about, yes string, do func(*model)) {
	m.open(&menu{title: title, about: about, choices: []choice{{key: "n", label: "No"}, {"y", yes, do}}})
}

func (d *menu) scope() scope { return choosing }

func (d *menu) arrange(m *model) {
	d.room = min(len(d.choices), m.frame.body.h/2)
	d.text.fit(m.paper(76), m.frame.body.h-4-d.room, func(p pane.Paper) pager.Page { return p.Words(theme.Text, d.about) })
}

// Move goes from choice to choice, and beyond the first and the last scrolls the text.
func (d *menu) Move(n int) {
	if to := d.cursor + n; to >= 0 && to < len(d.choices) {
		d.cursor = to
	} else {
		d.text.Move(n)
	}
}

func (d *menu) Page(n int)     { d.text.Page(n) }
func (d *menu) HalfPage(n int) { d.text.HalfPage(n) }
func (d *menu) Top()           { d.cursor = 0 }
func (d *menu) Bottom()        { d.cursor = len(d.choices) - 1 }

func (d *menu) pick(m *model, i int) {
	m.close(d)
	if d.choices[i].do != nil {
		d.choices[i].do(m)
	}
}

func (d *menu) draw(m *model) (lines []string) {
	t, p := m.theme, d.text.paper
	if d.about != "" {
		lines = append(d.text.Lines(t), "")
	}
	first := max(d.cursor-d.room+1, 0)
	for i, c := range d.choices[first : first+d.room] {
		// Only the choice under the cursor is sure to be shown whole.
		label := theme.Wrap(text.Line(text.Clip(c.label, 2*p.Width-20)), p.Width-6)
		if first+i != d.cursor {
			lines = append(lines, "  "+t.Bold(theme.Accent, theme.Fit(c.key, 3))+text.Line(c.label))
			continue
		}
		for _, part := range label[:min(len(label), 2)] {
			lines = append(lines, t.On(theme.Selected, theme.Fit(t.Paint(theme.Focus, "▌ "+theme.Fit(c.key, 3))+part, p.Width)))
			c.key = ""
		}
	}
	var status string
	status = d.text.Status()
	if status != "" {
		status += " · pgup, pgdown"
	}
	return m.box(d.title, status, p, lines)
}
