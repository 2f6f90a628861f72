// Package isolate keeps the commands in a worktree apart from the user's checkout, so that
// a gate tests the tree that it was given, and nothing changes the user's hooks, config or
// Python environment. It needs no sandbox: bubblewrap only lets a few more gates run.
package isolate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Worktree is a leased worktree, and the checkouts that it stands in for.
type Worktree struct {
	Repo     *git.Repo
	Dir      string
	Checkout string // the one in which the user began the run; Repo.Root may be another
	Private  string // a folder that lasts as long as the worktree
	Lease    string // the lease's token
}

// Enter readies the worktree for a step that has not started, and returns the command as it must run there. A visit has no step.
func (w Worktree) Enter(ctx context.Context, s runner.Step, c runner.Command) (runner.Command, error) {
	layer, err := w.python(ctx, c)
	if err != nil {
		return c, err
	}
	m := w.mover()
	env, missing := m.environment(c, layer)
	c.Env = layer.activate(env, m)
	if !ofProject(c.Kind) { // an agent's sandbox keeps it out of the git directory, and the user may do as they like
		return c, w.Repo.Unshield(w.Dir)
	}
	argv, err := w.guard(ctx, c, m)
	if err != nil {
		return c, err
	}
	if c.Env, err = w.relink(c.Env, m); err != nil {
		return c, err
	}
	if len(missing) > 0 {
		hints := "\n[foreman points your variables at the worktree, which lacks " + strings.Join(missing, ", ") + ". " +
			"If that is the cause, make it under `setup` or name it under `copy`. To use your own, write the variable's full value under `env`.]\n"
		err = os.WriteFile(s.Hints(), []byte(hints), 0o600)
	}
	if c.Kind == runner.Gate {
		err = errors.Join(err, w.noteServers(ctx, s, c))
	}
	private := filepath.Join(w.Private, "git")
	if c.Kind == runner.Hook { // what a gate has set, such as user.name, must not reach a commit
		private += "-commit"
	}
	c.Argv = argv
	return c, errors.Join(err, os.MkdirAll(w.Private, 0o700), os.WriteFile(w.enteredFile(), []byte(s), 0o600),
		w.Repo.In(w.Checkout).Shield(ctx, w.Dir, private, c.Kind == runner.Hook))
}

// Leave undoes Enter once a step has ended, unless a later one has entered: a new scheduler goes through the ended steps again.
func (w Worktree) Leave(s runner.Step) error {
	if last, _ := os.ReadFile(w.enteredFile()); string(last) != string(s) {
		return nil
	}
	return w.Repo.Unshield(w.Dir)
}

func (w Worktree) enteredFile() string { return filepath.Join(w.Private, "step") }

// ofProject reports whether a kind of command is the project's own, not an agent or the user.
func ofProject(kind runner.Kind) bool { return kind != runner.Agent && kind != runner.Visit }
