// Package landing connects a run with the user's branch, which is its target. Land takes work to the
// target as a straight line of commits, Undo takes it back, and Sync brings the target's commits into the run.
package landing

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
)

// Plan is what a landing would take to the target, and what it would leave.
type Plan struct {
	Run         *ledger.Run
	Work        line.Work
	LeftBehind  []*ledger.Ticket
	TargetMoved bool     // so the commits are made again on top of it, and gated
	Conflicts   []string // the paths in which that fails
	Remainders  []line.Remainder
	Review      *review.Result // where the work stands with Codex; nil unless the config says review: codex

	all  line.Work // all that has not landed
	line *line.Line
}

// Prepare returns what Land would do with those tickets, or with all. It refuses if there is nothing to land.
func Prepare(ctx context.Context, c *client.Client, ids []string) (*Plan, error) {
	j, run, err := seeTarget(ctx, c)
	if err != nil {
		return nil, err
	}
	if !run.Open() {
		return nil, refuse.Guard("run %s is closed, so there is nothing to land", run.ID)
	}
	head, err := c.TargetHead(ctx, j)
	if err != nil {
		return nil, err
	}
	p, err := Lay(ctx, c, run, ids, head)
	if err != nil {
		return nil, err
	}
	p.TargetMoved, p.Review = run.Behind(), reviewStatus(ctx, c.Site, run, p.line.Onto, p.line.Tree)
	p.Remainders, err = p.line.Remainders(ctx)
	return p, err
}

// seeTarget returns the run once it knows where its target is.
func seeTarget(ctx context.Context, c *client.Client) (*ledger.Journal, *ledger.Run, error) {
	if err := c.SeeTarget(ctx); err != nil {
		return nil, nil, err
	}
	return c.Current()
}

// Lay plans the straight line, on any commit, of those tickets and what they come after. With no ids it takes all.
func Lay(ctx context.Context, c *client.Client, run *ledger.Run, ids []string, onto string) (_ *Plan, err error) {
	chosen, err := choose(run, ids)
	if err != nil {
		return nil, err
	}
	p := &Plan{Run: run}
	if p.all, err = line.Unlanded(ctx, c.Site.Repo, run); err != nil {
		return nil, err
	}
	if p.Work = p.all; len(ids) > 0 {
		p.Work = p.all.Of(run, chosen...)
	}
	if p.line, err = line.Lay(ctx, c.Site.Repo, run, p.Work, onto); err != nil {
		return nil, err
	}
	p.Conflicts = p.line.Conflicts
	taken := p.Work.Commits()
	for _, t := range run.Tickets {
		goes := t.State == ledger.Integrated && len(t.Commits) > 0 && slices.Contains(taken, t.Commits[0])
		if t.State == ledger.Proposed || sched.Unfinished(t) && !goes {
			p.LeftBehind = append(p.LeftBehind, t)
		}
	}
	return p, nil
}

// choose finds the tickets, and refuses one that has nothing to land.
func choose(run *ledger.Run, ids []string) (chosen []*ledger.Ticket, err error) {
	landable := func(t *ledger.Ticket) bool { return len(t.Commits) > 0 }
	for _, id := range ids {
		switch t, err := sched.Find(run, id); {
		case err != nil:
			return nil, err
		case !landable(t) && t.State != ledger.Landed:
			return nil, refuse.Guard("%s is %s and has no commit on the run branch, so nothing was landed; see foreman show %[1]s", t.ID, t.State)
		default:
			chosen = append(chosen, t)
		}
	}
	if len(ids) > 0 && !slices.ContainsFunc(chosen, landable) {
		return nil, refuse.Guard("%s has landed already", chosen[0].ID)
	}
	if !slices.ContainsFunc(run.Tickets, landable) {
		return nil, refuse.Guard("nothing is integrated, so there is nothing to land; see foreman status")
	}
	return chosen, nil
}

func (p *Plan) partial() bool { return len(p.Work) < len(p.all) }

// gates returns what must pass on the line beside the run's gates: a part of the run must also pass its tickets' own.
func (p *Plan) gates() (more []string) {
	for _, id := range p.Work.Tickets() {
		if p.partial() {
			more = append(more, p.Run.Ticket(id).Gates...)
		}
	}
	return more
}
