package ledger

import (
	"slices"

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
	r.tickets, r.jobs = map[string]int{}, map[string]int{}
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
}

func (e *RunAdvanced) apply(r *Run) error {
	r.Tip = e.Tip
	if e.Baseline {
		r.Baseline, r.baseline = e.Tip, ""
	}
	for _, p := range e.Picks {
		err := r.onAttempt(p.Ticket, p.Attempt, func(a *Attempt) {
			t := r.Ticket(p.Ticket)
			if len(p.Revert) == 0 {
				t.deliver(p.Commit, a, r.updated)
				return
			}
			t.settle(p.Revert, func(d *Delivery) { d.RevertedBy = p.Commit })
			t.Reverting = false
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Landing is recorded before the target moves, so that a crash cannot hide that it did.
type Landing struct {
	Tip     string   `json:"tip"`     // of the run branch
	Commit  string   `json:"commit"`  // where the target goes: the tip, or a squash or replay of it
	Commits []string `json:"commits"` // the tickets' commits that it takes
}

func (e *Landing) apply(r *Run) error { r.Landing = e; return nil }

// LandingEnded says whether the target moved.
type LandingEnded struct {
	Moved bool `json:"moved"`
}

func (e *LandingEnded) apply(r *Run) error {
	if r.Landing == nil {
		return errUnknown("landing in run", r.ID)
	}
	if e.Moved {
		r.Landed = r.Landing
		for _, t := range r.Tickets {
			t.settle(r.Landing.Commits, func(d *Delivery) { d.Landing = r.Landing })
		}
	}
	r.Landing = nil
	return nil
}

// RunNoted adds a line to the run's decisions.
type RunNoted struct {
	Text  string `json:"text"`
	Alarm bool   `json:"alarm,omitempty"`
}

func (e *RunNoted) apply(r *Run) error {
	r.Decisions = append(r.Decisions, Decision{At: r.updated, Text: e.Text, Alarm: e.Alarm})
	return nil
}

// RunClosed ends the run. Jobs that are being stopped may still report.
type RunClosed struct{}

func (*RunClosed) apply(r *Run) error { r.Closed = r.updated; return nil }
