// Package inbox is the screen that lists the open runs of all the user's repositories.
package inbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/terminal"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Runs is the message that carries a new list.
type Runs []overview.Summary

type tick struct{}

// Model is the screen's state.
type Model struct {
	Theme  *theme.Theme
	First  tea.Cmd           // to run at the start, if any
	Place  string            // names the row under the cursor, which keeps it when the order changes
	Chosen *overview.Summary // the run that the user has opened

	runs          Runs
	loaded        bool
	width, height int
}

func placeOf(s overview.Summary) string { return s.ID + " " + s.Repository }

func (m *Model) cursor() int {
	return max(slices.IndexFunc(m.runs, func(s overview.Summary) bool { return placeOf(s) == m.Place }), 0)
}

func (m *Model) moveTo(i int) {
	if len(m.runs) > 0 {
		m.Place = placeOf(m.runs[min(max(i, 0), len(m.runs)-1)])
	}
}

// nextTick keeps the waiting times true. They are shown to the minute.
func nextTick() tea.Cmd { return tea.Tick(time.Minute, func(time.Time) tea.Msg { return tick{} }) }

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd { return tea.Batch(m.First, nextTick()) }

// Update implements tea.Model.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case Runs:
		m.runs, m.loaded = msg, true
		m.moveTo(m.cursor())
	case tick:
		return m, nextTick()
	case terminal.Background:
		m.Theme = theme.New(m.Theme.Depth(), msg.Dark)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		return m, m.press(msg.String())
	}
	return m, nil
}

func (m *Model) press(key string) tea.Cmd {
	switch at := m.cursor(); key {
	case "j", "down":
		m.moveTo(at + 1)
	case "k", "up":
		m.moveTo(at - 1)
	case "g", "home":
		m.moveTo(0)
	case "G", "end":
		m.moveTo(len(m.runs))
	case "enter":
		if at < len(m.runs) && m.runs[at].Problem == "" {
			m.Chosen = &m.runs[at]
			return tea.Quit
		}
	case "q", "ctrl+c":
		return tea.Quit
	}
	return nil
}

// View implements tea.Model.
func (m *Model) View() string {
	t, inside, room := m.Theme, m.width-2, m.height-3
	var lines []string
	needed, cursorEnd := 0, 0
	for i, s := range m.runs {
		lines = append(lines, m.row(s, i == m.cursor(), inside)...)
		if i == m.cursor() {
			cursorEnd = len(lines)
		}
		if s.Need != "" {
			needed++
		}
	}
	if m.loaded && len(m.runs) == 0 {
		lines = []string{"", t.Paint(theme.Muted, ` No repository has an open run. Start one with foreman do "a small job".`)}
	}
	lines = lines[min(max(cursorEnd-room, 0), len(lines)):]
	status := fmt.Sprintf("%d for you, of %d", needed, len(m.runs))
	box := t.Box(theme.Box{Title: "Inbox", Status: status, Width: m.width, Height: m.height - 1, Focused: true}, lines)
	keys := board.Join("  ", board.Hint(t, "enter", "open"), board.Hint(t, "I", "in a run, back here"), board.Hint(t, "j/k", "move"), board.Hint(t, "q", "quit"))
	return strings.Join(append(box, theme.Truncate(" "+keys, m.width)), "\n")
}

// row draws a run on two lines, or a problem on as many as it takes.
func (m *Model) row(s overview.Summary, selected bool, width int) []string {
	t, role := m.Theme, theme.Muted
	switch {
	case s.Problem != "":
		role = theme.Bad
	case s.Phase == overview.Stopped:
		role = theme.Needs
	case s.Need != "":
		role = theme.Good
	case s.Phase == overview.Running:
		role = theme.Accent
	}
	mark, figures := "  ", ""
	if selected {
		mark = t.Paint(theme.Focus, "▸ ")
	}
	if s.Problem == "" {
		figures = board.Join("  ", waited(s), fmt.Sprintf("%d/%d done", s.Counts.Delivered, s.Counts.Tickets), spent(s)) + " "
	}
	const margin = 14
	name := t.Paint(theme.Strong, text.Line(filepath.Base(s.Repository))) + " " + t.Paint(theme.Muted, text.Line(s.Target))
	left := mark + t.Paint(role, theme.Fit(s.Standing(), margin-2)) + name
	folder := theme.TruncateLeft(text.Line(filepath.Dir(s.Repository)), width-theme.Width(left+figures)-4)
	lines := []string{theme.Spread(left+"  "+t.Paint(theme.Faint, folder), figures, width)}
	if s.Problem != "" {
		for _, line := range theme.Wrap(text.Line(s.Problem), width-margin) {
			lines = append(lines, theme.Spaces(margin)+line)
		}
	} else {
		lines = append(lines, theme.Spaces(margin)+text.Line(text.Clip(cmp.Or(s.Cause, s.Title), 400)))
	}
	for i := 0; selected && i < len(lines); i++ {
		lines[i] = t.On(theme.Selected, theme.Fit(lines[i], width))
	}
	return lines
}

func waited(s overview.Summary) string {
	switch d := time.Since(s.NeedsSince); {
	case s.NeedsSince.IsZero():
		return ""
	case d < time.Hour:
		return fmt.Sprintf("waited %dm", max(int(d.Minutes()), 0))
	default:
		return "waited " + text.Span(d)
	}
}

func spent(s overview.Summary) string {
	if s.Usage.USD == 0 {
		return ""
	}
	return s.Usage.Cost()
}
