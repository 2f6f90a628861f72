package git_test

import (
	"io/fs"
	"maps"
	"os"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

// picture returns every working file, with what is staged and stashed.
func picture(t *testing.T, r *gittest.Repo) map[string]string {
	t.Helper()
	files := map[string]string{"(staged)": r.Git("diff-index", "--cached", "HEAD"), "(stash)": r.Git("stash", "list")}
	ok(t, fs.WalkDir(os.DirFS(r.Dir), ".", func(name string, d fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if err == nil && !d.IsDir() {
			files[name] = r.Read(name)
		}
		return err
	}))
	return files
}

func TestLand(t *testing.T) {
	t.Parallel()
	write := func(files ...string) func(*gittest.Repo) { return func(r *gittest.Repo) { r.Write(files...) } }
	for name, c := range map[string]struct {
		arrange func(*gittest.Repo)
		kind    git.RefusalKind
		path    string
	}{
		"work elsewhere, and hostile settings": {arrange: func(r *gittest.Repo) {
			writing("other", "staged")(r)
			r.Write("other", "unstaged", "untracked", "", "my.log", "", ".git/hooks/post-merge", "#!/bin/sh\n: >hooked\n")
			r.Git("config", "merge.autoStash", "true")
			r.Git("config", "merge.verifySignatures", "true")
			r.Git("config", "merge.ff", "false")
			r.Git("config", "branch.main.mergeOptions", "--squash -s ours")
		}},
		"an unstaged edit":                                {write("é a", "mine"), git.InTheWay, "é a"},
		"a staged edit":                                   {writing("é a", "mine"), git.InTheWay, "é a"},
		"an unstaged deletion":                            {func(r *gittest.Repo) { r.Remove("é a") }, git.InTheWay, "é a"},
		"an untracked file":                               {write("new/file", "mine"), git.InTheWay, "new/file"},
		"an ignored file":                                 {write("out.log", "mine"), git.InTheWay, "out.log"},
		"an ignored folder where a file goes":             {write("out.log/x", "mine"), git.InTheWay, "out.log"},
		"an ignored file where a folder goes":             {write("dir.log", "mine"), git.InTheWay, "dir.log"},
		"a staged file where a folder goes":               {writing("new", "mine"), git.InTheWay, "new"},
		"a staged folder where a file goes":               {writing("out.log/x", "mine"), git.InTheWay, "out.log/x"},
		"an ignored file in a folder that becomes a file": {write("was/x.log", "mine"), git.InTheWay, "was"},
		"a hidden edit": {func(r *gittest.Repo) {
			r.Git("update-index", "--skip-worktree", "é a")
			r.Write("é a", "mine")
		}, git.InTheWay, "é a"},
		"a moved branch": {func(r *gittest.Repo) { r.Commit("Mine") }, git.Diverged, ""},
		"another branch": {func(r *gittest.Repo) { r.Git("switch", "-c", "else") }, git.NotCheckedOut, ""},
		"a held index":   {write(".git/index.lock", ""), git.Locked, ".git/index.lock"},
		"a held branch":  {write(".git/refs/heads/main.lock", ""), git.Locked, "main.lock"},
		"a held HEAD":    {write(".git/HEAD.lock", ""), git.Locked, "HEAD.lock"},
		"a merge": {func(r *gittest.Repo) {
			r.Git("merge", "--no-ff", "--no-commit", aside(r, writing("x", "")))
		}, git.InProgress, ""},
		"a rebase": {func(r *gittest.Repo) { _, _ = r.Try("rebase", "--root", "--exec", "exit 1") }, git.InProgress, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t, "é a", "1", "other", "1", "was/f", "", ".gitignore", "*.log\n")
			incoming := map[string]string{"é a": "2", "new/file": "2", "out.log": "2", "dir.log/f": "2", "was": "2"}
			commit := aside(r, func(w *gittest.Repo) {
				w.Remove("was")
				for path, content := range incoming {
					writing(path, content)(w)
				}
			})
			c.arrange(r)
			want, tip := picture(t, r), r.Git("rev-parse", "main")
			err := r.Open().Land(t.Context(), "main", commit)
			if c.kind == "" {
				ok(t, err)
				ok(t, r.Open().Land(t.Context(), "main", commit))
				maps.Copy(want, incoming)
				delete(want, "was/f")
				tip = commit
			} else {
				equal(t, as[*git.Refusal](t, err).Kind, c.kind)
				contains(t, err.Error(), c.path)
			}
			equal(t, picture(t, r), want)
			equal(t, r.Git("rev-parse", "main"), tip)
		})
	}
}

func TestLandInAnotherWorktree(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	w := linked(r, "feature")
	w.Git("switch", "-c", "a=b")
	commit := aside(r, writing("new", "1"))
	ok(t, r.Open().Land(t.Context(), "a=b", commit))
	equal(t, []any{w.Head(), w.Has("new"), r.Has("new")}, []any{commit, true, false})
}

func TestLandAfterOneThatWasCutShort(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1", "gone/f", "1")
	commit := aside(r, func(w *gittest.Repo) {
		w.Remove("gone")
		w.Write("a", "2", "gone", "2")
	})
	r.Git("read-tree", "--reset", "-u", commit)
	ok(t, r.Open().Land(t.Context(), "main", commit))
	equal(t, r.Head()+r.Git("status", "--porcelain"), commit)
}
