package crew

import (
	"encoding/json"

	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// Result is what a workflow came to, as its command prints it.
type Result struct {
	Ending   ledger.Ending
	Text     string          // for people
	Sections []Section       // what follows the text
	JSON     json.RawMessage // for scripts; the docs give each command's keys
}

// Summary says what came of a workflow that has ended, and what to do next as the run stands now.
func (v *View) Summary(f *ledger.Flow) string {
	if f.End == nil {
		return ""
	}
	return flow.WithNext(f.End.Summary, flow.KindOf(f.Kind, workflows()).Advice(v.Run, f))
}

// Result returns a workflow's result. Only a review, an audit and a pull request have JSON here.
// One that has not ended is stopped short, for the reason given, with what it has found so far.
func (v *View) Result(f *ledger.Flow, waits string) Result {
	return exportResult(flow.KindOf(f.Kind, workflows()).Result(v.Run, f, waits))
}

func exportResult(r flow.Result) Result {
	return Result{Ending: r.Ending, Text: r.Text, JSON: r.JSON, Sections: convert(r.Lists, func(list flow.List) Section {
		tone := Plain
		if list.Faults {
			tone = Bad
		}
		return Section{Title: list.Title, Lines: convert(list.Items, func(it flow.Item) Line { return Line{Tone: tone, Text: it.Text, Detail: it.Detail} })}
	})}
}
