package transcript

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"github.com/foreman/foreman/ledger/disk"
)

// Watch signals, until ctx ends, whenever something is written in one of the
// folders or in a step just beneath it. It makes those that are not there yet. Signals coalesce.
func Watch(ctx context.Context, dirs ...string) (<-chan struct{}, error) {
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return disk.WithoutWatcher(ctx, err)
	}
	for _, dir := range dirs {
		if err := errors.Join(os.MkdirAll(dir, 0o700), w.Add(dir)); err != nil {
			return disk.WithoutWatcher(ctx, errors.Join(err, w.Close()))
		}
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if e.IsDir() {
				_ = w.Add(filepath.Join(dir, e.Name())) // it may be gone again
			}
		}
	}
	changed := make(chan struct{}, 1)
	go func() {
		defer func() { _ = w.Close() }()
		for {
			select {
			case <-ctx.Done():
				return
			case <-w.Errors:
			case e := <-w.Events:
				if e.Has(fsnotify.Create) && slices.Contains(dirs, filepath.Dir(e.Name)) {
					_ = w.Add(e.Name)
				}
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	return changed, nil
}
