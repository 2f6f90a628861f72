package crew

import (
	"context"

	"github.com/foreman/foreman/crew/internal/workflow/spec"
	"github.com/foreman/foreman/ledger"
)

// Spec asks an author and the lead for a design that the user can sign off.
type Spec struct {
	Topic     string
	Out       string // from the top of the checkout; by default under docs/specs
	GoalsFile string // takes the place of the intake
	Scope     string // feature or app; if empty the intake asks, and a goals file means a feature

	Experts       []string // none, or some by name; by default they are chosen by the spec's words
	ExpertsReason string   // allows more than five
	Panel         bool     // two or three families read every draft too
}

// SpecSheet returns what starting a spec would cover.
func (c *Crew) SpecSheet(ctx context.Context) (*Sheet, error) {
	return exportSheet(spec.Sheet(ctx, c.client))
}

// Spec starts a paired spec under a SpecSheet, and returns the
// workflow's id. If the same spec is unfinished, it resumes that one instead.
func (c *Crew) Spec(ctx context.Context, s *Sheet, p Spec) (id string, err error) {
	id, resume, err := spec.Start(ctx, c.client, s.internal(), spec.Request(p))
	if resume {
		err = c.Resume(ctx, Resume{})
	}
	return id, err
}

// PlanAfter returns the plan that the user asked for as they signed off a spec, or nothing.
func (v *View) PlanAfter(f *ledger.Flow) string {
	out, _ := spec.Kind().Output(f)
	return out.Plan
}
