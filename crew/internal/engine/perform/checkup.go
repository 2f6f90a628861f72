package perform

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Rehearse runs the setup and then the gates at a commit, outside any run, in a
// worktree like a baseline's. It returns both in order, and stops at a failed setup.
func Rehearse(ctx context.Context, s *site.Site, c config.Config, commit string, starting func(command string)) (ran []ledger.Gate, err error) {
	// With one owner and one folder for all rehearsals, the next clears up after one that was killed.
	const owner = "doctor"
	steps := filepath.Join(s.Store.Dir(), owner)
	held, err := lock.Take(ctx, steps+".lock")
	if err != nil {
		return nil, err
	}
	defer held.Release()
	if err := os.RemoveAll(steps); err != nil {
		return nil, err
	}
	tree, err := s.Pool.Acquire(ctx, owner, trees.Check, "")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Pool.Release(owner), os.RemoveAll(steps)) }()
	if err := tree.Reset(ctx, trees.State{Head: commit, Copy: c.Copy, From: s.Repo.Root}); err != nil {
		return nil, err
	}
	for i, command := range slices.Concat(c.Setup, c.Gates) {
		starting(command)
		dir, env := filepath.Join(steps, strconv.Itoa(i)), Environment(s.Env, c, tree.Slot)
		if i < len(c.Setup) {
			env = env.With("HUSKY", "0")
		}
		exit, err := step.Run(ctx, dir, func() (step.Spec, error) {
			return step.Spec{Argv: []string{"/bin/sh", "-c", command}, Dir: tree.Dir, Env: env, Merge: true, Timeout: c.Timeout}, nil
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return ran, err
		}
		output, _ := lastBytes(step.Stdout(dir), tailBytes) // evidence only: the exit code decides
		tail := strings.TrimSpace(text.Plain(string(output)) + "\n" + exit.Detail)
		if ran = append(ran, ledger.Gate{Command: command, Exit: exit.Code, Tail: tail, Took: exit.Ended.Sub(exit.Started)}); !exit.OK() && i < len(c.Setup) {
			break
		}
	}
	return ran, nil
}

// pingTimeout leaves a CLI the time for its own retries.
const pingTimeout = 3 * time.Minute

// Ping makes the smallest call that proves a seat: a reader's, in an empty repository.
func Ping(ctx context.Context, env site.Env, terms *ledger.Terms, seat tickets.Seat) *ledger.Result {
	out, err := ping(ctx, env, terms, seat)
	if err != nil {
		out.Fault, out.Detail = ledger.Misconfigured, err.Error()
	}
	return &ledger.Result{Fault: out.Fault, Detail: out.Detail, Model: out.Model, Usage: out.Usage, Resets: out.Resets}
}

func ping(ctx context.Context, env site.Env, terms *ledger.Terms, seat tickets.Seat) (out agent.Outcome, err error) {
	temp, err := os.MkdirTemp("", "foreman-")
	if err != nil {
		return out, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	who, _ := terms.Agent(seat.Agent)
	call := agent.Call{
		Agent: who, Seat: seat, Dir: filepath.Join(temp, "empty"), Scratch: temp, Shell: terms.Config.Shell,
		Prompt: "This is a test of the connection. Use no tools, and answer with the word OK.",
		Env:    Environment(env, terms.Config, 0).With("FOREMAN_ROLE", string(tickets.RoleScout)),
	}
	create := exec.CommandContext(ctx, "git", "init", "--quiet", "--template=", call.Dir)
	create.Env = git.Scrub(env)
	if err := create.Run(); err != nil {
		return out, err
	}
	dir := filepath.Join(temp, "step")
	exit, err := step.Run(ctx, dir, func() (step.Spec, error) {
		p, err := agent.Prepare(call)
		return step.Spec{Argv: p.Argv, Dir: call.Dir, Env: p.Env, Stdin: p.Stdin, Format: string(p.Protocol), Timeout: pingTimeout}, err
	})
	switch {
	case err != nil:
		return out, err
	case exit.End == step.NotStarted:
		return out, errors.New(exit.Detail)
	}
	if out, err = readOutcome(dir, who, exit, nil); exit.End == step.TimedOut && !out.Fault.Unavailable() {
		out.Fault, out.Detail = ledger.TimedOut, exit.Detail
	}
	return out, err
}
