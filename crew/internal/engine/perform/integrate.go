package perform

import (
	"errors"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/merge"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// candidate is what the run branch would become.
type candidate struct {
	Commit     string
	Picks      []ledger.Pick
	Combined   []string
	Resolution *ledger.Resolution
}

// integrate builds on the tip without moving it, and gates the result.
func (t *try) integrate() error {
	// The commits are remembered: made again they would have other times, and gates may already be running on them.
	c, err := remember(t.steps, "candidate", func() (c candidate, err error) {
		if err := t.CheckTip(t.ctx, t.journal); err != nil {
			return c, err
		}
		c.Commit = t.run.Tip
		if t.Purpose == ledger.ForLanding || t.Purpose == ledger.ForSync {
			return t.takeTarget()
		}
		for _, p := range t.Picks {
			if c.Commit, err = t.pick(c.Commit, p); err != nil {
				if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.Conflict && len(t.Picks) > 1 {
					t.res.Culprit = p.Ticket
				}
				return c, err
			}
			p.Commit = c.Commit
			c.Picks = append(c.Picks, p)
		}
		c.Combined = t.res.Combined
		return c, nil
	})
	if err != nil {
		return err
	}
	t.res.Commit, t.res.Picks, t.res.Combined, t.res.Resolution = c.Commit, c.Picks, c.Combined, c.Resolution
	return t.gate(c.Commit)
}

func (t *try) pick(tip string, p ledger.Pick) (string, error) {
	ticket := t.run.Ticket(p.Ticket)
	if len(p.Revert) > 0 {
		return t.revert(tip, ticket, p.Revert)
	}
	if ticket.Resolving() {
		return t.resolve(ticket, p.Commit)
	}
	checked, err := t.Repo.Message(t.ctx, p.Commit)
	if err != nil {
		return "", err
	}
	m, err := t.Repo.Merge(t.ctx, tip, p.Commit)
	if err != nil {
		return "", err
	}
	tree, err := t.settled(p.Commit, m, merge.Sides{Base: p.Commit + "~1", Ours: tip, Theirs: p.Commit})
	if err != nil {
		return "", err
	}
	return t.Repo.CommitTree(t.ctx, tree, []string{tip}, t.message(ticket, checked), true)
}

// revert undoes all of a ticket's commits in one.
func (t *try) revert(tip string, ticket *ledger.Ticket, commits []string) (string, error) {
	message := t.revertMessage(ticket, commits)
	undone := tip
	for _, commit := range slices.Backward(commits) {
		m, err := t.Repo.Revert(t.ctx, undone, commit)
		if err != nil {
			return "", err
		}
		tree, err := t.settled(commit, m, merge.Sides{Base: commit, Ours: undone, Theirs: commit + "~1", Undo: true})
		if err != nil {
			return "", err
		}
		if undone, err = t.Repo.CommitTree(t.ctx, tree, []string{tip}, message, true); err != nil {
			return "", err
		}
	}
	return undone, nil
}

// settled returns the tree of a commit's merge with the run branch, or a fault if it has conflicts that take a worker.
func (t *try) settled(commit string, m git.Merged, s merge.Sides) (string, error) {
	c, err := t.combine(commit, runner.Check, m, s)
	if err == nil && c.Failure != "" {
		t.res.Paths, err = listed(c.Stale), faultf(ledger.Conflict, "%s", c.Failure)
	}
	t.res.Combined = listed(append(t.res.Combined, c.Settled...))
	return t.merged(c.Merged, err)
}

// merged returns the tree of a merge, or a fault if it has conflicts.
func (t *try) merged(m git.Merged, err error) (string, error) {
	if err == nil && len(m.Conflicts) > 0 {
		t.notePaths(m.Conflicts)
		err = faultf(ledger.Conflict, "it conflicts with the run branch in %s", strings.Join(t.res.Paths, ", "))
	}
	return m.Tree, err
}

func (t *try) advance() error {
	err := t.Repo.MoveRef(t.ctx, site.BranchRef(t.run.Branch), t.Base, t.Commit)
	if errors.Is(err, git.ErrRefMoved) {
		found, _ := t.Repo.Resolve(t.ctx, site.BranchRef(t.run.Branch)) // empty if it is gone
		return &site.Stray{Branch: t.run.Branch, Tip: t.Base, Found: found}
	}
	return err
}
