package trees_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
)

// must returns v. A panic fails the test at the caller's line, and lets calls nest.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// pool opens the pool anew, as another process would.
func pool(r *gittest.Repo) *trees.Pool { return trees.Open(r.Open(), filepath.Join(r.Home, "state")) }

// next ends the last lease and starts another, on the same worktree.
func next(t testing.TB, r *gittest.Repo, use runner.Use, s runner.State) (*trees.Tree, *gittest.Repo) {
	t.Helper()
	p := pool(r)
	ok(t, p.Release("owner"))
	tree := must(p.Acquire(t.Context(), "owner", use, ""))
	ok(t, tree.Reset(t.Context(), s))
	return tree, r.In(tree.Dir)
}

func TestLeases(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	equal(t, len(must(pool(r).Leases())), 0)
	slot := func(owner string, use runner.Use, prefer string) int {
		return must(pool(r).Acquire(ctx, owner, use, prefer)).Slot
	}
	a := must(pool(r).Acquire(ctx, "a", runner.Work, ""))
	b := must(pool(r).Acquire(ctx, "b", runner.Work, a.Dir))
	equal(t, []int{a.Slot, b.Slot, slot("a", runner.Work, b.Dir)}, []int{1, 2, 1})
	equal(t, must(os.Stat(filepath.Dir(a.Dir))).Mode().Perm(), 0o700)
	if _, err := pool(r).Acquire(ctx, "a", runner.Check, ""); err == nil {
		t.Error("a worker's tree was given out for checks")
	}
	for _, owner := range []string{"a", "b", "b"} {
		ok(t, pool(r).Release(owner))
	}
	equal(t, []int{slot("c", runner.Check, a.Dir), slot("d", runner.Work, b.Dir), slot("a", runner.Work, "")}, []int{3, 2, 1})
	if err := a.Reset(ctx, runner.State{Head: r.Head()}); !errors.Is(err, runner.ErrNoLease) {
		t.Errorf("an ended lease could reset: %v", err)
	}
	lease := must(pool(r).Leases())[1]
	equal(t, []string{lease.Owner, lease.Dir}, []string{"d", b.Dir})

	r.In(filepath.Dir(a.Dir)).Write("leases.json", "[{")
	if _, err := pool(r).Acquire(ctx, "e", runner.Work, ""); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("damaged leases gave %v", err)
	}
}

func TestManyAtOnce(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	head := r.Head()
	slots := make([]int, 8)
	var wg sync.WaitGroup
	for i := range slots {
		p := pool(r)
		wg.Go(func() {
			tree := must(p.Acquire(t.Context(), fmt.Sprint(i), runner.Work, ""))
			if err := tree.Reset(t.Context(), runner.State{Head: head}); err != nil || !r.In(tree.Dir).Has("README.md") {
				t.Errorf("worktree %d is not ready: %v", tree.Slot, err)
			}
			slots[i] = tree.Slot
		})
	}
	wg.Wait()
	slices.Sort(slots)
	equal(t, slots, []int{1, 2, 3, 4, 5, 6, 7, 8})
}

func TestTrim(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "big", strings.Repeat("x", 10000))
	r.Git("worktree", "add", "--detach", "../unmounted")
	r.Remove("../unmounted")
	p := pool(r)
	var dirs []string
	for _, owner := range []string{"a", "b", "c"} {
		tree := must(p.Acquire(ctx, owner, runner.Work, ""))
		ok(t, tree.Reset(ctx, runner.State{Head: r.Head()}))
		dirs = append(dirs, tree.Dir)
	}
	r.In(dirs[1]).Write("cache/mod/f", "")
	ok(t, os.Chmod(dirs[1]+"/cache/mod", 0o555))
	ok(t, errors.Join(p.Release("a"), p.Release("b")))
	equal(t, p.Size()/10000, 3)
	ok(t, p.Trim(ctx, 1))
	equal(t, []bool{r.Has(dirs[0]), r.Has(dirs[1]), r.Has(dirs[2])}, []bool{true, false, true})
	ok(t, p.Trim(ctx, 0))
	equal(t, p.Size()/10000, 1)
	equal(t, must(filepath.Glob(r.Path(".git/worktrees/*"))), []string{r.Path(".git/worktrees/foreman-3"), r.Path(".git/worktrees/unmounted")})
	equal(t, must(p.Acquire(ctx, "d", runner.Check, "")).Slot, 1)
}

func TestBrokenWorktreesAreRebuilt(t *testing.T) {
	t.Parallel()
	const gitDir = ".git/worktrees/foreman-1"
	for name, damage := range map[string]func(r, w *gittest.Repo){
		"deleted":      func(_, w *gittest.Repo) { w.Remove(".") },
		"no .git":      func(_, w *gittest.Repo) { w.Remove(".git") },
		"unregistered": func(r, _ *gittest.Repo) { r.Remove(gitDir) },
		"another repository": func(_, w *gittest.Repo) {
			w.Remove(".git")
			w.Git("init")
		},
		"the user's git directory": func(r, w *gittest.Repo) { w.Write(".git", "gitdir: "+r.Path(".git")) },
		"killed while being added": func(r, _ *gittest.Repo) {
			r.Remove(gitDir)
			r.Write(gitDir+"/locked", "initializing")
		},
		"state deleted": func(r, _ *gittest.Repo) { r.In(r.Home).Remove("state") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t)
			s := runner.State{Head: r.Head()}
			tree, w := next(t, r, runner.Work, s)
			equal(t, tree.Intact(), true)
			damage(r, w)
			equal(t, tree.Intact(), false)
			tree, w = next(t, r, runner.Work, s)
			equal(t, []any{tree.Intact(), w.Head(), w.Git("status", "--porcelain")}, []any{true, s.Head, ""})
			equal(t, must(filepath.Glob(r.Path(".git/worktrees/*"))), []string{r.Path(gitDir)})
			equal(t, r.Git("status", "--porcelain", "--branch"), "## main")
		})
	}
}

func TestReplayLeavesAWorkerAlone(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	s := runner.State{Head: r.Head()}
	_, w := next(t, r, runner.Work, s)
	w.Write("unsaved", "work")
	w.Remove(".git")
	tree := must(pool(r).Acquire(ctx, "owner", runner.Work, ""))
	ok(t, tree.Reset(ctx, s))
	equal(t, w.Read("unsaved"), "work")

	w.Remove(".")
	tree = must(pool(r).Acquire(ctx, "owner", runner.Work, ""))
	equal(t, tree.Intact(), false)
	ok(t, tree.Reset(ctx, s))
	equal(t, w.Has("README.md"), true)
}

func TestAWorkerOnTheRunBranchDoesNotHoldIt(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	first, second := r.Head(), r.Commit("Second")
	r.Git("branch", "foreman/run", first)
	_, w := next(t, r, runner.Work, runner.State{Head: first})
	w.Git("switch", "foreman/run")
	ok(t, r.Open().MoveRef(t.Context(), "foreman/run", first, second))
}
