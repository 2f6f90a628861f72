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
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// reviewStatus says where the run's tip stands with Codex, or nil if the run asks for no
// review. A review counts only for the commit that it read, and only if it read
// all of that which head, the target's commit, lacks. It starts no agent.
func reviewStatus(ctx context.Context, s *site.Site, run *ledger.Run, head string) *review.Result {
	if run.Terms == nil || run.Terms.Config.Review != config.ReviewCodex {
		return nil
	}
	if off := review.OptedOut(s.Env); off != nil {
		return off
	}
	if current, _ := s.Repo.IsAncestor(ctx, head, run.Tip); current { // else a merge is still to move the tip
		for _, f := range slices.Backward(run.Flows) {
			r, ok := review.Kind().Output(f)
			if !ok || r.Commit != run.Tip || r.Base == "" || r.Outcome != review.Clean && r.Outcome != review.Findings {
				continue
			}
			if whole, _ := s.Repo.IsAncestor(ctx, r.Base, head); whole {
				return &r
			}
		}
	}
	return &review.Result{Outcome: review.Due, Reason: "Codex reviews the run branch first, unless it is down or its weekly allowance is low"}
}

// passReview is the review: codex gate. It returns nil if the landing may go on:
// the tip is clean, or the review was skipped and the journal and the user were told.
func (l *lander) passReview(ctx context.Context, p *Plan) (err error) {
	if p.Review == nil {
		return nil
	}
	r := p.Review
	if r.Outcome == review.Due {
		if r, err = l.reviewTip(ctx, p.Run, p.base); err != nil {
			return err
		}
	}
	switch r.Outcome {
	case review.Clean:
		l.Progress(fmt.Sprintf("Codex review: clean at %.10s", p.Run.Tip))
		return nil
	case review.Findings:
		var list strings.Builder
		for _, f := range r.Findings {
			fmt.Fprintf(&list, "\n  - %s", text.Clip(text.Line(strings.TrimSpace(f.Severity+" "+f.Target+" "+f.Reason)), 400))
		}
		return refuse.Guard("nothing was landed: %s.%s\nResolve them with foreman run, or to land in spite of them, set FOREMAN_REVIEWS_DISABLED=codex", r.Reason, &list)
	default:
		note := fmt.Sprintf("Codex review: skipped at %.10s: %s", p.Run.Tip, r.Reason)
		if r.Summary != "" { // an unfinished review may still name a defect
			note += ". Codex said: " + text.Clip(text.Line(r.Summary), 2000)
		}
		l.Progress(note)
		return l.journal.Update(func(tx *ledger.Tx) error { tx.Add(&ledger.RunNoted{Text: note}); return nil })
	}
}

func (l *lander) reviewTip(ctx context.Context, run *ledger.Run, head string) (*review.Result, error) {
	codex, down := review.Find(agent.Probe(ctx, l.client.Site.Env.CacheDir(), l.client.Site.Env, nil, false))
	if err := ctx.Err(); down != nil || err != nil {
		return down, err
	}
	repo, err := l.client.Site.Store.Repo()
	if err != nil {
		return nil, err
	}
	if !repo.May(codex) {
		return nil, refuse.Input("the config says review: codex, and %s", review.NeedsConsent)
	}
	if skip, err := review.Short(ctx, l.client.Site, codex); skip != nil || err != nil {
		return skip, err
	}
	in := review.Input{Gate: true}
	if in.Target, err = review.Range(ctx, l.repo, head, run.Tip, "the run branch against "+run.Target); err != nil {
		return nil, err
	}
	if in.Target.Empty {
		return new(review.Skip("the run changes no file")), nil
	}
	l.Progress("Codex reviews " + in.Target.Text)
	var id string
	err = l.client.Request(ctx, l.journal, func(tx *ledger.Tx) (err error) {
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
	run, err = l.client.Site.Follow(ctx, l.journal, func(r *ledger.Run) (_ bool, err error) {
		world, err = l.client.Site.World()
		return err == nil && (r.Flow(id).End != nil || !sched.Active(r, world, time.Now())), err
	})
	if err != nil {
		return nil, err
	}
	f := run.Flow(id)
	if _, reviewed := review.Kind().Output(f); !reviewed && (f.End == nil || f.End.Ending != ledger.Errored) {
		why := sched.Waits(run, world, time.Now())[sched.FlowKey(id)]
		return nil, refuse.Guard("nothing was landed, since Codex's review did not run: %s", review.Of(f, cmp.Or(why.Text, sched.Blocker(run).Text)).Reason)
	}
	return new(review.Of(f, "")), nil
}
