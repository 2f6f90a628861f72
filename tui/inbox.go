package tui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/tui/internal/inbox"
	"github.com/foreman/foreman/tui/internal/terminal"
	"github.com/foreman/foreman/tui/internal/theme"
)

// chooseFromInbox shows every repository's open runs, with the cursor on the row named by place.
// It returns the one that the user opens, or nil if they quit.
func chooseFromInbox(ctx context.Context, place string, o Options) (*crew.Crew, error) {
	ctx, cancel := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	t, ask := theme.FromEnv(os.Getenv)
	m := &inbox.Model{Theme: t, Place: place, Banner: o.Banner}
	if ask {
		m.First = terminal.Ask(os.Stdout)
	}
	program := tea.NewProgram(m, tea.WithoutSignalHandler(), tea.WithAltScreen(), terminal.Replies())
	context.AfterFunc(ctx, program.Quit)
	watched := make(chan error, 1)
	go func() {
		err := crew.WatchInbox(ctx, func(all []overview.Summary) { program.Send(inbox.Runs(all)) })
		if ctx.Err() != nil {
			err = nil
		}
		watched <- err
		program.Quit()
	}()
	_, err := program.Run()
	cancel()
	if err = errors.Join(err, <-watched); err != nil || m.Chosen == nil {
		return nil, err
	}
	return crew.Open(context.WithoutCancel(ctx), m.Chosen.Repository, m.Chosen.ID)
}
