package step

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// child is a step's main process, as its supervisor sees it.
type child struct {
	exited chan syscall.WaitStatus
	// reaped is closed when the supervisor has no child left, adopted ones included.
	reaped chan struct{}
}

func spawn(dir string, o order, token string, streams *streams) (*child, error) {
	workDir, argv := string(o.Dir), convert[string](o.Argv)
	env := mark(append(convert[string](o.Env), "PWD="+workDir), token)
	if _, err := os.Stat(workDir); err != nil {
		return nil, err // exec would blame the program
	}
	path, err := lookPath(argv[0], env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: argv, Dir: workDir, Env: env,
		Stdin: streams.stdin, Stdout: streams.stdout, Stderr: streams.stderr,
		// In a group of its own, a script's "kill 0" spares the supervisor.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := cmd.Start(); err != nil {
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

// lookPath skips the relative directories of PATH, through which a worktree
// could supply the program.
func lookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	var dirs string
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			dirs = value
		}
	}
	for _, dir := range filepath.SplitList(dirs) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q is not on PATH", name)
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
