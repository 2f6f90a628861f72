// Package transcript reads a step's output as activities, live and in bounded memory.
package transcript

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// longestLine is how much of one line is decoded.
const longestLine = 256 << 10

// Reader follows one step's output.
type Reader struct {
	step    runner.Step
	tail    int64
	offset  int64
	line    []byte // the start of a line that is not complete yet
	partial bool   // it began in the middle of a line
	decoder *agent.Decoder

	Skipped bool // some output was passed over
}

// New returns a Reader of a step, which need not have started. With a
// tail above zero it never falls more than that many bytes behind the end.
func New(step runner.Step, tail int64) *Reader { return &Reader{step: step, tail: tail} }

// Read passes what is new to each, and reports whether the step has ended.
func (r *Reader) Read(each func(ledger.Activity)) (ended bool, err error) {
	info, err := r.step.Inspect() // first, so that no output can follow an end that was seen
	if err != nil || info.Started.IsZero() {
		return info.Exit != nil, err
	}
	if r.decoder == nil {
		r.decoder = agent.NewDecoder(agent.Protocol(info.Format))
	}
	f, err := os.Open(r.step.Stdout())
	if errors.Is(err, fs.ErrNotExist) {
		return info.Exit != nil, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return false, err
	}
	if r.tail > 0 && size-r.offset > r.tail {
		r.offset, r.line, r.partial, r.Skipped = size-r.tail, r.line[:0], true, true
	}
	in := bufio.NewReaderSize(io.NewSectionReader(f, r.offset, size-r.offset), int(min(size-r.offset, 64<<10)))
	for r.offset < size {
		chunk, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) && (!errors.Is(err, io.EOF) || len(chunk) == 0) {
			return false, err
		}
		r.offset += int64(len(chunk))
		r.line = append(r.line, chunk[:min(len(chunk), longestLine-len(r.line))]...)
		if err == nil {
			r.emit(each)
		}
	}
	if info.Exit != nil && len(r.line) > 0 {
		r.emit(each)
	}
	return info.Exit != nil, nil
}

func (r *Reader) emit(each func(ledger.Activity)) {
	if !r.partial {
		line := r.line
		if n := len(line); n > 0 && line[n-1] == '\n' {
			line = line[:n-1]
		}
		for _, a := range r.decoder.Line(line) {
			each(a)
		}
	}
	r.line, r.partial = r.line[:0], false
}

// Follow passes activities to each as they come, until the step or ctx ends.
func (r *Reader) Follow(ctx context.Context, each func(ledger.Activity)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed, err := Watch(ctx, string(r.step))
	if err != nil {
		return err
	}
	for {
		if ended, err := r.Read(each); ended || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
