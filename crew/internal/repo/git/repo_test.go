package git_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

// must returns v. A panic fails the test at the caller's line, and lets calls nest.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t *testing.T, err error) {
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

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func as[E error](t *testing.T, err error) E {
	t.Helper()
	e, found := errors.AsType[E](err)
	if !found {
		t.Fatalf("got error %v, want a %T", err, e)
	}
	return e
}

func contains(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(got, w) {
			t.Errorf("%q is missing from:\n%s", w, got)
		}
	}
}

// linked adds a detached worktree beside the checkout.
func linked(r *gittest.Repo, name string) *gittest.Repo {
	w := r.In("../" + name)
	r.Git("worktree", "add", "--quiet", "--detach", w.Dir)
	return w
}

// aside makes a commit on top of HEAD without touching the checkout.
func aside(r *gittest.Repo, edit func(w *gittest.Repo)) string {
	w := linked(r, "aside")
	edit(w)
	commit := w.Commit("Work")
	r.Git("worktree", "remove", "--force", w.Dir)
	return commit
}

func writing(files ...string) func(*gittest.Repo) {
	return func(w *gittest.Repo) {
		w.Write(files...)
		for i := 0; i < len(files); i += 2 {
			w.Git("--literal-pathspecs", "add", "--force", "--", files[i])
		}
	}
}

func TestOpen(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a/b/c", "c")
	other := gittest.New(t)
	r.Env = append(r.Env, "GIT_DIR="+other.Path(".git"), "GIT_INDEX_FILE=/nowhere", "GIT_GLOB_PATHSPECS=1")
	repo := r.In("a/b").Open()
	equal(t, []string{repo.Root, repo.Common, repo.Current}, []string{r.Dir, r.Path(".git"), "main"})
	equal(t, len(must(repo.Dirty(t.Context()))), 0)

	w := linked(other, "linked")
	repo = w.Open()
	equal(t, []string{repo.Root, repo.Common, repo.Current}, []string{w.Dir, other.Path(".git"), ""})
	_, err := repo.Branch(t.Context())
	is(t, err, git.ErrDetached)
	w.Git("switch", "-c", "täsk/one")
	w.Git("tag", "täsk/one")
	equal(t, must(repo.Branch(t.Context())), "täsk/one")

	_, err = git.OpenEnv(t.Context(), other.Home, other.Env)
	is(t, err, git.ErrNoRepo)
	equal(t, gittest.Empty(t).Open().Current, "main")
}

func TestBrokenCheckoutIsNotTheRepositoryAboveIt(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "inner/file", "x")
	if _, err := r.Open().In(r.Path("inner")).Resolve(t.Context(), "HEAD"); err == nil {
		t.Error("found the outer repository")
	}
}

func TestReading(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t, "app/[id]/é.txt", "one\n\n", "app/i/é.txt", "two")
	first := r.Head()
	second := r.Commit("Café au lait\n\nBody.", "new\nline", "")
	third := r.Commit("Third")
	for _, s := range [][2]string{{"color.ui", "always"}, {"i18n.logOutputEncoding", "latin1"}, {"log.showSignature", "true"}, {"format.pretty", "raw"}} {
		r.Git("config", s[0], s[1])
	}
	r.Git("replace", second, first)
	repo := r.Open()
	equal(t, must(repo.Resolve(ctx, "main~1")), second)
	equal(t, must(repo.Tree(ctx, second)), must(repo.Tree(ctx, third)))
	equal(t, must(repo.Message(ctx, second)), "Café au lait\n\nBody.")
	equal(t, must(repo.Log(ctx, first, third)), []git.Commit{{ID: second, Subject: "Café au lait"}, {ID: third, Subject: "Third"}})
	equal(t, must(repo.Subjects(ctx, third, 2)), []string{"Third", "Café au lait"})
	equal(t, must(repo.Files(ctx, third)), []string{"app/[id]/é.txt", "app/i/é.txt", "new\nline"})
	equal(t, string(must(repo.Show(ctx, third, "app/[id]/é.txt"))), "one\n\n")
	equal(t, must(repo.MergeBase(ctx, second, third)), second)
	equal(t, must(repo.IsAncestor(ctx, first, third)), true)
	equal(t, must(repo.IsAncestor(ctx, third, first)), false)
	for _, path := range []string{"app", "app/i", "app/*", "nothing", "../x", ""} {
		_, err := repo.Show(ctx, third, path)
		is(t, err, fs.ErrNotExist)
	}
	for _, rev := range []string{"", "--all", "--output=x", "^main", "nothing", "main..main", strings.Repeat("1", 40), "main^{tree}"} {
		_, err := repo.Resolve(ctx, rev)
		is(t, err, git.ErrNoCommit)
	}
	_, err := repo.Run(ctx, "cat-file", "-p", "nothing")
	equal(t, as[*git.Error](t, err).Code, 128)
}

