package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// maxFailures is how many red tests a tally names, since it goes into the journal.
const maxFailures = 500

// Key returns the test's name as the journal has it.
func (t Test) Key() ledger.Test { return ledger.Test{Suite: t.Suite, Name: t.Name} }

// Tally returns what the journal keeps of the results, or nil if they are not counted.
func (r Results) Tally() *ledger.Tally {
	if !r.Counted() {
		return nil
	}
	tally := &ledger.Tally{Passed: r.Count(Passed), Failed: r.Count(Failed), Skipped: r.Count(Skipped), Broken: r.Count(Broken)}
	red := r.Failures()
	if len(red) > maxFailures {
		red, tally.Partial = red[:maxFailures], "too many failed to name them all"
	}
	for _, t := range red {
		tally.Failures = append(tally.Failures, t.Key())
	}
	if len(r.Gaps) > 0 {
		tally.Partial = r.Gaps[0].reason()
	}
	return tally
}

// Output returns the output of the given red tests, each under its name, in about limit bytes.
func (r Results) Output(tests []ledger.Test, limit int) string {
	const most = 10
	shown := tests[:min(len(tests), most)]
	var parts []string
	for _, t := range r.Failures() {
		if !slices.Contains(shown, t.Key()) {
			continue
		}
		output := t.Output
		if share := limit / len(shown); len(output) > share { // runners differ in which end has the cause
			output = text.Clip(output, share/2) + "\n" + text.Tail(output, share/2)
		}
		parts = append(parts, strings.TrimSpace("FAIL "+t.ID()+"\n"+output))
	}
	if more := len(tests) - len(shown); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, "\n\n")
}
