package git_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/verify"
)

func TestMergeAndRevert(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "é a", "1\n", "b", "1\n")
	r.Git("config", "merge.conflictStyle", "diff3")
	one, two, clash := aside(r, writing("é a", "2\n")), aside(r, writing("b", "2\n")), aside(r, writing("é a", "3\n"))
	repo := r.Open()

	clean := must(repo.Merge(ctx, one, two))
	equal(t, len(clean.Conflicts), 0)
	equal(t, changed(r, "HEAD", clean.Tree), "M b, M é a")
	conflict := must(repo.Merge(ctx, one, clash))
	equal(t, conflict.Conflicts, []string{"é a"})
	contains(t, r.Git("show", conflict.Tree+":é a"), "<<<<<<<", "2\n=======\n3\n>>>>>>>")
	if _, err := repo.Merge(ctx, one, "nothing"); err == nil {
		t.Error("merged a commit that does not exist")
	}

	tip := must(repo.CommitTree(ctx, clean.Tree, []string{one}, "# Both\n\nBody", false))
	equal(t, r.Git("log", "-1", "--format=%an %P %B", tip), "Test "+one+" # Both\n\nBody\n")
	equal(t, changed(r, "HEAD", must(repo.Revert(ctx, tip, one)).Tree), "M b")
	later := must(repo.CommitTree(ctx, clash+"^{tree}", []string{tip}, "Later", true))
	equal(t, must(repo.Revert(ctx, later, one)).Conflicts, []string{"é a"})
	equal(t, r.Git("status", "--porcelain"), "")
}

func TestOverlayAndWithFile(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "code", "1", "test/old", "1", "run", "#!/bin/sh\n", "flat", "")
	work := aside(r, func(w *gittest.Repo) {
		w.Remove("test/old")
		w.Remove("flat")
		w.Write("code", "2", "test/new", "1", "flat/t", "")
	})
	repo := r.Open()
	equal(t, changed(r, "HEAD", must(repo.Overlay(ctx, "HEAD", work, []string{"test", "flat/t", "absent"}))), "D flat, A flat/t, A test/new, D test/old")
	tree := must(repo.WithFile(ctx, "HEAD", "run", []byte("new")))
	tree = must(repo.WithFile(ctx, tree, "docs/é.md", nil))
	equal(t, changed(r, "HEAD", tree), "A docs/é.md, M run")
	equal(t, must(repo.Entries(ctx, tree, "run"))[0].Mode, "100755")
	for _, path := range []string{"../x", "/x", ".git/config", "test", "."} {
		if _, err := repo.WithFile(ctx, "HEAD", path, nil); err == nil {
			t.Errorf("wrote %q", path)
		}
	}
}

func TestChangesAndDiff(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "in/moved", strings.Repeat("line\n", 9), "edit", "a\n\nb\n", "gone", "x\n", "mode", "m\n")
	base := r.Head()
	r.Git("mv", "in/moved", ":out é")
	r.Remove("gone")
	r.Link("link", "edit")
	ok(t, os.Chmod(r.Path("mode"), 0o755))
	head := r.Commit("Work", "edit", "a\n\nhidden\n", "image", "\x00\x01", ".gitattributes", "* binary\n")
	for _, s := range [][2]string{
		{"diff.noprefix", "true"},
		{"color.ui", "always"},
		{"color.diff", "always"},
		{"diff.external", "false"},
		{"diff.renames", "false"},
		{"diff.suppressBlankEmpty", "true"},
		{"core.bigFileThreshold", "1"},
		{"diff.default.binary", "true"},
	} {
		r.Git("config", s[0], s[1])
	}
	r.Write(".git/info/attributes", "edit -diff\n")
	r.Env = append(r.Env, "GIT_EXTERNAL_DIFF=false", "GIT_DIFF_OPTS=-u0")
	repo := r.Open()
	equal(t, must(repo.Changes(ctx, base, head)), []verify.Change{
		{Kind: verify.Added, Path: ".gitattributes", Plus: 1},
		{Kind: verify.Renamed, Path: ":out é", From: "in/moved"},
		{Kind: verify.Modified, Path: "edit", Plus: 1, Minus: 1},
		{Kind: verify.Deleted, Path: "gone", Minus: 1},
		{Kind: verify.Added, Path: "image", Binary: true},
		{Kind: verify.Added, Path: "link", Plus: 1, Special: true},
		{Kind: verify.Modified, Path: "mode", Special: true},
	})
	var all, one strings.Builder
	ok(t, repo.Diff(ctx, &all, base, head))
	contains(t, all.String(), "--- a/edit\n+++ b/edit\n@@ -1,3 +1,3 @@\n a\n \n-b\n+hidden\n", "rename to :out é\n", "b/image differ")
	ok(t, repo.Diff(ctx, &one, base, head, ":out é", "*"))
	equal(t, strings.Count(one.String(), "diff --git"), 1)
}

func TestDirtyAndFingerprint(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "a", "1", "b", "1", "c", "1", ".gitignore", "*.log\n")
	r.Git("config", "status.showUntrackedFiles", "no")
	r.Git("config", "status.branch", "true")
	r.Git("mv", "b", "é b")
	r.Write("a", "2", "new/file", "", "x.log", "", ".foreman/ledger.md", "")
	repo := r.Open()
	equal(t, must(repo.Dirty(ctx)), []string{"a", "b", "new/file", "é b"})

	var before git.Fingerprint
	ok(t, json.Unmarshal(must(json.Marshal(must(repo.Fingerprint(ctx)))), &before))
	equal(t, []string{before.Head, before.Branch}, []string{r.Head(), "main"})
	r.Write(".foreman/ledger.md", "more")
	equal(t, len(must(repo.Fingerprint(ctx)).Since(before)), 0)
	r.Write("a", "33")
	r.Remove("c")
	r.Remove("new")
	equal(t, must(repo.Fingerprint(ctx)).Since(before), []string{"a", "c", "new/file"})
	r.Git("switch", "-c", "other")
	equal(t, must(repo.Fingerprint(ctx)).Since(before)[0], "HEAD")
}

func TestIgnored(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, ".gitignore", ".env\n.env.local\n/node_modules\n*.log\n", ".env.example", "", "apps/web/main", "")
	r.Write(".env", "", "apps/web/.env.local", "", "apps/new/.env", "", "node_modules/x/.env", "", "apps/node_modules/.env", "", "a.log", "", ".env.new", "")
	equal(t, must(r.Open().Ignored(t.Context(), ".env*")), []string{".env", "apps/new/.env", "apps/web/.env.local"})
}

func TestChangesFromALinkedWorktree(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Git("pack-refs", "--all")
	w := linked(r, "linked")
	w.Commit("Work", "new", "1\n")
	equal(t, must(w.Open().Changes(t.Context(), "main", "HEAD")), []verify.Change{{Kind: verify.Added, Path: "new", Plus: 1}})
}
