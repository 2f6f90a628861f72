package adapter

import (
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Bounds on what is kept of a stream, which itself has none.
const (
	MaxReply   = 4 << 20
	MaxLine    = 8 << 20
	MaxText    = 16 << 10 // an activity's text
	MaxOutput  = 2 << 10  // the end of a command's output, and a fault's detail
	maxPending = 256      // tool calls with no result yet
)

// Tally is what an agent's output has said so far. Read, Decoder and Watch each keep one.
type Tally struct {
	Outcome
	SessionID      string
	Succeeded      bool                       // the latest event was a closing one that claims success
	Cut            bool                       // the reply did not fit
	Tokens         *int64                     // of this call; nil until reported
	Cached, Output int64                      // parts of Tokens, from a CLI that reports no dollars
	USD            *float64                   // likewise
	Total          ledger.Usage               // the conversation's running total, if reported
	Pending        map[string]ledger.Activity // tool calls with no result yet, by id

	retry   ledger.Reason     // why the CLI is retrying, until it gets through
	retries int               // how often in a row for that reason
	shown   []ledger.Activity // from the last line
}

// Show adds an activity, made safe for a terminal.
func (t *Tally) Show(a ledger.Activity) {
	a.Text = text.Plain(text.Clip(a.Text, MaxText))
	a.Output = text.Plain(text.Tail(a.Output, MaxOutput))
	if a.Text != "" || a.Output != "" {
		t.shown = append(t.shown, a)
	}
}

// Say shows an activity that has only a text.
func (t *Tally) Say(kind ledger.ActivityKind, s string) { t.Show(ledger.Activity{Kind: kind, Text: s}) }

// BeginTool notes a tool call. Only a command shows before its result is known.
func (t *Tally) BeginTool(id string, kind ledger.ActivityKind, what string) {
	if t.Pending == nil || len(t.Pending) >= maxPending {
		t.Pending = map[string]ledger.Activity{}
	}
	t.Pending[id] = ledger.Activity{Kind: kind, Text: text.Clip(what, MaxText)}
	if kind == ledger.Running {
		t.Say(kind, what)
	}
}

// EndTool notes a tool call's result. A command that was refused has no exit code.
func (t *Tally) EndTool(id string, failed bool, output string, exit *int) {
	call, known := t.Pending[id]
	delete(t.Pending, id)
	switch {
	case call.Kind == ledger.Running:
		t.Acted = t.Acted || exit != nil
		t.Show(ledger.Activity{Kind: ledger.Ran, Text: call.Text, Output: output, Exit: exit})
	case failed:
		t.Say(ledger.Warned, text.Clip(output, MaxOutput))
	case known:
		t.Acted = t.Acted || call.Kind == ledger.Looked
		t.Show(call)
	}
}

// Retrying notes that a request failed and will be made again.
func (t *Tally) Retrying(code ledger.Code, why string) {
	if code != t.retry.Code {
		t.retries = 0
	}
	t.retry, t.retries = ledger.Reason{Code: code, Text: why}, t.retries+1
	t.Say(ledger.Warned, why)
}

// ModelAnswered notes that a request got through.
func (t *Tally) ModelAnswered() {
	t.Answered = true
	t.StopRetrying()
}

// StopRetrying notes that earlier failed requests no longer explain how the call ends.
func (t *Tally) StopRetrying() { t.retry, t.retries = ledger.Reason{}, 0 }
