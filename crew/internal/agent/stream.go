package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Bounds on what is kept of a stream, which itself has none.
const (
	maxReply   = 4 << 20
	maxLine    = 8 << 20
	maxText    = 16 << 10 // an activity's text
	maxOutput  = 2 << 10  // the end of a command's output, and a fault's detail
	maxPending = 256      // tool calls with no result yet
)

// A dialect folds one format's lines into a tally. Read, Decoder and Watch are
// three views of that one fold.
type dialect interface {
	line(t *tally, line []byte)
	// finish sets the fault that the closing event names, if there is one.
	finish(t *tally, end ending)
}

// tally is what the lines so far have said.
type tally struct {
	Outcome
	id      string
	closed  bool          // the last word was a closing event that claims success
	cut     bool          // the reply did not fit
	retry   ledger.Reason // why the CLI is retrying, until it gets through
	retries int           // how often in a row for that reason
	tokens  *int64        // nil until reported
	usd     *float64
	total   ledger.Usage // the conversation's running total, if reported
	pending map[string]ledger.Activity
	shown   []ledger.Activity // from the last line
}

// show adds an activity, made safe for a terminal.
func (t *tally) show(a ledger.Activity) {
	a.Text = text.Plain(text.Clip(a.Text, maxText))
	a.Output = text.Plain(text.Tail(a.Output, maxOutput))
	if a.Text != "" || a.Output != "" {
		t.shown = append(t.shown, a)
	}
}

func (t *tally) say(kind ledger.ActivityKind, s string) { t.show(ledger.Activity{Kind: kind, Text: s}) }

// begin notes a tool call. Only a command shows before its result is known.
func (t *tally) begin(id string, kind ledger.ActivityKind, what string) {
	if t.pending == nil || len(t.pending) >= maxPending {
		t.pending = map[string]ledger.Activity{}
	}
	t.pending[id] = ledger.Activity{Kind: kind, Text: text.Clip(what, maxText)}
	if kind == ledger.Running {
		t.say(kind, what)
	}
}

// end notes a tool call's result. A command that was refused has no exit code.
func (t *tally) end(id string, failed bool, output string, exit *int) {
	call, known := t.pending[id]
	delete(t.pending, id)
	switch {
	case call.Kind == ledger.Running:
		t.Acted = t.Acted || exit != nil
		t.show(ledger.Activity{Kind: ledger.Ran, Text: call.Text, Output: output, Exit: exit})
	case failed:
		t.say(ledger.Warned, text.Clip(output, maxOutput))
	case known:
		t.Acted = t.Acted || call.Kind == ledger.Looked
		t.show(call)
	}
}

// retrying notes that a request failed and will be made again.
func (t *tally) retrying(code ledger.Code, why string) {
	if code != t.retry.Code {
		t.retries = 0
	}
	t.retry, t.retries = ledger.Reason{Code: code, Text: why}, t.retries+1
	t.say(ledger.Warned, why)
}

// heard notes that the model answered.
func (t *tally) heard() { t.retry, t.retries = ledger.Reason{}, 0 }

// maxQuick is the longest line for the fast decoder, which stops at the first
// surprise and has no bound on nesting. Every line is read by three processes.
const maxQuick = 32 << 10

// decode reads a line of JSON into v, even one whose end was cut off, and
// reports whether it was whole. A value of an unexpected type is left zero:
// the CLIs add events freely.
func decode[T any](line []byte, v *T) (whole bool) {
	if len(line) <= maxQuick {
		if fastjson.Unmarshal(line, v) == nil {
			return true
		}
		*v = *new(T)
	}
	// Unmarshal checks the syntax of the whole line before it sets anything.
	_, cut := errors.AsType[*json.SyntaxError](json.Unmarshal(line, v))
	if cut {
		_ = json.Unmarshal(mend(line), v)
	}
	return !cut
}

// mend returns cut JSON up to its last complete value, with its brackets closed.
func mend(line []byte) []byte {
	var closers []byte
	keep, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			closers, keep = append(closers, '}'), i+1
		case c == '[':
			closers, keep = append(closers, ']'), i+1
		case (c == '}' || c == ']') && len(closers) > 0:
			closers, keep = closers[:len(closers)-1], i+1
		case c == ',':
			keep = i
		}
	}
	slices.Reverse(closers)
	return slices.Concat(line[:keep], closers)
}

// Decoder turns an agent's output into activities. It may start at any line.
type Decoder struct {
	dialect dialect // nil for plain output
	tally   tally
}

// NewDecoder returns a Decoder for a format.
func NewDecoder(f Protocol) *Decoder {
	switch f {
	case Claude:
		return &Decoder{dialect: &claudeStream{}}
	case Codex:
		return &Decoder{dialect: &codexStream{}}
	case Gemini:
		return &Decoder{dialect: &geminiStream{}}
	default:
		return &Decoder{}
	}
}

// Line returns what one line adds, which is often nothing. The line may be cut
// short. The activities' text is bounded, and safe for a terminal.
func (d *Decoder) Line(line []byte) []ledger.Activity {
	d.tally.shown = nil
	line = bytes.TrimRight(line, "\r\n")
	if d.dialect == nil {
		d.tally.say(ledger.Printed, string(line[:min(len(line), maxText+1)]))
	} else if bytes.HasPrefix(line, []byte("{")) {
		d.dialect.line(&d.tally, line)
	}
	return d.tally.shown
}

// Watch follows a running agent for its supervisor.
type Watch struct{ decoder *Decoder }

// NewWatch returns a Watch for a format, or nil for output that has no events.
func NewWatch(f Protocol) *Watch {
	if d := NewDecoder(f); d.dialect != nil {
		return &Watch{d}
	}
	return nil
}

// Line takes the next line of stdout, which may be cut short. Busy means that a
// command is running, so silence is no stall. Abort means that the CLI keeps
// retrying a rejected login; one retry is let pass, as it may renew a token.
func (w *Watch) Line(line []byte) (busy, abort bool) {
	w.decoder.Line(line)
	t := &w.decoder.tally
	for _, call := range t.pending {
		busy = busy || call.Kind == ledger.Running
	}
	return busy, t.retry.Code == ledger.NoLogin && t.retries > 1
}
