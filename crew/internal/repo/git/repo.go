package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The states of a repository that callers branch on.
var (
	ErrNoRepo   = errors.New("not in a git checkout")
	ErrDetached = errors.New("HEAD is detached: switch to the branch that should get the work (git switch BRANCH)")
	ErrNoCommit = errors.New("no such commit")
)

// Repo is one checkout of a repository. It is safe for concurrent use.
type Repo struct {
	Root    string // the top of the checkout
	Common  string // the git directory that all worktrees share
	First   string // Common before the repository was first renamed; empty unless the caller knows
	Current string // the branch when Open ran; empty if HEAD was detached

	gitDir string
	env    []string
	pin    []string // variables that fix the git directory, work tree and index
	config []string
	held   []*os.File
	peeled *peeled
}

// Open finds the checkout that holds dir, with one git process.
func Open(ctx context.Context, dir string) (*Repo, error) {
	return OpenEnv(ctx, dir, os.Environ())
}

// OpenEnv is Open with the environment that git will run in.
func OpenEnv(ctx context.Context, dir string, env []string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{Root: dir, env: Scrub(env), peeled: &peeled{}}
	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-dir")
	var failed *Error
	if errors.As(err, &failed) && (strings.Contains(failed.Stderr, "not a git repository") || strings.Contains(failed.Stderr, "in a work tree")) {
		return nil, fmt.Errorf("%s is %w: change to your project, or run git init", dir, ErrNoRepo)
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	switch {
	case strings.HasPrefix(out, "--"): // an old git echoes the option that it does not know
		return nil, fmt.Errorf("this git is too old: install git %s or newer", minVersion)
	case len(lines) != 3:
		return nil, fmt.Errorf("the path of %q holds a line break: rename it", dir)
	}
	r.Root, r.Common, r.gitDir = lines[0], lines[1], lines[2]
	// rev-parse cannot name a branch that has no commits, but HEAD can, unless refs are in a reftable.
	head, err := os.ReadFile(r.HeadFile())
	name, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "+heads)
	if err != nil || name == ".invalid" {
		if r.Current, err = r.Branch(ctx); err != nil && !errors.Is(err, ErrDetached) {
			return nil, err
		}
	} else if attached {
		r.Current = name
	}
	return r, nil
}

// In returns the repository as seen from dir, the top of another checkout. If dir has stopped being
// one, commands fail rather than find a repository above it.
func (r *Repo) In(dir string) *Repo {
	return r.Over(filepath.Join(dir, ".git"), dir)
}

// Over pairs a git directory with a folder of working files, whatever the folder's own .git says.
func (r *Repo) Over(gitDir, dir string) *Repo {
	pin := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dir}
	return &Repo{Root: dir, Common: r.Common, gitDir: gitDir, env: r.env, held: r.held, peeled: r.peeled, pin: pin}
}

// WithIndex returns the checkout with another index file, which is never sparse.
func (r *Repo) WithIndex(file string) *Repo {
	c := *r
	c.pin = append(slices.Clip(r.pin), "GIT_INDEX_FILE="+file)
	c.config = []string{"core.sparseCheckout=false", "index.sparse=false"}
	return &c
}

// Holding returns the checkout with git processes that inherit a locked file, so that one that
// outlives a killed foreman keeps the next from working beside it.
func (r *Repo) Holding(lock *os.File) *Repo {
	c := *r
	c.held = append(slices.Clip(r.held), lock)
	return &c
}

// Dir returns the git directory of the checkout at root, without running git.
func Dir(root string) (string, error) {
	dotGit := filepath.Join(root, ".git")
	if info, err := os.Stat(dotGit); err != nil {
		return "", err
	} else if info.IsDir() {
		return dotGit, nil
	}
	data, err := os.ReadFile(dotGit)
	if err != nil {
		return "", err
	}
	dir, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), "gitdir: ")
	if !ok {
		return "", fmt.Errorf("%s does not name a git directory", dotGit)
	}
	return resolvePath(root, dir), nil
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// Branch returns the branch that is checked out now, or ErrDetached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if saidNo(err) {
		return "", ErrDetached
	}
	return strings.TrimPrefix(ref, heads), err
}

// setting returns a config value, which is empty if it is not set.
func (r *Repo) setting(ctx context.Context, kind, key string) (string, error) {
	value, err := r.Exec(ctx, Cmd{Args: []string{"config", "--type=" + kind, "--get", key}, Hooks: true})
	if saidNo(err) {
		return "", nil
	}
	return value, err
}

// operands refuses a revision or name that is empty or that git would take for a flag.
func operands(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '-' || name[0] == '^' || strings.ContainsAny(name, "\x00\n") {
			return fmt.Errorf("%w: %q is not a name that git accepts", ErrNoCommit, name)
		}
	}
	return nil
}

// HeadFile returns the file that changes when another branch is checked out, unless refs are in a reftable.
func (r *Repo) HeadFile() string { return filepath.Join(r.gitDir, "HEAD") }
