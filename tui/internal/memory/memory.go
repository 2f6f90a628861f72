// Package memory keeps what the user would miss after quitting the dashboard:
// their place, the files that they have seen, and comments not yet sent.
package memory

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/tui/internal/diffview"
)

// Run is the memory of one run.
type Run struct {
	Row      string               `json:"row,omitempty"`
	Pane     int                  `json:"pane,omitempty"`
	Looked   time.Time            `json:"looked,omitzero"` // when the user last had the run on screen
	Seen     map[string][]string  `json:"seen"`            // by row
	Comments map[string][]Comment `json:"comments"`        // by ticket

	Places     map[string]diffview.Bookmark `json:"places,omitempty"`      // by diff
	AlarmsRead int                          `json:"alarms_read,omitempty"` // how many of the run's first alarms
}

// Marks returns all the seen marks, whichever row they were made on.
func (r *Run) Marks() map[string]bool {
	all := map[string]bool{}
	for _, marks := range r.Seen {
		for _, mark := range marks {
			all[mark] = true
		}
	}
	return all
}

// Mark adds seen marks to a row, or takes them from every row.
func (r *Run) Mark(row string, marks []string, seen bool) {
	for key, old := range r.Seen {
		r.Seen[key] = slices.DeleteFunc(old, func(mark string) bool { return slices.Contains(marks, mark) })
	}
	if seen {
		r.Seen[row] = append(r.Seen[row], marks...)
	}
}

// Comment is a remark on a line of a diff.
type Comment struct {
	Path  string `json:"path"`
	Line  int    `json:"line,omitempty"` // zero for the whole file
	From  int    `json:"from,omitempty"` // where a range that ends at Line begins
	Old   bool   `json:"old,omitempty"`  // the line was removed
	Quote string `json:"quote,omitempty"`
	Text  string `json:"text"`
}

// Blank returns the memory of a run that was never looked at.
func Blank() *Run {
	return &Run{Seen: map[string][]string{}, Comments: map[string][]Comment{}, Places: map[string]diffview.Bookmark{}}
}

// Store is a folder of memories. It saves changes rather than whole memories,
// so that two dashboards keep each other's comments. It is safe for concurrent use.
type Store struct {
	Dir string

	writing sync.Mutex
	queuing sync.Mutex
	queue   []change
}

type change struct {
	run   string
	apply func(*Run)
}

func (s *Store) path(run string) string { return filepath.Join(s.Dir, run+".json") }

// Read returns a run's memory, which is blank if there is an error.
func (s *Store) Read(run string) (*Run, error) {
	data, err := os.ReadFile(s.path(run))
	if errors.Is(err, fs.ErrNotExist) {
		return Blank(), nil
	} else if err != nil {
		return Blank(), err
	}
	r := Blank()
	if err := json.Unmarshal(data, r); err != nil || r.Seen == nil || r.Comments == nil || r.Places == nil {
		return Blank(), fmt.Errorf("%s is damaged, so comments and marks are not saved; mend or delete it", s.path(run))
	}
	return r, nil
}

// Queue notes a change for the next Flush. It never waits for the disk.
func (s *Store) Queue(run string, apply func(*Run)) {
	s.queuing.Lock()
	defer s.queuing.Unlock()
	s.queue = append(s.queue, change{run, apply})
}

// Flush saves the changes in the order that they were queued.
func (s *Store) Flush() (err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.queuing.Lock()
	queue := s.queue
	s.queue = nil
	s.queuing.Unlock()
	for _, c := range queue {
		if failed := s.save(c); failed != nil {
			err = failed
		}
	}
	return err
}

func (s *Store) save(c change) error {
	r, err := s.Read(c.run)
	if err != nil {
		return err
	}
	c.apply(r)
	data, err := json.Marshal(r)
	if err = errors.Join(err, os.MkdirAll(s.Dir, 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(s.path(c.run), data, 0o600)
}
