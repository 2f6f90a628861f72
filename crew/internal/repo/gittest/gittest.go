// Package gittest makes repositories for tests, each with its own home and an empty environment.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
)

// Repo is a checkout. Its methods fail the test on any error.
type Repo struct {
	Dir  string
	Home string
	Bin  string   // the only folder on PATH
	Env  []string // all that git is given
	t    testing.TB
}

// New returns a repository on branch main with one commit of files, given as path, content, and so
// on. With none it holds a README.md.
func New(t testing.TB, files ...string) *Repo {
	t.Helper()
	r := Empty(t)
	if len(files) == 0 {
		files = []string{"README.md", "# Sample\n"}
	}
	r.Commit("Start", files...)
	return r
}

// Empty returns a repository on branch main with no commits. Its path has a space and an accent.
func Empty(t testing.TB) *Repo {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{Dir: filepath.Join(top, "the café"), Home: filepath.Join(top, "home"), Bin: filepath.Join(top, "bin"), t: t}
	r.Env = []string{"HOME=" + r.Home, "PATH=" + r.Bin, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + top}
	for _, dir := range []string{r.Dir, r.Home, r.Bin} {
		r.must(os.Mkdir(dir, 0o755))
	}
	// git's own shell scripts need the text tools.
	for _, tool := range []string{"git", "sh", "basename", "cat", "chmod", "dirname", "grep", "mkdir", "rm", "sed", "uname"} {
		r.Need(tool)
	}
	r.In(r.Home).Write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\nuseConfigOnly = true\n[core]\nfsync = none\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	return r
}

// Need puts one of the machine's programs on PATH, or skips the test if there is none.
func (r *Repo) Need(tool string) {
	r.t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil {
		r.t.Skipf("%s is not installed", tool)
	}
	r.must(os.Symlink(path, filepath.Join(r.Bin, tool)))
}

// In returns the same Repo for another folder, absolute or relative to Dir.
func (r *Repo) In(dir string) *Repo {
	c := *r
	c.Dir = r.Path(dir)
	return &c
}

// Open opens the checkout as foreman does.
func (r *Repo) Open() *git.Repo {
	r.t.Helper()
	repo, err := git.OpenEnv(r.t.Context(), r.Dir, r.Env)
	r.must(err)
	return repo
}

// Git runs plain git and returns its output without the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Try is Git for a command that may fail. The output of a failure includes stderr.
func (r *Repo) Try(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), "git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		out = append(out, stderr.Bytes()...)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Commit writes files, commits all that is not ignored, and returns the commit.
func (r *Repo) Commit(message string, files ...string) string {
	r.t.Helper()
	r.Write(files...)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", message)
	return r.Head()
}

// Head returns the commit that is checked out.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("rev-parse", "HEAD")
}

// Path returns the absolute form of a path in the checkout.
func (r *Repo) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// Write writes files, given as path, content, and so on. One that starts with #! is executable.
func (r *Repo) Write(files ...string) {
	r.t.Helper()
	for i := 0; i < len(files); i += 2 {
		path, content, mode := r.Path(files[i]), files[i+1], os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		r.must(os.MkdirAll(filepath.Dir(path), 0o755))
		r.must(os.WriteFile(path, []byte(content), mode))
	}
}

// Read returns a file's content.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.must(err)
	return string(data)
}

// Has reports whether anything is at a path.
func (r *Repo) Has(name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}

// Remove deletes a path and all beneath it.
func (r *Repo) Remove(name string) {
	r.t.Helper()
	r.must(os.RemoveAll(r.Path(name)))
}

// Link makes name a symlink to target.
func (r *Repo) Link(name, target string) {
	r.t.Helper()
	r.must(os.Symlink(target, r.Path(name)))
}

// AddSubmodule commits other as a submodule at path.
func (r *Repo) AddSubmodule(path string, other *Repo) {
	r.t.Helper()
	r.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", other.Dir, path)
	r.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive")
	r.Commit("Add " + path)
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
