package trees_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
)

func TestASparseCheckoutKeepsItsConeAndTakesInTheWriteSet(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "a", "1", "big/film", "1", "in/b", "1", "far/c", "1", "far/deep/d", "1", "far/other/e", "1")
	s := runner.State{Head: r.Head()}
	next(t, r, runner.Work, s)
	r.Git("sparse-checkout", "set", "in")
	_, w := next(t, r, runner.Work, s)
	equal(t, listing(t, w), "a=1 in/b=1")

	// What the last owner wrote outside the cone goes, and what is left out is not taken for deleted.
	w.Write("big/film", "2")
	s.Include = []string{"far/deep/new"}
	tree, w := next(t, r, runner.Work, s)
	equal(t, listing(t, w), "a=1 far/c=1 far/deep/d=1 in/b=1")
	ok(t, tree.Undo(ctx))
	equal(t, must(tree.Changed(ctx, "")), false)
	w.Write("far/deep/new", "2")
	w.Remove("far/deep/d")
	snap := must(r.Open().Snapshot(ctx, tree.Dir, s.Head, nil, "Work"))
	equal(t, r.Git("diff", "--name-status", s.Head, snap.Commit), "D\tfar/deep/d\nA\tfar/deep/new")
	_, w = next(t, r, runner.Work, runner.State{Head: s.Head, Tree: snap.Commit, Include: s.Include})
	equal(t, listing(t, w), "a=1 far/c=1 far/deep/new=2 in/b=1")

	r.Git("sparse-checkout", "set", "--no-cone", "/*", "!/big/", "!/far/")
	s.Include = []string{"**/e"}
	_, w = next(t, r, runner.Work, s)
	equal(t, listing(t, w), "a=1 far/other/e=1 in/b=1")

	r.Git("sparse-checkout", "disable")
	_, w = next(t, r, runner.Work, s)
	equal(t, listing(t, w), "a=1 big/film=1 far/c=1 far/deep/d=1 far/other/e=1 in/b=1")
}

func TestSiblingsAreLinked(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "go.mod", "replace lib => ../lib", "tool/Cargo.toml", `a = { path = "../../crate/a" }`, "Makefile", "x:\n\tls ../build ../trash ../absent")
	root := r.Open().Root
	want := map[string]bool{"lib": true, "crate": true, "data": true, "inner": true, "build": false, "trash": false, "unnamed": false, filepath.Base(root): false}
	for name := range want {
		ok(t, os.MkdirAll(filepath.Join(root, "..", name), 0o755))
	}
	ok(t, os.WriteFile(filepath.Join(root, "../crate/Cargo.toml"), []byte(`b.path = "../inner"`+"\n"+`c.path = "../`+filepath.Base(root)+`"`), 0o644))
	tree, _ := next(t, r, runner.Check, runner.State{Head: r.Head(), Commands: []string{"test -d ../data"}})
	for name, linked := range want {
		if _, err := os.Readlink(filepath.Join(tree.Dir, "..", name)); (err == nil) != linked {
			t.Errorf("../%s: %v", name, err)
		}
	}
}

// The filter finds its key where git-crypt does.
func TestFilesFollowTheLockOfGitCrypt(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "secret", "locked")
	r.Write(".git/info/attributes", "secret filter=crypt")
	r.Git("config", "filter.crypt.smudge", `cat "$(git rev-parse --git-dir)/git-crypt/keys/default" || cat`)
	r.Git("config", "filter.crypt.clean", "printf locked")
	s := runner.State{Head: r.Head()}
	_, w := next(t, r, runner.Work, s)
	equal(t, listing(t, w), "secret=locked")
	r.Write(".git/git-crypt/keys/default", "open")
	_, w = next(t, r, runner.Work, s)
	equal(t, listing(t, w), "secret=open")
}
