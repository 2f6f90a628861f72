package ledger

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/config"
)

// RunOpened is a journal's first event.
type RunOpened struct {
	ID       string `json:"id"`
	Target   string `json:"target"`
	Baseline string `json:"baseline"`
	Branch   string `json:"branch"`
	Checkout string `json:"checkout"`
}

func (e *RunOpened) apply(r *Run) error {
	r.ID, r.Target, r.Branch, r.Checkout = e.ID, e.Target, e.Branch, e.Checkout
	r.Baseline, r.Tip, r.Opened = e.Baseline, e.Baseline, r.updated
	r.tookIn(e.Baseline)
	r.tickets, r.jobs = map[string]int{}, map[string]int{}
	return nil
}

// RunMoved says where the run's checkout is, after the repository was renamed or copied.
type RunMoved struct {
	Checkout string `json:"checkout"`
}

func (e *RunMoved) apply(r *Run) error {
	if r.Terms != nil { // an agent's program may be a file of the checkout
		terms := *r.Terms
		terms.Agents = slices.Clone(terms.Agents)
		for i, a := range terms.Agents {
			if len(a.Command) > 0 && !a.Contained && strings.HasPrefix(a.Command[0], r.Checkout+"/") {
				terms.Agents[i].Command = append([]string{e.Checkout + a.Command[0][len(r.Checkout):]}, a.Command[1:]...)
			}
		}
		r.Terms = &terms
	}
	r.Checkout = e.Checkout
	return nil
}

// RunAgreed records the terms that the user approved.
type RunAgreed struct {
	Terms Terms `json:"terms"`
}

func (e *RunAgreed) apply(r *Run) error {
	if r.Terms != nil {
		was, now := r.Terms.Config, e.Terms.Config
		if !slices.Equal(was.Setup, now.Setup) || !slices.Equal(was.Env, now.Env) || !slices.Equal(was.Copy, now.Copy) {
			r.baseline, r.gatesFrom = "", len(r.Jobs)
		}
		if !slices.Equal(was.Gates, now.Gates) {
			r.baseline, r.AllowRed = "", false
		}
	}
	r.Terms = &e.Terms
	return nil
}

// RunBudgeted sets the budget.
type RunBudgeted struct {
	Budget config.Budget `json:"budget"`
}

func (e *RunBudgeted) apply(r *Run) error { r.Budget = e.Budget; return nil }

// RunHeld stops everything from starting.
type RunHeld struct {
	Reason Reason `json:"reason"`
}

func (e *RunHeld) apply(r *Run) error { r.Hold = &e.Reason; return nil }

// RunResumed lifts the hold.
type RunResumed struct{}

func (*RunResumed) apply(r *Run) error { r.Hold = nil; return nil }

// RunAllowedRed makes the gates that are red on the present baseline advisory.
type RunAllowedRed struct{}

func (*RunAllowedRed) apply(r *Run) error { r.AllowRed = true; return nil }

// RunRegated forgets what the gates have said, so that they run again: the user may have mended their surroundings.
type RunRegated struct{}

func (*RunRegated) apply(r *Run) error {
	r.baseline, r.AllowRed, r.gatesFrom = "", false, len(r.Jobs)
	return nil
}

// RunAdvanced records that the run branch has moved.
type RunAdvanced struct {
	Tip      string `json:"tip"`
	Picks    []Pick `json:"picks,omitempty"`
	Baseline bool   `json:"baseline,omitempty"` // it followed the target before any work was integrated
	Target   string `json:"target,omitempty"`   // or it took in this commit of the target
}

func (e *RunAdvanced) apply(r *Run) error {
	r.Tip = e.Tip
	if e.Baseline {
		r.Baseline, r.baseline = e.Tip, ""
		r.tookIn(e.Tip)
	} else if e.Target != "" {
		common := r.Common
		r.tookIn(e.Target)
		if slices.ContainsFunc(r.Tickets, func(t *Ticket) bool { return t.Resolving() && t.Resolves.Remote && t.Resolves.Target == e.Target }) {
			r.Common = common // or a target that is only behind its remote would count as rewritten
		}
	}
	for _, p := range e.Picks {
		err := r.onAttempt(p.Ticket, p.Attempt, func(a *Attempt) {
			t := r.Ticket(p.Ticket)
			if len(p.Revert) == 0 {
				if t.Resolving() {
					r.settle(t.Resolves.Replaces, func(d *Delivery) { d.ReplacedBy = p.Commit })
				}
				t.deliver(p.Commit, a, r.updated)
				return
			}
			reverted := p.Revert
			if t.Resolves != nil && slices.Contains(reverted, t.Deliveries[0].Commit) {
				reverted = slices.Concat(reverted, t.Resolves.Replaces)
			}
			r.settle(reverted, func(d *Delivery) { d.RevertedBy = p.Commit })
			t.Reverting = false
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// RunNoted adds a line to the run's decisions.
type RunNoted struct {
	Text  string `json:"text"`
	Alarm bool   `json:"alarm,omitempty"`
	Flow  string `json:"flow,omitempty"` // the workflow that notes it, if one does
}

func (e *RunNoted) apply(r *Run) error {
	r.Decisions = append(r.Decisions, Decision{At: r.updated, Text: e.Text, Alarm: e.Alarm, Flow: e.Flow})
	return nil
}

// RunClosed ends the run. Jobs that are being stopped may still report.
type RunClosed struct{}

func (*RunClosed) apply(r *Run) error { r.Closed = r.updated; return nil }
