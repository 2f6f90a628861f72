// Package tui is the dashboard. It shows a run, and turns keys into the same
// requests that the commands make.
//
// One model holds all state and changes only in Update. It does no I/O: reads and
// requests run as commands (task.go), and come back as changes to apply. One table
// (keys.go) gives the keys their meaning, and feeds the footer, the help and the docs.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/inbox"
	"github.com/foreman/foreman/tui/internal/memory"
	"github.com/foreman/foreman/tui/internal/terminal"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Options is how the dashboard opens.
type Options struct {
	Banner string // a label that is always visible, such as the demo's
}

// These save and restore the window's title, in terminals that keep a stack of them.
const (
	pushTitle = "\x1b[22;0t"
	popTitle  = "\x1b[23;0t"
)

// Run shows the dashboard on the process's terminal until the user quits or ctx ends.
// With no crew it begins with the inbox, from which the user opens any repository's run.
func Run(ctx context.Context, c *crew.Crew, o Options) (err error) {
	var place string // the inbox's row for the run that the user has left
	for toInbox := c == nil; err == nil && ctx.Err() == nil; {
		if toInbox {
			if c, err = chooseFromInbox(ctx, place, o); c == nil {
				break
			}
		}
		place, err = showRun(ctx, c, o)
		if toInbox = place != ""; !toInbox {
			break
		}
	}
	return err
}

// showRun shows one repository's dashboard. If the user leaves it for the inbox, it returns its place there.
func showRun(ctx context.Context, c *crew.Crew, o Options) (place string, err error) {
	if err := c.MayReadReports(""); err != nil {
		return "", err
	}
	// Read before the terminal is taken, so that the first frame is the real one and an error stays on screen.
	v, err := c.View()
	if err != nil {
		return "", err
	}
	// Bubble Tea's own handler waits for good if the signal has also ended the caller's context.
	ctx, cancel := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	t, ask := theme.FromEnv(os.Getenv)
	m := newModel(ctx, t, o)
	m.home, m.store, m.out = c, &memory.Store{Dir: c.Desk()}, os.Stdout
	m.crew, m.reader = c, feed.Reader{Crew: c}
	m.width, m.height, _ = term.GetSize(int(os.Stdout.Fd())) // Bubble Tea reports it too, a moment later
	m.show(m.prepare(v, ""))
	if ask {
		m.later(terminal.Ask(m.out))
	}
	program := tea.NewProgram(m, tea.WithoutSignalHandler(), tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithReportFocus(), terminal.Replies())
	m.send = program.Send
	context.AfterFunc(ctx, program.Quit)
	m.attach(c)

	_, _ = io.WriteString(m.out, pushTitle)
	_, err = program.Run()
	_, _ = io.WriteString(m.out, popTitle)
	cancel()
	m.requesting.Lock() // a landing must not be cut short by the process's end
	defer m.requesting.Unlock()
	m.keepPlace()
	if err == nil && m.view.Active && o.Banner == "" && !m.toInbox {
		fmt.Fprintln(os.Stderr, "The crew goes on working. Run foreman to look again, or foreman pause to stop it.")
	}
	if m.toInbox {
		place = inbox.PlaceOf(m.runID(), c.Root())
	}
	return place, errors.Join(err, m.store.Flush())
}

// preparedView is a view with all that takes time to derive from it.
type preparedView struct {
	view   *crew.View
	rows   []board.Row
	memory *memory.Run // set if the view is of another run than the last
	err    error
}

// prepare gets a view ready for show, off the goroutine that handles keys. last is the run of the view before it.
func (m *model) prepare(v *crew.View, last string) preparedView {
	r := preparedView{view: v, rows: board.Rows(v)}
	if v.Run != nil && v.Run.ID != last {
		r.memory, r.err = m.store.Read(v.Run.ID)
	}
	return r
}

// attach points the dashboard at a client's run, and starts all that follows it.
func (m *model) attach(c *crew.Crew) {
	m.crew, m.reader, m.monitor = c, feed.Reader{Crew: c}, feed.NewMonitor(c)
	monitor, last := m.monitor, m.runID()
	ctx := m.slots.run.restart(m.ctx)
	m.background(ctx, func(post poster) {
		feed.Reader{Crew: c}.Views(ctx, func(v *crew.View, err error) {
			if err != nil {
				post(func(m *model) { m.broken = err })
				return
			}
			r := m.prepare(v, last)
			last = ""
			if v.Run != nil {
				last = v.Run.ID
			}
			post(func(m *model) { m.show(r) })
		})
	})
	m.background(ctx, func(post poster) {
		monitor.Pulses(ctx, func(pulses map[string]feed.Pulse) { post(func(m *model) { m.live.Pulses = pulses }) })
	})
	m.background(ctx, func(post poster) {
		monitor.Edits(ctx, func(job string, e feed.Edits) { post(func(m *model) { m.live.Edits[job] = e }) })
	})
	m.background(ctx, func(post poster) {
		if err := c.Attend(ctx); err != nil {
			post(func(m *model) { m.fail(err) })
		}
	})
}
