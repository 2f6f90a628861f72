// Package inbox is the screen that lists the open runs of all the user's repositories.
package inbox

import (
	"fmt"
	"os"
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

// tick redraws the times.
type tick struct{ countdown bool }

// notice is the message that takes the place of the keys, until the next one is pressed.
type notice string

// Model is the screen's state.
type Model struct {
	Theme  *theme.Theme
	First  tea.Cmd           // to run at the start, if any
	Banner string            // a label that is always visible, such as the demo's
	Place  string            // names the row under the cursor, which keeps it when the order changes
	Chosen *overview.Summary // the run that the user has opened

	runs          Runs
	loaded        bool
	counting      bool // a tick is due within a second
	notice        notice
	width, height int
}

// PlaceOf names the row of a run.
func PlaceOf(id, repository string) string { return id + " " + repository }

func placeOf(s overview.Summary) string { return PlaceOf(s.ID, s.Repository) }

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
		was := m.cursor()
		m.runs, m.loaded = msg, true
		if at := m.cursor(); at >= len(msg) || placeOf(msg[at]) != m.Place { // its run has left the list
			m.moveTo(was)
		}
	case tick:
		if !msg.countdown {
			return m, nextTick()
		}
		m.counting = false
	case notice:
		m.notice = msg
	case terminal.Background:
		m.Theme = theme.New(m.Theme.Depth(), msg.Dark)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		return m, m.press(msg.String())
	}
	if !m.counting && slices.ContainsFunc(m.runs, func(s overview.Summary) bool { return overview.Countdown(s.Wait, time.Now()) != "" }) {
		m.counting = true
		return m, tea.Tick(time.Second, func(time.Time) tea.Msg { return tick{countdown: true} })
	}
	return m, nil
}

func (m *Model) press(key string) tea.Cmd {
	m.notice = ""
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
		} else if at < len(m.runs) {
			m.notice = "this run cannot be opened; its row says why"
		}
	case "x":
		if at < len(m.runs) && m.runs[at].Leftover != "" {
			return forget(m.runs[at].Leftover)
		}
	case "q", "ctrl+c":
		return tea.Quit
	}
	return nil
}

// forget takes a run that is gone off the list, which then changes by itself.
func forget(leftover string) tea.Cmd {
	return func() tea.Msg {
		if err := os.Remove(leftover); err != nil {
			return notice(err.Error())
		}
		return nil
	}
}

// View implements tea.Model.
func (m *Model) View() string {
	t, inside, room := m.Theme, m.width-2, m.height-3
	var lines []string
	needed, first := 0, 0
	open := board.Hint(t, "enter", "open")
	for i, s := range m.runs {
		row := m.row(s, i == m.cursor(), inside)
		if i == m.cursor() {
			first = max(len(lines)+min(len(row)-room, 0), 0)
			if s.Leftover != "" {
				open = board.Hint(t, "x", "forget it")
			}
		}
		if lines = append(lines, row...); s.Need != "" {
			needed++
		}
	}
	status := fmt.Sprintf("%d for you · %d of %d", needed, m.cursor()+1, len(m.runs))
	if len(m.runs) == 0 {
		status = ""
	}
	if m.loaded && len(m.runs) == 0 {
		lines = []string{"", t.Paint(theme.Muted, ` No repository has an open run. Start one with foreman do "a small job".`)}
	}
	title := "Inbox: the open runs of all your repositories"
	if m.Banner != "" {
		title = "Inbox · " + text.Line(m.Banner)
	}
	box := t.Box(theme.Box{Title: title, Status: status, Width: m.width, Height: m.height - 1, Focused: true}, lines[first:])
	keys := board.Join("  ", open, board.Hint(t, "j/k", "move"), board.Hint(t, "q", "quit"), t.Paint(theme.Muted, "In a run, I leads back here."))
	if m.notice != "" {
		keys = t.Paint(theme.Warn, "! "+text.Line(string(m.notice)))
	}
	return strings.Join(append(box, theme.Truncate(" "+keys, m.width)), "\n")
}

// row draws where a run stands, its goal, and why it waits. A problem takes more than a line only while it is selected.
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
	const margin = 13
	room, indent := width-margin-2, theme.Spaces(margin)
	name, figures := t.Paint(theme.Strong, text.Line(filepath.Base(s.Repository))), ""
	if s.Problem == "" {
		name, figures = name+" "+text.Line(s.Target), m.figures(s)
	}
	if left := room - theme.Width(name+figures) - 3; left >= 8 {
		name += "  " + t.Paint(theme.Faint, theme.TruncateLeft(text.Line(filepath.Dir(s.Repository)), left))
	}
	lines := []string{theme.Spread(" "+t.Paint(role, theme.Fit(s.Standing(), margin-1))+name, figures, width-2)}
	problem := text.Line(s.Problem)
	if s.Leftover != "" {
		problem = "its run is no longer there. If you moved the repository, run foreman in it"
	}
	below := []string{problem, text.Line(text.Clip(s.Title, 600))}
	if selected && problem != "" {
		below = theme.Wrap(problem, room)
	}
	for _, line := range append(below, t.Paint(role, text.Line(text.Clip(s.Explain(time.Now()), 600)))) {
		if line != "" {
			lines = append(lines, indent+theme.Truncate(line, room))
		}
	}
	for i, line := range lines {
		if lines[i] = " " + line; selected {
			lines[i] = t.On(theme.Selected, t.Paint(theme.Focus, "▌")+theme.Fit(line, width-1))
		}
	}
	return lines
}

func (m *Model) figures(s overview.Summary) string {
	var failed, spent string
	if s.Counts.Failed > 0 {
		failed = m.Theme.Paint(theme.Bad, fmt.Sprint(s.Counts.Failed, " failed"))
	}
	if s.Usage.USD > 0 {
		spent = s.Usage.Cost()
	}
	return board.Join("  ", board.Waited(s.NeedsSince, time.Now()), failed, fmt.Sprintf("%d/%d done", s.Counts.Delivered, s.Counts.Tickets), spent)
}
