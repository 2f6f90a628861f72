// Package landing takes a run's integrated work to the user's branch. Prepare says what would
// land, and Land does it: it combines the work with the target, has that gated, and moves the target.
package landing

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
)

// Plan is what a landing would take to the target, and what it would leave.
type Plan struct {
	Run         *ledger.Run
	Commits     []Commit
	LeftBehind  []*ledger.Ticket
	TargetMoved bool           // so the run is first combined with it, and gated
	Review      *review.Result // where the tip stands with Codex; nil unless the config says review: codex

	head      string // the target's commit
	rewritten bool   // the target was amended, rebased or reset, so the commits are replayed
	base      string // what a review compares the tip with
}

// Commit is a commit of the run branch that the target lacks.
type Commit struct {
	ID      string
	Subject string
	Ticket  *ledger.Ticket // nil for a revert, a merge, or a commit that the user adopted
}

// Prepare returns what Land would do, or refuses if there is nothing to land.
func Prepare(ctx context.Context, c *client.Client) (*Plan, error) {
	j, run, err := c.Current()
	if err != nil {
		return nil, err
	}
	if !run.Open() {
		return nil, refuse.Guard("run %s is closed, so there is nothing to land", run.ID)
	}
	if !slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return len(t.Commits) > 0 }) {
		return nil, refuse.Guard("nothing is integrated, so there is nothing to land; see foreman status")
	}
	head, err := c.TargetHead(ctx, j)
	if err != nil {
		return nil, err
	}
	repo := c.Site.Repo
	p := &Plan{Run: run, head: head, base: head}
	if p.rewritten, err = rewritten(ctx, repo, run, head); err != nil {
		return nil, err
	}
	var log []git.Commit
	switch {
	case p.rewritten:
		p.base = landedUpTo(run)
		log, err = ownCommits(ctx, repo, run, p.base)
	case run.Landed != nil && run.Landed.Commit != run.Landed.Tip: // what went before is on the target as a squash
		log, err = repo.Log(ctx, run.Landed.Tip, run.Tip)
	default:
		log, err = repo.Log(ctx, head, run.Tip)
	}
	if err != nil {
		return nil, err
	}
	current, err := repo.IsAncestor(ctx, head, run.Tip)
	p.TargetMoved, p.Review = !current || p.rewritten, reviewStatus(ctx, c.Site, run, p.base)
	for _, t := range run.Tickets {
		if t.State == ledger.Proposed || sched.Unfinished(t) && t.State != ledger.Integrated {
			p.LeftBehind = append(p.LeftBehind, t)
		}
	}
	for _, commit := range log {
		owner, delivery := run.Delivery(commit.ID)
		if !delivery.Landable() {
			owner = nil
		}
		p.Commits = append(p.Commits, Commit{ID: commit.ID, Subject: commit.Subject, Ticket: owner})
	}
	return p, err
}

// checkShown refuses if the run branch has gained work since the user saw it as shown.
// A merge of the target is none: it brings the target nothing new.
func checkShown(ctx context.Context, repo *git.Repo, shown, now *ledger.Run) error {
	if shown == nil || shown.ID == now.ID && shown.Tip == now.Tip {
		return nil
	}
	if shown.ID == now.ID {
		added, err := ownCommits(ctx, repo, now, shown.Tip)
		if err != nil || len(added) == 0 {
			return err
		}
	}
	return refuse.Guard("what would land has %w", refuse.ErrChanged)
}
