package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Options are how a run lands.
type Options struct {
	Squash   bool
	Progress func(string) // told of each stage that takes time

	// Shown is the run of the Plan that the user agreed to. If the run branch has gained
	// work since, Land refuses with refuse.ErrChanged. Nil lands whatever is integrated.
	Shown *ledger.Run
}

// lander is one call of Land.
type lander struct {
	Options
	client  *client.Client
	journal *ledger.Journal
	repo    *git.Repo
}

// maxLandings bounds how often the target or the run branch may move under one landing.
const maxLandings = 5

// Land takes all that is integrated to the target branch, and returns the commit that the target is then at.
func Land(ctx context.Context, c *client.Client, how Options) (string, error) {
	j, _, err := c.Current()
	if err = errors.Join(err, c.MayRequest()); err != nil {
		return "", err
	}
	held, err := lock.Take(ctx, site.LandLock(j))
	if err != nil {
		return "", err
	}
	defer held.Release()
	if err := c.Site.EndLanding(ctx, j); err != nil {
		return "", err
	}
	l := &lander{how, c, j, c.Site.Repo}
	for range maxLandings {
		commit, err := l.try(ctx, held)
		if stray, ok := errors.AsType[*site.Stray](err); ok {
			return "", errors.Join(refuse.Guard("%v", stray), c.Site.Reconcile(ctx, j))
		}
		if commit != "" || err != nil {
			return commit, errors.Join(err, c.Announce(ctx, j))
		}
	}
	return "", refuse.Guard("the branches keep moving; land again when they are still")
}

// try lands, or does one thing that must come first and returns no commit.
func (l *lander) try(ctx context.Context, held *lock.Lock) (string, error) {
	p, err := Prepare(ctx, l.client)
	if err != nil {
		return "", err
	}
	run := p.Run
	if err := l.client.Site.CheckTip(ctx, l.journal); err != nil {
		return "", err
	}
	if err := checkShown(ctx, l.repo, l.Shown, run); err != nil {
		return "", err
	}
	if ok, err := l.ready(ctx, run); !ok {
		return "", err
	}
	commit, err := l.candidate(ctx, p)
	if commit == "" || err != nil {
		return "", err
	}
	var changed bool
	err = l.journal.Update(func(tx *ledger.Tx) error {
		if changed = tx.Run.Tip != run.Tip; changed {
			return nil
		}
		return sched.BeginLanding(tx, run.Tip, commit)
	})
	if err != nil || changed {
		return "", err
	}
	// Not even Ctrl-C may stop git halfway through the user's files.
	ctx = context.WithoutCancel(ctx)
	err = l.repo.Holding(held.File).Land(ctx, run.Target, commit)
	if refusal, ok := errors.AsType[*git.Refusal](err); ok {
		err = refuse.Guard("nothing was landed: %v", refusal)
	}
	if err = errors.Join(err, l.client.Site.EndLanding(ctx, l.journal)); err != nil {
		return "", err
	}
	return commit, nil
}

// candidate returns the checked commit that the target may move to, or none if the run branch had to move first.
func (l *lander) candidate(ctx context.Context, p *Plan) (commit string, err error) {
	run := p.Run
	mergeTarget := func(tx *ledger.Tx) string { return sched.MergeTarget(tx, p.head) }
	commit = run.Tip
	switch there, err := l.repo.IsAncestor(ctx, run.Tip, p.head); {
	case there || err != nil: // the user has merged it by hand, or through a pull request
		return commit, err
	case p.rewritten:
		if commit, err = l.gatedReplay(ctx, p); err != nil || commit == p.head {
			return commit, err
		}
	case p.TargetMoved:
		l.Progress(run.Target + " has moved: merging it into the run branch, and running the gates")
		return "", l.await(ctx, mergeTarget)
	default:
		if gated, err := l.gated(ctx, run, commit); err != nil {
			return "", err
		} else if !gated {
			l.Progress("running the gates that the run branch's tip has not been through")
			return "", l.await(ctx, mergeTarget)
		}
	}
	if err := l.passReview(ctx, p); err != nil || !l.Squash {
		return commit, err
	}
	return l.squash(ctx, p, commit)
}

