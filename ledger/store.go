package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/foreman/foreman/ledger/internal/jsonl"
)

// Store is a repository's journals. Reading one never creates a file.
type Store struct {
	dir string

	mu   sync.Mutex
	file jsonl.File[RepoEvent]
	repo *Repo

	runs sync.Map // id to *Journal
}

// NewStore returns the store in dir, which is foreman/ in the git common directory.
func NewStore(dir string) *Store {
	return &Store{dir: dir, file: jsonl.File[RepoEvent]{Path: filepath.Join(dir, journalName)}, repo: &Repo{}}
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Repo returns the repository's state as it is now. It must not be modified.
func (s *Store) Repo() (*Repo, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.file.Read(s.folder())
	if err == nil && s.file.Seq() == 0 {
		// A run grows only once it is listed, so reading again tells a loss from a first run that is opening now.
		if lost := s.unlisted(); lost != nil {
			if err = s.file.Read(s.folder()); err == nil && s.file.Seq() == 0 {
				err = lost
			}
		}
	}
	return s.repo, err
}

// unlisted returns an error if a run has gone beyond its first line, which an empty journal of the repository rules out.
func (s *Store) unlisted() error {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "runs"))
	for _, e := range entries {
		if run, err := s.Journal(e.Name()).Read(); err == nil && run.Seq > 1 {
			return fmt.Errorf("the journal %s is missing or empty, though there are runs; restore it from a backup, "+
				"or move its folder away to give them up (their work stays under refs/foreman/)", s.file.Path)
		}
	}
	return nil
}

// Record adds events to the repository's journal.
func (s *Store) Record(events ...RepoEvent) error {
	if len(events) == 0 {
		return nil
	}
	return s.update(func() ([]RepoEvent, error) { return events, nil })
}

// Journal returns a run's journal.
func (s *Store) Journal(id string) *Journal {
	j, ok := s.runs.Load(id)
	if !ok {
		j, _ = s.runs.LoadOrStore(id, newJournal(filepath.Join(s.dir, "runs", id)))
	}
	return j.(*Journal)
}

// Runs lists the runs, oldest first, without those whose folder the user has moved away.
func (s *Store) Runs() ([]RunEntry, error) {
	repo, err := s.Repo()
	return slices.DeleteFunc(slices.Clone(repo.runs), s.gone), err
}

func (s *Store) gone(e RunEntry) bool {
	_, err := os.Stat(s.Journal(e.ID).Dir())
	return errors.Is(err, fs.ErrNotExist)
}

// Latest returns the journal of a target branch's latest run, or nil. An earlier one is open only after Reopen.
func (s *Store) Latest(target string) (*Journal, error) {
	repo, err := s.Repo()
	if err != nil {
		return nil, err
	}
	return s.latest(repo, target), nil
}

func (s *Store) latest(repo *Repo, target string) *Journal {
	for _, e := range slices.Backward(repo.runs) {
		if e.Target == target && !s.gone(e) {
			return s.Journal(e.ID)
		}
	}
	return nil
}

// OpenRun returns the journal of the target's open run. If there is none it
// begins one with the events that begin returns, given the target's last run or
// nil. That happens under the repository's lock, so two never begin at once, and
// begin must not read or change the repository's journal.
func (s *Store) OpenRun(target string, begin func(last *Run) (*RunOpened, []Event, error)) (*Journal, error) {
	var j *Journal
	err := s.update(func() ([]RepoEvent, error) {
		var last *Run
		if j = s.latest(s.repo, target); j != nil {
			var err error
			if last, err = j.Read(); err != nil || last.Open() {
				return nil, err
			}
		}
		s.dropUnlisted()
		opened, more, err := begin(last)
		if err != nil {
			return nil, err
		}
		// The run's journal comes first: a crash here leaves a folder that nothing lists, until the next opening.
		j = s.Journal(opened.ID)
		return []RepoEvent{{Run: &RunEntry{ID: opened.ID, Target: target}}}, j.update(func(tx *Tx) error {
			if tx.Run.ID != "" {
				return errRepeated("run", opened.ID)
			}
			tx.Add(opened)
			tx.Add(more...)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return j, nil
}

// Reopen opens a closed run again. It becomes its target's latest, unless that one is open.
func (s *Store) Reopen(run *Run) error {
	// The repository's journal comes first, so that a kill never leaves an open run that no scheduler reads.
	for _, reopen := range []bool{false, true} {
		err := s.update(func() ([]RepoEvent, error) {
			last, err := s.latest(s.repo, run.Target).Read()
			if err != nil {
				return nil, err
			}
			entries := []RepoEvent{{Run: &RunEntry{ID: run.ID, Target: run.Target}}}
			if last.Open() {
				entries = append(entries, RepoEvent{Run: &RunEntry{ID: last.ID, Target: last.Target}})
			}
			if !reopen {
				return entries, nil
			}
			return entries, s.Journal(run.ID).update(func(tx *Tx) error { tx.Add(&RunReopened{}); return nil })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// dropUnlisted removes what a kill has left of an opening. The repository's lock is held, so none is under way.
func (s *Store) dropUnlisted() {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "runs"))
	for _, e := range entries {
		if slices.ContainsFunc(s.repo.runs, func(run RunEntry) bool { return run.ID == e.Name() }) {
			continue
		}
		if run, err := s.Journal(e.Name()).Read(); err == nil && run.Seq == 1 {
			_ = os.RemoveAll(s.Journal(e.Name()).Dir()) // it is only litter
			s.runs.Delete(e.Name())
		}
	}
}

func (s *Store) update(decide func() ([]RepoEvent, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var next *Repo
	err := s.file.Append(s.folder(), func() (time.Time, []RepoEvent, error) {
		if s.file.Seq() == 0 {
			if err := s.unlisted(); err != nil {
				return time.Time{}, nil, err
			}
		}
		events, err := decide()
		if err == nil {
			next, err = s.repo.With(events...)
		}
		return time.Now().UTC().Truncate(time.Millisecond), events, err
	})
	if err == nil {
		s.repo = next
	}
	return err
}

// folder returns the fold for one reading. Callers may hold the state so far, so
// the first new line copies it.
func (s *Store) folder() func(*jsonl.Line[RepoEvent]) error {
	copied := false
	return func(l *jsonl.Line[RepoEvent]) error {
		if !copied {
			s.repo, _ = s.repo.With()
			copied = true
		}
		return s.repo.apply(l.Events)
	}
}
