package trees

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
)

// lockWait is longer than the checkout of a very large repository.
const lockWait = 10 * time.Minute

// withLock runs f under a file lock. f gets the open file, to hand on to git.
func withLock(ctx context.Context, path string, f func(*os.File) error) error {
	held, err := lock.Try(path) // a free lock is taken even after ctx has ended
	if held == nil && err == nil {
		ctx, cancel := context.WithTimeout(ctx, lockWait)
		defer cancel()
		if held, err = lock.Take(ctx, path); err != nil && ctx.Err() != nil {
			return fmt.Errorf("another process holds %s: %w", path, err)
		}
	}
	if err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer held.Release()
	return f(held.File)
}

// remove deletes a path and all beneath it, read-only folders such as Go's module cache included.
func remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// realPath resolves the symlinks in a path whose end may not exist yet, as git will.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
