package adapter

import (
	"bytes"

	"github.com/foreman/foreman/ledger"
)

// Decoder turns an agent's output into activities. It may start at any line.
type Decoder struct {
	stream Stream
	tally  Tally
}

// NewDecoder returns a Decoder for an adapter's output.
func NewDecoder(a Adapter) *Decoder { return &Decoder{stream: a.NewStream()} }

// Line returns what one line adds, which is often nothing. The line may be cut
// short. The activities' text is bounded, and safe for a terminal.
func (d *Decoder) Line(line []byte) []ledger.Activity {
	d.tally.shown = nil
	d.stream.Line(&d.tally, bytes.TrimRight(line, "\r\n"))
	return d.tally.shown
}

// Watch follows a running agent for its supervisor.
type Watch struct{ decoder *Decoder }

// NewWatch returns a Watch, or nil for an agent that reports no activity and so may be silent for long.
func NewWatch(a Adapter) *Watch {
	if !a.Capabilities().ReportsActivity {
		return nil
	}
	return &Watch{NewDecoder(a)}
}

// Line takes the next line of stdout, which may be cut short. Busy means that a
// command is running, so silence is no stall. Abort means that the CLI keeps
// retrying a rejected login; one retry is let pass, as it may renew a token.
func (w *Watch) Line(line []byte) (busy, abort bool) {
	w.decoder.Line(line)
	t := &w.decoder.tally
	for _, call := range t.Pending {
		busy = busy || call.Kind == ledger.Running
	}
	return busy, t.retry.Code == ledger.NoLogin && t.retries > 1
}
