package flow

import (
	"bytes"
	"encoding/json"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Result is what a workflow came to, as its command prints it.
type Result struct {
	Ending ledger.Ending
	Text   string          // for people
	Lists  []List          // they follow the text
	JSON   json.RawMessage // for scripts
}

// List is a titled part of a result, such as a review's findings.
type List struct {
	Title  string
	Faults bool // its items are things that are wrong
	Items  []Item
}

// Item is one entry of a list. Both texts are safe for a terminal.
type Item struct{ Text, Detail string }

// Result returns a workflow's result. One that has not ended is stopped short, and waits says why.
func (k Kind[In, Out]) Result(run *ledger.Run, f *ledger.Flow, waits string) Result {
	r, next := Result{Ending: ledger.StoppedShort, Text: waits}, k.Advice(run, f)
	if f.End != nil {
		r = Result{Ending: f.End.Ending, Text: WithNext(f.End.Summary, next)}
	}
	if k.Present != nil {
		return k.Present(run, f, r, next)
	}
	return r
}

// WithNext adds a line that says what to do next, if there is anything.
func WithNext(said, next string) string {
	if next == "" {
		return said
	}
	return said + "\nNext: " + text.Plain(next)
}

// Encode returns a result's JSON.
func Encode[T any](result T) json.RawMessage {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(result) // no result holds anything that JSON cannot
	return b.Bytes()
}
