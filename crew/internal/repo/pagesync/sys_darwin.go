package pagesync

import (
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two files in one step.
func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

// openForWriting cannot be asked cheaply here, so only a file's stillness shows that a save is over.
func openForWriting(*os.File) bool { return false }
