package git_test

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

func TestOnlyObjectIDsAreRemembered(t *testing.T) {
	t.Parallel()
	ctx, r, other := t.Context(), gittest.New(t, "a", "1"), gittest.New(t, "b", "2")
	repo, first := r.Open(), r.Head()
	tree := must(repo.Tree(ctx, first))
	equal(t, must(repo.Resolve(ctx, "HEAD")), first)
	second := r.Commit("Next", "a", "2")
	equal(t, must(repo.Resolve(ctx, "HEAD")), second)
	made := must(repo.CommitTree(ctx, tree, []string{second}, "Back", false))
	byName := must(repo.CommitTree(ctx, "HEAD^{tree}", []string{second}, "Same", false))
	equal(t, must(repo.Tree(ctx, byName)), r.Git("rev-parse", "HEAD^{tree}"))

	_, err := repo.In(other.Dir).Resolve(ctx, first)
	is(t, err, git.ErrNoCommit)
	_, err = repo.Resolve(ctx, tree)
	is(t, err, git.ErrNoCommit)

	r.Remove(".git/HEAD") // git now refuses to run here
	equal(t, must(repo.Resolve(ctx, second)), second)
	equal(t, must(repo.Tree(ctx, first)), tree)
	equal(t, must(repo.Tree(ctx, made)), tree)
}
