package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/foreman/foreman/ledger/internal/jsonl"
)

const journalName = "journal.jsonl"

var errNewerEvent = fmt.Errorf("%w (it holds an unknown event)", jsonl.ErrNewer)

// Format returns the journal format that this release writes. It reads all earlier ones too.
func Format() int { return jsonl.Format }

// Journal is one run's record. It is safe for concurrent use, by goroutines and by processes.
type Journal struct {
	dir string

	mu       sync.Mutex
	file     jsonl.File[runEvent]
	run      *Run // changes in place
	snapshot *Run // never changes
}

// Dir returns the folder that holds the journal and the run's steps.
func (j *Journal) Dir() string { return j.dir }

// Read returns the run as it is now. The result never changes, may be shared
// between goroutines, and must not be modified.
func (j *Journal) Read() (*Run, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.file.Read(j.fold); err != nil {
		j.forget()
		return nil, err
	}
	if j.run.ID == "" {
		return nil, j.errEmpty()
	}
	if j.snapshot == nil || j.snapshot.Seq != j.run.Seq {
		j.snapshot = j.run.Clone()
	}
	return j.snapshot, nil
}

// Update lets decide check a request against the latest state and add events,
// all under the journal's lock, then syncs them as one line. If decide fails,
// nothing is recorded. Nothing of tx.Run may be kept after decide returns.
// The store's lock comes before a journal's, so decide must call neither.
func (j *Journal) Update(decide func(tx *Tx) error) error {
	if _, err := os.Stat(j.file.Path); errors.Is(err, fs.ErrNotExist) {
		return j.errEmpty() // appending would bring back a folder that the user moved away
	}
	return j.update(func(tx *Tx) error {
		if tx.Run.ID == "" {
			return j.errEmpty()
		}
		return decide(tx)
	})
}

func (j *Journal) update(decide func(tx *Tx) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var tx *Tx
	err := j.file.Append(j.fold, func() (time.Time, []runEvent, error) {
		tx = Begin(j.run, time.Now().UTC().Truncate(time.Millisecond))
		if err := errors.Join(decide(tx), tx.err); err != nil {
			return tx.Now, nil, err
		}
		events := make([]runEvent, len(tx.events))
		for i, e := range tx.events {
			events[i] = wrap(e)
		}
		return tx.Now, events, nil
	})
	if err != nil && (tx == nil || len(tx.events) > 0) {
		j.forget() // the state has run ahead of the file
	}
	return err
}

// At returns the run as it was after seq lines.
func (j *Journal) At(seq int) (*Run, error) {
	past := newJournal(j.dir)
	err := past.file.Read(func(l *jsonl.Line[runEvent]) error {
		if l.Seq > seq {
			return nil
		}
		return past.fold(l)
	})
	return past.run, err
}

func newJournal(dir string) *Journal {
	return &Journal{dir: dir, file: jsonl.File[runEvent]{Path: filepath.Join(dir, journalName)}, run: &Run{}}
}

func (j *Journal) fold(l *jsonl.Line[runEvent]) error {
	j.run.Seq, j.run.updated = l.Seq, l.At
	for i := range l.Events {
		if j.run.ID == "" && l.Events[i].RunOpened == nil {
			return errors.New("it does not open a run")
		}
		e, err := l.Events[i].unwrap()
		if err != nil {
			return err
		}
		if l.Format == 1 {
			e = upgrade(j.run, e)
		}
		if err := e.apply(j.run); err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) forget() {
	j.file.Rewind()
	j.run, j.snapshot = &Run{}, nil
}

func (j *Journal) errEmpty() error {
	return fmt.Errorf("the journal %s is missing or empty; restore it from a backup, or move its folder away to give the run up", j.file.Path)
}
