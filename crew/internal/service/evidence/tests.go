package evidence

import (
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// tests reports what the change did to the tests, and the changed lines that none ran.
func tests(a *ledger.Attempt) section.Section {
	s := section.Section{Title: "Tests"}
	addFacts(&s, a, "")
	if j := a.Job(ledger.StageOldTests); j != nil && j.Result != nil && j.Result.Fault == "" && len(s.Lines) == 0 {
		s.Add(section.Good, "", "the old tests find no fault in the new code")
	}
	if lines := verify.LineRanges(a.Uncovered()); len(lines) > 0 {
		s.Add(section.Doubt, strings.Join(lines, "\n"), "changed lines that no test ran")
	}
	return s
}

// addFacts adds each measured fact with its answer.
func addFacts(s *section.Section, a *ledger.Attempt, prefix string) {
	for i, f := range a.Facts() {
		switch e, excused := a.Review.Excuse(i + 1); {
		case excused:
			s.Add(section.Doubt, strings.TrimSpace(fmt.Sprintf("Asked for: \"%s\"\n%s", e.Quote, e.Reason)), "%sexcused: %s", prefix, f)
		case a.Accepted:
			s.Add(section.Bad, text.Clip(f.Output, 600), "%swaived by you: %s", prefix, f)
		default:
			s.Add(section.Bad, f.Output, "%snot excused: %s", prefix, f)
		}
	}
}
