package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

const (
	signer = "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho SIGNATURE\n"
	refuse = "#!/bin/sh\necho 'gpg failed to sign the data'\nexit 1\n"
)

func signWith(r *gittest.Repo, script string) {
	r.In(r.Home).Write("signer", script)
	r.Git("config", "gpg.program", filepath.Join(r.Home, "signer"))
	r.Git("config", "commit.gpgSign", "yes")
}

func TestCommitTreeSigning(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := gittest.New(t)
	repo := r.Open()
	signWith(r, signer)
	contains(t, r.Git("cat-file", "commit", must(repo.CommitTree(ctx, "HEAD^{tree}", nil, "Signed", true))), "gpgsig SIGNATURE")
	signWith(r, refuse)
	_, err := repo.CommitTree(ctx, "HEAD^{tree}", nil, "Signed", true)
	is(t, err, git.ErrSigning)
	must(repo.CommitTree(ctx, "HEAD^{tree}", nil, "Unsigned", false))
}

func TestCommitCommand(t *testing.T) {
	t.Parallel()
	const message = "#12: fix the café\n\n# Heading\n"
	hook := func(name, script string) func(*gittest.Repo) {
		return func(r *gittest.Repo) { r.Write(".git/hooks/"+name, script) }
	}
	ssh := func(key string) func(*gittest.Repo) {
		return func(r *gittest.Repo) {
			signWith(r, refuse)
			r.Git("config", "gpg.format", "ssh")
			r.Git("config", "gpg.ssh.program", filepath.Join(r.Home, "signer"))
			if key != "" {
				r.Git("config", "user.signingKey", key)
			}
		}
	}
	for name, c := range map[string]struct {
		arrange func(*gittest.Repo)
		want    git.FailureKind
	}{
		"plain":              {func(r *gittest.Repo) { r.Git("config", "commit.cleanup", "strip") }, ""},
		"post-commit fails":  {hook("post-commit", refuse), ""},
		"pre-commit":         {hook("pre-commit", refuse), git.HookRejected},
		"hook that runs git": {hook("pre-commit", "#!/bin/sh\ngit hook run commit-msg\ngit status\nexit 3\n"), git.HookRejected},
		"commit-msg":         {hook("commit-msg", refuse), git.MessageRejected},
		"prepare-commit-msg": {hook("prepare-commit-msg", refuse), git.MessageRejected},
		"gpg":                {func(r *gittest.Repo) { signWith(r, refuse) }, git.SigningFailed},
		"no gpg":             {func(r *gittest.Repo) { r.Git("config", "commit.gpgSign", "true") }, git.SigningFailed},
		"ssh":                {ssh("key"), git.SigningFailed},
		"no ssh key":         {ssh(""), git.SigningFailed},
		"nothing staged":     {func(r *gittest.Repo) { r.Git("reset") }, git.OtherFailure},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t)
			writing("new", "")(r)
			c.arrange(r)
			home := r.In(r.Home)
			home.Write("message", message)
			argv, env := git.CommitCommand(home.Path("message"), home.Path("trace"))
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Dir, cmd.Env = r.Dir, append(r.Env, env...)
			out, err := cmd.CombinedOutput()
			if c.want == "" {
				ok(t, err)
				equal(t, r.Git("log", "-1", "--format=%B"), message)
			} else if got := git.CommitFailure(home.Path("trace"), string(out)); err == nil || got.Kind != c.want {
				t.Errorf("got %+v (%v), want %s", got, err, c.want)
			}
		})
	}
}

func TestHooks(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\n"
	r := gittest.New(t, ".husky/commit-msg", "commitlint\n", "tracked/pre-commit", script)
	repo := r.Open()
	last := must(repo.Hooks(t.Context()))
	equal(t, len(last.Names), 0)
	for _, step := range []struct {
		what   string
		do     func()
		names  []string
		differ bool
	}{
		{"a new hook", func() { r.Write(".git/hooks/pre-commit", script) }, []string{"pre-commit"}, true},
		{"an edit", func() { r.Write(".git/hooks/pre-commit", script+"exit 0\n") }, []string{"pre-commit"}, true},
		{"a lost mode", func() { ok(t, os.Chmod(r.Path(".git/hooks/pre-commit"), 0o644)) }, nil, true},
		{"hooks off", func() { r.Git("config", "core.hooksPath", os.DevNull) }, nil, true},
		{"another folder", func() { r.Git("config", "core.hooksPath", "tracked") }, []string{"pre-commit"}, true},
		{"a tracked edit", func() { r.Commit("Edit", "tracked/pre-commit", script+":\n") }, []string{"pre-commit"}, false},
		{"husky", func() {
			r.Write(".husky/_/.gitignore", "*", ".husky/_/h", "", ".husky/_/pre-commit", script, ".husky/_/commit-msg", script)
			r.Git("config", "core.hooksPath", ".husky/_")
		}, []string{"commit-msg"}, true},
		{"husky's runner", func() { r.Write(".husky/_/h", "exit 0") }, []string{"commit-msg"}, true},
	} {
		step.do()
		now := must(repo.Hooks(t.Context()))
		equal(t, now.Names, step.names)
		if differ := now.Sum != last.Sum; differ != step.differ {
			t.Errorf("after %s: the sum changed: %t", step.what, differ)
		}
		last = now
	}
}