func TestACommandThatHangsIsEnded(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	_, err := r.Open().Exec(git.WithLimit(t.Context(), 50*time.Millisecond), git.Cmd{Args: []string{"hang"}, Config: []string{"alias.hang=!while :; do :; done"}})
	if err == nil || !strings.Contains(err.Error(), "git hang: it was still running after 50ms") {
		t.Errorf("got %v", err)
	}
}

func TestHeldLocks(t *testing.T) {
	t.Parallel()
	for lock, args := range map[string][]string{".git/index.lock": {"read-tree", "HEAD"}, ".git/config.lock": {"config", "a.b", "c"}} {
		t.Run(lock, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t)
			r.Write(lock, "")
			_, err := r.Open().Run(t.Context(), args...)
			contains(t, as[*git.LockError](t, err).Error(), lock, "delete the file")
		})
	}
}

func TestLocksOfTheUserDoNotStopReading(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	r.Write(".git/index.lock", "", ".git/config.lock", "", "new", "x")
	repo := r.Open()
	equal(t, len(repo.Preflight(ctx)), 0)
	equal(t, must(repo.Dirty(ctx)), []string{"new"})
	snap := must(repo.Snapshot(ctx, r.Dir, "HEAD", nil, "Review"))
	equal(t, must(repo.NewBranch(ctx, "run", snap.Commit)), "foreman/run")
}

func TestPreflight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arrange func(*gittest.Repo)
		want    string
	}{
		"sound":      {func(*gittest.Repo) {}, ""},
		"detached":   {func(r *gittest.Repo) { r.Git("switch", "--detach") }, "git switch"},
		"no commits": {func(r *gittest.Repo) { r.Git("switch", "--orphan", "new") }, "no commits"},
		"no name":    {func(r *gittest.Repo) { r.Git("config", "--global", "--unset", "user.name") }, "user.name"},
		"no lfs":     {func(r *gittest.Repo) { r.Commit("LFS", "art/.gitattributes", "*.psd filter=lfs -text\n") }, "git lfs install"},
		"lfs in a comment": {func(r *gittest.Repo) {
			r.Commit("LFS", ".gitattributes", "# *.psd filter=lfs\n", "notes", "*.psd filter=lfs\n")
		}, ""},
		"signing fails": {func(r *gittest.Repo) { signWith(r, "#!/bin/sh\nexit 2\n") }, "could not sign"},
		"signing works": {func(r *gittest.Repo) { signWith(r, signer) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t)
			c.arrange(r)
			problems := r.Open().Preflight(t.Context())
			if len(problems) != min(len(c.want), 1) {
				t.Fatalf("got %v, want %q", problems, c.want)
			}
			for _, p := range problems {
				contains(t, p.String(), c.want)
			}
		})
	}
}

func TestOldGit(t *testing.T) {
	r := gittest.New(t)
	repo := r.Open()
	t.Setenv("PATH", r.Home)
	contains(t, repo.Preflight(t.Context())[0].String(), "not on PATH", "2.38")
	r.In(r.Home).Write("git", "#!/bin/sh\necho 'git version 2.37.1 (Apple Git-137.1)'\n")
	contains(t, repo.Preflight(t.Context())[0].String(), "2.37.1", "too old", "2.38")
}

func TestNewBranch(t *testing.T) {
	t.Parallel()
	for want, taken := range map[string][]string{
		"foreman/run":   nil,
		"foreman/run-2": {"foreman/run"},
		"foreman/run-3": {"foreman/RUN", "foreman/run-2/x"},
		"foreman-run":   {"foreman"},
		"foreman-run-2": {"Foreman", "foreman-run"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t)
			r.Git("config", "core.logAllRefUpdates", "false")
			for _, name := range taken {
				r.Git("branch", name)
			}
			for range 2 {
				equal(t, must(r.Open().NewBranch(t.Context(), "run", "HEAD")), want)
			}
			equal(t, r.Git("rev-parse", want), r.Head())
		})
	}
}

