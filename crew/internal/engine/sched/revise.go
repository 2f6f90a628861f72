package sched

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// ParseRevision returns the one change that the lead's reply asks of a first version.
// After REVISE, its own words will do for the block.
func ParseRevision(reply string) (string, error) {
	const word = "REVISE"
	if _, err := verify.Word(reply, word); err != nil {
		return "", err
	}
	r, err := verify.Block[struct{ Revision, Critique, Test verify.Lines }](reply)
	asked := append(r.Revision, r.Critique...)
	if _, said, _ := strings.Cut(reply, word); errors.Is(err, verify.ErrNoBlock) && strings.ContainsFunc(said, unicode.IsLetter) {
		return strings.TrimSpace(strings.TrimLeft(said, "*_`:.- ")), nil
	}
	if err != nil || len(asked) == 0 {
		return "", cmp.Or(err, errors.New("the block needs one concrete `revision`, and the `test` that shows it was made"))
	}
	if len(r.Test) > 0 {
		asked = append(asked, "", "This shows that it is done: "+r.Test.String())
	}
	return asked.String(), nil
}

// revise has the lead ask for one revision and then see that it was made, where that is the policy.
// It reports whether the checks must wait.
func (c *core) revise(t *ledger.Ticket) bool {
	a := t.Last()
	if cmp.Or(t.Revise, c.Run.Terms.Config.Revise) != tickets.ReviseOnce || t.Loop != nil ||
		a.Accepted || a.Seat.IsZero() || len(a.Outcome().Changes) == 0 {
		return false
	}
	if first := slices.IndexFunc(t.Attempts[:a.N-1], func(a *ledger.Attempt) bool { return advice(a, ledger.StageRevise) != nil }); first >= 0 {
		return c.reread(t, t.Attempts[first+1:])
	}
	switch res := c.askLead(t, ledger.StageRevise); {
	case res == nil:
	case res.Fault != "":
		c.park(t, introduce("the lead gave no revision: ", needsUser(t, a.Job(ledger.StageRevise).Last().Seat, res)))
	default:
		revision, _ := ParseRevision(res.Reply) // a reply that does not parse is a fault
		c.Add(&ledger.TicketTold{Ticket: t.ID, Lead: true, Text: revision})
		gist, _, _ := strings.Cut(revision, "\n\n")
		c.requeue(t, ledger.Reason{Code: ledger.Revised, Text: withDetail("the lead asked for a revision", gist)})
	}
	return true
}

// reread has the lead judge the attempts since its request, until it has passed one. It reports whether the checks must wait.
func (c *core) reread(t *ledger.Ticket, since []*ledger.Attempt) bool {
	if slices.ContainsFunc(since, func(a *ledger.Attempt) bool {
		res := advice(a, ledger.StageReread)
		return res != nil && res.Word == string(verify.Pass) || a.Job(ledger.StageCommit) != nil // its checks have begun
	}) {
		return false
	}
	if !slices.ContainsFunc(since, func(a *ledger.Attempt) bool { return a.Outcome().Wrote }) {
		c.fail(t, ledger.Reason{Code: ledger.EmptyDiff, Text: "its second version equals the first, so the lead's revision was not made"})
		return true
	}
	switch res := c.askLead(t, ledger.StageReread); {
	case res == nil:
	case res.Fault != "":
		c.park(t, introduce("the lead did not read the second version: ", needsUser(t, t.Last().Job(ledger.StageReread).Last().Seat, res)))
	default:
		missing := afterWord(res.Reply, res.Word)
		c.Add(&ledger.TicketTold{Ticket: t.ID, Lead: true, Text: "The revision is not made yet. " + missing})
		c.fail(t, ledger.Reason{Code: ledger.VerdictFail, Text: withDetail("the lead's revision was not made", missing)})
	}
	return true
}

// advice returns the lead's answer at a stage of an attempt, or nil if it gave none that was acted on.
func advice(a *ledger.Attempt, stage ledger.Stage) *ledger.Result {
	for _, j := range slices.Backward(a.Jobs) {
		if j.Stage == stage && j.Result != nil && j.Result.Fault == "" && !abandoned(j) {
			return j.Result
		}
	}
	return nil
}

// Revision returns what the lead asked of a ticket's first version, or nothing. Once that is delivered it binds no follow-up.
func Revision(t *ledger.Ticket) string {
	for _, a := range t.Attempts {
		if res := advice(a, ledger.StageRevise); res != nil && len(t.Deliveries) == 0 {
			revision, _ := ParseRevision(res.Reply)
			return revision
		}
	}
	return ""
}
