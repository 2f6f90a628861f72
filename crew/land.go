package crew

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
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Landing is what a landing would take to the target, and what it would leave.
type Landing struct {
	Run         *ledger.Run
	Commits     []Commit
	LeftBehind  []*ledger.Ticket
	TargetMoved bool   // so the run is first combined with it, and gated
	Review      *Stamp // nil unless the config says review: codex

	head      string // the target's commit
	rewritten bool   // so the commits are replayed
	base      string // what a review compares the tip with
}

// Commit is a commit of the run branch that the target lacks.
type Commit struct {
	ID      string
	Subject string
	Ticket  *ledger.Ticket // nil for a revert, a merge, or a commit that the user adopted
}

// Landing returns what Land would do, or refuses if there is nothing to land.
func (c *Crew) Landing(ctx context.Context) (*Landing, error) {
	j, run, err := c.current()
	if err != nil {
		return nil, err
	}
	if !run.Open() {
		return nil, refuse.Guard("run %s is closed, so there is nothing to land", run.ID)
	}
	if !slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return len(t.Commits) > 0 }) {
		return nil, refuse.Guard("nothing is integrated, so there is nothing to land; see foreman status")
	}
	head, err := c.targetHead(ctx, j)
	if err != nil {
		return nil, err
	}
	merges, err := c.merges(ctx, run)
	if err != nil {
		return nil, err
	}
	l := &Landing{Run: run, head: head, base: head}
	if l.rewritten, err = c.rewritten(ctx, run, merges, head); err != nil {
		return nil, err
	}
	var log []git.Commit
	switch {
	case l.rewritten:
		l.base = landedUpTo(run)
		log, err = c.ownCommits(ctx, run, merges)
	case run.Landed != nil && run.Landed.Commit != run.Landed.Tip: // what went before is on the target as a squash
		log, err = c.site.Repo.Log(ctx, run.Landed.Tip, run.Tip)
	default:
		log, err = c.site.Repo.Log(ctx, head, run.Tip)
	}
	if err != nil {
		return nil, err
	}
	current, err := c.site.Repo.IsAncestor(ctx, head, run.Tip)
	l.TargetMoved, l.Review = !current || l.rewritten, c.stamp(ctx, run, l.base)
	owners := map[string]*ledger.Ticket{}
	for _, t := range run.Tickets {
		for _, id := range t.Commits {
			owners[id] = t
		}
		if t.State == ledger.Proposed || sched.Unfinished(t) && t.State != ledger.Integrated {
			l.LeftBehind = append(l.LeftBehind, t)
		}
	}
	for _, commit := range log {
		l.Commits = append(l.Commits, Commit{ID: commit.ID, Subject: commit.Subject, Ticket: owners[commit.ID]})
	}
	return l, err
}

// Land is how a run lands.
type Land struct {
	Squash   bool
	Progress func(string) // told of each stage that takes time; may be nil
}

// maxLandings bounds how often the target or the run branch may move under one landing.
const maxLandings = 5

// Land takes all that is integrated to the target branch, and returns the commit that the target is then at.
func (c *Crew) Land(ctx context.Context, how Land) (string, error) {
	j, _, err := c.current()
	if err = errors.Join(err, c.mayRequest()); err != nil {
		return "", err
	}
	if how.Progress == nil {
		how.Progress = func(string) {}
	}
	held, err := lock.Take(ctx, site.LandLock(j))
	if err != nil {
		return "", err
	}
	defer held.Release()
	if err := c.site.EndLanding(ctx, j); err != nil {
		return "", err
	}
	for range maxLandings {
		commit, err := c.tryLanding(ctx, j, how, held)
		if stray, ok := errors.AsType[*site.Stray](err); ok {
			return "", errors.Join(refuse.Guard("%v", stray), c.site.Reconcile(ctx, j))
		}
		if commit != "" || err != nil {
			return commit, errors.Join(err, c.announce(ctx, j))
		}
	}
	return "", refuse.Guard("the branches keep moving; land again when they are still")
}

