package audit

import (
	"cmp"
	"fmt"
	"slices"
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
	// As a panel of one, a reader who fails the answer with no finding still objects.
	for _, item := range verify.Merge([]verify.Reading{{Reader: "reader", Review: review}}) {
		said := strings.TrimSpace(item.Target + " " + item.Findings[0].Reason)
		if item.Position == verify.NoFix {
			found.notes = append(found.notes, said)
		} else {
			faults = append(faults, "the second reader objects: "+said)
		}
	}
	found.reader, found.notes = second.Seat, slices.Concat(found.notes, review.NotChecked)
	return faults, nil
}
