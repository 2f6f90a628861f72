// Package proc finds and ends trees of processes. It knows a process by its
// pid and start time together, so a recycled pid is never signalled.
package proc

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// ID names one process for good: no other process, before or after a reboot,
// has the same one.
type ID struct {
	PID int `json:"pid"`
	// Start is in the system's own unit. Later processes have no smaller one.
	Start int64 `json:"start"`
	// Boot tells boots apart, where Start counts from the boot.
	Boot string `json:"boot,omitempty"`
}

// process is one row of the system's process table.
type process struct {
	ID
	parent, session int
	dead            bool // only its exit status is left
	suspended       bool // by SIGSTOP or the like
	loading         bool // in the middle of exec, when its environment reads as empty
}

// Identify returns the ID of the process that has pid now.
func Identify(pid int) (ID, error) {
	p, err := lookup(pid)
	if err != nil {
		return ID{}, fmt.Errorf("identify process %d: %w", pid, err)
	}
	return p.ID, nil
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool {
	p, err := lookup(id.PID)
	return err == nil && p.ID == id && !p.dead
}

// Suspended reports whether the process with that pid was stopped by a signal, and waits for SIGCONT.
func Suspended(pid int) bool {
	p, err := lookup(pid)
	return err == nil && p.suspended
}

// Signal sends the signals in order. A process that is gone gets none, and
// that is no error.
func (id ID) Signal(signals ...syscall.Signal) error {
	if id.PID <= 0 {
		return nil
	}
	// On Linux the handle pins the process, so it is taken before the check.
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	if !id.Alive() {
		return nil
	}
	for _, sig := range signals {
		if err := handle.Signal(sig); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return fmt.Errorf("signal process %d: %w", id.PID, err)
		}
	}
	return nil
}
