package agent

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/tickets/text"
)

// askTimeout bounds one question to a CLI. Node is slow to start on a busy machine.
const askTimeout = time.Minute

// command returns a process that ends, with its children, when ctx does. It runs
// outside any repository, whose settings a CLI would otherwise read.
func command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = env, "/", time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// ask runs a command that calls no model, and returns the start of all it printed.
func ask(ctx context.Context, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var out firstBytes
	cmd := command(ctx, env, program, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	} else if said := text.Line(text.Tail(string(out), 300)); err != nil && said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return string(out), err
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const keep = 256 << 10
	*b = append(*b, p[:min(len(p), keep-len(*b))]...)
	return len(p), nil
}

// lookPath is exec.LookPath for env's PATH, or "". It passes over relative
// entries, through which a repository could supply the program.
func lookPath(env []string, name string) string {
	dirs := filepath.SplitList(environ.Get(env, "PATH"))
	if strings.Contains(name, "/") {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}
