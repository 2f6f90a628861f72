package proc

import (
	"errors"
	"os"
	"slices"
	"syscall"
)

// NewBadge returns an open file for a tree's first process to inherit. Whoever has it open is a member, even if
// its environment cannot be read: macOS hides that of its own programs, such as /bin/sh.
// The caller closes its own copy once that process has started.
func NewBadge(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// The lock lasts until the last copy is closed, so it tells cheaply whether anyone is left.
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// worn reports whether any process still has the badge at path.
func worn(path string) bool {
	// A child that is forked meanwhile would have the file open for a moment, and look like a member.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// findWearers adds the processes that have the badge to the known ones, and reports whether any is new.
func (t *Tree) findWearers() (found bool) {
	if t.Badge == "" || !worn(t.Badge) {
		return false
	}
	for _, pid := range openers(t.Badge) {
		p, err := lookup(pid)
		if err == nil && pid != os.Getpid() && p.Boot == t.Leader.Boot && p.Start >= t.Leader.Start && !slices.Contains(t.Known, p.ID) {
			t.Known, found = append(t.Known, p.ID), true
		}
	}
	return found
}
