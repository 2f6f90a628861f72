package trees_test

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
)

// listing returns every file as path=content, and any .git below the top.
func listing(t *testing.T, w *gittest.Repo) string {
	t.Helper()
	var files []string
	ok(t, fs.WalkDir(os.DirFS(w.Dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".git":
		case d.Type().IsRegular():
			files = append(files, name+"="+w.Read(name))
		case !d.IsDir() || d.Name() == ".git":
			files = append(files, name)
			if d.IsDir() {
				return fs.SkipDir
			}
		}
		return err
	}))
	return strings.Join(files, " ")
}

func TestResetLeavesNothingOfTheLastUser(t *testing.T) {
	t.Parallel()
	for name, mess := range map[string]func(w *gittest.Repo){
		"edits": func(w *gittest.Repo) {
			w.Write("a", "x", "new/file", "", "x.log", "", "dir/.gitattributes", "* text eol=crlf")
			w.Remove("dir/b")
		},
		"hidden edits": func(w *gittest.Repo) {
			w.Git("update-index", "--skip-worktree", "a")
			w.Git("update-index", "--assume-unchanged", "dir/b")
			w.Write("a", "x", "dir/b", "x")
		},
		"nested repositories": func(w *gittest.Repo) {
			w.Git("init", "--template=", "nested")
			w.Git("init", "--template=", "dir")
		},
		"a rebase": func(w *gittest.Repo) { _, _ = w.Try("rebase", "--root", "--exec", "exit 1") },
		"a merge": func(w *gittest.Repo) {
			w.Commit("Mine", "dir/b", "x")
			_, _ = w.Try("merge", "main")
		},
		"a sparse checkout": func(w *gittest.Repo) { w.Git("sparse-checkout", "set", "--sparse-index", "nothing") },
		"locks": func(w *gittest.Repo) {
			w.Write(w.Git("rev-parse", "--git-path", "index.lock"), "", w.Git("rev-parse", "--git-path", "HEAD.lock"), "")
		},
		"a damaged HEAD": func(w *gittest.Repo) { w.Write(w.Git("rev-parse", "--git-path", "HEAD"), "junk") },
		"odd files": func(w *gittest.Repo) {
			w.Remove("a")
			w.Write("a/read-only/f", "")
			ok(t, os.Chmod(w.Path("a/read-only"), 0o555))
			ok(t, syscall.Mkfifo(w.Path("pipe"), 0o600))
			w.Remove("dir")
			w.Link("dir", w.Home)
		},
		"a read-only folder": func(w *gittest.Repo) { ok(t, os.Chmod(w.Path("dir"), 0o555)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t, "a", "1", "dir/b", "1", "old", "", ".gitignore", "*.log")
			first := r.Head()
			r.Remove("old")
			second := r.Commit("Second", "dir/b", "2\n")
			_, w := next(t, r, runner.Work, runner.State{Head: first})
			mess(w)
			tree, w := next(t, r, runner.Work, runner.State{Head: second})
			equal(t, listing(t, w), ".gitignore=*.log a=1 dir/b=2\n")
			// A rebase, merge or sparse checkout would add lines after the first.
			_, status, _ := strings.Cut(w.Git("status"), "\n")
			equal(t, status+w.Git("branch", "--show-current"), "nothing to commit, working tree clean")
			equal(t, w.Git("ls-files", "-v"), "H .gitignore\nH a\nH dir/b")
			equal(t, []any{w.Head(), must(tree.Changed(t.Context(), ""))}, []any{second, false})
			equal(t, r.In(r.Home).Has("b"), false)
		})
	}
}

func TestResetMovesNoBranchRunsNoHookAndRewritesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1", "same", "1")
	s := runner.State{Head: r.Head()}
	_, w := next(t, r, runner.Work, s)
	w.Git("switch", "-c", "mine")
	mine := w.Commit("Mine", "a", "2")
	for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction"} {
		r.Write(".git/hooks/"+hook, "#!/bin/sh\n: >\"$HOME/ran\"\n")
	}
	before := must(os.Stat(w.Path("same"))).ModTime()
	next(t, r, runner.Work, s)
	must(pool(r).Acquire(t.Context(), "fresh", runner.Check, ""))
	equal(t, r.In(r.Home).Has("ran"), false)
	equal(t, must(os.Stat(w.Path("same"))).ModTime(), before)
	equal(t, []string{w.Git("branch", "--show-current"), r.Git("rev-parse", "mine")}, []string{"", mine})
}