func TestMoveRef(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	a, b, c := r.Head(), r.Commit("b"), r.Commit("c")
	r.Write(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n")
	repo := r.Open()
	name := must(repo.NewBranch(ctx, "run", a))
	r.Git("config", "core.hooksPath", "none")
	ok(t, repo.MoveRef(ctx, name, a, b))
	ok(t, repo.MoveRef(ctx, name, a, b))
	is(t, repo.MoveRef(ctx, name, a, c), git.ErrRefMoved)
	is(t, repo.MoveRef(ctx, name, "", c), git.ErrRefMoved)
	is(t, repo.MoveRef(ctx, "foreman/gone", a, c), git.ErrRefMoved)

	w := linked(r, "theirs")
	w.Git("switch", name)
	equal(t, as[*git.CheckedOutError](t, repo.MoveRef(ctx, name, b, c)).Dir, w.Dir)
	equal(t, as[*git.CheckedOutError](t, repo.DropRef(ctx, name)).Branch, name)
	ok(t, repo.MoveRef(ctx, name, a, b))
	w.Git("switch", "--detach")

	lock := r.Path(".git/refs/heads/foreman/run.lock")
	r.Write(lock, "")
	ok(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	ok(t, repo.MoveRef(ctx, "refs/heads/"+name, b, c))
	equal(t, r.Git("rev-parse", name), c)
}

func TestKeptRefs(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	repo := r.Open()
	for range 2 {
		ok(t, repo.Keep(ctx, "refs/foreman/r1/T1", r.Head()))
	}
	equal(t, must(repo.Refs(ctx, "refs/foreman/")), []git.Ref{{Name: "refs/foreman/r1/T1", Commit: r.Head()}})
	for range 2 {
		ok(t, repo.DropRef(ctx, "refs/foreman/r1/T1"))
	}
	equal(t, len(must(repo.Refs(ctx, "refs/foreman/"))), 0)
	r.Git("branch", "mine")
	if repo.Keep(ctx, "refs/heads/mine", "HEAD") == nil || repo.DropRef(ctx, "mine") == nil {
		t.Error("touched a branch of the user's")
	}
}

func TestPush(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	remote := r.In(filepath.Join(r.Home, "remote.git"))
	r.Git("init", "--bare", "--template=", remote.Dir)
	r.Git("remote", "add", "origin", remote.Dir)
	r.Git("config", "push.followTags", "true")
	r.Git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
	r.Git("tag", "-a", "v1", "-m", "v1")
	first, second := r.Head(), r.Commit("Second")
	repo := r.Open()
	for range 2 {
		ok(t, repo.Push(ctx, "origin", second, "foreman/run"))
	}
	contains(t, as[*git.Error](t, repo.Push(ctx, "origin", first, "foreman/run")).Stderr, "rejected")
	equal(t, remote.Git("show-ref"), second+" refs/heads/foreman/run")
	equal(t, must(repo.RemoteURL(ctx, "origin")), remote.Dir)
	_, err := repo.RemoteURL(ctx, "other")
	contains(t, err.Error(), "git remote add")
	equal(t, must(repo.DefaultBranch(ctx, "origin")), "main")
	r.Git("remote", "set-head", "origin", "foreman/run")
	equal(t, must(repo.DefaultBranch(ctx, "origin")), "foreman/run")
}

func TestOtherRepositoryShapes(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]func(origin *gittest.Repo) *gittest.Repo{
		"sha256": func(origin *gittest.Repo) *gittest.Repo {
			origin.Remove(".git")
			origin.Git("init", "--object-format=sha256", "--initial-branch=main")
			origin.Commit("Start")
			return origin
		},
		"a worktree of a bare clone": func(origin *gittest.Repo) *gittest.Repo {
			origin.Git("clone", "--bare", ".", "../bare.git")
			origin.In("../bare.git").Git("worktree", "add", "../main", "main")
			return origin.In("../main")
		},
		"a shallow, partial clone": func(origin *gittest.Repo) *gittest.Repo {
			origin.Git("config", "uploadpack.allowFilter", "true")
			origin.Git("clone", "--depth=1", "--filter=blob:none", "file://"+origin.Dir, "../clone")
			return origin.In("../clone")
		},
		"a submodule": func(origin *gittest.Repo) *gittest.Repo {
			outer := gittest.New(t)
			outer.AddSubmodule("lib", origin)
			return outer.In("lib")
		},
	} {
		r := shape(gittest.New(t))
		t.Run(name, func(t *testing.T) {
			ctx, repo, w := t.Context(), r.Open(), r.In(filepath.Join(r.Home, "work"))
			equal(t, len(repo.Preflight(ctx)), 0)
			r.Git("worktree", "add", "--detach", w.Dir)
			w.Write("README.md", "new\n")
			snap := must(repo.Snapshot(ctx, w.Dir, "HEAD", nil, "Attempt"))
			equal(t, must(repo.Changes(ctx, "HEAD", snap.Commit))[0].Minus, 1)
			ok(t, repo.Land(ctx, "main", snap.Commit))
			equal(t, r.Read("README.md")+r.Git("status", "--porcelain"), "new\n")
		})
	}
}
