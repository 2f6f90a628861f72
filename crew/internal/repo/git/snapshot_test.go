package git_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

// changed lists a commit's changes as "M path" and the like.
func changed(r *gittest.Repo, from, to string) string {
	out := r.Git("-c", "core.quotePath=false", "diff-tree", "-r", "--name-status", from, to)
	return strings.NewReplacer("\t", " ", "\n", ", ").Replace(out)
}

func TestSnapshot(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		work func(w *gittest.Repo)
		want string
	}{
		"nothing": {func(*gittest.Repo) {}, ""},
		"plain edits": {func(w *gittest.Repo) {
			w.Write("a", "2", "né w/[x] *.txt", "\x00\xff", "-f", "", "new.log", "")
			w.Remove("dir/b")
		}, "A -f, M a, D dir/b, A né w/[x] *.txt"},
		"a tracked file that is ignored": {func(w *gittest.Repo) { w.Write("kept.log", "2") }, "M kept.log"},
		"commits on another branch": {func(w *gittest.Repo) {
			w.Git("switch", "-c", "elsewhere")
			w.Commit("Mine", "a", "2")
			w.Write("c", "")
		}, "M a, A c"},
		"staged and then undone": {func(w *gittest.Repo) {
			writing("a", "2", ".env", "secret")(w)
			w.Write("a", "1")
			w.Git("rm", "--cached", "kept.log")
		}, ""},
		"hidden edits": {func(w *gittest.Repo) {
			w.Git("update-index", "--skip-worktree", "a")
			w.Git("update-index", "--assume-unchanged", "dir/b", "kept.log")
			w.Write("a", "2", "dir/b", "2")
			w.Remove("kept.log")
		}, "M a, M dir/b, D kept.log"},
		"a copied file un-ignored": {func(w *gittest.Repo) {
			w.Write(".gitignore", "!.env\n", ".env", "secret", "deps/x/y", "")
		}, "M .gitignore"},
		"nested repositories": {func(w *gittest.Repo) {
			for _, dir := range []string{"empty", "full", "full/deeper", "dir"} {
				w.Git("init", "--template=", dir)
				w.Write(dir+"/f", "")
			}
			w.In("full/deeper").Commit("Inner")
		}, "A dir/f, A empty/f, A full/deeper/f, A full/f"},
		"a file becomes a repository": {func(w *gittest.Repo) {
			w.Remove("a")
			w.Git("init", "--template=", "a")
			w.In("a").Commit("Inner", "f", "")
		}, "D a, A a/f"},
		"a folder becomes a symlink": {func(w *gittest.Repo) {
			w.Remove("dir")
			w.Write("other/b", "1")
			w.Link("dir", "other")
		}, "A dir, D dir/b, A other/b"},
		"modes and types": {func(w *gittest.Repo) {
			ok(t, os.Chmod(w.Path("a"), 0o755))
			w.Remove("dir/b")
			w.Link("dir/b", "/nowhere")
			w.Remove("kept.log")
			ok(t, syscall.Mkfifo(w.Path("kept.log"), 0o600))
		}, "M a, T dir/b, D kept.log"},
		"a sparse checkout": {func(w *gittest.Repo) {
			w.Git("sparse-checkout", "set", "--sparse-index", "elsewhere")
			w.Write("outside/c", "")
		}, "A outside/c"},
		"a split index": {func(w *gittest.Repo) {
			w.Git("update-index", "--split-index")
			w.Write("a", "2")
		}, "M a"},
		"a damaged index": {func(w *gittest.Repo) {
			w.Write("a", "2", w.Git("rev-parse", "--git-path", "index"), "junk")
		}, "M a"},
		"a merge in conflict": {func(w *gittest.Repo) {
			theirs := w.Commit("Theirs", "a", "2")
			w.Git("checkout", "HEAD~")
			w.Commit("Ours", "a", "3")
			_, _ = w.Try("merge", theirs)
		}, "M a"},
		"no .git": {func(w *gittest.Repo) {
			w.Remove(".git")
			w.Write("a", "2")
		}, "M a"},
		"another .git": {func(w *gittest.Repo) {
			w.Remove(".git")
			w.Git("init", "--template=")
			w.Commit("Mine", "a", "2")
		}, "M a"},
		"no identity, and signing that fails": {func(w *gittest.Repo) {
			w.Git("config", "--global", "--unset", "user.name")
			signWith(w, "#!/bin/sh\nexit 1\n")
			w.Write("a", "2")
		}, "M a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.Empty(t)
			writing("kept.log", "1")(r)
			base := r.Commit("Start", "a", "1", "dir/b", "1", ".gitignore", "*.log\n.env\ndeps\n")
			w := linked(r, "work")
			c.work(w)
			snap := must(r.Open().Snapshot(t.Context(), w.Dir, base, []string{".env", "deps"}, "Attempt"))
			equal(t, changed(r, base, snap.Commit), c.want)
			equal(t, r.Git("log", "-1", "--format=%P %T %s", snap.Commit), base+" "+snap.Tree+" Attempt")
		})
	}
}

