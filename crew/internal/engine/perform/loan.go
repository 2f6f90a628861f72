package perform

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
	"github.com/foreman/foreman/ledger"
)

// Loan prepares a worktree at the run branch's tip for the user, leased to owner,
// just as a worker's would be. Its setup steps are named beneath name.
func Loan(ctx context.Context, s *site.Site, j *ledger.Journal, run *ledger.Run, owner, name string) (*trees.Tree, error) {
	t := &try{Site: s, journal: j, run: run, terms: run.Terms, name: name, owner: owner, ctx: ctx, stop: ctx}
	if err := t.lease(trees.Work, ""); err != nil {
		return nil, err
	}
	return t.tree, t.ready(trees.State{Head: run.Tip}, true)
}

// Return takes a Loan back. Edits made there belong to no ticket, but are the user's work, and are kept under a ref.
func Return(ctx context.Context, s *site.Site, tree *trees.Tree, owner string) (note string, err error) {
	if !tree.Intact() {
		return "", s.Pool.Release(owner)
	}
	changed, err := tree.Changed(ctx, "")
	if err != nil {
		return "", err
	}
	if changed {
		head, err := s.Repo.In(tree.Dir).Resolve(ctx, "HEAD")
		if err != nil {
			return "", err
		}
		snap, err := s.Repo.Snapshot(ctx, tree.Dir, head, slices.Concat(tree.Copied(), tree.Made()), "foreman: edits made while trying the run")
		if err != nil {
			return "", err
		}
		ref := "refs/foreman/" + owner
		if err := s.Repo.Keep(ctx, ref, snap.Commit); err != nil {
			return "", err
		}
		note = "what changed there is not part of the run; it is kept as " + ref
	}
	return note, s.Pool.Release(owner)
}
