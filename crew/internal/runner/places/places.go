// Package places joins the runners into one. A new workspace goes to the runner that its claim names, and to no other.
// One that exists is found wherever it is, since the config may have changed since it was made.
package places

import (
	"context"
	"errors"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote"
	"github.com/foreman/foreman/crew/internal/runner/remote/container"
	"github.com/foreman/foreman/crew/internal/runner/remote/kubernetes"
	"github.com/foreman/foreman/tickets/config"
)

// Backend returns what runs the boxes of a remote place, with the tools on env's PATH.
func Backend(env []string, place runner.Place) remote.Backend {
	if place.Runner == config.RunnerKubernetes {
		return kubernetes.New(env, place)
	}
	return container.New(env, place.Image)
}

type joined struct{ local, remote runner.Runner }

// New returns a repository's runner for every place.
func New(local runner.Runner, repo *git.Repo, env []string) runner.Runner {
	return joined{local, remote.New(repo, remote.Top, func(p runner.Place) remote.Backend { return Backend(env, p) })}
}

func (j joined) Acquire(ctx context.Context, c runner.Claim, use runner.Use, prefer string) (runner.Workspace, error) {
	if c.Place.Runner.Remote() {
		return j.remote.Acquire(ctx, c, use, prefer)
	}
	return j.local.Acquire(ctx, c, use, prefer) // which refuses any place but its own
}

func (j joined) Adopt(ctx context.Context, c runner.Claim) (runner.Workspace, error) {
	if w, err := j.remote.Adopt(ctx, c); !errors.Is(err, runner.ErrNoLease) {
		return w, err
	}
	return j.local.Adopt(ctx, c)
}

func (j joined) Leases(ctx context.Context) ([]runner.Lease, error) {
	near, err := j.local.Leases(ctx)
	far, farErr := j.remote.Leases(ctx)
	return append(near, far...), errors.Join(err, farErr)
}

func (j joined) Stop(ctx context.Context, s runner.Step) error {
	if remote.Owns(s) {
		return j.remote.Stop(ctx, s)
	}
	return j.local.Stop(ctx, s)
}

func (j joined) Release(ctx context.Context, c runner.Claim) error {
	return errors.Join(j.remote.Release(ctx, c), j.local.Release(ctx, c))
}

func (j joined) Trim(ctx context.Context, keep int) error {
	return errors.Join(j.remote.Trim(ctx, keep), j.local.Trim(ctx, keep))
}

func (j joined) Size() int64 { return j.local.Size() + j.remote.Size() }
