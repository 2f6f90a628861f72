package crew

import (
	"cmp"
	"context"
	"strings"

	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/crew/internal/workflow/spec"
)

// Plan asks the lead for tickets: for a goal, for a spec, or in place of its last ones.
type Plan struct {
	Goal     string      // the user's own words; with Spec, any that they add
	Spec     string      // the path of a spec, from the top of the checkout
	Feedback string      // what to change in the last plan's tickets that are still proposed
	With     *Enclosures // may be nil
}

// Enclosures is what comes with a goal beside the user's words.
type Enclosures struct {
	Issue  string   // the number or URL of an issue on GitHub
	Attach []string // paths that Crew.Attach returned
}

// Plan starts the lead under a WorkflowSheet that does not build, and returns the workflow's id.
// If the same plan is unfinished, it resumes that one instead; if it is finished and
// all its tickets are still proposed, it returns that one, and calls nobody.
func (c *Crew) Plan(ctx context.Context, s *Sheet, p Plan) (id string, err error) {
	with := cmp.Or(p.With, &Enclosures{})
	origin, err := c.Origin(ctx, p.Goal, with.Issue)
	if err != nil {
		return "", err
	}
	r := plan.Request{Goal: origin.Goal, Feedback: p.Feedback, Issue: origin.Issue, Material: origin.Material, Attach: with.Attach}
	if p.Spec != "" && strings.TrimSpace(p.Feedback) == "" {
		if r.Spec, err = spec.ToPlan(c.client, p.Spec); err != nil {
			return "", err
		}
	}
	id, resume, err := plan.Start(ctx, c.client, s.internal(), r)
	if resume {
		err = c.Resume(ctx, Resume{})
	}
	return id, err
}
