package pagesync

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/ledger/page"
)

// How long a page that someone else wrote must have been still before it counts as saved.
const (
	stillWhole   = 40 * time.Millisecond
	stillMissing = 100 * time.Millisecond // an editor may delete, then create
	stillPartial = 500 * time.Millisecond // it has lost its block or a marker, or is open for writing
	glance       = 10 * time.Millisecond
)

var (
	errOvertaken = errors.New("it was saved meanwhile")
	errHeldOpen  = errors.New("another program has it open for writing; it is not read or updated until that program closes it")
)

// file is the page, held against other foreman processes. Editors take no lock.
type file struct {
	path string
	lock *lock.Lock

	// The lock file holds the digests of the page that was last replaced and of its replacement.
	last []string

	beforeExchange func() // where tests save
}

func lockPage(store, path string) (*file, error) {
	held, err := lock.Take(context.Background(), filepath.Join(store, "page-"+digest([]byte(path))+".lock"))
	if err != nil {
		return nil, err
	}
	f := &file{path: path, lock: held}
	last, err := os.ReadFile(f.lock.Name())
	if err != nil {
		f.unlock()
		return nil, err
	}
	f.last = strings.Fields(string(last))
	return f, nil
}

func (f *file) unlock() { f.lock.Release() }

// settled returns the page once no save seems to be under way.
func (f *file) settled() (content, error) {
	start := time.Now()
	for {
		c, err := readPage(f.path)
		if err != nil {
			return c, err
		}
		waited := time.Since(start)
		var need, still time.Duration
		switch blocks, broken := page.Blocks(c.data); {
		case c.writing:
			need, still = stillPartial, waited
		case c.info == nil && len(f.last) > 0:
			need, still = stillMissing, waited
		case c.info == nil || len(f.last) > 1 && f.last[1] == digest(c.data):
		case broken != nil || len(blocks) == 0 && len(f.last) > 0:
			need, still = stillPartial, age(c, waited)
		default:
			need, still = stillWhole, age(c, waited)
		}
		switch {
		case still >= need && c.writing:
			return c, errHeldOpen
		case still >= need:
			return c, nil
		case waited > stillPartial+stillWhole:
			return c, errOvertaken
		}
		time.Sleep(glance)
	}
}

// age returns how long ago a file changed. One from the future, by another clock, is as old as the wait for it.
func age(c content, waited time.Duration) time.Duration {
	if age := time.Since(c.info.ModTime()); age >= 0 {
		return age
	}
	return waited
}

// replace puts data in place of old, unless the page has been saved since old was read.
func (f *file) replace(old content, data []byte) error {
	if len(data) > limit {
		return errLimit
	}
	if err := f.prepare(old, data); err != nil {
		return err
	}
	spare := old.spare()
	if now, err := readPage(f.path); err != nil || now.writing || !now.same(old) {
		return errors.Join(errOvertaken, os.Remove(spare))
	}
	if f.beforeExchange != nil {
		f.beforeExchange()
	}
	var err error
	if old.info == nil {
		err = os.Link(spare, old.path) // unlike a rename, it replaces nothing
	} else if err = exchange(spare, old.path); err == nil {
		// No system can compare and swap, but the displaced file shows whether a save slipped in.
		if holds(spare, f.last[0]) {
			return os.Remove(spare)
		}
		if err := f.recover(); err != nil {
			return err
		}
		return errOvertaken
	}
	switch {
	case err == nil:
		return os.Remove(spare)
	case errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist):
		_ = os.Remove(spare) // its folder may be gone too
		return errOvertaken
	}
	return os.Rename(spare, old.path) // this file system has no exchange, or no hard links
}

// prepare writes the spare. It gets that name only once it is whole and its digest
// is on record, so that recover can tell it from anything a person saved.
func (f *file) prepare(old content, data []byte) error {
	f.last = []string{digest(old.data), digest(data)}
	if err := os.WriteFile(f.lock.Name(), []byte(strings.Join(f.last, " ")), 0o600); err != nil {
		return err
	}
	path := old.spare() + "-new"
	_ = os.Remove(path) // left by a process that was killed
	w, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	if err == nil && old.info != nil {
		err = w.Chmod(old.info.Mode().Perm())
	}
	if err = errors.Join(err, w.Sync(), w.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return os.Rename(path, old.spare())
}

// holds reports whether the file at path has that digest, and nobody is writing it.
func holds(path, sum string) bool {
	c, err := read(path)
	return err == nil && !c.writing && digest(c.data) == sum
}

// recover clears the spare away. If it is a save that an exchange displaced, it
// goes back; if the page was saved once more since then, it is kept beside it.
func (f *file) recover() error {
	c, err := readPage(f.path)
	if err != nil || !c.interrupted() {
		return err
	}
	spare := c.spare()
	if len(f.last) == 2 {
		replaced, written := f.last[0], f.last[1]
		if holds(spare, replaced) || holds(spare, written) ||
			holds(c.path, written) && exchange(spare, c.path) == nil && holds(spare, written) {
			return os.Remove(spare)
		}
	}
	kept := fmt.Sprintf("%s.saved-%d", c.path, time.Now().UnixNano())
	if err := os.Rename(spare, kept); err != nil {
		return err
	}
	return fmt.Errorf("two saves crossed foreman's rewrite, and one is kept as %s; copy from it what you miss", kept)
}
