package adapter

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/environ"
)

// Machine is the place where an agent runs. Paths are absolute paths there. The
// methods do what their namesakes in the standard library do.
type Machine interface {
	Lstat(path string) (fs.FileInfo, error)
	EvalSymlinks(path string) (string, error)
	ReadFile(path string) ([]byte, error)
	// What WriteFile and MkdirAll make is private to the user.
	WriteFile(path string, data []byte) error
	MkdirAll(path string) error
	// LookPath returns the path of a program on env's PATH, or "".
	LookPath(env []string, name string) string
	// Command returns a process that ends, with its children, when ctx does. It runs
	// outside any repository, whose settings a CLI would otherwise read.
	Command(ctx context.Context, env, argv []string) *exec.Cmd
}

// Local is the machine that foreman runs on.
var Local Machine = local{}

type local struct{}

func (local) Lstat(path string) (fs.FileInfo, error)    { return os.Lstat(path) }
func (local) EvalSymlinks(path string) (string, error)  { return filepath.EvalSymlinks(path) }
func (local) ReadFile(path string) ([]byte, error)      { return os.ReadFile(path) }
func (local) WriteFile(path string, data []byte) error  { return os.WriteFile(path, data, 0o600) }
func (local) MkdirAll(path string) error                { return os.MkdirAll(path, 0o700) }
func (local) LookPath(env []string, name string) string { return environ.LookPath(env, name) }

func (local) Command(ctx context.Context, env, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = env, "/", time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
