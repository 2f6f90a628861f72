package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// NeedsConsent is the refusal of a review in a repository that may not use Codex.
const NeedsConsent = "a review calls Codex, which bills another account; give --consent codex"

// The facts that a review adds to its sheet.
const (
	targetFact approval.Kind = "Review"
	fixFact    approval.Kind = "Fix"
)

// Request is a review as the user asks for it. crew.Review explains its fields.
type Request struct {
	Uncommitted          bool
	Base, Commit, Prompt string

	Fix bool
}

// Prepared is a review that is ready to start once the user agrees to its sheet.
type Prepared struct {
	Input Input
	Sheet *approval.Sheet
	Known *Result // set if there is nothing to start: it is skipped, or Codex is down
}

// Prepare checks, in this order, the opt-out, the consent, the target and Codex itself. It calls no model.
func Prepare(ctx context.Context, c *client.Client, r Request) (Prepared, error) {
	p := Prepared{Input: Input{Fix: r.Fix}, Sheet: &approval.Sheet{}, Known: OptedOut(c.Site.Env)}
	repo, err := c.Site.Store.Repo()
	if err = cmp.Or(err, c.MayRequest()); err != nil || p.Known != nil {
		return p, err
	}
	if !repo.Consent[Codex] {
		p.Sheet.Consent, p.Sheet.Problems = []ledger.Agent{{Name: Codex}}, []string{NeedsConsent}
		return p, nil
	}
	target, err := r.target(ctx, c.Site)
	if err != nil {
		return p, err
	}
	if target.Empty {
		p.Known = new(Skip("there is no change to review in " + target.Text))
		return p, nil
	}
	s, err := approval.ForWorkflow(ctx, c, r.Fix)
	if err != nil {
		return p, err
	}
	if _, p.Known = Find(s.Survey.Found); p.Known != nil {
		return p, nil
	}
	p.Input.Target, p.Sheet = target, s
	if target.Head != "" { // the uncommitted files are what is reviewed, so they are not left out
		s.Facts = slices.DeleteFunc(s.Facts, func(f approval.Fact) bool { return f.Kind == approval.Uncommitted })
	}
	s.Facts = slices.Insert(s.Facts, 0, approval.Fact{Kind: targetFact, Lines: []string{text.Line(target.Text)}})
	if !r.Fix {
		s.Consent = nil // no other agent takes part
		return p, nil
	}
	fixer := approval.Ticket{Ticket: tickets.Ticket{ID: "the fix", Class: tickets.Workhorse}}
	s.Seat(&fixer, repo)
	s.Facts = slices.Insert(s.Facts, 1, approval.Fact{
		Kind: fixFact, Lines: []string{"one ticket of all findings, for " + approval.SeatList(fixer.Seats) + "; writes **"},
	})
	return p, checkFixable(ctx, c, target)
}

func (r Request) target(ctx context.Context, s *site.Site) (Target, error) {
	r.Fix = false
	switch r {
	case Request{}:
		return defaultTarget(ctx, s)
	case Request{Base: r.Base}:
		return since(ctx, s.Repo, r.Base)
	case Request{Commit: r.Commit}:
		return oneCommit(ctx, s.Repo, r.Commit)
	case Request{Uncommitted: true}, Request{Prompt: r.Prompt}:
		return workingFiles(ctx, s.Repo, strings.TrimSpace(r.Prompt))
	}
	return Target{}, refuse.Input("a review has one target: give one of --uncommitted, --base, --commit and --prompt")
}

// checkFixable refuses, before anything is spent, a fix whose worker would not find the reviewed code.
func checkFixable(ctx context.Context, c *client.Client, target Target) error {
	if c.Site.Repo.Current == "" && c.RunID == "" {
		return refuse.AsInput(git.ErrDetached)
	}
	from, cure := "HEAD", "switch to a branch that has it"
	if _, run, err := c.Current(); err == nil && run.Open() && run.Tip != run.Baseline {
		from, cure = site.BranchRef(run.Branch), "land or close the run first"
	} else if err == nil && c.RunID != "" {
		from = site.BranchRef(run.Target)
	}
	has, err := c.Site.Repo.IsAncestor(ctx, target.Committed(), from)
	if err == nil && !has {
		err = refuse.Input("a fix would build on %s, which lacks commit %.10s; %s, or review without --fix",
			strings.TrimPrefix(from, "refs/heads/"), target.Committed(), cure)
	}
	return err
}