// tryLanding lands, or does one thing that must come first and returns no commit.
func (c *Crew) tryLanding(ctx context.Context, j *ledger.Journal, how Land, held *lock.Lock) (string, error) {
	l, err := c.Landing(ctx)
	if err != nil {
		return "", err
	}
	run := l.Run
	if err := c.site.CheckTip(ctx, j); err != nil {
		return "", err
	}
	if ready, err := c.fitToLand(ctx, j, run, how); !ready {
		return "", err
	}
	commit, err := c.candidate(ctx, j, l, how)
	if commit == "" || err != nil {
		return "", err
	}
	var changed bool
	err = j.Update(func(tx *ledger.Tx) error {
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
	err = c.site.Repo.Holding(held.File).Land(ctx, run.Target, commit)
	if refusal, ok := errors.AsType[*git.Refusal](err); ok {
		err = refuse.Guard("nothing was landed: %v", refusal)
	}
	if err = errors.Join(err, c.site.EndLanding(ctx, j)); err != nil {
		return "", err
	}
	return commit, nil
}

// candidate returns the checked commit that the target may move to, or none if the run branch had to move first.
func (c *Crew) candidate(ctx context.Context, j *ledger.Journal, l *Landing, how Land) (commit string, err error) {
	run := l.Run
	mergeTarget := func(tx *ledger.Tx) string { return sched.MergeTarget(tx, l.head) }
	commit = run.Tip
	switch there, err := c.site.Repo.IsAncestor(ctx, run.Tip, l.head); {
	case there || err != nil: // the user has merged it by hand, or through a pull request
		return commit, err
	case l.rewritten:
		if commit, err = c.gatedReplay(ctx, j, l, how); err != nil || commit == l.head {
			return commit, err
		}
	case l.TargetMoved:
		how.Progress(run.Target + " has moved: merging it into the run branch, and running the gates")
		return "", c.await(ctx, j, mergeTarget)
	default:
		if gated, err := c.gated(ctx, run, commit); err != nil {
			return "", err
		} else if !gated {
			how.Progress("running the gates that the run branch's tip has not been through")
			return "", c.await(ctx, j, mergeTarget)
		}
	}
	if err := c.passReview(ctx, j, l, l.base, how); err != nil || !how.Squash {
		return commit, err
	}
	return c.squash(ctx, l, commit)
}

// fitToLand reports whether the tip is settled and has passed its gates. It waits for what is on its way.
func (c *Crew) fitToLand(ctx context.Context, j *ledger.Journal, run *ledger.Run, how Land) (bool, error) {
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
	how.Progress("waiting for the gates")
	_, err := c.site.Follow(ctx, j, func(r *ledger.Run) (bool, error) {
		why := sched.Blocker(r)
		return !r.Open() || why.Code != ledger.BaselineRunning && (why.Code != "" || !reverting(r)), nil
	})
	return false, err
}

// gated reports whether a commit's tree has passed the gates as they are now. The tip may not
// have if it was adopted, or if other gates were approved since it was made.
func (c *Crew) gated(ctx context.Context, run *ledger.Run, commit string) (bool, error) {
	tree, err := c.site.Repo.Tree(ctx, commit)
	return !slices.ContainsFunc(slices.Concat(run.Terms.Config.Gates, run.Terms.Config.FinalGates), func(command string) bool {
		g, known := run.Gated(tree, command)
		return !known || !g.Green() && !sched.Advisory(run, command, nil)
	}), err
}

// await has the scheduler do a job of the landing's, and refuses unless that comes out green.
func (c *Crew) await(ctx context.Context, j *ledger.Journal, queue func(*ledger.Tx) string) error {
	var name string
	if err := c.request(ctx, j, func(tx *ledger.Tx) error { name = queue(tx); return nil }); err != nil {
		return err
	}
	run, err := c.site.Follow(ctx, j, func(r *ledger.Run) (bool, error) {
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

func (c *Crew) squash(ctx context.Context, l *Landing, whole string) (string, error) {
	tree, err := c.site.Repo.Tree(ctx, whole)
	if err != nil {
		return "", err
	}
	commits := slices.DeleteFunc(slices.Clone(l.Commits), func(c Commit) bool { return c.Ticket == nil })
	if len(commits) == 0 {
		return whole, nil
	}
	message, err := c.site.Repo.Message(ctx, commits[0].ID)
	if err != nil {
		return "", err
	}
	if len(commits) > 1 {
		var b strings.Builder
		fmt.Fprintf(&b, "%s (and %d more)\n\n", commits[0].Subject, len(commits)-1)
		for _, commit := range commits {
			fmt.Fprintf(&b, "- %s\n", commit.Subject)
		}
		message, _ = redact.Text(b.String(), c.site.Redaction())
	}
	return c.site.Repo.CommitTree(ctx, tree, []string{l.head}, message, true)
}
