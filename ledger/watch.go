package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"github.com/foreman/foreman/ledger/disk"
)

// Watch signals, until ctx ends, whenever a journal or one of the other files may
// have changed. Signals coalesce and carry nothing: they prompt a read. The other
// files, and their folders, need not exist yet. A link is watched with its target.
func (s *Store) Watch(ctx context.Context, files ...string) (<-chan struct{}, error) {
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return disk.WithoutWatcher(ctx, err)
	}
	files = append(slices.Clone(files), s.file.Path)
	wanted, err := s.aim(w, files)
	if err != nil {
		return disk.WithoutWatcher(ctx, errors.Join(err, w.Close()))
	}
	changed := make(chan struct{}, 1)
	go func() {
		defer func() { _ = w.Close() }()
		for {
			select {
			case <-ctx.Done():
				return
			case e := <-w.Events:
				if !wanted[filepath.Base(e.Name)] {
					continue
				}
				if e.Name == s.file.Path || !e.Has(fsnotify.Write) {
					// A failure here is the reader's to meet and report.
					wanted, _ = s.aim(w, files)
				}
			case <-w.Errors: // an overflow: events were lost
				wanted, _ = s.aim(w, files)
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	return changed, nil
}

// aim watches the nearest existing folder above each file and each live run's
// journal, and returns the names whose events matter. Names, not paths: events
// come under one spelling of a folder that links give several.
func (s *Store) aim(w *fsnotify.Watcher, files []string) (map[string]bool, error) {
	wanted := map[string]bool{}
	var errs []error
	nearest := func(path string) (string, error) {
		for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
			wanted[filepath.Base(path)], wanted[filepath.Base(dir)] = true, true
			if err := w.Add(dir); !errors.Is(err, fs.ErrNotExist) {
				return dir, err
			}
		}
		return "", nil
	}
	add := func(path string) {
		// A folder may appear between the failure to watch it and the watch on its
		// parent, so only the same answer twice is sure.
		dir, err := nearest(path)
		for last, n := filepath.Dir(path), 0; dir != last && n < 32; n++ {
			last = dir
			dir, err = nearest(path)
		}
		errs = append(errs, err)
	}
	for _, f := range files {
		add(f)
		// Not EvalSymlinks: an editor may have deleted the target, to create it again.
		for range 16 {
			target, err := os.Readlink(f)
			if err != nil {
				break
			}
			if dir, err := filepath.EvalSymlinks(filepath.Dir(f)); err == nil && !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			f = target
			add(f)
		}
	}
	// A damaged journal is reported by whoever reads it.
	repo, _ := s.Repo()
	for _, e := range repo.runs {
		if j := s.Journal(e.ID); e.Retired {
			// Only here is a watch removed: that drops the events still queued for it.
			_ = w.Remove(j.dir)
		} else {
			add(j.file.Path)
		}
	}
	return wanted, errors.Join(errs...)
}
