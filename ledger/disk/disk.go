// Package disk has the file operations that journals share with the rest of foreman.
package disk

import (
	"errors"
	"os"
	"syscall"
)

// Flock is syscall.Flock on an open file. It tries again when a signal interrupts the wait.
func Flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

// SyncDir makes the names in a folder survive a power cut.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
