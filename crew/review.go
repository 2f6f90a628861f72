package crew

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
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

	in review.Input
}

const needsConsent = "a review calls Codex, which bills another account; give --consent codex"

// PlanReview checks, in this order, the opt-out, the consent, the target and Codex itself. It calls no model.
func (c *Crew) PlanReview(ctx context.Context, r Review) (*ReviewPlan, error) {
	p := &ReviewPlan{Sheet: &Sheet{}, Known: known(review.OptedOut(c.site.Env)), in: review.Input{Fix: r.Fix}}
	repo, err := c.site.Store.Repo()
	if err = cmp.Or(err, c.mayRequest()); err != nil || p.Known != nil {
		return p, err
	}
	if !repo.Consent[review.Codex] {
		p.Sheet = &Sheet{Consent: []ledger.Agent{{Name: review.Codex}}, Problems: []string{needsConsent}}
		return p, nil
	}
	if p.in.Target, err = c.reviewTarget(ctx, r); err != nil {
		return nil, err
	}
	if p.in.Target.Empty {
		p.Known = known(new(review.Skip("there is no change to review in " + p.in.Target.Text)))
		return p, nil
	}
	s, err := approval.ForWorkflow(ctx, c.client, r.Fix)
	if err != nil {
		return nil, err
	}
	if _, down := review.Find(s.Survey.Found); down != nil {
		p.Known = known(down)
		return p, nil
	}
	if p.in.Target.Head != "" {
		s.Facts = slices.DeleteFunc(s.Facts, func(f approval.Fact) bool { return f.Kind == approval.Uncommitted })
	}
	s.Facts = slices.Insert(s.Facts, 0, approval.Fact{Kind: "Review", Lines: []string{text.Line(p.in.Target.Text)}})
	if !r.Fix {
		s.Consent = nil // nobody else takes part
		p.Sheet, err = exportSheet(s, nil)
		return p, err
	}
	fixer := approval.Ticket{Ticket: tickets.Ticket{ID: "the fix", Class: tickets.Workhorse}}
	s.Seat(&fixer, repo)
	s.Facts = slices.Insert(s.Facts, 1, approval.Fact{Kind: "Fix", Lines: []string{"one ticket of all findings, for " + approval.SeatList(fixer.Seats) + "; writes **"}})
	p.Sheet, err = exportSheet(s, c.fixable(ctx, p.in.Target))
	return p, err
}

func known(r *review.Result) *Result {
	if r == nil {
		return nil
	}
	return new(reviewResult(*r, ""))
}

func (c *Crew) reviewTarget(ctx context.Context, r Review) (review.Target, error) {
	switch r {
	case Review{Fix: r.Fix}:
		return review.Default(ctx, c.site)
	case Review{Fix: r.Fix, Base: r.Base}:
		return review.Since(ctx, c.site.Repo, r.Base)
	case Review{Fix: r.Fix, Commit: r.Commit}:
		return review.One(ctx, c.site.Repo, r.Commit)
	case Review{Fix: r.Fix, Uncommitted: true}, Review{Fix: r.Fix, Prompt: r.Prompt}:
		return review.Working(ctx, c.site.Repo, strings.TrimSpace(r.Prompt))
	}
	return review.Target{}, refuse.Input("a review has one target: give one of --uncommitted, --base, --commit and --prompt")
}

// fixable refuses, before anything is spent, a fix whose worker would not find the reviewed code.
func (c *Crew) fixable(ctx context.Context, target review.Target) error {
	if c.site.Repo.Current == "" && c.client.RunID == "" {
		return refuse.AsInput(git.ErrDetached)
	}
	from, cure := "HEAD", "switch to a branch that has it"
	if _, run, err := c.current(); err == nil && run.Open() && run.Tip != run.Baseline {
		from, cure = site.BranchRef(run.Branch), "land or close the run first"
	} else if err == nil && c.client.RunID != "" {
		from = site.BranchRef(run.Target)
	}
	has, err := c.site.Repo.IsAncestor(ctx, target.Committed(), from)
	if err == nil && !has {
		err = refuse.Input("a fix would build on %s, which lacks commit %.10s; %s, or review without --fix",
			strings.TrimPrefix(from, "refs/heads/"), target.Committed(), cure)
	}
	return err
}

