package crew

import (
	"cmp"
	"context"

	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/review"
)

// Review asks Codex to review one target at most. With none it is the branch
// against its base if it is ahead of that, and else the uncommitted work.
type Review struct {
	Uncommitted          bool
	Base, Commit, Prompt string

	Fix bool // run one ticket of all the findings, and review again
}

// ReviewPlan is a review that is ready to start once the user agrees to its sheet.
type ReviewPlan struct {
	Sheet *Sheet
	Known *Result // set if there is nothing to start: it is skipped, or Codex is down

	in *review.Input // a pointer, so that plans stay comparable
}

// PlanReview checks, in this order, the opt-out, the consent, the target and Codex itself. It calls no model.
func (c *Crew) PlanReview(ctx context.Context, r Review) (*ReviewPlan, error) {
	prepared, err := review.Prepare(ctx, c.client, review.Request(r))
	sheet, err := exportSheet(prepared.Sheet, err)
	if err != nil {
		return nil, err
	}
	p := &ReviewPlan{Sheet: sheet, in: &prepared.Input}
	if prepared.Known != nil {
		p.Known = new(exportResult(prepared.Known.Present("")))
	}
	return p, nil
}

// Review starts a plan that has no Known result, or takes up the same review where it was left, even
// if that has ended since. It returns the workflow's id, and a client of the run that it is in.
func (c *Crew) Review(ctx context.Context, p *ReviewPlan, how Approval) (on *Crew, id string, err error) {
	started, err := review.Start(ctx, c.client, p.Sheet.internal(), approval.Options(how), *cmp.Or(p.in, &review.Input{}))
	if err != nil {
		return nil, "", err
	}
	on = c.On(started.Run)
	if started.Resume {
		err = on.Resume(ctx, Resume{AllowRed: how.AllowRed})
	}
	return on, started.ID, err
}

// Claim records that the user has been given an ended review's or loop's result, so that the same
// request is new work from now on. It then closes a run that holds nothing but reviews that are
// over or were interrupted, and deletes its branch, on which there is nothing.
func (c *Crew) Claim(ctx context.Context, workflow string) error {
	return review.Claim(ctx, c.client, workflow)
}