func TestResetToATree(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "a", "1", "gone", "1", "far/b", "1")
	head := r.Head()
	r.Remove("gone")
	files := r.Commit("Work", "a", "2", "new", "2")
	r.Git("sparse-checkout", "set", "far")
	r.Git("config", "--worktree", "user.name", "Here")
	r.Write(".git/index.lock", "", ".git/config.lock", "")
	tree, w := next(t, r, runner.Check, runner.State{Head: head, Tree: files})
	equal(t, listing(t, w), "a=2 far/b=1 new=2")
	equal(t, w.Git("status", "--porcelain"), " M a\n D gone\n?? new")
	equal(t, must(tree.Changed(ctx, head)), false)

	ok(t, tree.Reset(ctx, runner.State{Head: head, Tree: files, Staged: true}))
	equal(t, w.Git("status", "--porcelain"), "M  a\nD  gone\nA  new")
	w.Git("commit", "-m", "Staged")
	equal(t, w.Git("log", "-1", "--format=%an %T"), "Here "+r.Git("rev-parse", files+"^{tree}"))

	if err := tree.Reset(ctx, runner.State{Head: strings.Repeat("1", 40)}); err == nil || !w.Has("new") {
		t.Errorf("a missing commit gave %v", err)
	}
}

func TestChanged(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1", ".gitignore", "*.log")
	head := r.Head()
	for _, c := range []struct {
		do   func(w *gittest.Repo)
		want bool
	}{
		{func(w *gittest.Repo) { w.Write("x.log", "", "a", "1") }, false},
		{func(w *gittest.Repo) { w.Write("new", "") }, true},
		{func(w *gittest.Repo) { w.Write("a", "2") }, true},
		{func(w *gittest.Repo) { w.Remove("a") }, true},
		{func(w *gittest.Repo) { ok(t, os.Chmod(w.Path("a"), 0o755)) }, true},
		{func(w *gittest.Repo) { w.Write("nested/x", ""); w.Git("init", "nested") }, true},
		{func(w *gittest.Repo) { w.Commit("Empty") }, true},
		{func(w *gittest.Repo) { w.Remove(".git") }, true},
		{func(w *gittest.Repo) {
			w.Git("update-index", "--skip-worktree", "a")
			w.Write("a", "2")
		}, true},
	} {
		tree, w := next(t, r, runner.Check, runner.State{Head: head})
		c.do(w)
		equal(t, must(tree.Changed(t.Context(), head)), c.want)
	}
}

func TestCopy(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, ".gitignore", ".env\nkeys\nnode_modules", ".env.example", "tracked", "app/[id]/x", "")
	r.In(r.Home).Write("secret", "linked")
	r.Link(".env", r.Home+"/secret")
	r.Write("web/.env", "web", "node_modules/x/.env", "", "app/[id]/keys/é", "key", ".env.example", "edited")
	ok(t, os.Chmod(r.Path("web/.env"), 0o600))
	s := runner.State{Head: r.Head(), Copy: []string{"**/.env*", "./app/[id]/keys/", "absent"}}
	for range 2 {
		tree, w := next(t, r, runner.Work, s)
		equal(t, tree.Copied(), []string{".env", "app/[id]/keys/é", "web/.env"})
		equal(t, w.Read(".env")+w.Read(".env.example"), "linkedtracked")
		equal(t, must(os.Stat(w.Path("web/.env"))).Mode(), 0o600)
		w.Write(".gitignore", "", ".env", "spoiled")
		w.Commit("All of it")
		snap := must(r.Open().Snapshot(ctx, w.Dir, s.Head, tree.Copied(), "Attempt"))
		equal(t, r.Git("diff", "--name-only", s.Head, snap.Commit), ".gitignore")
	}
	tree, w := next(t, r, runner.Work, runner.State{Head: s.Head})
	equal(t, w.Has(".env") || w.Has("web"), false)
	if err := tree.Reset(ctx, runner.State{Head: s.Head, Copy: []string{"../home/secret"}}); err == nil {
		t.Error("copied from outside the repository")
	}
}

