// Package local is the runner for the user's own machine. Its workspaces are git worktrees
// from a pool (package trees), and each command runs under a supervisor (package step).
package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/isolate"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
)

type localRunner struct {
	*trees.Pool
	repo      *git.Repo
	stateHome string
	cacheDir  string
}

// New returns the runner of a repository, which keeps its worktrees under stateHome. It creates nothing yet.
func New(repo *git.Repo, stateHome, cacheDir string) runner.Runner {
	return &localRunner{Pool: trees.Open(repo, stateHome), repo: repo, stateHome: stateHome, cacheDir: cacheDir}
}

func (r *localRunner) Acquire(ctx context.Context, c runner.Claim, use runner.Use, prefer string) (runner.Workspace, error) {
	if c.Place != (runner.Place{}) {
		return nil, fmt.Errorf("this foreman has no runner %q, and will not run that work on your machine; upgrade it", c.Place.Runner)
	}
	if _, err := r.Around(c.Dir).Acquire(ctx, c.Owner, use, prefer); err != nil {
		return nil, err
	}
	return r.Adopt(ctx, c)
}

func (r *localRunner) Adopt(_ context.Context, c runner.Claim) (runner.Workspace, error) {
	pool := r.Around(c.Dir)
	leases, err := pool.Leases()
	for _, l := range leases {
		if l.Owner == c.Owner {
			l.Scratch, l.Cache = r.scratch(c.Owner), filepath.Join(r.cacheDir, "build")
			l.Port = isolate.Ports(filepath.Join(r.stateHome, "foreman", "ports"), l.Dir)
			return &workspace{Tree: pool.Tree(l), repo: r.repo, lease: l}, nil
		}
	}
	return nil, cmp.Or(err, runner.ErrNoLease)
}

func (r *localRunner) Leases(context.Context) ([]runner.Lease, error) { return r.Pool.Leases() }

func (r *localRunner) Stop(ctx context.Context, s runner.Step) error {
	stopped, stop := context.WithCancel(ctx)
	stop()
	_, err := step.Run(stopped, string(s), nil)
	return err
}

func (r *localRunner) Release(_ context.Context, c runner.Claim) error {
	return errors.Join(os.RemoveAll(r.scratch(c.Owner)), r.Around(c.Dir).Release(c.Owner))
}

// scratch returns an owner's own folder. Its name is short, because programs make sockets in it, whose paths are limited.
func (r *localRunner) scratch(owner string) string {
	sum := sha256.Sum256([]byte(r.Name() + "\x00" + owner))
	return filepath.Join(r.stateHome, "foreman", "tmp", fmt.Sprintf("%x", sum[:5]))
}
