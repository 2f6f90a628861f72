package step

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/foreman/foreman/crew/internal/runner/local/proc"
	"github.com/foreman/foreman/ledger/disk"
)

// The files that keep a step's state. A supervisor and a later Run may be
// different versions of foreman, so the records only ever gain fields.
const (
	lockFile  = "lock"
	startFile = "start.json"
	exitFile  = "exit.json"
	knownFile = "known.json" // members of the tree that may not carry the token

	draftSuffix = ".tmp"
	// exitRoom is set aside for the exit record before the step starts.
	exitRoom = 4096
)

// start is the record that a step's process may have been started.
type start struct {
	Time       time.Time `json:"time"`
	Format     string    `json:"format,omitempty"`
	Token      string    `json:"token"`
	Supervisor proc.ID   `json:"supervisor"`
}

// readRecord returns nil for a record that does not exist.
func readRecord[T any](dir, name string) (*T, error) {
	path := filepath.Join(dir, name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var record T
	if err := json.Unmarshal(data, &record); err != nil {
		return nil, fmt.Errorf("%s is damaged (remove its directory to run the step again): %w", path, err)
	}
	return &record, nil
}

// reserveExit takes the disk space for the exit record, so that a step which
// fills the disk can still say so.
func reserveExit(dir string) error {
	return os.WriteFile(filepath.Join(dir, exitFile+draftSuffix), bytes.Repeat([]byte{' '}, exitRoom), 0o600)
}

// writeRecord writes atomically and durably. The caller holds the lock. The
// draft is overwritten in place, to use the space that was reserved for it.
func writeRecord[T any](dir, name string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	data = append(data, '\n')
	path := filepath.Join(dir, name)
	draft, err := os.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Truncate(int64(len(data))), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return disk.SyncDir(dir)
}
