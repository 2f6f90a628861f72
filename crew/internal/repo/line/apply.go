package line

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/merge"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// rules says which files a run's work is not simply merged in.
type rules struct{ shared, generated tickets.WriteSet }

func rulesOf(run *ledger.Run) rules {
	r := rules{shared: run.Terms.Shared()}
	if run.Terms != nil {
		for _, g := range run.Terms.Config.Regenerate {
			r.generated = append(r.generated, g.Files...)
		}
	}
	return r
}

// applied is a tree with one change.
type applied struct {
	git.Merged
	ledger.Remake
}

// apply puts a change on a tree. In a shared file it keeps what both added. A generated file that both changed stays as it is.
func (r rules) apply(ctx context.Context, repo *git.Repo, tree string, c Change) (a applied, err error) {
	before, err := repo.Tree(ctx, c.Parents[0])
	if err != nil {
		return a, err
	}
	if before == tree {
		a.Tree, err = repo.Tree(ctx, c.ID)
		return a, err
	}
	if a.Merged, err = repo.Pick(ctx, tree, c.ID); err != nil {
		return a, err
	}
	if a.Stale, err = r.stale(ctx, repo, tree, c); err == nil && len(a.Stale) > 0 {
		a.Conflicts = slices.DeleteFunc(a.Conflicts, func(file string) bool { return slices.Contains(a.Stale, file) })
		a.Tree, err = repo.Overlay(ctx, a.Tree, tree, a.Stale)
	}
	if err != nil {
		return a, err
	}
	a.Merged, a.Settled, err = merge.KeepBoth(ctx, repo, a.Merged, merge.Sides{Base: c.Parents[0], Ours: tree, Theirs: c.ID, Pick: !c.undo, Undo: c.undo}, r.shared.Covers)
	return a, err
}

// stale returns the generated files that both a change and the tree have changed. A change
// to generated files alone has none, since remaking them would leave nothing of it.
func (r rules) stale(ctx context.Context, repo *git.Repo, tree string, c Change) ([]string, error) {
	files := slices.DeleteFunc(slices.Clone(c.Paths), func(file string) bool { return !r.generated.Covers(file) })
	if len(files) == 0 || len(files) == len(c.Paths) {
		return nil, nil
	}
	for _, commit := range []string{c.Parents[0], c.ID} {
		changes, err := repo.Changes(ctx, commit, tree)
		if err != nil {
			return nil, err
		}
		differs := setOf(verify.Outside(nil, changes))
		files = slices.DeleteFunc(files, func(file string) bool { return !differs[file] })
	}
	return files, nil
}

// Remade takes the line's last tree as it is once its stale files are remade. Those go into the
// last change that touches them, so that each commit from there on has them.
func (l *Line) Remade(ctx context.Context, tree string) error {
	changes, err := l.repo.Changes(ctx, l.Tree, tree)
	if err != nil {
		return err
	}
	paths := verify.Outside(nil, changes)
	for i, s := range slices.Backward(l.steps) {
		if l.steps[i].tree, err = l.repo.Overlay(ctx, s.tree, tree, paths); err != nil {
			return err
		}
		if len(Work{s.Change}.Touching(paths)) > 0 {
			break
		}
	}
	l.Tree, l.Remake = tree, ledger.Remake{}
	return nil
}

// Merged returns the line with its generated files merged like any others, for when they cannot be remade.
func (l *Line) Merged(ctx context.Context) (*Line, error) {
	if len(l.Stale) == 0 {
		return l, nil
	}
	return rules{shared: l.run.Terms.Shared()}.layInOrder(ctx, l.repo, l.run, l.work, l.Onto)
}
