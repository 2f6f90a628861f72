package perform

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// tailBytes is how much of a command's output is kept as evidence.
const tailBytes = 6 << 10

// Environment returns what agents, setup and gates run with in a worktree.
func Environment(base site.Env, c config.Config, slot int) site.Env {
	env := site.Env(agent.WithoutGitHub(git.Scrub(base))).With("FOREMAN_SLOT", strconv.Itoa(slot))
	for _, v := range c.Env {
		env = env.With(v.Name, os.Expand(v.Value, env.Get))
	}
	return env
}

func (t *try) env() site.Env { return Environment(t.Env, t.terms.Config, t.tree.Slot) }

// lease takes a worktree for the try, or finds the one that it has.
func (t *try) lease(kind trees.Kind, prefer string) (err error) {
	pool := t.Pool
	if t.Job != nil {
		pool = pool.Around(t.Last().Dir)
	}
	t.tree, err = pool.Acquire(t.ctx, t.owner, kind, prefer)
	return err
}

// ready puts the worktree in a state and, if the project's commands are to run there, sets it up.
func (t *try) ready(state trees.State, setup bool) error {
	if setup {
		state.Copy, state.From = t.terms.Config.Copy, t.run.Checkout
	}
	if err := t.tree.Reset(t.stop, state); err != nil && t.stop.Err() != nil {
		return errStopped
	} else if err != nil || !setup {
		return err
	}
	return t.setUp()
}

// readyOnce is ready for a try whose steps may be running there already.
func (t *try) readyOnce(state trees.State, setup bool) error {
	token, err := remember(t, "start", func() (string, error) { return t.tree.Token(), t.ready(state, setup) })
	t.token = token
	return err
}

func (t *try) setUp() error {
	commands := t.terms.Config.Setup
	var env []string
	for _, v := range t.terms.Config.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	if needed, err := t.tree.NeedsSetup(t.ctx, commands, env); err != nil || !needed {
		return err
	}
	for i, command := range commands {
		name := fmt.Sprintf("setup-%d", i+1)
		// husky's installer would rewrite core.hooksPath in the user's own config.
		exit, err := t.shell(name, command, t.env().With("HUSKY", "0"))
		if err != nil {
			return err
		}
		if !exit.OK() {
			return faultf(ledger.SetupFailed, "setup failed: `%s` %s\n%s", command, ending(exit), t.tail(name))
		}
	}
	return t.tree.SetupDone(t.ctx)
}

func (t *try) shell(name, command string, env site.Env) (step.Exit, error) {
	return t.command(name, []string{"/bin/sh", "-c", command}, env)
}

// command runs a step in the worktree. An ending that says nothing of the command is a fault.
func (t *try) command(name string, argv []string, env site.Env) (step.Exit, error) {
	exit, err := step.Run(t.stop, t.stepDir(name), func() (step.Spec, error) {
		if t.treeGone() {
			return step.Spec{}, errTreeGone
		}
		return step.Spec{Argv: argv, Dir: t.tree.Dir, Env: env, Merge: true, Timeout: t.terms.Config.Timeout}, nil
	})
	if err == nil {
		err = t.cutShort(exit)
	}
	if err == nil && exit.End == step.NotStarted {
		err = fmt.Errorf("cannot run %s: %s", argv[0], exit.Detail)
	}
	if err == nil && t.treeGone() {
		err = errTreeGone
	}
	if err == nil && !exit.OK() {
		err = t.outOfSpace(t.tail(name))
	}
	return exit, err
}

// outOfSpace returns a fault if a step failed for a full disk, which says nothing of the
// work. Its word alone is not enough: a test may print the same.
func (t *try) outOfSpace(output string) error {
	const nearlyFull = 256 << 20 // tools delete what they half wrote
	var fs syscall.Statfs_t
	if !site.DiskFull(errors.New(output)) || syscall.Statfs(t.tree.Dir, &fs) != nil || fs.Bavail*uint64(fs.Bsize) > nearlyFull {
		return nil
	}
	return faultf(ledger.DiskFull, "%s", DiskFullText("no space is left for "+t.tree.Dir))
}

// treeGone also holds once the pool was deleted, since the folder may then be another try's.
func (t *try) treeGone() bool { return !t.ownsTree() || !t.tree.Intact() }

func (t *try) ownsTree() bool { return t.tree.Leased() && (t.token == "" || t.token == t.tree.Token()) }

var (
	errTreeGone = faultf(ledger.Crashed, "its worktree was deleted while it ran")
	errStopped  = faultf(ledger.Stopped, "it was stopped")
)

// cutShort returns the fault of a step that was ended from outside.
func (t *try) cutShort(exit step.Exit) error {
	switch {
	case exit.End == step.DiskFull && exit.Ended.Before(t.since):
		// That is old news, and the user may have made room. If not, the next try finds out.
		return faultf(ledger.Stopped, "it was stopped by a full disk")
	case exit.End == step.DiskFull:
		return faultf(ledger.DiskFull, "%s", DiskFullText(exit.Detail))
	case exit.End == step.Stopped && t.stop.Err() != nil:
		return errStopped
	case exit.End == step.Stopped || exit.End == step.Lost:
		return faultf(ledger.Crashed, "its supervisor was killed, or the machine went down")
	}
	return nil
}

func ending(exit step.Exit) string {
	if exit.Code >= 0 {
		return fmt.Sprintf("exited with %d", exit.Code)
	}
	return exit.Detail
}

// tail returns the end of a step's output as plain text.
func (t *try) tail(name string) string {
	data, _ := lastBytes(step.Stdout(t.stepDir(name)), 2*tailBytes) // evidence only: the exit code decides
	return text.Tail(text.Plain(string(data)), tailBytes)
}

func lastBytes(path string, n int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(f, max(size-n, 0), n))
}
