// Package jsonl keeps an append-only file of numbered, checksummed JSON lines
// that several processes share, any of which may be killed at any instant.
package jsonl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/foreman/foreman/ledger/disk"
)

// File follows one journal whose events are of type E. It is not safe for
// concurrent use within a process.
type File[E any] struct {
	Path string

	offset int64 // where the last whole line ends
	seq    int
}

// Seq returns how many lines were read or written.
func (f *File[E]) Seq() int { return f.seq }

// Rewind makes the next read start from the first line.
func (f *File[E]) Rewind() { f.offset, f.seq = 0, 0 }

// Read passes every line that is new to fold, which may keep what the events point
// to but not the line or its slice. A missing file has no lines.
func (f *File[E]) Read(fold func(*Line[E]) error) error {
	file, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) && f.seq == 0 {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// The lock keeps out a line that is written but then fails to sync, and is taken back.
	if err := disk.Flock(file, syscall.LOCK_SH); err != nil {
		return err
	}
	return f.catchUp(file, fold)
}

// Append takes the lock, catches up, and adds the events that decide returns as
// one line. When it returns nil that line is on disk.
func (f *File[E]) Append(fold func(*Line[E]) error, decide func() (time.Time, []E, error)) error {
	flags := os.O_RDWR
	if f.seq == 0 { // a journal that has gone, as with a renamed repository, is not begun again
		flags |= os.O_CREATE
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(f.Path, flags, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := disk.Flock(file, syscall.LOCK_EX); err != nil {
		return err
	}
	if err := f.catchUp(file, fold); err != nil {
		return err
	}
	at, events, err := decide()
	if err != nil || len(events) == 0 {
		return err
	}
	data, err := encode(&Line[E]{Seq: f.seq + 1, At: at, Events: events})
	if err != nil {
		return fmt.Errorf("cannot record in the journal: %w", err)
	}
	if err := f.write(file, data); err != nil {
		return errors.Join(fmt.Errorf("cannot record in the journal: %w", err), file.Truncate(f.offset))
	}
	f.offset, f.seq = f.offset+int64(len(data)), f.seq+1
	appended()
	return nil
}

func (f *File[E]) write(file *os.File, data []byte) error {
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() > f.offset { // a torn line
		if err := file.Truncate(f.offset); err != nil {
			return err
		}
	}
	if _, err := file.WriteAt(data, f.offset); err != nil {
		return err
	}
	if err := file.Sync(); err != nil || f.seq > 0 {
		return err
	}
	dir := filepath.Dir(f.Path)
	return errors.Join(disk.SyncDir(dir), disk.SyncDir(filepath.Dir(dir)))
}

func (f *File[E]) catchUp(file *os.File, fold func(*Line[E]) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	if size < f.offset {
		return fmt.Errorf("the journal %s is damaged: it has been cut short", f.Path)
	}
	for d, err := range lines[E](file, f.offset, size) {
		if err != nil {
			return err
		}
		end := f.offset + int64(d.length)
		switch err = d.err; {
		case errors.Is(err, errTorn) && end == size:
			return nil
		case err == nil && d.Seq != f.seq+1:
			err = fmt.Errorf("it is numbered %d", d.Seq)
		case err == nil:
			err = fold(&d.Line)
		}
		if err != nil {
			return f.explain(err)
		}
		f.offset, f.seq = end, f.seq+1
	}
	return nil
}

func (f *File[E]) explain(err error) error {
	if errors.Is(err, ErrNewer) {
		return fmt.Errorf("cannot read the journal %s: %w; upgrade foreman", f.Path, err)
	}
	return fmt.Errorf("the journal %s is damaged at line %d: %w. Nothing was changed; restore it from a backup, "+
		"or move its folder away to give it up (its work stays under refs/foreman/)", f.Path, f.seq+1, err)
}
