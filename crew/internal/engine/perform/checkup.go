package perform

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Rehearse runs the setup and then the gates at a commit, outside any run, in a
// worktree like a baseline's. It returns both in order, and stops at a failed setup.
func Rehearse(ctx context.Context, s *site.Site, terms *ledger.Terms, commit string, starting func(command string)) (ran []ledger.Gate, err error) {
	// With one owner and one folder for all rehearsals, the next clears up after one that was killed.
	const owner = "doctor"
	steps := filepath.Join(s.Store.Dir(), owner)
	held, err := lock.Take(ctx, steps+".lock")
	if err != nil {
		return nil, err
	}
	defer held.Release()
	c := terms.Config
	e := &executor{Site: s, config: c, pod: terms.Pod, checkout: s.Repo.Root, claim: runner.Claim{Owner: owner}, steps: steps, ctx: ctx, stop: ctx, explains: true}
	if err := errors.Join(e.stopSteps(), GiveUp(ctx, s, e.claim), os.RemoveAll(steps)); err != nil {
		return nil, err
	}
	if err := e.acquire(runner.Check, ""); err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, GiveUp(ctx, s, e.claim), os.RemoveAll(steps))
	}()
	state := runner.State{Head: commit, Copy: c.Copy, From: s.Repo.Root, Commands: site.Commands(c)}
	if err := e.workspace.Reset(ctx, state); err != nil {
		return nil, err
	}
	if err := e.oweTeardown(state); err != nil {
		return nil, err
	}
	for i, command := range slices.Concat(c.Setup, c.Gates) {
		starting(command)
		name, kind := strconv.Itoa(i), runner.Gate
		if i < len(c.Setup) {
			kind = runner.Setup
		}
		exit, err := e.execute(name, kind, shell(command))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return ran, err
		}
		tail := strings.TrimSpace(e.tail(name) + "\n" + exit.Detail)
		ran = append(ran, ledger.Gate{Command: command, Exit: exit.Code, Tail: tail, Took: exit.Took()})
		if kind == runner.Setup && !exit.OK() {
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
	repo, err := git.Empty(ctx, filepath.Join(temp, "empty"), env)
	if err != nil {
		return out, err
	}
	s := site.New(repo, env, temp)
	e := &executor{Site: s, config: terms.Config, pod: terms.Pod, claim: runner.Claim{Owner: "ping"}, steps: temp, ctx: ctx, stop: ctx}
	if err := e.acquire(runner.Check, ""); err != nil {
		return out, err
	}
	defer e.dismiss()
	if err := e.ready(runner.State{Head: "HEAD"}, false); err != nil {
		return out, err
	}
	who, _ := terms.Agent(seat.Agent)
	exit, err := e.execute("agent", runner.Agent, func(env site.Env) (runner.Command, error) {
		if err := e.workspace.Machine().MkdirAll(e.scratch()); err != nil {
			return runner.Command{}, err
		}
		call := agent.Call{
			Agent: who, Seat: seat, Machine: e.workspace.Machine(), Dir: e.dir(), Scratch: e.scratch(), Shell: terms.Config.Shell,
			Prompt: "This is a test of the connection. Use no tools, and answer with the word OK.",
			Env:    env.With("FOREMAN_ROLE", string(tickets.RoleScout)),
		}
		call.Own, _ = e.own(call, terms)
		p, err := agent.Prepare(call)
		return runner.Command{Argv: p.Argv, Env: p.Env, Stdin: p.Stdin, Format: string(p.Protocol), Timeout: pingTimeout}, err
	})
	switch {
	case err != nil:
		return out, err
	case exit.End == runner.NotStarted:
		return out, errors.New(exit.Detail)
	}
	out, err = readOutcome(e.step("agent"), who, exit, nil)
	if exit.End == runner.TimedOut && (!out.Fault.Unavailable() || out.Unrecognised) {
		out.Fault, out.Detail = ledger.TimedOut, exit.Detail
	}
	return out, err
}
