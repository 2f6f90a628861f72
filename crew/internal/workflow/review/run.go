package review

import (
	"context"
	"errors"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// Started says where a review is.
type Started struct {
	Run, ID string
	Resume  bool // it was there already and has not ended, so the caller must resume its run
}

// Start records a prepared review under a sheet that the user has agreed to.
// If the same review was left unfinished, or ended unseen, it returns that one instead.
func Start(ctx context.Context, c *client.Client, s *approval.Sheet, how approval.Options, in Input) (Started, error) {
	runs, _ := c.Runs() // an old, damaged journal must not stop new work
	for _, run := range runs {
		aside := run.Target == run.Branch
		if id := Unfinished(run, in); id != "" && (run.Target == c.Site.Repo.Current || aside && !in.Fix) {
			return Started{run.ID, id, run.Flow(id).End == nil}, nil
		}
	}
	j, err := openRun(ctx, c, in)
	if err != nil {
		return Started{}, err
	}
	run, err := j.Read()
	if err != nil {
		return Started{}, err
	}
	id, err := approval.Start(ctx, c.On(run.ID), s, how, Kind(), in.Target.Text, in)
	return Started{Run: run.ID, ID: id}, err
}

// Unfinished returns the id of the run's review of the same thing, if it has not ended or its result is unclaimed.
func Unfinished(run *ledger.Run, want Input) string {
	for _, f := range run.Flows {
		if f.Kind != Kind().Name || f.End != nil && !flow.Unclaimed(run, f) {
			continue
		}
		if r, ended := Kind().Output(f); ended && r.Standing(run).Outcome == Due {
			continue
		}
		if in, err := Kind().Input(f); err == nil && in.Fix == want.Fix && in.Gate == want.Gate && in.Target.Same(want.Target) {
			return f.ID
		}
	}
	return ""
}

// openRun returns the branch's run. If there is no branch, or its run is held, a review
// that fixes nothing gets a run aside: one whose target is its own run branch.
func openRun(ctx context.Context, c *client.Client, in Input) (*ledger.Journal, error) {
	_, run, err := c.Current()
	held := err == nil && run.Open() && run.Hold != nil
	if in.Fix || c.RunID != "" || c.Site.Repo.Current != "" && !held {
		return c.Opened(ctx)
	}
	id, head := client.NewRunID(), in.Target.Committed()
	branch, err := c.Site.Repo.NewBranch(ctx, id, head)
	if err != nil {
		return nil, err
	}
	return c.Site.Store.OpenRun(branch, func(*ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		_, err := c.Site.Repo.NewBranch(ctx, id, head) // until this lock was held, another command could delete it as an orphan
		return &ledger.RunOpened{ID: id, Target: branch, Baseline: head, Branch: branch, Checkout: c.Root()}, nil, err
	})
}

// Claim is flow.Claim for any workflow. If the run then holds nothing but reviews that
// are over or were interrupted, it also closes the run and deletes its empty branch.
func Claim(ctx context.Context, c *client.Client, workflow string) error {
	j, run, err := c.Current()
	if err != nil {
		return err
	}
	var spent bool
	err = c.Request(ctx, j, func(tx *ledger.Tx) error {
		r := tx.Run
		flow.Claim(tx, workflow)
		spent = r.Open() && len(r.Tickets) == 0 && r.Tip == r.Baseline && !slices.ContainsFunc(r.Flows, func(f *ledger.Flow) bool {
			return f.Kind != Kind().Name || f.End == nil && r.Hold == nil
		})
		if !spent {
			return nil
		}
		return sched.Close(tx)
	})
	if err != nil || !spent {
		return err
	}
	if err := c.Site.CheckTip(ctx, j); err != nil {
		if _, moved := errors.AsType[*site.Stray](err); moved {
			return nil // someone else has put commits on the branch, so it stays
		}
		return err
	}
	return c.Site.Repo.DropRef(ctx, site.BranchRef(run.Branch))
}
