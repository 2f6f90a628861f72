package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"

	"golang.org/x/term"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/runner"
)

// machine is the box as an adapter.Machine.
type machine struct{ w *workspace }

func (w *workspace) Machine() adapter.Machine { return machine{w} }

// onFile makes a call whose last argument is a path.
func (m machine) onFile(input []byte, call ...string) (string, error) {
	out, err := m.w.feed(context.Background(), bytesInput(input), call...)
	if err != nil {
		return "", &fs.PathError{Op: "in the workspace:", Path: call[len(call)-1], Err: err}
	}
	return out, nil
}

func (m machine) Lstat(name string) (fs.FileInfo, error) { return m.describe(name, "describe") }

func (m machine) describe(name string, call ...string) (fs.FileInfo, error) {
	out, err := m.onFile(nil, append(call, name)...)
	if err != nil {
		return nil, err
	}
	return readInfo(path.Base(name), out)
}

func (m machine) EvalSymlinks(name string) (string, error) {
	out, err := m.onFile(nil, "real_path", name)
	return strings.TrimSuffix(out, "\n"), err
}

func (m machine) ReadFile(name string) ([]byte, error) {
	out, err := m.onFile(nil, "read_file", name)
	return []byte(out), err
}

func (m machine) WriteFile(name string, data []byte) error {
	_, err := m.onFile(data, "write_file", name)
	return err
}

func (m machine) MkdirAll(name string) error {
	_, err := m.onFile(nil, "mkdir", "-p", name)
	return err
}

func (m machine) LookPath(env []string, name string) string {
	out, _ := m.onFile(nil, "look_up", environ.Get(env, "PATH"), name) // it prints nothing if it fails
	return strings.TrimSuffix(out, "\n")
}

func (m machine) Command(ctx context.Context, env, argv []string) *exec.Cmd {
	return m.w.process(ctx, "/", env, argv, false)
}

func (w *workspace) Terminal(c runner.Command) *exec.Cmd {
	return w.process(context.Background(), w.lease.Dir, c.Env, c.Argv, term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())))
}

// process returns a process that has a connection of its own. The command and its variables wait for it in a pipe.
func (w *workspace) process(ctx context.Context, dir string, env, argv []string, terminal bool) *exec.Cmd {
	rec, err := w.running()
	pipe := path.Join(rec.Box.Root, "steps", rand.Text())
	if err == nil {
		_, err = w.ask(ctx, "offer", pipe, fmt.Sprintf("%scd %s && exec %s\n", exports(env), quote(dir), words(argv)))
	}
	if err != nil {
		return &exec.Cmd{Path: argv[0], Args: argv, Err: err}
	}
	return w.pool.backend(rec.Place).Command(ctx, rec.Box, terminal, "env", "-i", "/bin/sh", "-c", `. "$0"`, pipe)
}

func (w *workspace) CopyIn(ctx context.Context, to, from string) error {
	return w.upload(ctx, func(out io.Writer) error { return archive(out, from, path.Base(to), false) }, "unpack", path.Dir(to), path.Base(to))
}
