package tui

import (
	"context"
	"slices"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tui/internal/theme"
)

// change is the message that carries the result of background work. It is dropped if its context has ended.
type change struct {
	ctx   context.Context
	apply func(*model)
}

// poster sends a change to Update. Background work must change the model only through it.
type poster func(func(*model))

// later has Update return a command.
func (m *model) later(cmd tea.Cmd) { m.commands = append(m.commands, cmd) }

// background runs work as a command, so that even its panic restores the terminal.
func (m *model) background(ctx context.Context, work func(post poster)) {
	m.later(func() tea.Msg {
		work(func(apply func(*model)) { m.send(change{ctx, apply}) })
		return nil
	})
}

// after makes a change once some time has passed.
func (m *model) after(d time.Duration, apply func(*model)) {
	m.later(m.timer(d, func(time.Time) tea.Msg { return change{m.ctx, apply} }))
}

// slot holds the one load that a part of the screen has going.
type slot struct {
	subject, version string
	busy             bool
	cancel           context.CancelFunc
	working          sync.Mutex // held by a load, which may outlast its cancelling
}

func (s *slot) restart(parent context.Context) context.Context {
	if s.cancel != nil {
		s.cancel()
	}
	ctx, cancel := context.WithCancel(parent)
	s.cancel = cancel
	return ctx
}

// due reports whether the slot needs a load. A new subject cancels the running load. A new version
// of the same subject waits for it, so that a slow load of something that keeps changing still arrives.
func (s *slot) due(subject, version string) bool {
	if subject == s.subject && (version == s.version || s.busy) {
		return false
	}
	s.subject, s.version = subject, version
	return true
}

// idle stops the slot's load, and makes the next one due.
func (s *slot) idle() {
	if s.cancel != nil {
		s.cancel()
	}
	s.subject, s.version, s.busy, s.cancel = "", "", false, nil
}

// load runs work in a slot, once the load before it has returned. A cancelled one
// may take a while to notice, and a held key must not fill every core with those.
func (m *model) load(s *slot, work func(ctx context.Context, post poster)) {
	ctx := s.restart(m.ctx)
	s.busy = true
	m.background(ctx, func(post poster) {
		s.working.Lock()
		defer s.working.Unlock()
		if ctx.Err() != nil {
			return
		}
		work(ctx, post)
		post(func(*model) { s.busy = false })
	})
}

// request asks something of the crew, and shows that it is running, then that it
// has failed or what it did. work returns what to do once it has succeeded.
func (m *model) request(doing string, work func(context.Context, *crew.Crew) (func(*model), error)) {
	if slices.Contains(m.pending, doing) {
		m.remark("still " + doing)
		return
	}
	m.pending = append(m.pending, doing)
	c := m.crew
	m.background(m.ctx, func(post poster) {
		m.requesting.RLock()
		then, err := work(m.ctx, c)
		m.requesting.RUnlock()
		post(func(m *model) {
			m.pending = slices.DeleteFunc(m.pending, func(s string) bool { return s == doing })
			if m.notice.text == "still "+doing {
				m.notice = notice{}
			}
			if err != nil {
				m.quitting = false // the user must see this
				m.fail(err)
			}
			if then != nil {
				then(m)
			}
			if m.quitting && len(m.pending) == 0 {
				m.later(tea.Quit)
			}
		})
	})
}

// ask is a request whose only result is a notice that it is done.
func (m *model) ask(doing, done string, work func(context.Context, *crew.Crew) error) {
	m.request(doing, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		if err := work(ctx, c); err != nil {
			return nil, err
		}
		return func(m *model) { m.succeed(done) }, nil
	})
}

// askAsShown prepares the request behind a dialog's yes. It is refused if by then the ticket or
// workflow id, or the run if id is empty, is no longer as it was shown.
func askAsShown(shown *crew.View, id, doing, done string, work func(context.Context, *crew.Crew) error) func(*model) {
	return func(m *model) {
		m.ask(doing, done, func(ctx context.Context, c *crew.Crew) error { return work(ctx, c.AsShown(shown, id)) })
	}
}

// notice is the answer to the last thing that the user did. The next key clears it, and so does time unless it is a failure.
type notice struct {
	sign, text string
	role       theme.Role
	shown      time.Time // when its time began to run
}

func (m *model) succeed(s string) { m.notice = notice{sign: "✓", text: s, role: theme.Good} }
func (m *model) remark(s string)  { m.notice = notice{sign: "!", text: s, role: theme.Warn} }
func (m *model) fail(err error)   { m.notice = notice{sign: "✗", text: err.Error(), role: theme.Bad} }

// expireNotice gives a new notice time enough to be read, and then clears it.
func (m *model) expireNotice() {
	const least, perLetter = 5 * time.Second, 50 * time.Millisecond
	if n := m.notice; n.text == "" || n.role == theme.Bad || !n.shown.IsZero() {
		return
	}
	m.notice.shown = m.live.Now
	timed := m.notice
	m.after(least+perLetter*time.Duration(len(timed.text)), func(m *model) {
		if m.notice == timed {
			m.notice = notice{}
		}
	})
}
