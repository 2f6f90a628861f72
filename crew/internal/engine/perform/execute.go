package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// tailBytes is how much of a command's output is kept as evidence.
const tailBytes = 6 << 10

var (
	errWorkspaceLost = faultf(ledger.Crashed, "its worktree was deleted while it ran")
	errStopped       = faultf(ledger.Stopped, "it was stopped")
)

// executor runs the commands of one owner, such as a try, in that owner's workspace.
type executor struct {
	*site.Site
	config   config.Config
	pod      string           // the approved pod template
	checkout string           // the user's, from which files are copied in
	include  tickets.WriteSet // what a sparse workspace must hold
	foreign  bool             // its files may be a stranger's, and the project's commands are not approved for them
	claim    runner.Claim
	steps    string    // the folder of its steps' records
	since    time.Time // when this process took the work up
	explains bool      // a failure is the user's to mend, so it comes with the runner's hints

	ctx  context.Context // for git, which only its time limit ends
	stop context.Context // for steps, and for a reset, which is slow and holds no work

	workspace runner.Workspace
	token     string // the lease in which the work began, once its workspace is ready
}

func (e *executor) step(name string) runner.Step { return runner.Step(filepath.Join(e.steps, name)) }

// dir returns the workspace's folder, as its commands see it.
func (e *executor) dir() string { return e.workspace.Lease().Dir }

// scratch returns a path in the owner's scratch folder, as its commands see it.
func (e *executor) scratch(names ...string) string {
	return filepath.Join(e.workspace.Lease().Scratch, filepath.Join(names...))
}

// acquire leases a workspace, or finds the one that the owner has.
func (e *executor) acquire(use runner.Use, prefer string) (err error) {
	e.claim.Place = runner.PlaceOf(&ledger.Terms{Config: e.config, Pod: e.pod})
	e.workspace, err = e.Runner.Acquire(e.ctx, e.claim, use, prefer)
	return err
}

// reset puts the workspace in a state, and returns that with what the config adds to it. It runs no setup.
func (e *executor) reset(state runner.State, forCommands bool) (runner.State, error) {
	state.From, state.Include = e.checkout, e.include
	if forCommands {
		if err := e.refuseCopiedVenv(); err != nil {
			return state, err
		}
		state.Copy, state.Commands = e.config.Copy, site.Commands(e.config)
	}
	err := e.workspace.Reset(e.stop, state)
	if err != nil && e.stop.Err() != nil {
		err = errStopped
	}
	return state, err
}

// ready puts the workspace in a state and, if the project's commands are to run there, sets it up.
func (e *executor) ready(state runner.State, setup bool) error {
	state, err := e.reset(state, setup)
	if err != nil || !setup {
		return err
	}
	env := setupVariables(e.Env, e.config)
	if len(e.config.Teardown) > 0 { // it has undone the last lease's setup
		env = append(env, e.workspace.Lease().Token)
	}
	if err := e.oweTeardown(state); err != nil {
		return err
	}
	return e.workspace.SetUp(e.ctx, e.config.Setup, env, e.runSetup)
}

// readyOnce is ready for an owner whose steps may be running there already.
func (e *executor) readyOnce(state runner.State, setup bool) (err error) {
	e.token, err = remember(e.steps, "start", func() (string, error) { return e.workspace.Lease().Token, e.ready(state, setup) })
	return err
}

func (e *executor) runSetup() error {
	for i, command := range e.config.Setup {
		name := fmt.Sprintf("setup-%d", i+1)
		exit, err := e.runProgram(name, runner.Setup, shell(command))
		if err != nil {
			return err
		}
		if !exit.OK() {
			return faultf(ledger.SetupFailed, "setup failed: `%s` %s\n%s", command, ending(exit), e.tail(name))
		}
	}
	return nil
}

// execute is the one way in which setup, gates, hooks and agents start. build turns the environment
// for that kind into the command, and is called only if the named step has never started.
func (e *executor) execute(name string, kind runner.Kind, build func(site.Env) (runner.Command, error)) (runner.Exit, error) {
	return e.workspace.Run(e.stop, e.step(name), func() (runner.Command, error) {
		if e.workspaceLost() {
			return runner.Command{}, errWorkspaceLost
		}
		env, err := EnvironmentIn(e.ctx, e.workspace, e.Env, e.config, kind)
		if err == nil {
			env, err = e.trust(env)
		}
		if err != nil {
			return runner.Command{}, err
		}
		c, err := build(env)
		c.Literal, c.Services = literalVariables(e.config), e.config.Services
		c.Kind, c.Timeout = kind, cmp.Or(c.Timeout, e.config.Timeout)
		return c, err
	})
}

