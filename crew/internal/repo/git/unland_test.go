package git_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

func TestUnlandKeepsUncommittedWork(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "old", "other", "old", "was.log", "old")
	before := r.Head()
	r.Git("rm", "-q", "was.log")
	landed := r.Commit("Land", "a", "new", ".git/info/exclude", "*.log")
	writing("other", "staged")(r)
	r.Write("other", "unstaged", "was.log", "mine")
	mine := picture(t, r)
	err := r.Open().Unland(t.Context(), "main", landed, before)
	if refusal, is := errors.AsType[*git.Refusal](err); !is || refusal.Paths[0] != "was.log" || !maps.Equal(mine, picture(t, r)) {
		t.Fatalf("with an ignored file in the way: %v", err)
	}
	r.Remove("was.log")
	ok(t, r.Open().Unland(t.Context(), "main", landed, before))
	mine["a"], mine["was.log"] = "old", "old"
	if now := picture(t, r); r.Head() != before || !maps.Equal(mine, now) {
		t.Errorf("it is at %s with %v, want %s with %v", r.Head(), now, before, mine)
	}
}

func TestLandOverAFileThatGitOnlyThinksIsEdited(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "one\r\n", "b", "one\r\n")
	r.Write(".gitattributes", "* text eol=lf\n")
	r.Git("add", ".gitattributes")
	r.Git("commit", "-qm", "Attributes")
	repo, ctx := r.Open(), t.Context()
	tree, err := repo.WithFile(ctx, r.Head(), "a", []byte("two\n"))
	ok(t, err)
	commit, err := repo.CommitTree(ctx, tree, []string{r.Head()}, "Two", false)
	ok(t, err)
	r.Write("a", "own\r\n")
	if _, refused := errors.AsType[*git.Refusal](repo.Land(ctx, "main", commit)); !refused {
		t.Fatal("it landed over a real edit")
	}
	r.Write("a", "one\r\n")
	ok(t, repo.Land(ctx, "main", commit))
	if r.Head() != commit || r.Read("a") != "two\n" || r.Read("b") != "one\r\n" {
		t.Errorf("it is at %s with %q", r.Head(), r.Read("a"))
	}
}
