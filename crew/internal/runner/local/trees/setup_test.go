package trees_test

import (
	"slices"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
)

var install = []string{"cd web && sh './get deps.sh' && ./prepare.sh"}

func project(t *testing.T) *gittest.Repo {
	t.Helper()
	r := gittest.New(t, ".gitignore", "node_modules\n.env\n*.log", "web/package.json", "1", "web/get deps.sh", "1", "web/prepare.sh", "1", "web/main.js", "1")
	r.Write(".env", "1")
	return r
}

// prepare starts a lease at HEAD, and plays a setup if one is due.
func prepare(t *testing.T, r *gittest.Repo, use runner.Use, env ...string) (tree *trees.Tree, w *gittest.Repo, ran bool) {
	t.Helper()
	tree, w = next(t, r, use, runner.State{Head: r.Head(), Copy: []string{".env"}})
	if ran = must(tree.NeedsSetup(t.Context(), install, env)); ran {
		w.Write("web/node_modules/dep/index.js", "dep", "gen/made.js", "made", "web/main.js", "rewritten")
	}
	ok(t, tree.SetupDone(t.Context()))
	return tree, w, ran
}

func TestSetupRerunsOnlyWhenItsInputsChange(t *testing.T) {
	t.Parallel()
	r := project(t)
	prepare(t, r, runner.Work)
	for file, want := range map[string]bool{
		"web/main.js": false, "docs/new.md": false, "web/package.json": true, "api/uv.lock": true, "Makefile": true,
		"web/prepare.sh": true, "web/get deps.sh": true, ".env": true,
	} {
		r.Commit("Edit", file, "2")
		if _, _, ran := prepare(t, r, runner.Work); ran != want {
			t.Errorf("after an edit of %s, setup ran: %t", file, ran)
		}
	}
	tree, w, ran := prepare(t, r, runner.Work, "A=1")
	equal(t, ran, true)
	equal(t, must(tree.NeedsSetup(t.Context(), nil, nil)), false)
	equal(t, w.Has("web/node_modules"), false)
}

func TestSetupReplays(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := project(t)
	tree, w := next(t, r, runner.Check, runner.State{Head: r.Head()})
	for range 2 {
		equal(t, must(tree.NeedsSetup(ctx, install, nil)), true)
		w.Write("node_modules/half", "")
	}
	ok(t, tree.SetupDone(ctx))
	w.Write("web/package.json", "edited", "mine", "")
	equal(t, must(tree.NeedsSetup(ctx, install, nil)), false)
	ok(t, tree.SetupDone(ctx))
	equal(t, []any{tree.Made(), w.Read("web/package.json")}, []any{[]string{"node_modules"}, "edited"})
}

func TestAFailedSetupLeavesNothing(t *testing.T) {
	t.Parallel()
	r := project(t)
	tree, w := next(t, r, runner.Work, runner.State{Head: r.Head()})
	must(tree.NeedsSetup(t.Context(), install, nil))
	w.Write("node_modules/half", "")
	_, w, ran := prepare(t, r, runner.Work)
	equal(t, []bool{ran, w.Has("node_modules")}, []bool{true, false})
}

func TestOnlyWhatSetupMadeIsKept(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := project(t)
	tree, w, _ := prepare(t, r, runner.Check)
	equal(t, tree.Made(), []string{"gen/made.js", "web/node_modules"})
	equal(t, must(tree.Changed(ctx, "")), false)
	prepared := listing(t, w)

	w.Write("gen/mine.js", "", "web/node_modules/.cache/result", "", "web/node_modules/dep/extra.js", "", "test.log", "")
	snap := must(r.Open().Snapshot(ctx, w.Dir, r.Head(), slices.Concat(tree.Copied(), tree.Made()), "Attempt"))
	equal(t, r.Git("diff", "--name-only", "HEAD", snap.Commit), "gen/mine.js")
	_, _, ran := prepare(t, r, runner.Check)
	equal(t, []any{ran, listing(t, w)}, []any{false, prepared})

	for _, spoil := range []func(){
		func() { w.Write("web/node_modules/dep/index.js", "patched") },
		func() { w.Remove("web/node_modules/dep") },
	} {
		spoil()
		_, _, ran = prepare(t, r, runner.Check)
		equal(t, []any{ran, listing(t, w)}, []any{true, prepared})
	}

	r.Commit("Track it", "gen/made.js", "tracked")
	tree, _, _ = prepare(t, r, runner.Check)
	equal(t, []any{tree.Made(), w.Read("gen/made.js")}, []any{[]string{"web/node_modules"}, "tracked"})

	r.Commit("Other dependencies", "web/package.json", "2")
	tree, _ = next(t, r, runner.Check, runner.State{Head: r.Head(), Copy: []string{".env"}})
	equal(t, must(tree.NeedsSetup(ctx, install, nil)), true)
	equal(t, []bool{w.Has("web/node_modules"), w.Has(".env")}, []bool{false, true})
}
