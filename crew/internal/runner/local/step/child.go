package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/base/shortage"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// child is a step's main process, as its supervisor sees it.
type child struct {
	exited chan syscall.WaitStatus
	// reaped is closed when the supervisor has no child left, adopted ones included.
	reaped chan struct{}
}

// badgeFD is above the descriptors that scripts use for themselves.
const badgeFD = 19

func spawn(dir string, o order, token string, streams *streams) (*child, error) {
	workDir, argv := string(o.Dir), convert[string](o.Argv)
	env := mark(append(convert[string](o.Env), "PWD="+workDir), token)
	if _, err := os.Stat(workDir); err != nil {
		return nil, err // exec would blame the program
	}
	path := argv[0]
	if !strings.Contains(path, "/") {
		path = environ.LookPath(env, path)
	}
	if path == "" {
		return nil, fmt.Errorf("%q is not on PATH", argv[0])
	}
	badge, err := proc.NewBadge(filepath.Join(dir, badgeFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = badge.Close() }()
	var cmd *exec.Cmd
	err = shortage.Outlast(context.Background(), func() error {
		cmd = &exec.Cmd{
			Path: path, Args: argv, Dir: workDir, Env: env,
			Stdin: streams.stdin, Stdout: streams.stdout, Stderr: streams.stderr,
			ExtraFiles: append(make([]*os.File, badgeFD-3, badgeFD), badge),
			// In a group of its own, a script's "kill 0" spares the supervisor.
			SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
		}
		return cmd.Start()
	})
	if err != nil {
		return nil, err
	}
	// Until it is reaped, the pid cannot be another process's.
	if id, err := proc.Identify(cmd.Process.Pid); err == nil {
		remember(dir, id)
	}
	c := &child{exited: make(chan syscall.WaitStatus, 1), reaped: make(chan struct{})}
	go c.reap(cmd.Process.Pid)
	return c, nil
}

// reap collects the main process and every adopted orphan.
func (c *child) reap(main int) {
	defer close(c.reaped)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == main {
			c.exited <- status
			main = 0
		}
	}
}

// bury ends the tree. A sweep reads the process table, which a quick fork can
// slip through; that a subreaper has no child left is the kernel's own word.
func (c *child) bury(dir string, begun start) error {
	const maxSweeps, pause = 50, 100 * time.Millisecond
	for range maxSweeps {
		if err := sweep(dir, begun); err != nil {
			return err
		}
		select {
		case <-c.reaped:
			return nil
		case <-time.After(pause):
		}
	}
	return fmt.Errorf("the step in %s is not proven dead: one of its processes cannot be seen", dir)
}