func TestSnapshotOfADeletedFolder(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	_, err := r.Open().Snapshot(t.Context(), r.Path("gone"), "HEAD", nil, "Attempt")
	is(t, err, fs.ErrNotExist)
}

func TestSnapshotLeavesTheCheckoutAloneAndRereadsNothing(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "old", "1", "edited", "1", ".gitattributes", "old filter=spy\n")
	ok(t, os.Chtimes(r.Path("old"), time.Time{}, time.Now().Add(-time.Hour)))
	writing("staged", "1", "old", "1")(r)
	ok(t, os.Chtimes(r.Path("old"), time.Time{}, time.Now().Add(-time.Hour)))
	r.Git("update-index", "--refresh")
	r.Write("edited", "2", ".git/hooks/post-index-change", "#!/bin/sh\n: >\"$HOME/ran\"\n")
	r.Git("config", "core.fsmonitor", ".git/hooks/post-index-change")
	index := r.Read(".git/index")
	r.Git("config", "filter.spy.clean", `: >"$HOME/ran"; cat`)
	snap := must(r.Open().Snapshot(t.Context(), r.Dir, "HEAD", nil, "Review"))
	equal(t, r.In(r.Home).Has("ran"), false)
	equal(t, r.Read(".git/index") == index, true)
	equal(t, changed(r, "HEAD", snap.Commit), "M edited, A staged")
}

func TestSnapshotKeepsAFileCommittedAgainstItsAttributes(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "dos.txt", "a\r\n")
	r.Write(".gitattributes", "*.txt text\n")
	r.Git("add", ".gitattributes")
	r.Git("commit", "-m", "Attributes")
	w := linked(r, "work")
	w.Write("dos.txt", "a\r\n", "new.txt", "b\r\n")
	snap := must(r.Open().Snapshot(t.Context(), w.Dir, "HEAD", nil, "Attempt"))
	equal(t, changed(r, "HEAD", snap.Commit), "A new.txt")
	equal(t, r.Git("show", snap.Commit+":new.txt"), "b")
}

func TestLFS(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.Empty(t)
	r.Need("git-lfs")
	r.Git("lfs", "install", "--skip-repo")
	r.Commit("Start", ".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin", "old")
	repo := r.Open()
	equal(t, len(repo.Preflight(ctx)), 0)
	w := linked(r, "work")
	w.Write("new.bin", "large")
	snap := must(repo.Snapshot(ctx, w.Dir, "HEAD", nil, "Attempt"))
	equal(t, changed(r, "HEAD", snap.Commit), "A new.bin")
	contains(t, r.Git("show", snap.Commit+":new.bin"), "oid sha256:")
	ok(t, repo.Land(ctx, "main", snap.Commit))
	equal(t, r.Read("new.bin"), "large")
	equal(t, r.Git("status", "--porcelain")+w.Git("status", "--porcelain"), "?? new.bin")
	equal(t, r.Has(".git/dev"), false)

	remote := filepath.Join(r.Home, "remote.git")
	r.Git("init", "--bare", "--template=", remote)
	r.Git("remote", "add", "origin", "file://"+remote)
	ok(t, repo.Push(ctx, "origin", snap.Commit, "main"))
	equal(t, len(must(filepath.Glob(remote+"/lfs/objects/*/*/*"))), 2)
}

func TestSnapshotOfSubmodules(t *testing.T) {
	t.Parallel()
	lib := gittest.New(t, "f", "1\n")
	published := lib.Commit("Later", "f", "2\n")
	lib.Git("tag", "v2")
	lib.Git("reset", "--hard", "HEAD~")
	r := gittest.New(t)
	r.AddSubmodule("lib", lib)
	repo, sub := r.Open(), r.In("lib")
	recorded := sub.Head()
	snapshot := func(dir string) git.Snap { return must(repo.Snapshot(t.Context(), dir, "HEAD", nil, "Attempt")) }

	clean := snapshot(r.Dir)
	equal(t, []any{changed(r, "HEAD", clean.Commit), clean.Patch, len(clean.Unsaved)}, []any{"", "", 0})

	sub.Commit("Local", "f", "3\n")
	sub.Write("new", "\x00")
	edited := snapshot(r.Dir)
	equal(t, changed(r, "HEAD", edited.Commit), "")
	equal(t, edited.Unsaved, []string{"lib/f", "lib/new"})
	sub.Remove("new")
	sub.Git("checkout", recorded)
	r.Git("apply", edited.Patch)
	equal(t, sub.Read("f")+sub.Read("new"), "3\n\x00")

	sub.Remove("new")
	sub.Git("checkout", "--force", published)
	bumped := snapshot(r.Dir)
	equal(t, r.Git("rev-parse", bumped.Commit+":lib"), published)
	equal(t, len(bumped.Unsaved), 0)

	w := linked(r, "work")
	equal(t, snapshot(w.Dir).Tree, clean.Tree)
	w.Write("lib/stray", "x\n")
	equal(t, snapshot(w.Dir).Unsaved, []string{"lib/stray"})
}
