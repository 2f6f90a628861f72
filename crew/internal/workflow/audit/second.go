package audit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// secondReading has a verifier, of another family where there is one, judge the auditor's nth answer.
// It returns the objections, worded for the auditor. With none, it adds the reader's notes to found.
func secondReading(f *flow.Flow, in Input, commit string, n int, first flow.Answer, found *answer) (faults []string, err error) {
	repo, err := f.Site.Store.Repo()
	if err != nil {
		return nil, err
	}
	seats := sched.Verifiers(&f.Terms, repo, func(s tickets.Seat) bool { return sched.SameFamily(&f.Terms, s, first.Seat) })
	words, err := prompt.Render(prompts, "second.md", struct {
		Input
		Commit, Answer string
	}{in, commit, first.Reply})
	if err = cmp.Or(err, f.Stage("the citations hold; a second reader judges the findings")); err != nil {
		return nil, err
	}
	second, err := f.Insist(flow.Request{Name: fmt.Sprintf("second-%d", n), Commit: commit, Call: ledger.Call{
		Role: tickets.RoleVerifier, Seats: seats, Prompt: words, Words: []string{string(verify.Pass), string(verify.PassWithNotes), string(verify.Fail)},
	}})
	if err != nil {
		return nil, err
	}
	review, err := verify.ParseReview(second.Reply, false)
	if err != nil {
		return nil, stopf(unverified, "The second reader gave no verdict (%v), so no report was written. Audit again, or seat another with foreman role verifier SEAT.", err)
	}
	found.reader = second.Seat
	faults, found.notes = remarks(review)
	return faults, nil
}

// remarks sorts all that a second reader said into objections and notes.
func remarks(review verify.Review) (faults, notes []string) {
	// As a panel of one, a reader who fails the answer with no finding still objects.
	for _, item := range verify.Merge([]verify.Reading{{Reader: "reader", Review: review}}) {
		for _, f := range item.Findings {
			if said := strings.TrimSpace(f.Target + " " + cmp.Or(f.Reason, f.Key)); f.Position == verify.NoFix {
				notes = append(notes, said)
			} else {
				faults = append(faults, "the second reader objects: "+said)
			}
		}
	}
	if review.Verdict == verify.PassWithNotes && len(notes) == 0 {
		notes = []string{review.Summary}
	}
	return faults, append(notes, review.NotChecked...)
}