// ready reports whether the tip is settled and has passed its gates. It waits for what is on its way.
func (l *lander) ready(ctx context.Context, run *ledger.Run) (bool, error) {
	reverting := func(r *ledger.Run) bool {
		return slices.ContainsFunc(r.Tickets, func(t *ledger.Ticket) bool { return t.Reverting })
	}
	unheld := run.Clone()
	unheld.Hold = nil
	switch why := sched.Blocker(unheld); {
	case why.Code == "" && !reverting(run):
		return true, nil
	case run.Hold != nil:
		return false, refuse.Guard("the run branch still has to pass its gates, but %s", run.Hold.Text)
	case why.Code != "" && why.Code != ledger.BaselineRunning:
		return false, refuse.Guard("%s", why.Text)
	}
	l.Progress("waiting for the gates")
	_, err := l.client.Site.Follow(ctx, l.journal, func(r *ledger.Run) (bool, error) {
		why := sched.Blocker(r)
		return !r.Open() || why.Code != ledger.BaselineRunning && (why.Code != "" || !reverting(r)), nil
	})
	return false, err
}

// gated reports whether a commit's tree has passed the gates as they are now. The tip may not
// have if it was adopted, or if other gates were approved since it was made.
func (l *lander) gated(ctx context.Context, run *ledger.Run, commit string) (bool, error) {
	tree, err := l.repo.Tree(ctx, commit)
	return !slices.ContainsFunc(slices.Concat(run.Terms.Config.Gates, run.Terms.Config.FinalGates), func(command string) bool {
		g, known := run.Gated(tree, command)
		return !known || !g.Green() && !sched.Excused(run, g, nil)
	}), err
}

// await queues a merge or a run of the gates for the scheduler, and refuses unless it passes.
func (l *lander) await(ctx context.Context, queue func(*ledger.Tx) string) error {
	var name string
	if err := l.client.Request(ctx, l.journal, func(tx *ledger.Tx) error { name = queue(tx); return nil }); err != nil {
		return err
	}
	run, err := l.client.Site.Follow(ctx, l.journal, func(r *ledger.Run) (bool, error) {
		if r.Hold != nil && r.Hold.Code != ledger.Paused {
			return false, refuse.Guard("%s", r.Hold.Text)
		}
		return r.Job(name).Result != nil &&
			!slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return j.Kind == ledger.JobAdvance && j.Running() }), nil
	})
	if err != nil {
		return err
	}
	switch why := sched.Obstacle(run, run.Job(name)); why.Code {
	case "":
		return nil
	case ledger.Conflict:
		return refuse.Guard("nothing was landed: %s conflicts with the run in %s. Merge %s into it yourself, then land again to record that",
			run.Target, text.List(run.Job(name).Result.Paths, 6), run.Branch)
	default:
		return refuse.Guard("nothing was landed: %s; see foreman logs %s", why.Text, name)
	}
}

func (l *lander) squash(ctx context.Context, p *Plan, whole string) (string, error) {
	tree, err := l.repo.Tree(ctx, whole)
	if err != nil {
		return "", err
	}
	commits := slices.DeleteFunc(slices.Clone(p.Commits), func(c Commit) bool { return c.Ticket == nil })
	if len(commits) == 0 {
		return whole, nil
	}
	message, err := l.repo.Message(ctx, commits[0].ID)
	if err != nil {
		return "", err
	}
	if len(commits) > 1 {
		var b strings.Builder
		fmt.Fprintf(&b, "%s (and %d more)\n\n", commits[0].Subject, len(commits)-1)
		for _, commit := range commits {
			fmt.Fprintf(&b, "- %s\n", commit.Subject)
		}
		message, _ = redact.Text(b.String(), l.client.Site.Redaction())
	}
	return l.repo.CommitTree(ctx, tree, []string{p.head}, message, true)
}
