package durable

import "os"

// Sync makes a file reach the disk before anything that is written later.
func Sync(f *os.File) error { return f.Sync() }
