package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
)

// foreground is a program that borrows the terminal, after a line that says where the user is.
type foreground struct {
	*exec.Cmd
	greeting string
}

func (g foreground) SetStdin(r io.Reader)  { g.Stdin = r }
func (g foreground) SetStdout(w io.Writer) { g.Stdout = w }
func (g foreground) SetStderr(w io.Writer) { g.Stderr = w }

func (g foreground) Run() error {
	fmt.Fprint(g.Stdout, g.greeting)
	return g.Cmd.Run()
}

// handOver gives the terminal to another program, and calls back when that has ended.
func (m *model) handOver(g foreground, back func(m *model, err error)) {
	m.quitting = false
	m.lookAway()
	m.later(tea.Exec(g, func(err error) tea.Msg {
		return change{m.ctx, func(m *model) {
			m.later(tea.EnableMouseCellMotion)
			m.alerted.title = "" // the other program may have set its own
			m.alert()
			m.lookBack()
			back(m, err)
		}}
	}))
}

// visit lends the user a worktree.
func (m *model) visit(doing, greeting string, begin func(context.Context, *crew.Crew) (*crew.Visit, error)) {
	m.request(doing, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		v, err := begin(ctx, c)
		if err != nil {
			return nil, err
		}
		return func(m *model) {
			m.handOver(foreground{v.Cmd, "\n" + greeting + "\n\n"}, func(m *model, failed error) {
				if _, ran := errors.AsType[*exec.ExitError](failed); ran {
					failed = nil // a shell ends with the code of its last command
				}
				m.request("saving the worktree", func(ctx context.Context, _ *crew.Crew) (func(*model), error) {
					said, err := v.End(ctx)
					if err = errors.Join(failed, err); err != nil {
						return nil, err
					}
					return func(m *model) { m.succeed(cmp.Or(said, "gave the worktree back")) }, nil
				})
			})
		}, nil
	})
}

func (m *model) try() {
	m.visit("preparing a worktree", "This is the run branch, in a worktree of its own. Exit the shell to go back to foreman.",
		func(ctx context.Context, c *crew.Crew) (*crew.Visit, error) { return c.Try(ctx, nil) })
}

func (m *model) takeover() {
	row := m.row()
	id, shown := row.ID, m.view
	in := func(shell bool) func(*model) {
		return func(m *model) {
			m.visit("preparing "+id+"'s worktree", "This is "+id+"'s worktree. Exit to go back to foreman, which then checks the work.",
				func(ctx context.Context, c *crew.Crew) (*crew.Visit, error) {
					return c.AsShown(shown, id).Takeover(ctx, id, shell)
				})
		}
	}
	d := &menu{
		title: "Take over " + id, about: "Its worker is stopped and you get its worktree. When you exit, the work is checked like any other.",
		choices: []choice{{key: "n", label: "No"}, {"s", "In a shell", in(true)}},
	}
	for _, a := range row.Ticket.Attempts {
		if work := a.Jobs[0]; a.Outcome().Session != nil || work.Running() && !a.Seat.IsZero() {
			d.choices = append(d.choices[:2], choice{"a", "In the agent's own CLI, on its conversation (a shell if it has none)", in(false)})
		}
	}
	m.open(d)
}
