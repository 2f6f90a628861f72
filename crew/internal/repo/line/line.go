package line

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
)

// Line is work laid on a commit. It holds only trees until Commit is called.
type Line struct {
	Onto string
	Tree string // with all of the work that fits

	Aside     Work     // what does not fit
	Conflicts []string // the paths in which it does not

	ledger.Remake // what must be done before the line is committed

	work  Work
	repo  *git.Repo
	run   *ledger.Run
	steps []step
}

// step is a change, and the tree once it is applied.
type step struct {
	Change
	tree string
}

// Lay applies the work to a commit, in order. A change that the commit has already is left out.
func Lay(ctx context.Context, repo *git.Repo, run *ledger.Run, work Work, onto string) (*Line, error) {
	l, err := rulesOf(run).layInOrder(ctx, repo, run, work, onto)
	if err != nil || len(l.Aside) == 0 {
		return l, err
	}
	return l.Merged(ctx) // a worker starts from this line, so nothing in it may be stale
}

// Revert lays on a commit the one change that takes back all between two others.
func Revert(ctx context.Context, repo *git.Repo, run *ledger.Run, from, to, onto string) (*Line, error) {
	back, err := repo.Note(ctx, from+"^{tree}", to, "revert")
	if err != nil {
		return nil, err
	}
	log, err := repo.Touches(ctx, to, back, true)
	if err != nil {
		return nil, err
	}
	return Lay(ctx, repo, run, Work{{Touch: log[0], undo: true}}, onto)
}

func (r rules) layInOrder(ctx context.Context, repo *git.Repo, run *ledger.Run, work Work, onto string) (*Line, error) {
	if ordered, moved := work.redoneFirst(run); moved { // so that each commit builds, where the files allow that order
		if l, err := r.lay(ctx, repo, run, ordered, onto); err != nil || len(l.Aside) == 0 {
			return l, err
		}
	}
	return r.lay(ctx, repo, run, work, onto)
}

func (r rules) lay(ctx context.Context, repo *git.Repo, run *ledger.Run, work Work, onto string) (_ *Line, err error) {
	l := &Line{Onto: onto, work: work, repo: repo, run: run}
	if l.Tree, err = repo.Tree(ctx, onto); err != nil {
		return nil, err
	}
	for _, c := range work {
		m, err := r.apply(ctx, repo, l.Tree, c)
		if err != nil {
			return nil, err
		}
		// What follows a change that was put aside may only seem to fit, or seem to be there already.
		follows := c.Ticket != nil && slices.Contains(l.Aside.Tickets(), c.Ticket.ID) || m.Tree == l.Tree && len(l.Aside.Touching(c.Paths)) > 0
		switch {
		case len(m.Conflicts) > 0 || follows:
			l.Aside, l.Conflicts = append(l.Aside, c), append(l.Conflicts, m.Conflicts...)
			l.Stale = append(l.Stale, m.Stale...)
		case m.Tree != l.Tree:
			l.Tree, l.steps = m.Tree, append(l.steps, step{c, m.Tree})
			l.Stale, l.Settled = append(l.Stale, m.Stale...), append(l.Settled, m.Settled...)
		}
	}
	for _, paths := range []*[]string{&l.Conflicts, &l.Stale, &l.Settled} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return l, nil
}

// Fitted returns the changes for which Commit makes a commit, in that order.
func (l *Line) Fitted() (w Work) {
	for _, s := range l.steps {
		w = append(w, s.Change)
	}
	return w
}

// Commit makes the line's commits, in the user's name, and returns them oldest first.
// A commit of the run branch that stands in the right place already is used as it is.
func (l *Line) Commit(ctx context.Context) (made []string, err error) {
	head := l.Onto
	for _, s := range l.steps {
		if own, _ := l.repo.Tree(ctx, s.ID); own == s.tree && slices.Equal(s.Parents, []string{head}) {
			head = s.ID
		} else if message, err := l.repo.Message(ctx, s.ID); err != nil {
			return nil, err
		} else if head, err = l.repo.CommitTree(ctx, s.tree, []string{head}, message, true); err != nil {
			return nil, err
		}
		made = append(made, head)
	}
	return made, nil
}

// Resolution prepares the commits from which a worker redoes the work that was put aside.
// The caller keeps its Base and Start from garbage collection.
func (l *Line) Resolution(ctx context.Context) (*ledger.Resolution, error) {
	repo, tip := l.repo, l.run.Tip
	whole, err := repo.Tree(ctx, tip)
	if err != nil {
		return nil, err
	}
	without := whole
	for _, c := range slices.Backward(l.Aside) {
		m, err := repo.Revert(ctx, without, c.ID)
		if err == nil && len(m.Conflicts) > 0 { // a later change is then redone too, which does no harm
			m.Tree, err = repo.Overlay(ctx, m.Tree, c.Parents[0], m.Conflicts)
		}
		if err != nil {
			return nil, err
		}
		without = m.Tree
	}
	// Base and Start both descend from the run branch without that work, so merging them applies just that work.
	fork, err := repo.CommitTree(ctx, without, []string{tip}, "foreman: the run without the work that conflicts", false)
	if err != nil {
		return nil, err
	}
	r := &ledger.Resolution{Target: l.Onto, Replaces: l.Aside.Commits(), Conflicts: l.Conflicts}
	if r.Start, err = repo.CommitTree(ctx, whole, []string{fork}, "foreman: the work that conflicts", false); err != nil {
		return nil, err
	}
	if r.Base, err = repo.CommitTree(ctx, l.Tree, []string{l.Onto, fork}, "foreman: "+l.run.Target+" with the work that does not conflict", false); err != nil {
		return nil, err
	}
	r.Paths = slices.Concat(l.Aside.Paths(), l.Conflicts) // the target may have renamed a file
	m, err := repo.Merge(ctx, r.Base, r.Start)
	if err != nil {
		return nil, err
	}
	changes, err := repo.Changes(ctx, r.Base, m.Tree)
	for _, c := range changes {
		r.Paths = append(r.Paths, c.Path)
	}
	slices.Sort(r.Paths)
	r.Paths = slices.Compact(r.Paths)
	return r, err
}
