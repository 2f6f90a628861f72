package local

import (
	"context"
	"errors"
	"os/exec"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/isolate"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
)

func (w *workspace) isolated() isolate.Worktree {
	return isolate.Worktree{Repo: w.repo, Dir: w.Dir, Checkout: w.From(), Private: w.Private(), Lease: w.lease.Token}
}

func (w *workspace) Run(ctx context.Context, s runner.Step, command func() (runner.Command, error)) (runner.Exit, error) {
	tree := w.isolated()
	servers := isolate.ServerWatch{Step: s}
	servers.Begin(ctx) // for a gate that an earlier scheduler started
	exit, err := step.Run(ctx, string(s), func() (step.Spec, error) {
		c, err := command()
		if err == nil {
			c, err = tree.Enter(ctx, s, c)
			servers.Begin(ctx)
		}
		return step.Spec{
			Argv: c.Argv, Dir: w.Dir, Env: c.Env, Stdin: c.Stdin, Merge: c.Kind != runner.Agent,
			Format: c.Format, Timeout: c.Timeout, Stall: c.Stall,
		}, err
	})
	strayed, watchErr := servers.End(ctx)
	if err != nil {
		return exit, err
	}
	if strayed != "" && (exit.End == runner.Exited || exit.End == runner.TimedOut) {
		exit.Code, exit.End, exit.Detail = -1, runner.Strayed, strayed
	}
	return exit, errors.Join(watchErr, tree.Leave(s))
}

func (w *workspace) Terminal(c runner.Command) *exec.Cmd {
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	c, err := w.isolated().Enter(context.Background(), "", c)
	cmd.Dir, cmd.Env, cmd.Err = w.Dir, append(c.Env, "PWD="+w.Dir), errors.Join(cmd.Err, err)
	return cmd
}
