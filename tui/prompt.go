package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

// prompt asks for the user's own words. They are kept as a draft until submit
// calls done, so that neither esc nor a refusal loses them.
type prompt struct {
	title, about string
	value        string // what it opens with, if there is no draft
	short        bool   // a word or two
	mayBeEmpty   bool
	takesFiles   bool
	docked       bool // at the foot of the diff, and not over it
	submit       func(m *model, words string, done func(*model))

	input textarea.Model
	text  scroll
}

// newInput returns a text box that has no colours of its own, and a cursor that needs no timer.
func newInput(value string) textarea.Model {
	in := textarea.New()
	in.Prompt, in.ShowLineNumbers, in.CharLimit, in.MaxHeight = "", false, 0, 0
	in.FocusedStyle, in.BlurredStyle = textarea.Style{}, textarea.Style{}
	in.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter")
	in.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	always := lipgloss.NewRenderer(io.Discard)
	always.SetColorProfile(termenv.ANSI) // reverse video is no colour, so the cursor shows with NO_COLOR too
	in.Cursor.Style = always.NewStyle()
	in.Cursor.SetMode(cursor.CursorStatic)
	in.SetValue(value)
	in.Focus()
	return in
}

// reveal scrolls a text box to its cursor, which it can do only over lines that it has drawn.
func reveal(in *textarea.Model) {
	in.View()
	*in, _ = in.Update(nil)
}

// rewind scrolls a text box that has been resized no further than its cursor needs.
func rewind(in *textarea.Model) {
	was := *in
	*in = newInput(was.Value())
	in.SetWidth(was.Width())
	in.SetHeight(was.Height())
	for in.Line() > was.Line() {
		in.CursorStart()
		in.CursorUp()
	}
	in.SetCursor(was.LineInfo().StartColumn + was.LineInfo().ColumnOffset)
	reveal(in)
}

func (m *model) prompt(d *prompt) {
	if draft, ok := m.drafts[d.title]; ok {
		d.value = draft
	}
	d.input, d.text = newInput(text.Plain(d.value)), scroll{} // one that opens again is fitted again
	m.open(d)
}

func (d *prompt) scope() scope { return writing }

// arrange makes the box as tall as its text, as far as the screen allows.
func (d *prompt) arrange(m *model) {
	const least, keptForAbout = 5, 3
	p, height := m.paper(96), 1
	if !d.short {
		lines := len(theme.Wrap(text.Clip(d.input.Value(), 64<<10), p.Width-5))
		height = max(min(lines+1, m.frame.body.h-4-keptForAbout), least)
	}
	if d == m.docked() {
		p.Width, height = m.frame.pane.w-4, dockedLines
	}
	if d.text.paper != p || d.input.Height() != height {
		d.input.SetWidth(p.Width - 4)
		d.input.SetHeight(height)
		rewind(&d.input)
	}
	d.text.fit(p, m.frame.body.h-4-height, func(p pane.Paper) pager.Page { return p.Words(theme.Muted, d.attached(m)+d.about) })
}

// openEditor lets the user go on with the text in their editor. It comes back to the box, and is not yet sent.
func (d *prompt) openEditor(m *model) {
	words := d.input.Value()
	m.request("opening the editor", func(context.Context, *crew.Crew) (func(*model), error) {
		file, err := os.CreateTemp("", "foreman-*.md")
		if err != nil {
			return nil, err
		}
		_, err = file.WriteString(words)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		editor, cmd := editorOn(file.Name())
		return func(m *model) {
			m.handOver(foreground{Cmd: cmd}, func(m *model, err error) {
				if err != nil {
					m.fail(fmt.Errorf("%s failed (%w), so the text here is unchanged; what it saved is in %s", editor, err, file.Name()))
					return
				}
				d.takeBack(m, file.Name())
			})
		}, nil
	})
}

func (d *prompt) takeBack(m *model, path string) {
	m.request("reading the text", func(context.Context, *crew.Crew) (func(*model), error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		words := strings.TrimSpace(text.Plain(strings.TrimPrefix(string(data), "\ufeff")))
		return func(m *model) { d.input, d.text, m.drafts[d.title] = newInput(words), scroll{}, words }, os.Remove(path)
	})
}

func (d *prompt) edit(m *model, key tea.KeyMsg) {
	d.input, _ = d.input.Update(key) // its commands only blink and paste
	reveal(&d.input)
	m.drafts[d.title] = d.input.Value()
}

func (d *prompt) enter(m *model) {
	words := strings.TrimSpace(d.input.Value())
	if words == "" && !d.mayBeEmpty {
		m.remark("write something first, or press esc")
		return
	}
	m.close(d)
	d.submit(m, words, func(m *model) { delete(m.drafts, d.title); delete(m.drafts, d.filesKey()) })
}

func (d *prompt) draw(m *model) (lines []string) {
	if d.about != "" {
		lines = append(d.text.Lines(m.theme), "")
	}
	for line := range strings.SplitSeq(d.input.View(), "\n") {
		lines = append(lines, " "+m.theme.Paint(theme.Accent, "▌")+" "+line)
	}
	return m.box(d.title, d.text.Status(), d.text.paper, lines)
}

// search is the line at the foot of the screen that filters the board, or searches the pane, with each key.
type search struct{ input textarea.Model }

func (m *model) startSearch() {
	d := &search{newInput("")}
	d.input.KeyMap.InsertNewline.SetEnabled(false)
	d.input.SetWidth(minWidth / 2)
	d.input.SetHeight(1)
	m.find("")
	m.open(d)
}

func (d *search) scope() scope   { return searching }
func (d *search) arrange(*model) {}

func (d *search) draw(m *model) []string {
	return []string{" " + m.theme.Bold(theme.Accent, "/") + d.input.View()}
}

func (d *search) edit(m *model, key tea.KeyMsg) {
	d.input, _ = d.input.Update(key)
	reveal(&d.input)
	if query := d.input.Value(); !m.find(query) && query != "" && m.paneFocused() {
		m.remark("no line holds that")
	}
}

func (d *search) enter(m *model) { m.close(d) }

func (m *model) find(query string) bool {
	if !m.paneFocused() {
		return m.table.Search(query)
	}
	m.query = query
	return m.content().Search(query)
}

func (m *model) endSearch() {
	m.query = ""
	m.text.Search("")
	m.review.Search("")
}
