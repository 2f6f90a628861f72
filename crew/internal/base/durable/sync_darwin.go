package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes a file reach the disk before anything that is written later.
// Go's own Sync also waits until the drive has emptied its cache.
func Sync(f *os.File) error {
	if _, err := unix.FcntlInt(f.Fd(), unix.F_BARRIERFSYNC, 0); err != nil {
		return f.Sync() // only APFS and HFS+ have barriers
	}
	return nil
}
