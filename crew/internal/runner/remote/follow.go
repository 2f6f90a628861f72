package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/runner"
)

// A beat is how long one request follows a step. Between two, a worker's files are saved and the box's life is renewed.
// Each is twice as long as the last, up to the longest.
const firstBeat, longestBeat = 4 * time.Second, 30 * time.Second

// errAbort ends the following of an agent because of what it printed.
var errAbort = errors.New("aborted")

// follow copies a step's output until its supervisor is gone, or returns a reason to end it early.
// Silence counts only over whole beats, so a laptop's sleep or a lost connection is no stall.
func (w *workspace) follow(ctx context.Context, begun started, out *output) (early runner.End, err error) {
	longest, quiet := longestBeat, time.Duration(0)
	if begun.Stall > 0 && out.watch != nil {
		longest = min(longest, begun.Stall/4)
	}
	for length := min(firstBeat, longest); ; length = min(2*length, longest) {
		before := out.size
		err := w.call(ctx, func() request {
			return request{call: []string{"follow", begun.Name, strconv.FormatInt(out.size, 10), seconds(length)}, output: out, silence: length + askLimit}
		})
		if errors.Is(err, errAbort) {
			return runner.Aborted, nil
		} else if f, ok := errors.AsType[*failure](err); !ok || f.status != statusRunning {
			return "", err
		}
		if quiet += length; out.size > before || out.busy {
			quiet = 0
		}
		if begun.Stall > 0 && out.watch != nil && quiet >= begun.Stall {
			return runner.Stalled, nil
		}
		// Whatever makes these fail, the next request meets it too.
		_, _ = w.ask(ctx, "keep", seconds(leasedLife))
		if rec, err := w.record(); err == nil && begun.Kind == runner.Agent && w.lease.Use == runner.Work {
			_, _, _ = w.capture(ctx, rec.Files.Head, w.Supplied())
		}
	}
}

// output is the copy of a step's stream on the user's machine. Its size says where copying goes on.
type output struct {
	file  *os.File
	size  int64
	watch *adapter.Watch // nil if the stream has no events, or the step is ending
	line  []byte         // the beginning of the line that has not ended yet
	busy  bool           // silence is expected
}

// maxLine is how much of a line is watched.
const maxLine = 64 << 10

func openOutput(path, format string) (*output, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	o := &output{file: file, watch: agent.NewWatch(agent.Protocol(format))}
	for buffer := make([]byte, 32<<10); err == nil; { // what was copied before says whether a command is running
		var n int
		n, err = file.Read(buffer)
		o.see(buffer[:n])
	}
	if !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, file.Close())
	}
	return o, nil
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	if o.see(p[:n]) && err == nil {
		o.watch, err = nil, errAbort
	}
	return n, err
}

// see takes note of the next piece, and reports whether to abort the step.
func (o *output) see(p []byte) (abort bool) {
	o.size += int64(len(p))
	for len(p) > 0 && o.watch != nil {
		part, rest, ended := bytes.Cut(p, []byte{'\n'})
		o.line = append(o.line, part[:min(len(part), maxLine-len(o.line))]...)
		if ended {
			busy, fatal := o.watch.Line(o.line)
			o.busy, abort, o.line = busy, abort || fatal, o.line[:0]
		}
		p = rest
	}
	return abort
}
