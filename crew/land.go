package crew

import (
	"context"
	"fmt"

	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/service/landing"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Landing is what a landing would take to the target, and what it would leave.
type Landing struct {
	Run         *ledger.Run // its Delivery method gives each commit's own verdict
	Commits     []Commit
	LeftBehind  []*ledger.Ticket
	TargetMoved bool          // so the commits are made again on top of it, and gated
	Conflicts   []string      // the paths in which the commits do not fit there
	Remainders  []Remainder   // work of which the target has a part already
	IDs         []string      // the tickets that were asked for; none for all
	Review      *ReviewStatus // nil unless the config says review: codex
}

// Commit is a commit of the run branch that the target lacks.
type Commit struct {
	ID      string
	Subject string
	Ticket  *ledger.Ticket // nil for a commit that the user adopted
}

// Remainder warns that a landing would add the rest of a ticket's work, which the user may have left out on purpose.
type Remainder struct {
	Ticket string
	Text   string
}

// ReviewStatus is where a landing stands with Codex.
type ReviewStatus struct {
	Tone Tone
	Text string // opens with clean or findings if Codex has read this very tip, skipped if it is opted out, and else due
}

// Stamp is the earlier name of ReviewStatus.
//
// Deprecated: use ReviewStatus.
type Stamp = ReviewStatus

// Landing returns what Land would do, or refuses if there is nothing to land.
func (c *Crew) Landing(ctx context.Context) (*Landing, error) { return c.LandingOf(ctx) }

// LandingOf is Landing for those tickets and what they come after. Give its result to Land as Shown.
func (c *Crew) LandingOf(ctx context.Context, ids ...string) (*Landing, error) {
	p, err := landing.Prepare(ctx, c.client, ids)
	if err != nil {
		return nil, err
	}
	l := &Landing{
		Run: p.Run, LeftBehind: p.LeftBehind, TargetMoved: p.TargetMoved, Conflicts: p.Conflicts, IDs: ids,
		Commits: convert(p.Work, func(c line.Change) Commit { return Commit{c.ID, c.Subject, c.Ticket} }),
	}
	for _, r := range p.Remainders {
		l.Remainders = append(l.Remainders, Remainder{r.Ticket, text.Line(fmt.Sprintf(
			"%s has a part of %s already, as after an edited squash, and this would add the rest: %s", p.Run.Target, r.Ticket, text.List(r.Paths, 6)))})
	}
	if r := p.Review; r != nil {
		l.Review = &ReviewStatus{Doubt, text.Line(fmt.Sprintf("%s (%s)", r.Outcome, r.Reason))}
		if r.Outcome == review.Clean {
			l.Review.Tone = Good
		}
	}
	return l, nil
}

// Land is how a run lands.
type Land struct {
	Squash   bool
	Progress func(string) // told of each stage that takes time; may be nil

	// Shown is the Landing that the user agreed to. If other commits would land by now,
	// nothing lands and the error is ErrChanged. Without it, whatever is integrated lands.
	Shown *Landing
}

// Land takes integrated work to the target branch, and returns the commit that the target is then at.
func (c *Crew) Land(ctx context.Context, how Land) (string, error) {
	options := landing.Options{Squash: how.Squash, Progress: orSilent(how.Progress)}
	if how.Shown != nil {
		options.IDs, options.Shown = how.Shown.IDs, []string{}
		for _, commit := range how.Shown.Commits {
			options.Shown = append(options.Shown, commit.ID)
		}
	}
	return landing.Land(ctx, c.client, options)
}

func orSilent(progress func(string)) func(string) {
	if progress == nil {
		return func(string) {}
	}
	return progress
}
