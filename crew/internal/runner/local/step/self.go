package step

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Self returns a path that executes this program again, for this process or
// its supervisors to use at once. On Linux that is the very same binary, even
// after its file was replaced or removed; on macOS, whatever is now at its path.
func Self() string {
	const image = "/proc/self/exe"
	path, err := os.Executable()
	if err != nil {
		return image
	}
	running, err := os.Stat(image)
	if err != nil {
		return path
	}
	// The real path is preferred since it gives the process its name in ps and top.
	if named, err := os.Stat(path); err == nil && os.SameFile(running, named) {
		return path
	}
	return image
}

// Detach starts this program again with args (which leave out its name) and
// exactly env, so that it outlives the caller and its terminal. It runs in the
// root directory, reads nothing, and appends its output to logFile.
func Detach(args, env []string, logFile string) (pid int, err error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { _ = log.Close() }()
	cmd := again(args, env)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("start foreman in the background: %w", err)
	}
	go func() { _ = cmd.Wait() }() // leaves no zombie under a long-lived caller
	return cmd.Process.Pid, nil
}

// again is the command that runs this program, detached, under the name that it has now.
func again(args, env []string) *exec.Cmd {
	return detached(&exec.Cmd{Path: Self(), Args: append([]string{os.Args[0]}, args...), Env: mark(env)})
}

// detached gives cmd its own session, a directory that cannot vanish, and none
// of the descriptors that this process inherited: whoever passed one, a shell or
// a CI runner, may be waiting for it to close.
func detached(cmd *exec.Cmd) *exec.Cmd {
	if fds, err := os.Open("/dev/fd"); err == nil {
		names, _ := fds.Readdirnames(0)
		for _, name := range names {
			if fd, _ := strconv.Atoi(name); fd > 2 {
				syscall.CloseOnExec(fd)
			}
		}
		_ = fds.Close()
	}
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
