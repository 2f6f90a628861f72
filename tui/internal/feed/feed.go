// Package feed does the dashboard's reading. Every function here may block, so
// none is called on the goroutine that handles keys. Nothing polls: each loop
// waits for a signal, then rests, so that a flood costs no more than a trickle.
package feed

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/diffview"
)

// Reader reads one repository's runs.
type Reader struct{ Crew *crew.Crew }

// sleep waits for the pause, and reports false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// pace returns the rest that is due after a read, so that reading takes a fifth of a core. The time
// must leave out showing, which waits for as long as an editor or a shell has the terminal. The
// rest has a limit, since a read also lasts for as long as the process is suspended.
func pace(least, read time.Duration) time.Duration { return min(max(least, 4*read), 2*time.Second) }

func await(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}

// Views shows the run now and after each change, until ctx ends.
func (r Reader) Views(ctx context.Context, show func(*crew.View, error)) {
	changed, err := r.Crew.Watch(ctx)
	if err != nil {
		show(nil, err)
		return
	}
	for {
		began := time.Now()
		v, err := r.Crew.View()
		pause := pace(30*time.Millisecond, time.Since(began))
		show(v, err)
		if !sleep(ctx, pause) || !await(ctx, changed) {
			return
		}
	}
}

// maxDiff bounds the memory that one diff takes.
const maxDiff = 48 << 20

// openingBytes is how much of a diff is shown while git is still writing the rest.
const openingBytes = 128 << 10

var errTooLong = errors.New("this diff is over 48 MiB; read it with foreman diff")

type bounded struct {
	data    bytes.Buffer
	full    bool
	opening func(*diffview.Diff) // nil once it was called
}

func (b *bounded) Write(p []byte) (int, error) {
	b.full = b.data.Len()+len(p) > maxDiff
	if b.full {
		return 0, errTooLong
	}
	if data := b.data.Bytes(); len(data) >= openingBytes && b.opening != nil {
		b.opening(diffview.Parse(data[:bytes.LastIndexByte(data, '\n')+1]))
		b.opening = nil
	}
	return b.data.Write(p)
}

// DiffOf chooses a diff, and how it is made.
type DiffOf struct {
	crew.DiffOf
	IgnoreSpace bool
}

// Diff loads a diff and returns its ends. If those are the ends that the caller has, the diff is nil.
// A caller that has none is first given the opening of a long one.
func (r Reader) Diff(ctx context.Context, of DiffOf, have *crew.Range, opening func(*diffview.Diff)) (*diffview.Diff, crew.Range, error) {
	ends, err := r.Crew.Range(ctx, of.DiffOf)
	if err != nil || have != nil && *have == ends {
		return nil, ends, err
	}
	var out bounded
	if have == nil {
		out.opening = opening
	}
	write := r.Crew.Diff
	if of.IgnoreSpace {
		write = r.Crew.DiffIgnoringSpace
	}
	if err := write(ctx, &out, ends); out.full {
		return nil, ends, errTooLong
	} else if err != nil {
		return nil, ends, err
	}
	return diffview.Parse(out.data.Bytes()), ends, nil
}

// maxFile bounds a file that is shown beside its diff.
const maxFile = 8 << 20

// File returns a file as a diff leaves it.
func (r Reader) File(ctx context.Context, ends crew.Range, path string) ([]byte, error) {
	data, err := r.Crew.File(ctx, ends, path)
	if len(data) > maxFile {
		return nil, errors.New("this file is over 8 MiB, so only its changes are shown; ! opens a shell on the run branch")
	}
	return data, err
}

// Landing returns what landing those tickets, or all, would do.
func (r Reader) Landing(ctx context.Context, ids []string) (*crew.Landing, error) {
	return r.Crew.LandingOf(ctx, ids...)
}

// Output returns the end of what a step printed.
func (r Reader) Output(run *ledger.Run, step string) Chunk {
	s := r.Crew.Step(run, step)
	chunk := Chunk{Step: s}
	chunk.read(s.Log(historyTail))
	return chunk
}
