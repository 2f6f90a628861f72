// Package git is the only place that runs git. It gives the same answers whatever the user's
// settings, and leaves their config, index, stash and files alone except in Land.
// Every operation is safe to run again after a kill.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/shortage"
)

// Cmd is one run of git.
type Cmd struct {
	Args   []string
	Config []string // key=value settings, over the user's and foreman's own
	Env    []string // added last
	Stdin  string
	Input  io.Reader // in place of Stdin
	Stdout io.Writer // streams the output instead of returning it
	Stderr io.Writer // also gets git's warnings, which a run that succeeds otherwise drops
	Hooks  bool      // leaves core.hooksPath as the user set it
}

// Error is a run of git that exited with a failure.
type Error struct {
	Args   []string
	Dir    string
	Code   int
	Stderr string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s in %s: exit status %d", e.Args[0], e.Dir, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], e.Stderr)
}

// LockError says that a lock file stayed in the way.
type LockError struct{ File string }

func (e *LockError) Error() string {
	return "git's lock file " + e.File + " is held: " + lockCure
}

const lockCure = "let the other git command finish or, if none is running, delete the file"

// quiet keeps git from starting background work.
var quiet = []string{"core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"}

// steady overrides the settings that change output or make git trust a cache over the files.
var steady = []string{
	"color.ui=false", "core.quotePath=false", "i18n.logOutputEncoding=UTF-8", "i18n.commitEncoding=UTF-8",
	"log.showSignature=false", "submodule.recurse=false", "core.safecrlf=false", "core.splitIndex=false",
	"core.untrackedCache=false", "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default",
}

var steadyEnv = []string{
	"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1",
	"GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:",
}

// Scrub returns env without the variables that would point git at another repository or change its
// output, such as those a hook inherits. Whatever runs in a worktree needs this too.
func Scrub(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
			"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG", "GIT_ATTR_SOURCE", "GIT_DIFF_OPTS",
			"GIT_EXTERNAL_DIFF", "GIT_REFLOG_ACTION":
			return true
		}
		return strings.HasPrefix(name, "GIT_TRACE") || strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
	})
}

type limitKey struct{}

// WithLimit returns a context in which each git command is ended after limit, since a filter such as LFS can hang.
func WithLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, limitKey{}, limit)
}

// Run runs git in Root and returns its output without the final newline.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Exec(ctx, Cmd{Args: args})
}

// Exec is Run with options. Output is returned even with an error. A held lock is waited for, about
// a second, and then reported as a *LockError.
func (r *Repo) Exec(ctx context.Context, c Cmd) (string, error) {
	for wait := 20 * time.Millisecond; ; wait *= 2 {
		out, err := r.patiently(ctx, c)
		var failed *Error
		if !errors.As(err, &failed) {
			return out, err
		}
		lock := heldLock(failed.Stderr)
		// Commands that list worktrees die on one that another process is still adding.
		if lock == "" && !strings.Contains(failed.Stderr, "/commondir") {
			return out, err
		}
		if wait > time.Second || c.Stdout != nil || c.Input != nil {
			if lock != "" {
				err = &LockError{File: lock}
			}
			return out, err
		}
		if err := pause(ctx, wait); err != nil {
			return "", err
		}
	}
}

// patiently waits out a shortage of processes or descriptors, unless some output may have gone to the caller.
func (r *Repo) patiently(ctx context.Context, c Cmd) (out string, err error) {
	if c.Stdout != nil {
		return r.once(ctx, c)
	}
	err = shortage.Outlast(ctx, func() (err error) { out, err = r.once(ctx, c); return err })
	return out, err
}

func (r *Repo) once(ctx context.Context, c Cmd) (string, error) {
	if len(c.Args) == 0 {
		return "", errors.New("git: no command given")
	}
	if limit, ok := ctx.Value(limitKey{}).(time.Duration); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was still running after %v; a filter such as LFS may hang", limit))
		defer cancel()
	}
	settings := slices.Concat(quiet, steady, r.config, c.Config)
	if !c.Hooks {
		settings = append(settings, "core.hooksPath="+os.DevNull)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", r.Root}, flags(settings), c.Args)...)
	cmd.Env = slices.Concat(r.env, steadyEnv, r.pin, c.Env)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &stdout, &stderr, r.held
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	if c.Stderr != nil {
		cmd.Stderr = io.MultiWriter(&stderr, c.Stderr)
	}
	if cmd.Stdin = c.Input; c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	// With no terminal, a passphrase prompt fails instead of hanging. On TERM git removes its locks.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	out := strings.TrimSuffix(stdout.String(), "\n")
	var exit *exec.ExitError
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", c.Args[0], context.Cause(ctx))
	case errors.As(err, &exit):
		// git writes straight to a file, so a reader that has gone shows as git's death.
		if file, ok := c.Stdout.(*os.File); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGPIPE {
			return "", &os.PathError{Op: "write", Path: file.Name(), Err: syscall.EPIPE}
		}
		return out, &Error{Args: c.Args, Dir: r.Root, Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("git is not on PATH: install git %s or newer: %w", minVersion, err)
	}
	return "", fmt.Errorf("git %s: %w", c.Args[0], err)
}

func flags(settings []string) []string {
	var args []string
	for _, s := range settings {
		args = append(args, "-c", s)
	}
	return args
}

// heldLock returns the lock file that git's complaint names, if any.
func heldLock(stderr string) string {
	before, _, held := strings.Cut(stderr, ": File exists")
	if !held {
		return ""
	}
	if _, file, ok := strings.Cut(before, "Unable to create '"); ok {
		return strings.TrimSuffix(file, "'")
	}
	if _, file, ok := strings.Cut(before, "could not lock config file "); ok {
		return file + ".lock"
	}
	return ""
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// saidNo reports whether git exited with 1, its way to answer no.
func saidNo(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == 1
}

// list runs a command whose output is NUL-terminated records.
func (r *Repo) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Run(ctx, args...)
	return records(out), err
}

func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// feed runs a command on NUL-terminated records, unless there are none.
func (r *Repo) feed(ctx context.Context, input []string, args ...string) error {
	if len(input) == 0 {
		return nil
	}
	_, err := r.Exec(ctx, Cmd{Args: args, Stdin: strings.Join(input, "\x00") + "\x00"})
	return err
}
