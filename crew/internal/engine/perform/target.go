package perform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/ledger"
)

// takeTarget returns the run branch with the user's commits taken in. If they conflict with
// the run's work it returns those commits alone, so that no worker is asked to build on red ones.
func (t *try) takeTarget() (c candidate, err error) {
	run := t.run
	if run.Tip == run.Baseline {
		if forward, err := t.Repo.IsAncestor(t.ctx, run.Tip, t.Commit); forward || err != nil {
			return candidate{Commit: t.Commit}, err
		}
	}
	l, err := t.layOn(t.Commit, nil)
	if err == nil && len(l.Stale) > 0 {
		l, err = t.freshen(l)
	}
	if err != nil {
		return c, err
	}
	if len(l.Aside) > 0 {
		c.Commit = t.Commit
		c.Resolution, err = t.Resolution(t.ctx, run, l)
	} else {
		c.Commit, err = t.join(l)
	}
	return c, err
}

// freshen remakes a line's stale files. If their command fails, they are merged, or left to a resolving ticket.
func (t *try) freshen(l *line.Line) (*line.Line, error) {
	tree, err := t.remake(l.Onto, l.Tree, l.Remake)
	if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.Conflict {
		return l.Merged(t.ctx)
	} else if err != nil {
		return nil, err
	}
	return l, l.Remade(t.ctx, tree)
}

// resolve takes in the target, and puts a resolving ticket's commit in the place of those that conflicted.
func (t *try) resolve(ticket *ledger.Ticket, checked string) (string, error) {
	l, err := t.layOn(ticket.Resolves.Target, ticket.Resolves.Replaces)
	if err == nil {
		l, err = l.Merged(t.ctx) // as its worker was given it
	}
	if err != nil {
		return "", err
	}
	if len(l.Aside) > 0 {
		return "", faultf(ledger.Conflict, "more of the run conflicts with %s by now, in %s", t.run.Target, strings.Join(listed(l.Conflicts), ", "))
	}
	joined, err := t.join(l)
	if err != nil {
		return "", err
	}
	tree, err := t.merged(t.Repo.Pick(t.ctx, joined, checked))
	if err != nil {
		return "", err
	}
	message, err := t.Repo.Message(t.ctx, checked)
	if err != nil {
		return "", err
	}
	return t.Repo.CommitTree(t.ctx, tree, []string{joined}, t.message(ticket, message), true)
}

// layOn lays the unlanded work, less some commits, on a commit of the target.
func (t *try) layOn(target string, without []string) (*line.Line, error) {
	work, err := line.Unlanded(t.ctx, t.Repo, t.run)
	if err != nil {
		return nil, err
	}
	return line.Lay(t.ctx, t.Repo, t.run, work.Without(without), target)
}

// join commits a line's files as a merge, so that the run branch only grows. Unlike
// git's own merge, it brings back nothing that the user has dropped from the target.
func (t *try) join(l *line.Line) (string, error) {
	message := fmt.Sprintf("Merge branch '%s' into %s", t.run.Target, t.run.Branch)
	return t.Repo.CommitTree(t.ctx, l.Tree, []string{t.run.Tip, l.Onto}, message, true)
}
