package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/theme"
)

// progress shows a stage of a request. Any goroutine may call it.
func (m *model) progress(stage string) {
	m.send(change{m.ctx, func(m *model) { m.notice = notice{sign: "…", text: text.Line(stage), role: theme.Accent} }})
}

func (m *model) syncTarget() {
	sync := func(allowRed bool) func(*model) {
		return func(m *model) {
			target := text.Line(m.view.Run.Target)
			m.request("syncing", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
				if _, err := c.SyncTarget(ctx, allowRed, m.progress); err != nil {
					return nil, err
				}
				return func(m *model) { m.succeed("the run is up to date with " + target) }, nil
			})
		}
	}
	why, head := m.view.Overview.Behind, m.view.Run.Seen.Head
	if why.Code != ledger.TargetRed {
		sync(false)(m)
		return
	}
	m.open(&menu{title: "The gates are red with your commits", about: board.Explain(why), choices: []choice{
		{key: "n", label: "Not now"},
		{"r", "I have committed a fix: try again", sync(false)},
		{"y", "Take them as they are: those gates become advisory", func(m *model) { sync(m.view.Run.Seen.Head == head)(m) }},
	}})
}

func (m *model) openUndo() {
	m.request("reading the last landing", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		u, err := c.Undoing(ctx)
		if err != nil {
			return nil, err
		}
		return func(m *model) {
			if m.dialog() == nil { // else the user has gone on to something else
				m.confirmUndo(u)
			}
		}, nil
	})
}

func (m *model) confirmUndo(u *crew.Undoing) {
	lines := []string{u.Text + " Its tickets can then land again.", ""}
	for _, c := range u.Commits {
		lines = append(lines, fmt.Sprintf("%.7s %s", c.ID, text.Line(c.Subject)))
	}
	target := text.Line(u.Run.Target)
	m.confirm("Undo the last landing on "+target+"?", strings.Join(lines, "\n"), "Undo it", func(m *model) {
		m.request("undoing", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
			commit, err := c.Undo(ctx, u, m.progress)
			if err != nil {
				return nil, err
			}
			said := fmt.Sprintf("undone: %s is at %.7s", target, commit)
			return func(m *model) {
				if u.Newer != nil && u.Run.ID != m.runID() {
					said += "; its tickets are in run " + u.Run.ID + ", which S opens"
				}
				m.succeed(said)
			}, nil
		})
	})
}