// Review starts a plan that has no Known result, or takes up the same review where it was left, even
// if that has ended since. It returns the workflow's id, and a client of the run that it is in.
func (c *Crew) Review(ctx context.Context, p *ReviewPlan, how Approval) (on *Crew, id string, err error) {
	runs, _ := c.Runs() // a damaged journal of long ago must not stop new work
	for _, run := range runs {
		if id := unfinishedReview(run, p.in); id != "" && (run.Target == c.site.Repo.Current || run.Target == run.Branch && !p.in.Fix) {
			if on = c.On(run.ID); run.Flow(id).End == nil {
				err = on.Resume(ctx, Resume{AllowRed: how.AllowRed})
			}
			return on, id, err
		}
	}
	j, err := c.reviewRun(ctx, p.in)
	if err != nil {
		return nil, "", err
	}
	run, err := j.Read()
	if err != nil {
		return nil, "", err
	}
	on = c.On(run.ID)
	id, err = start(ctx, on, p.Sheet, how, review.Kind(), p.in.Target.Text, p.in)
	return on, id, err
}

func unfinishedReview(run *ledger.Run, want review.Input) string {
	for _, f := range run.Flows {
		if f.Kind != review.Kind().Name || f.End != nil && !unclaimed(run, f) {
			continue
		}
		if in, err := review.Kind().Input(f); err == nil && in.Fix == want.Fix && in.Gate == want.Gate && in.Target.Same(want.Target) {
			return f.ID
		}
	}
	return ""
}

// reviewRun returns the branch's run. Where there is no branch, or its run is held,
// a review that fixes nothing gets a run aside, whose target is its own run branch.
func (c *Crew) reviewRun(ctx context.Context, in review.Input) (*ledger.Journal, error) {
	_, run, err := c.current()
	held := err == nil && run.Open() && run.Hold != nil
	if in.Fix || c.client.RunID != "" || c.site.Repo.Current != "" && !held {
		return c.opened(ctx)
	}
	id, head := client.NewRunID(), in.Target.Committed()
	branch, err := c.site.Repo.NewBranch(ctx, id, head)
	if err != nil {
		return nil, err
	}
	return c.site.Store.OpenRun(branch, func(*ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		_, err := c.site.Repo.NewBranch(ctx, id, head) // until this lock was held, another opening could take it for litter
		return &ledger.RunOpened{ID: id, Target: branch, Baseline: head, Branch: branch, Checkout: c.Root()}, nil, err
	})
}

// Claim records that the user has been given an ended review's or loop's result, so that the same
// request is new work from now on. It then closes a run that holds nothing but reviews that are
// over or were interrupted, and deletes its branch, on which there is nothing.
func (c *Crew) Claim(ctx context.Context, workflow string) error {
	j, run, err := c.current()
	if err != nil {
		return err
	}
	var spent bool
	err = c.request(ctx, j, func(tx *ledger.Tx) error {
		r := tx.Run
		if !r.Open() {
			return nil
		}
		if f := r.Flow(workflow); f != nil && unclaimed(r, f) {
			tx.Add(&ledger.FlowRemembered{Flow: f.ID, Key: claimedKey, Value: []byte("true")})
		}
		spent = len(r.Tickets) == 0 && r.Tip == r.Baseline && !slices.ContainsFunc(r.Flows, func(f *ledger.Flow) bool {
			return f.Kind != review.Kind().Name || f.End == nil && r.Hold == nil
		})
		if !spent {
			return nil
		}
		return sched.Close(tx)
	})
	if err != nil || !spent {
		return err
	}
	if err := c.site.CheckTip(ctx, j); err != nil {
		if _, theirs := errors.AsType[*site.Stray](err); theirs {
			return nil
		}
		return err
	}
	return c.site.Repo.DropRef(ctx, site.BranchRef(run.Branch))
}
