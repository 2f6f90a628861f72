package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
)

// workspace is a runner.Workspace. Reset, Undo and Changed are the worktree's own.
type workspace struct {
	*trees.Tree
	repo  *git.Repo
	lease runner.Lease
}

func (w *workspace) Lease() runner.Lease { return w.lease }

func (w *workspace) Health(context.Context) runner.Health {
	const nearlyFull = 256 << 20 // not zero, since tools delete what they half wrote
	var space syscall.Statfs_t
	err := syscall.Statfs(w.Dir, &space)
	return runner.Health{
		Gone:     errors.Is(err, fs.ErrNotExist) || !w.Leased(),
		Damaged:  !w.Intact(),
		DiskFull: err == nil && space.Bavail*uint64(space.Bsize) <= nearlyFull,
	}
}

func (w *workspace) SetUp(ctx context.Context, commands, env []string, run func() error) error {
	if needed, err := w.NeedsSetup(ctx, commands, env); err != nil || !needed {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	return w.SetupDone(ctx)
}

func (w *workspace) Head(ctx context.Context) (string, error) {
	return w.repo.In(w.Dir).Resolve(ctx, "HEAD")
}

func (w *workspace) Supplied() []string { return slices.Concat(w.Copied(), w.Made()) }

func (w *workspace) Snapshot(ctx context.Context, s runner.Snapshot) (git.Snap, error) {
	if !s.Live {
		_ = agent.Sweep(w.Dir) // what it misses, the scope check finds
	}
	return w.repo.Snapshot(ctx, w.Dir, s.Base, s.Exclude, s.Message)
}

func (*workspace) Environ(context.Context) ([]string, error) { return nil, nil }

func (*workspace) Machine() adapter.Machine { return adapter.Local }

func (*workspace) Files(dir string) fs.FS { return os.DirFS(dir) }

func (*workspace) CopyIn(_ context.Context, path, from string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(path, os.DirFS(from))
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is neither a file nor a folder")
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
