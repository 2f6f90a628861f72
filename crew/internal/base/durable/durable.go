// Package durable writes the records that a journal's line rests on: those of steps and worktrees.
//
// Such a record need not be on the disk at once. It must only get there before what is written after it, and the
// journal's own sync then carries it along. On macOS that spares most flushes of the drive's whole cache.
package durable

import (
	"errors"
	"os"
	"path/filepath"
)

// SyncDir is Sync for the names in a folder.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(Sync(dir), dir.Close())
}

// WriteFile replaces a private file whole. After a power cut it holds the old data or the new.
func WriteFile(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, Sync(draft), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}
