package step

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// The files that a supervisor keeps beside the step's records. A supervisor and a later Run may be
// different versions of foreman, so these too only ever gain fields.
const (
	lockFile  = "lock"
	knownFile = "known.json" // members of the tree that may not carry the token
	badgeFile = "badge"      // open in the members that have not closed it

	draftSuffix = ".tmp"
	// exitRoom is set aside for the exit record before the step starts.
	exitRoom = 4096
)

// start is the record that a step's process may have been started.
type start struct {
	runner.Start
	Token      string  `json:"token"`
	Supervisor proc.ID `json:"supervisor"`
	Lock       uint64  `json:"lock,omitempty"` // the inode of its lock file, which a copy of the record does not have
}

func lockInode(dir string) uint64 {
	var st syscall.Stat_t
	_ = syscall.Stat(filepath.Join(dir, lockFile), &st) // zero is unknown
	return st.Ino
}

// Disown records as stopped the step in dir, if there is one that has not ended. It is
// for a copy of a step's records, whose processes are the original's and must go on.
func Disown(dir string) error {
	if !runner.Step(dir).Started() {
		return nil
	}
	if _, err := os.Stat(filepath.Join(dir, runner.ExitFile)); err == nil {
		return nil
	}
	return recordStopped(dir, "it belongs to the repository that this one was copied from")
}

// Reclaim ends the step in dir, if there is one that has not ended. It is for
// records that were moved to another disk, to which its processes can no longer write.
func Reclaim(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, runner.ExitFile)); err == nil || lockInode(dir) == 0 {
		return nil
	}
	begun, err := runner.ReadRecord[start](runner.Step(dir), runner.StartFile)
	if begun == nil || begun.Lock == 0 { // it has not started on this machine
		return err
	}
	begun.Lock = 0
	if err := sweep(dir, *begun); err != nil {
		return err
	}
	return recordStopped(dir, "the repository was moved to another disk")
}

func recordStopped(dir, why string) error {
	now := time.Now().UTC()
	return writeRecord(dir, runner.ExitFile, runner.Exit{Code: -1, End: runner.Stopped, Detail: why, Started: now, Ended: now})
}

// reserveExit takes the disk space for the exit record, so that a step which
// fills the disk can still say so.
func reserveExit(dir string) error {
	return os.WriteFile(filepath.Join(dir, runner.ExitFile+draftSuffix), bytes.Repeat([]byte{' '}, exitRoom), 0o600)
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
	if err := errors.Join(err, draft.Truncate(int64(len(data))), durable.Sync(draft), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return durable.SyncDir(dir)
}