// shell builds the command for a line of the config.
func shell(line string) func(site.Env) (runner.Command, error) {
	return func(env site.Env) (runner.Command, error) {
		return runner.Command{Argv: []string{"/bin/sh", "-c", line}, Env: env}, nil
	}
}

// runProgram is execute for a command whose exit code is its answer. An ending that says nothing of the work is an error.
func (e *executor) runProgram(name string, kind runner.Kind, build func(site.Env) (runner.Command, error)) (runner.Exit, error) {
	exit, err := e.executePatiently(name, kind, build)
	if err == nil {
		err = e.cutShort(exit)
	}
	switch leak, leaks := errors.AsType[runner.Leak](err); {
	case leaks:
		err = faultf(ledger.TestsCheckout, "%s", leak)
	case err != nil:
	case exit.End == runner.NotStarted:
		err = fmt.Errorf("cannot run the %s command: %s", kind, exit.Detail)
	case exit.End == runner.Strayed:
		err = faultf(ledger.TestsCheckout, "%s", exit.Detail)
	case e.workspaceLost():
		err = errWorkspaceLost
	case !exit.OK():
		err = e.outOfSpace(e.tail(name))
	}
	return exit, err
}

// outOfSpace returns a fault if a step failed because the disk is full, which says nothing
// of the work. The output alone does not prove that, since a test may print the same words.
func (e *executor) outOfSpace(output string) error {
	if !site.DiskFull(errors.New(output)) || !e.health().DiskFull {
		return nil
	}
	return faultf(ledger.DiskFull, "%s", DiskFullText("no space is left for "+e.dir()))
}

// health also counts the workspace as gone if the work began under another lease. That
// happens when all workspaces are deleted between two schedulers, and the second gets a new one.
func (e *executor) health() runner.Health {
	h := e.workspace.Health(e.ctx)
	h.Gone = h.Gone || e.token != "" && e.token != e.workspace.Lease().Token
	return h
}

func (e *executor) workspaceLost() bool {
	h := e.health()
	return h.Gone || h.Damaged || h.Evicted != ""
}

// cutShort returns the fault of a step that was ended from outside.
func (e *executor) cutShort(exit runner.Exit) error {
	switch {
	case exit.End == runner.DiskFull && exit.Ended.Before(e.since):
		// The user may have made room since then. If not, the next try finds out.
		return faultf(ledger.Stopped, "it was stopped by a full disk")
	case exit.End == runner.DiskFull:
		return faultf(ledger.DiskFull, "%s", DiskFullText(exit.Detail))
	case exit.End == runner.Stopped && e.stop.Err() != nil:
		return errStopped
	case exit.Rebooted:
		return faultf(ledger.Evicted, "the machine was restarted")
	case exit.End == runner.Lost && e.config.Runner.Remote():
		return faultf(ledger.Evicted, "%s", exit.Detail)
	case exit.End == runner.Stopped || exit.End == runner.Lost:
		return faultf(ledger.Crashed, "its supervisor was killed, or the machine went down")
	}
	return nil
}

// stopSteps ends the steps that an earlier scheduler started and this one did not need, as
// when another job has gated the same tree since. The workspace is about to be someone else's.
func (e *executor) stopSteps() (err error) {
	for _, s := range runner.Steps(e.steps) {
		err = errors.Join(err, e.Runner.Stop(e.ctx, s))
	}
	return err
}

func ending(exit runner.Exit) string {
	if exit.Code >= 0 {
		return fmt.Sprintf("exited with %d", exit.Code)
	}
	return exit.Detail
}

// tail returns the end of a step's output as plain text.
func (e *executor) tail(name string) string {
	return text.Tail(text.Plain(e.step(name).Tail(2*tailBytes)), tailBytes) + e.hints(name)
}

// hints returns what the runner knows that may explain a step's failure, if that is the user's to mend.
func (e *executor) hints(name string) string {
	if !e.explains {
		return ""
	}
	hints, _ := os.ReadFile(e.step(name).Hints()) // most steps have none
	return text.Plain(string(hints))
}
