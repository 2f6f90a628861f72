package ledger

import (
	"slices"
	"time"

	"github.com/foreman/foreman/verify"
)

// Delivery is one commit that a ticket put on the run branch, with the judgement
// that this very commit had. Later attempts at the ticket do not change it.
type Delivery struct {
	Commit  string // on the run branch
	Attempt int    // the attempt whose work it is
	At      time.Time

	Review    *verify.Review // nil if nobody read it
	Assurance verify.Assurance
	Accepted  bool // the user waived the verdict

	Landing    *Landing // the landing that took it to the target, or nil
	RevertedBy string   // the commit on the run branch that undid it, if one did
	ReplacedBy string   // the commit that redid it after a conflict with the target, and lands in its place
}

// Verdict returns the verifier's word on the commit, if there is one.
func (d Delivery) Verdict() verify.Verdict {
	if d.Review == nil {
		return ""
	}
	return d.Review.Verdict
}

// Landable reports whether the commit is neither landed nor reverted.
func (d Delivery) Landable() bool { return d.Landing == nil && d.RevertedBy == "" }

// Delivery finds a commit of the run branch among the tickets' deliveries. The ticket is nil if none delivered it.
func (r *Run) Delivery(commit string) (*Ticket, Delivery) {
	for _, t := range r.Tickets {
		for _, d := range t.Deliveries {
			if d.Commit == commit {
				return t, d
			}
		}
	}
	return nil, Delivery{}
}

func (t *Ticket) deliver(commit string, a *Attempt, at time.Time) {
	t.setDeliveries(append(slices.Clip(t.Deliveries), Delivery{
		Commit: commit, Attempt: a.N, At: at, Review: a.Review, Assurance: a.Assurance, Accepted: a.Accepted,
	}))
}

// settle changes the landable deliveries that are among the commits.
func (r *Run) settle(commits []string, change func(*Delivery)) {
	for _, t := range r.Tickets {
		all := slices.Clone(t.Deliveries)
		for i, d := range all {
			if d.Landable() && slices.Contains(commits, d.Commit) {
				change(&all[i])
			}
		}
		t.setDeliveries(all)
	}
}

// setDeliveries takes a new slice, since clones of the run share the old one.
func (t *Ticket) setDeliveries(all []Delivery) {
	t.Deliveries, t.Commits = all, nil
	for _, d := range all {
		if d.Landable() {
			t.Commits = append(t.Commits, d.Commit)
		}
	}
}
