package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tui/internal/board"
)

func (m *model) pause() {
	m.ask("pausing", "paused, and all work is saved", func(ctx context.Context, c *crew.Crew) error { return c.Pause(ctx) })
}

func (m *model) canResume() bool { return m.view.Overview.Hold.Code != "" || m.counts().Resumable > 0 }

// resume goes on with a held run. If the hold needs a decision, it asks for that first.
func (m *model) resume() {
	shown := m.view
	with := func(how crew.Resume) func(*model) {
		return askAsShown(shown, "", "resuming", "resumed", func(ctx context.Context, c *crew.Crew) error { return c.Resume(ctx, how) })
	}
	later := choice{key: "n", label: "Not now"}
	switch why := m.view.Overview.Hold; why.Code {
	case ledger.BaselineRed:
		m.open(&menu{title: "The gates are red before any change", about: board.Explain(why), choices: []choice{
			later,
			{"r", "I have mended it: run them again", with(crew.Resume{})},
			{"y", "Go on: they are advisory, and the verifier fails what is new", with(crew.Resume{AllowRed: true})},
		}})
	case ledger.TipMoved:
		m.open(&menu{title: "The run branch was moved", about: board.Explain(why), choices: []choice{
			later,
			{"a", "Adopt the new tip, through the gates", with(crew.Resume{Adopt: true})},
			{"r", "Restore foreman's tip, and keep the other under a ref", with(crew.Resume{Restore: true})},
		}})
	case ledger.OverBudget:
		m.raiseBudget(why, with)
	default:
		with(crew.Resume{})(m)
	}
}

func (m *model) raiseBudget(why ledger.Reason, with func(crew.Resume) func(*model)) {
	inTokens := slices.ContainsFunc(why.Next(), func(a ledger.Action) bool { return a.Option == ledger.ResumeBudgetTokens })
	unit := "dollars"
	if inTokens {
		unit = "tokens"
	}
	d := &prompt{title: "The run's new budget, in " + unit, about: board.Explain(why), short: true}
	d.submit = func(m *model, words string, done func(*model)) {
		n, err := strconv.ParseFloat(strings.TrimPrefix(words, "$"), 64)
		if inRange := n > 0 && n < 1e15; err != nil || !inRange {
			m.prompt(d)
			m.remark("write a plain number above zero, such as 25")
			return
		}
		budget := config.Budget{USD: n}
		if inTokens {
			budget = config.Budget{Tokens: int64(n)}
		}
		done(m)
		with(crew.Resume{Budget: budget})(m)
	}
	m.prompt(d)
}

func (m *model) closeRun() {
	about := "Whatever is running is stopped and saved. Nothing lands. The run branch and the snapshots stay, and proposed tickets carry over."
	m.confirm("Close this run?", about, "Close it",
		askAsShown(m.view, "", "closing the run", "closed the run", func(ctx context.Context, c *crew.Crew) error { return c.Close(ctx) }))
}

func (m *model) switchRun() {
	d := &menu{title: "Runs", choices: []choice{{key: "0", label: "The one that the dashboard was opened on, or the next", do: func(m *model) {
		m.keepPlace()
		m.attach(m.home)
	}}}}
	m.open(d)
	m.load(&m.slots.sheet, func(_ context.Context, post poster) {
		runs, err := m.home.History()
		post(func(m *model) {
			for _, run := range runs {
				if run.Problem != "" {
					m.remark(run.Problem)
					continue
				}
				c := choice{label: describeRun(run), do: func(m *model) { m.keepPlace(); m.attach(m.home.On(run.ID)) }}
				if n := len(d.choices); n <= 9 {
					c.key = strconv.Itoa(n)
				}
				if run.ID == m.runID() {
					d.cursor = len(d.choices)
				}
				d.choices = append(d.choices, c)
			}
			if err != nil {
				m.fail(err)
			}
		})
	})
}

func describeRun(s overview.Summary) string {
	return fmt.Sprintf("%s  %-6s %d/%d  %s  %s", s.ID, s.State, s.Counts.Delivered, s.Counts.Tickets, s.Target, s.Title)
}

// quit asks first if work would go on without the dashboard.
func (m *model) quit() {
	const title = "The crew is still working"
	if asked, _ := m.dialog().(*menu); asked != nil && asked.title == title || m.quitting || !m.view.Active && m.counts().Jobs == 0 {
		m.leave()
		return
	}
	m.open(&menu{title: title, choices: []choice{
		{"q", "Leave it running, and quit", (*model).leave},
		{"p", "Pause it, and quit", func(m *model) { m.pause(); m.leave() }},
		{key: "n", label: "Stay"},
	}})
}

// leave quits once the running requests have ended, or at once if it was asked twice.
func (m *model) leave() {
	if m.quitting || len(m.pending) == 0 {
		m.later(tea.Quit)
	}
	m.quitting = true
}
