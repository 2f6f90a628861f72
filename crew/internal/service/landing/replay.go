package landing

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

// Merges returns the jobs that brought the target into the run branch, oldest first.
func Merges(ctx context.Context, repo *git.Repo, run *ledger.Run) (jobs []*ledger.Job, err error) {
	for _, j := range run.Jobs {
		if j.Kind != ledger.JobIntegrate || j.Purpose != ledger.ForLanding || j.Result == nil || j.Result.Commit == "" {
			continue
		}
		// One that was red never reached the branch, and git may have pruned it since.
		if merged, _ := repo.IsAncestor(ctx, j.Result.Commit, run.Tip); merged {
			jobs = append(jobs, j)
		}
	}
	return jobs, ctx.Err()
}

// rewritten reports whether the run branch and the target, which is at head, can no longer be merged, since the target was rewritten.
func rewritten(ctx context.Context, repo *git.Repo, run *ledger.Run, head string) (bool, error) {
	if there, err := repo.IsAncestor(ctx, run.Tip, head); there || err != nil {
		return false, err
	}
	jobs, err := Merges(ctx, repo, run)
	if err != nil {
		return false, err
	}
	shared := []string{run.Baseline}
	for _, j := range jobs {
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

// ownCommits returns what the run has added since one of its commits, without what it took from the target.
func ownCommits(ctx context.Context, repo *git.Repo, run *ledger.Run, since string) ([]git.Commit, error) {
	jobs, err := Merges(ctx, repo, run)
	if err != nil {
		return nil, err
	}
	log, err := repo.Mainline(ctx, since, run.Tip)
	return slices.DeleteFunc(log, func(commit git.Commit) bool {
		// A job that only gated the tip names it as its result too.
		return commit.Merge && slices.ContainsFunc(jobs, func(j *ledger.Job) bool { return j.Result.Commit == commit.ID })
	}), err
}

// replay makes the landing's commits again on the target, and returns the last. It leaves out those that the target has.
func (l *lander) replay(ctx context.Context, p *Plan) (string, error) {
	repo, head := l.repo, p.head
	var due []string
	for _, commit := range p.Commits {
		if picked, err := repo.Picked(ctx, p.Run.Tip, head, commit.ID); err != nil {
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
				p.Run.Target, text.List(m.Conflicts, 6), strings.Join(due, " "))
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
func (l *lander) gatedReplay(ctx context.Context, p *Plan) (string, error) {
	commit, err := l.replay(ctx, p)
	if err != nil || commit == p.head {
		return commit, err
	}
	if gated, err := l.gated(ctx, p.Run, commit); gated || err != nil {
		return commit, err
	}
	l.Progress(p.Run.Target + " was rewritten: making the run's commits again on top of it, and running the gates")
	return commit, l.await(ctx, func(tx *ledger.Tx) string { return sched.GateReplay(tx, commit) })
}
