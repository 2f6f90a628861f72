package crew

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Stamp is where a landing stands with Codex.
type Stamp struct {
	Tone Tone
	Text string // opens with clean or findings if Codex has read this very tip, skipped if it is opted out, and else due

	review review.Result
}

func stamped(r review.Result) *Stamp {
	s := &Stamp{Tone: Doubt, Text: text.Line(fmt.Sprintf("%s (%s)", r.Outcome, r.Reason)), review: r}
	if r.Outcome == review.Clean {
		s.Tone = Good
	}
	return s
}

// stamp says where the run's tip stands with Codex, or nil if the run asks for no
// review. A review counts only for the commit that it read, and only if it read
// all of that which head, the target's commit, lacks. It starts no agent.
func (c *Crew) stamp(ctx context.Context, run *ledger.Run, head string) *Stamp {
	if run.Terms == nil || run.Terms.Config.Review != config.ReviewCodex {
		return nil
	}
	if off := review.OptedOut(c.site.Env); off != nil {
		return stamped(*off)
	}
	if current, _ := c.site.Repo.IsAncestor(ctx, head, run.Tip); current { // else a merge is still to move the tip
		for _, f := range slices.Backward(run.Flows) {
			r, ok := review.Kind().Output(f)
			if !ok || r.Commit != run.Tip || r.Base == "" || r.Outcome != review.Clean && r.Outcome != review.Findings {
				continue
			}
			if whole, _ := c.site.Repo.IsAncestor(ctx, r.Base, head); whole {
				return stamped(r)
			}
		}
	}
	return stamped(review.Result{Outcome: review.Due, Reason: "Codex reviews the run branch first, unless it is down or its weekly allowance is low"})
}

// passReview is the review: codex gate. It returns nil if the landing may go on:
// the tip is clean, or the review was skipped and the journal and the user were told.
func (c *Crew) passReview(ctx context.Context, j *ledger.Journal, l *Landing, head string, how Land) (err error) {
	if l.Review == nil {
		return nil
	}
	r := &l.Review.review
	if r.Outcome == review.Due {
		if r, err = c.reviewTip(ctx, j, l.Run, head, how); err != nil {
			return err
		}
	}
	switch r.Outcome {
	case review.Clean:
		how.Progress(fmt.Sprintf("Codex review: clean at %.10s", l.Run.Tip))
		return nil
	case review.Findings:
		var list strings.Builder
		for _, f := range r.Findings {
			fmt.Fprintf(&list, "\n  - %s", text.Clip(text.Line(strings.TrimSpace(f.Severity+" "+f.Target+" "+f.Reason)), 400))
		}
		return refuse.Guard("nothing was landed: %s.%s\nResolve them with foreman run, or to land in spite of them, set FOREMAN_REVIEWS_DISABLED=codex", r.Reason, &list)
	default:
		note := fmt.Sprintf("Codex review: skipped at %.10s: %s", l.Run.Tip, r.Reason)
		if r.Summary != "" { // an unfinished review may still name a defect
			note += ". Codex said: " + text.Clip(text.Line(r.Summary), 2000)
		}
		how.Progress(note)
		return j.Update(func(tx *ledger.Tx) error { tx.Add(&ledger.RunNoted{Text: note}); return nil })
	}
}

func (c *Crew) reviewTip(ctx context.Context, j *ledger.Journal, run *ledger.Run, head string, how Land) (*review.Result, error) {
	codex, down := review.Find(agent.Probe(ctx, c.site.Env.CacheDir(), c.site.Env, nil, false))
	if err := ctx.Err(); down != nil || err != nil {
		return down, err
	}
	repo, err := c.site.Store.Repo()
	if err != nil {
		return nil, err
	}
	if !repo.May(codex) {
		return nil, refuse.Input("the config says review: codex, and %s", review.NeedsConsent)
	}
	if skip, err := review.Short(ctx, c.site, codex); skip != nil || err != nil {
		return skip, err
	}
	in := review.Input{Gate: true}
	if in.Target, err = review.Range(ctx, c.site.Repo, head, run.Tip, "the run branch against "+run.Target); err != nil {
		return nil, err
	}
	if in.Target.Empty {
		return new(review.Skip("the run changes no file")), nil
	}
	how.Progress("Codex reviews " + in.Target.Text)
	var id string
	err = c.request(ctx, j, func(tx *ledger.Tx) (err error) {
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
	v, err := c.On(run.ID).Follow(ctx, func(v *View) bool { return v.Run.Flow(id).End != nil || !v.Active })
	if err != nil {
		return nil, err
	}
	f := v.Run.Flow(id)
	if _, reviewed := review.Kind().Output(f); !reviewed && (f.End == nil || f.End.Ending != ledger.Errored) {
		return nil, refuse.Guard("nothing was landed, since Codex's review did not run: %s",
			review.Of(f, cmp.Or(v.Why(id), v.Blocker).Text).Reason)
	}
	return new(review.Of(f, "")), nil
}
