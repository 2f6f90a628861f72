package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
)

// askLimit bounds a question to an engine or an API server.
const askLimit = 30 * time.Second

// try makes a call once, on an idle session if there is one.
func (p *Pool) try(ctx context.Context, rec record, r request) (err error) {
	s := p.sessions.take(rec.Box.Name)
	if s == nil {
		if s, err = dial(p.backend(rec.Place), rec.Box, p.home()); err != nil {
			return err
		}
	}
	err = s.do(ctx, r)
	if _, answered := errors.AsType[*failure](err); ctx.Err() == nil && (err == nil || answered) {
		p.sessions.put(rec.Box.Name, s)
	} else {
		_ = s.end()
	}
	return err
}

// call makes the call that next returns, and again whenever the connection breaks. Its error is a *runner.Evicted if the box is.
func (w *workspace) call(ctx context.Context, next func() request) error {
	return w.persist(ctx, func() error {
		rec, err := w.running()
		if err != nil {
			return err
		}
		err = w.pool.try(ctx, rec, next())
		if _, lost := errors.AsType[broken](err); !lost || ctx.Err() != nil {
			return err
		}
		asking, cancel := context.WithTimeout(ctx, askLimit)
		defer cancel()
		if why := w.pool.backend(rec.Place).Check(asking, rec.Box); evicted(why) {
			return errors.Join(why, w.update(func(r *record) { r.Gone = why.Error() }))
		} else if why != nil {
			return broken{why}
		}
		return err
	})
}

// persist repeats f while the place is out of reach: for a moment, or for as long as the owner is willing to wait.
func (w *workspace) persist(ctx context.Context, f func() error) error {
	const quickTries, longestPause = 3, 10 * time.Second
	pause, waited := 100*time.Millisecond, time.Duration(0)
	for tries := 1; ; tries++ {
		err := f()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, lost := errors.AsType[broken](err); !lost {
			w.tell("")
			return err
		}
		if tries >= quickTries {
			why := "its workspace is out of reach: " + err.Error()
			if w.wait == nil || w.gaveUp.Load() || waited > leasedLife || w.wait.Stop.Err() != nil && waited > askLimit {
				w.gaveUp.Store(true)
				return &runner.NoWorkspace{Why: why}
			}
			w.tell(why)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		pause, waited = min(2*pause, longestPause), waited+pause
	}
}

// tell passes on why the owner waits, when that changes. Nothing means that it no longer does.
func (w *workspace) tell(why string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.wait != nil && why != w.told {
		w.told = why
		w.wait.Tell(why)
	}
}

// maxAnswer bounds an answer that is held in memory.
const maxAnswer = 128 << 20

// ask returns the output of a call.
func (w *workspace) ask(ctx context.Context, call ...string) (string, error) {
	return w.feed(ctx, nil, call...)
}

// feed is ask with input.
func (w *workspace) feed(ctx context.Context, input *io.SectionReader, call ...string) (string, error) {
	out := &limited{room: maxAnswer}
	err := w.call(ctx, func() request {
		out.data = nil
		return request{call: call, input: input, output: out}
	})
	return out.String(), err
}

// order makes calls in turn, for their effect.
func (w *workspace) order(ctx context.Context, calls ...[]string) error {
	for _, call := range calls {
		if _, err := w.ask(ctx, call...); err != nil {
			return err
		}
	}
	return nil
}

// upload makes a call whose input is what write writes, which may be large.
func (w *workspace) upload(ctx context.Context, write func(io.Writer) error, call ...string) error {
	f, err := w.pool.spool()
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := write(f); err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	_, err = w.feed(ctx, io.NewSectionReader(f, 0, info.Size()), call...)
	return err
}

// download returns the output of a call in a file, which goes when it is closed.
func (w *workspace) download(ctx context.Context, call ...string) (*os.File, error) {
	f, err := w.pool.spool()
	if err != nil {
		return nil, err
	}
	err = w.call(ctx, func() request {
		_ = f.Truncate(0) // if the disk is at fault, writing says so
		return request{call: call, output: io.NewOffsetWriter(f, 0)}
	})
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// spool returns a file that has no name, so that a kill leaves nothing behind.
func (p *Pool) spool() (*os.File, error) {
	f, err := os.CreateTemp(p.dir, "spool")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