func TestHuskyRunsInAWorktree(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{".husky/_", "web/.husky/_"} {
		r := gittest.New(t)
		r.Write(dir+"/.gitignore", "*", dir+"/pre-commit", "#!/bin/sh\necho refused\nexit 1\n")
		r.Git("config", "core.hooksPath", dir)
		s := runner.State{Head: r.Head(), Hooks: must(r.Open().Hooks(t.Context())).Dirs}
		tree, w := next(t, r, runner.Check, runner.State{Head: r.Head()})
		must(tree.NeedsSetup(t.Context(), []string{"make"}, nil))
		ok(t, tree.SetupDone(t.Context()))
		w.Write(dir+"/pre-commit", "#!/bin/sh\n")
		tree, w = next(t, r, runner.Check, s)
		equal(t, must(tree.NeedsSetup(t.Context(), []string{"make"}, nil)), false)
		out, _ := w.Try("commit", "--allow-empty", "-m", "Try")
		equal(t, out, "refused")
	}
}

func TestSubmodulesOffline(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	inner, lib, r := gittest.New(t, "i", "1"), gittest.New(t, "l", "1"), gittest.New(t)
	lib.AddSubmodule("inner", inner)
	r.AddSubmodule("vendor/lib", lib)
	r.AddSubmodule("unused", inner)
	r.Git("submodule", "deinit", "unused")
	r.Remove(".git/modules/unused")
	r.Git("config", "submodule.recurse", "true")
	inner.Remove(".")
	lib.Remove(".")
	config, s := r.Read(".git/config"), runner.State{Head: r.Head()}

	tree, w := next(t, r, runner.Work, s)
	clean := listing(t, w)
	equal(t, w.Read("vendor/lib/l")+w.Read("vendor/lib/inner/i")+w.Git("status", "--porcelain"), "11")
	must(tree.NeedsSetup(ctx, []string{"make"}, nil))
	w.Write("vendor/lib/built", "")
	ok(t, tree.SetupDone(ctx))
	equal(t, tree.Made(), []string{"vendor/lib/built"})
	equal(t, must(tree.Changed(ctx, "")), false)

	w.In("vendor/lib/inner").Commit("Mine", "i", "2")
	w.Write("vendor/lib/new", "", "unused/stray", "")
	equal(t, must(tree.Changed(ctx, "")), true)
	snap := must(r.Open().Snapshot(ctx, w.Dir, s.Head, tree.Made(), "Attempt"))
	equal(t, snap.Unsaved, []string{"unused/stray", "vendor/lib/inner/i", "vendor/lib/new"})

	tree, w = next(t, r, runner.Work, s)
	equal(t, must(tree.NeedsSetup(ctx, []string{"make"}, nil)), false)
	w.Remove("vendor/lib/built")
	equal(t, listing(t, w), clean)
	equal(t, w.Git("status", "--porcelain"), "")
	ok(t, pool(r).Release("owner"))
	ok(t, pool(r).Trim(ctx, 0))
	equal(t, r.Read(".git/config"), config)
	equal(t, r.Git("status", "--porcelain"), "")
}

func TestLFSFilesAreCheckedOut(t *testing.T) {
	t.Parallel()
	r := gittest.Empty(t)
	r.Need("git-lfs")
	r.Git("lfs", "install", "--skip-repo")
	head := r.Commit("Start", ".gitattributes", "*.bin filter=lfs -text", "a.bin", "large")
	tree, w := next(t, r, runner.Check, runner.State{Head: head})
	equal(t, listing(t, w), ".gitattributes=*.bin filter=lfs -text a.bin=large")
	equal(t, must(tree.Changed(t.Context(), head)), false)
}
