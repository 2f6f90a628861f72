package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// reviewStatus says where a tree stands with Codex, or nil if the run asks for no review. A review
// counts only if it read these very files against this very base. It starts no agent.
func reviewStatus(ctx context.Context, s *site.Site, run *ledger.Run, base, tree string) *review.Result {
	if run.Terms == nil || run.Terms.Config.Review != config.ReviewCodex {
		return nil
	}
	if off := review.OptedOut(s.Env); off != nil {
		return off
	}
	for _, f := range slices.Backward(run.Flows) {
		r, ok := review.Kind().Output(f)
		if !ok || r.Base != base || r.Outcome != review.Clean && r.Outcome != review.Findings {
			continue
		}
		if read, _ := s.Repo.Tree(ctx, r.Commit); read == tree {
			return new(r.Standing(run))
		}
	}
	return &review.Result{Outcome: review.Due, Reason: "Codex reviews the run branch first, unless it is down or its weekly allowance is low"}
}

// Review is the review: codex gate for a commit that leaves by a pull request into base. It refuses if
// Codex has findings. If the review was skipped it says why.
func Review(ctx context.Context, c *client.Client, run *ledger.Run, base, commit string, progress func(string)) (skipped string, err error) {
	if run.Terms == nil || run.Terms.Config.Review != config.ReviewCodex {
		return "", nil
	}
	s := &session{client: c, journal: c.Site.Store.Journal(run.ID), repo: c.Site.Repo, progress: progress}
	target, err := review.Range(ctx, s.repo, base, commit, "the pull request")
	if err != nil {
		return "", err
	}
	return s.passReview(ctx, run, reviewStatus(ctx, c.Site, run, target.Base, target.Tree), target.Base, commit)
}

// passReview is the review: codex gate, given the commit's status. It returns no error if the work may go on:
// it is clean, or the review was skipped and the journal and the user were told.
func (s *session) passReview(ctx context.Context, run *ledger.Run, r *review.Result, base, commit string) (skipped string, err error) {
	if r == nil {
		return "", nil
	}
	if due := r; due.Outcome == review.Due {
		if r, err = s.reviewLine(ctx, run, base, commit, review.Input{Gate: true, Earlier: due.Earlier, Declined: due.Declined}); err != nil {
			return "", err
		}
		if len(due.Earlier) > 0 && r.Outcome != review.Clean && r.Outcome != review.Findings {
			return "", refuse.Guard("Codex's findings stand, since it could not judge why their worker declined them: %s.\n"+
				"Try again later, or to go on in spite of them, set FOREMAN_REVIEWS_DISABLED=codex", r.Reason)
		}
	}
	switch r.Outcome {
	case review.Clean:
		s.progress(fmt.Sprintf("Codex review: clean at %.10s", commit))
		if r.Summary != "" { // no pattern can know every way to voice a doubt
			s.progress("Codex said: " + text.Clip(text.Line(r.Summary), 2000))
		}
		return "", nil
	case review.Findings:
		var list strings.Builder
		for _, f := range r.Findings {
			fmt.Fprintf(&list, "\n  - %s", text.Clip(text.Line(strings.TrimSpace(f.Severity+" "+f.Target+" "+f.Reason)), 400))
		}
		return "", refuse.Guard("%s.%s\nResolve them with foreman run, or to go on in spite of them, set FOREMAN_REVIEWS_DISABLED=codex", r.Reason, &list)
	default:
		note := fmt.Sprintf("Codex review: skipped at %.10s: %s", commit, r.Reason)
		if r.Summary != "" { // an unfinished review may still name a defect
			note += ". Codex said: " + text.Clip(text.Line(r.Summary), 2000)
		}
		s.progress(note)
		return note, s.journal.Update(func(tx *ledger.Tx) error { tx.Add(&ledger.RunNoted{Text: note}); return nil })
	}
}

func (s *session) reviewLine(ctx context.Context, run *ledger.Run, head, commit string, in review.Input) (*review.Result, error) {
	codex, down := review.Find(agent.Probe(ctx, s.client.Site.Env.CacheDir(), s.client.Site.Env, nil, false))
	if err := ctx.Err(); down != nil || err != nil {
		return down, err
	}
	repo, err := s.client.Site.Store.Repo()
	if err != nil {
		return nil, err
	}
	if !repo.May(codex) {
		return nil, refuse.Input("the config says review: codex, and %s", review.NeedsConsent)
	}
	if skip, err := review.Short(ctx, s.client.Site, codex); skip != nil || err != nil {
		return skip, err
	}
	if in.Target, err = review.Range(ctx, s.repo, head, commit, "the run branch against "+run.Target); err != nil {
		return nil, err
	}
	if in.Target.Empty {
		return new(review.Skip("the run changes no file")), nil
	}
	s.progress("Codex reviews " + in.Target.Text)
	var id string
	err = s.client.Request(ctx, s.journal, func(tx *ledger.Tx) (err error) {
		if id = review.Unfinished(tx.Run, in); id == "" {
			terms := *run.Terms
			terms.Agents = []ledger.Agent{codex} // it may have been installed since the approval
			id, err = review.Kind().Start(tx, in.Target.Text, in, terms, false)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var world sched.World
	run, err = s.client.Site.Follow(ctx, s.journal, func(r *ledger.Run) (_ bool, err error) {
		world, err = s.client.Site.World()
		return err == nil && (r.Flow(id).End != nil || !sched.Active(r, world, time.Now())), err
	})
	if err != nil {
		return nil, err
	}
	f := run.Flow(id)
	if _, reviewed := review.Kind().Output(f); !reviewed && (f.End == nil || f.End.Ending != ledger.Errored) {
		why := sched.Waits(run, world, time.Now())[sched.FlowKey(id)]
		return nil, refuse.Guard("Codex's review did not run: %s", review.Of(f, cmp.Or(why.Text, sched.Blocker(run).Text)).Reason)
	}
	return new(review.Of(f, "")), nil
}
