package crew

import (
	"context"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// A target that was amended, rebased or reset lacks commits that the run branch stands on. A merge
// would bring them back, so the run's own commits are made again on the target, and that is gated.

// merges returns the jobs that brought the target into the run branch, oldest first.
func (c *Crew) merges(ctx context.Context, run *ledger.Run) (jobs []*ledger.Job, err error) {
	for _, j := range run.Jobs {
		if j.Kind != ledger.JobIntegrate || len(j.Picks) > 0 || j.Result == nil || j.Result.Commit == "" {
			continue
		}
		// One that was red never reached the branch, and git may have pruned it since.
		if merged, _ := c.site.Repo.IsAncestor(ctx, j.Result.Commit, run.Tip); merged {
			jobs = append(jobs, j)
		}
	}
	return jobs, ctx.Err()
}

// rewritten reports whether the run branch and the target, which is at head, have parted for good.
func (c *Crew) rewritten(ctx context.Context, run *ledger.Run, merges []*ledger.Job, head string) (bool, error) {
	repo := c.site.Repo
	if there, err := repo.IsAncestor(ctx, run.Tip, head); there || err != nil {
		return false, err
	}
	shared := []string{run.Baseline}
	for _, j := range merges {
		shared = append(shared, j.Commit)
	}
	if last := run.Landed; last != nil {
		// A landing that is not of the tip's tree was a replay.
		if changes, err := repo.Changes(ctx, last.Tip, last.Commit); err != nil || len(changes) > 0 {
			return true, ctx.Err()
		}
		shared = append(shared, last.Commit)
	}
	for _, commit := range shared {
		if kept, err := repo.IsAncestor(ctx, commit, head); !kept {
			return true, err
		}
	}
	return false, nil
}

// landedUpTo returns the commit of the run branch after which nothing has landed.
func landedUpTo(run *ledger.Run) string {
	if run.Landed != nil {
		return run.Landed.Tip
	}
	return run.Baseline
}

// ownCommits returns what the run has added since it last landed, without what it took from the target.
func (c *Crew) ownCommits(ctx context.Context, run *ledger.Run, merges []*ledger.Job) ([]git.Commit, error) {
	log, err := c.site.Repo.Mainline(ctx, landedUpTo(run), run.Tip)
	return slices.DeleteFunc(log, func(commit git.Commit) bool {
		// A job that only gated the tip names it as its result too.
		return commit.Merge && slices.ContainsFunc(merges, func(j *ledger.Job) bool { return j.Result.Commit == commit.ID })
	}), err
}

// replay makes the landing's commits again on the target, and returns the last. It leaves out those that the target has.
func (c *Crew) replay(ctx context.Context, l *Landing) (string, error) {
	repo, head := c.site.Repo, l.head
	var due []string
	for _, commit := range l.Commits {
		if picked, err := repo.Picked(ctx, l.Run.Tip, head, commit.ID); err != nil {
			return "", err
		} else if !picked {
			due = append(due, commit.ID)
		}
	}
	for _, commit := range due {
		m, err := repo.Pick(ctx, head, commit)
		if err != nil {
			return "", err
		}
		if len(m.Conflicts) > 0 {
			return "", refuse.Guard("nothing was landed: %s was rewritten, and conflicts with the run in %s. "+
				"Take the run's commits yourself, then land again to record that:\n  git cherry-pick -x %s",
				l.Run.Target, text.List(m.Conflicts, 6), strings.Join(due, " "))
		}
		if tree, err := repo.Tree(ctx, head); err != nil {
			return "", err
		} else if tree == m.Tree {
			continue
		}
		message, err := repo.Message(ctx, commit)
		if err != nil {
			return "", err
		}
		if head, err = repo.CommitTree(ctx, m.Tree, []string{head}, message, true); err != nil {
			return "", err
		}
	}
	return head, nil
}

// gatedReplay returns the replayed commits once they have passed the gates, or the target's commit if the user has taken them all.
func (c *Crew) gatedReplay(ctx context.Context, j *ledger.Journal, l *Landing, how Land) (string, error) {
	commit, err := c.replay(ctx, l)
	if err != nil || commit == l.head {
		return commit, err
	}
	if gated, err := c.gated(ctx, l.Run, commit); gated || err != nil {
		return commit, err
	}
	how.Progress(l.Run.Target + " was rewritten: making the run's commits again on top of it, and running the gates")
	return commit, c.await(ctx, j, func(tx *ledger.Tx) string { return sched.GateReplay(tx, commit) })
}
