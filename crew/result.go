package crew

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/crew/internal/workflow/pr"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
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
	return withNext(f.End.Summary, advice(v.Run, f))
}

// advice is never stored, so it cannot outlive what it speaks of.
func advice(run *ledger.Run, f *ledger.Flow) (next string) {
	for _, kind := range workflows() {
		next = cmp.Or(next, kind.Advice(run, f))
	}
	return next
}

func withNext(said, next string) string {
	if next == "" {
		return said
	}
	return said + "\nNext: " + text.Plain(next)
}

// Result returns a workflow's result. Only a review, an audit and a pull request have JSON here.
// One that has not ended is stopped short, for the reason given, with what it has found so far.
func (v *View) Result(f *ledger.Flow, waits string) Result {
	if f.Kind == review.Kind().Name {
		return reviewResult(review.Of(f, waits), advice(v.Run, f))
	}
	if f.End == nil {
		return Result{Ending: ledger.StoppedShort, Text: waits}
	}
	r := Result{Ending: f.End.Ending, Text: v.Summary(f)}
	if envelope, ok := pr.Result(v.Run, f); ok {
		r.Text, r.JSON = withNext(envelope.String(), envelope.Next), encode(envelope)
	} else if f.Kind == audit.Kind().Name {
		out, _ := audit.Kind().Output(f)
		redacted := Section{Title: "Redacted in the report"}
		for _, made := range out.Replacements {
			redacted.Lines = append(redacted.Lines, Line{Tone: Plain, Text: text.Line(made.String())})
		}
		r.Sections, r.JSON = []Section{redacted}, encode(struct {
			Schema  int           `json:"schema"`
			Status  ledger.Ending `json:"status"`
			Summary string        `json:"summary"`
			audit.Output
		}{1, r.Ending, r.Text, out})
	}
	return r
}

func reviewResult(r review.Result, next string) Result {
	said := withNext(fmt.Sprintf("%s: %s", strings.TrimSpace(fmt.Sprintf("%s %s", r.Outcome, r.Detail)), r.Reason), next)
	return Result{
		Ending: r.Ending(), Text: text.Plain(strings.TrimSpace(said + "\n\n" + r.Summary)),
		Sections: []Section{findingSection("Given to "+r.Ticket, Plain, r.Earlier), findingSection("Findings", Bad, r.Findings)},
		JSON: encode(struct {
			Schema int `json:"schema"`
			review.Result
			Next string `json:"next_action,omitempty"`
		}{1, r, next}),
	}
}

func findingSection(title string, tone Tone, findings []verify.Finding) Section {
	s := Section{Title: title}
	for _, f := range findings {
		s.Lines = append(s.Lines, Line{
			Tone: tone, Text: text.Line(f.Severity + " " + cmp.Or(f.Target, f.Key)), Detail: text.Plain(strings.TrimSpace(f.Reason + "\n" + f.Fix)),
		})
	}
	return s
}

func encode[T any](result T) json.RawMessage {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(result) // no result holds anything that JSON cannot
	return b.Bytes()
}
