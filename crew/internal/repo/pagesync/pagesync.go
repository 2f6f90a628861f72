// Package pagesync keeps .foreman/ledger.md and the journals in step: edits in,
// then the page out. Workers can write that file too, so no edit approves anything.
package pagesync

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/ledger/page"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// Warning says why the page could not be read or kept up to date. The journal
// is the truth, so callers show it and carry on.
type Warning struct {
	Path  string
	Cause error
}

func (w *Warning) Error() string { return text.Line(w.Path + ": " + w.Cause.Error()) }
func (w *Warning) Unwrap() error { return w.Cause }

// Path returns where a checkout's page is.
func Path(checkout string) string { return filepath.Join(checkout, ".foreman", "ledger.md") }

const ignore = "# Only the config belongs in git.\n*\n!/config.yaml\n"

// Ensure makes .foreman/ with its .gitignore. One that has any content is the user's, and stays.
func Ensure(checkout string) error {
	dir := filepath.Dir(Path(checkout))
	path := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(path); err == nil && info.Size() > 0 {
		return nil
	}
	// Not MkdirAll: a checkout that was removed must stay so.
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return renameio.WriteFile(path, []byte(ignore), 0o644, renameio.WithTempDir(dir))
}

var errTooManyRows = errors.New("its external rows are over the limit of 2,000, so the rest are not shown; move finished ones to another file")

// Read returns a checkout's page, safe for a terminal, and its external rows. It
// changes nothing. A missing page is empty. Any error is a *Warning, and with
// broken markers the text and the rows before them come with it.
func Read(checkout string) (string, []page.Row, error) {
	path := Path(checkout)
	c, err := readPage(path)
	if err == nil {
		_, err = page.Blocks(c.data)
	}
	var rows []page.Row
	for row := range page.ExternalSeq(c.data) {
		if len(rows) == tickets.MaxTickets {
			err = cmp.Or(err, errTooManyRows)
			break
		}
		rows = append(rows, row)
	}
	if err != nil {
		err = &Warning{path, err}
	}
	return text.Plain(page.Text(c.data)), rows, err
}

// Sync records the edits on the page of j's checkout, then renders j's run on it.
// Any process may call it at any time but from within a journal's Update. It
// waits up to half a second for a save that is under way. A nil j is no run.
// An error is a *Warning unless a journal failed.
func Sync(store *ledger.Store, j *ledger.Journal) error {
	if j == nil {
		return nil
	}
	run, err := j.Read()
	if err != nil {
		return err
	}
	s := &syncer{store: store, journal: j, checkout: run.Checkout}
	if s.current(run) {
		return nil
	}
	if s.file, err = lockPage(store.Dir(), Path(run.Checkout)); err != nil {
		return s.warn(err)
	}
	defer s.file.unlock()
	// A save that overtakes the rewrite is the next round's input.
	for range 5 {
		if err = s.round(); !errors.Is(err, errOvertaken) {
			break
		}
	}
	// An edit that met a ticket in the middle of a change stays in the file, and a
	// save stays as it is. The end of either is a change that calls for another Sync.
	if errors.Is(err, errOvertaken) || errors.Is(err, refuse.ErrBusy) {
		return nil
	}
	return err
}

type syncer struct {
	store    *ledger.Store
	journal  *ledger.Journal
	checkout string
	file     *file
}

func (s *syncer) warn(err error) error {
	if err == nil {
		return nil
	}
	return &Warning{Path(s.checkout), err}
}

// current reports, from one read and with no lock, that there is nothing to do.
func (s *syncer) current(run *ledger.Run) bool {
	c, err := readPage(Path(s.checkout))
	if err != nil || c.interrupted() {
		return false
	}
	blocks, err := page.Blocks(c.data)
	if err != nil || slices.ContainsFunc(blocks, func(b page.Block) bool { return b.Edited }) {
		return false
	}
	if i := indexOf(blocks, run); i >= 0 {
		return blocks[i].Rev == run.Seq && (!run.Open() || Ensure(s.checkout) == nil)
	}
	return !run.Open()
}

func indexOf(blocks []page.Block, run *ledger.Run) int {
	return slices.IndexFunc(blocks, func(b page.Block) bool { return b.Run == run.ID })
}

func (s *syncer) round() error {
	if err := s.file.recover(); err != nil {
		return s.warn(err)
	}
	old, err := s.file.settled()
	if err != nil {
		return s.warn(err)
	}
	blocks, err := page.Blocks(old.data)
	if err != nil {
		return s.warn(fmt.Errorf("%w. Until then the page is not read or updated; the run goes on", err))
	}
	data, err := s.revise(old.data, blocks)
	if err != nil || bytes.Equal(data, old.data) {
		return err
	}
	if err := Ensure(s.checkout); err != nil {
		return s.warn(err)
	}
	return s.warn(s.file.replace(old, data))
}

// revise records the edits in every block, and returns the file as it should now be.
func (s *syncer) revise(data []byte, blocks []page.Block) ([]byte, error) {
	entries, err := s.store.Runs()
	if err != nil {
		return nil, err
	}
	// A block of a run that this repository does not know came with a clone or a copy, and stays as it is.
	blocks = slices.DeleteFunc(blocks, func(b page.Block) bool {
		return !slices.ContainsFunc(entries, func(e ledger.RunEntry) bool { return e.ID == b.Run })
	})
	for _, b := range blocks {
		if b.Edited {
			if err := pickUp(s.store, b); err != nil {
				return nil, err
			}
		}
	}
	run, err := s.journal.Read()
	if err != nil {
		return nil, err
	}
	own := indexOf(blocks, run)
	if own < 0 && run.Open() {
		if own = s.vacant(blocks, run); own < 0 {
			data = page.Put(data, nil, run)
		}
	}
	for i, b := range slices.Backward(blocks) {
		if i == own {
			data = page.Put(data, &b, run)
		} else if b.Edited {
			other, err := s.store.Journal(b.Run).Read()
			if err != nil {
				return nil, err
			}
			data = page.Put(data, &b, other)
		}
	}
	return data, nil
}

// vacant returns the block of a closed run, by preference one with the same target, or -1.
func (s *syncer) vacant(blocks []page.Block, run *ledger.Run) int {
	found := -1
	for i, b := range blocks {
		// Another run's damaged journal is reported to whoever asks for that run.
		if other, err := s.store.Journal(b.Run).Read(); err == nil && !other.Open() && (found < 0 || other.Target == run.Target) {
			found = i
		}
	}
	return found
}
