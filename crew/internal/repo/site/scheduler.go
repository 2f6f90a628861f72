package site

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// SchedulerWord is the scheduler's first argument; a checkout is the second.
const SchedulerWord = "__scheduler"

// LifeLock is held by the scheduler for life, and holds its pid.
func (s *Site) LifeLock() string { return filepath.Join(s.Store.Dir(), "scheduler.lock") }

// StartupLock is held while a scheduler is started, and while one looks a last time
// for work and leaves. A request recorded before Wake is therefore always seen.
// The file's name is shared with earlier releases.
func (s *Site) StartupLock() string { return filepath.Join(s.Store.Dir(), "door.lock") }

// ViewerLock is shared by the dashboards, which keep the scheduler from leaving.
func (s *Site) ViewerLock() string { return filepath.Join(s.Store.Dir(), "viewers.lock") }

func (s *Site) schedulerLog() string { return filepath.Join(s.Store.Dir(), "scheduler.log") }

// Scheduler returns the live scheduler's pid, or zero. It is for showing, not for signalling.
func (s *Site) Scheduler() int {
	if !lock.Taken(s.LifeLock()) {
		return 0
	}
	data, _ := os.ReadFile(s.LifeLock())
	pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return pid
}

// Wake starts the scheduler, with this process's environment, unless one is alive.
func (s *Site) Wake(ctx context.Context) error {
	if err := s.Moved(); err != nil {
		return err
	}
	if err := s.endOlderScheduler(ctx); err != nil {
		return err
	}
	startup, err := lock.Take(ctx, s.StartupLock())
	if err != nil {
		return err
	}
	defer startup.Release()
	if lock.Taken(s.LifeLock()) {
		return nil
	}
	pid, err := step.Detach([]string{SchedulerWord, s.Repo.Root}, s.Env, s.schedulerLog())
	if err != nil {
		return fmt.Errorf("cannot start the scheduler: %w", err)
	}
	// It writes its pid once it holds its lock, within milliseconds.
	for wait := time.Millisecond; wait < 8*time.Second; wait += wait / 4 {
		ended := syscall.Kill(pid, 0) != nil // signal 0 only asks; ask before reading, since it may start, write and leave in between
		if data, _ := os.ReadFile(s.LifeLock()); strings.TrimSpace(string(data)) == strconv.Itoa(pid) || s.Scheduler() != 0 {
			return nil
		}
		if ended {
			break
		}
		time.Sleep(wait)
	}
	return s.errScheduler("did not start")
}

func (s *Site) errScheduler(what string) error {
	log, _ := os.ReadFile(s.schedulerLog())
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("the scheduler %s (%s; see %s). Nothing is lost: mend that, such as a full disk, then foreman resume",
		what, cmp.Or(text.Clip(lines[len(lines)-1], 400), "it was killed, or could not write its log"), s.schedulerLog())
}

// maxDeaths is how often in a row a scheduler may die, having recorded nothing, before Tend gives up.
const maxDeaths = 3

// Tend keeps a scheduler alive for as long as a run has work and ctx lasts. It
// returns nil when the scheduler has left for lack of work.
func (s *Site) Tend(ctx context.Context, j *ledger.Journal) error {
	for deaths, seq := 0, 0; ; deaths++ {
		if err := lock.Freed(ctx, s.LifeLock()); err != nil {
			return err
		}
		run, err := j.Read()
		if err != nil {
			return cmp.Or(s.Moved(), err)
		}
		if active, err := s.Active(run); err != nil || !active {
			return err
		}
		if run.Seq != seq {
			deaths, seq = 0, run.Seq
		}
		if deaths >= maxDeaths && run.Hold != nil && (run.Hold.Code == ledger.DiskFull || run.Hold.Code == ledger.Broken) {
			return refuse.Guard("%s", run.Hold.Text)
		} else if deaths >= maxDeaths {
			return s.errScheduler("keeps stopping")
		}
		if err := s.Wake(ctx); err != nil {
			return err
		}
	}
}

// Await returns the run once it satisfies done, which is asked after every change.
func (s *Site) Await(ctx context.Context, j *ledger.Journal, done func(*ledger.Run) (bool, error)) (*ledger.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var changed <-chan struct{}
	for {
		run, err := j.Read()
		if err != nil {
			return nil, cmp.Or(s.Moved(), err)
		}
		if ok, err := done(run); ok || err != nil {
			return run, err
		}
		if changed == nil { // most waits are over before they begin, and need no watcher
			if changed, err = s.Store.Watch(ctx); err != nil {
				return nil, err
			}
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return run, context.Cause(ctx)
		}
	}
}

// Follow is Await for a client: it also sees to it that a scheduler does the work.
func (s *Site) Follow(ctx context.Context, j *ledger.Journal, done func(*ledger.Run) (bool, error)) (*ledger.Run, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	tended := make(chan struct{})
	defer func() { cancel(nil); <-tended }() // or it could start a scheduler behind the caller's back
	go func() {
		defer close(tended)
		if pid := s.Scheduler(); pid != 0 && proc.Suspended(pid) {
			cancel(refuse.Guard("the scheduler is suspended, so it cannot act. What you asked for is recorded; let it go on with: kill -CONT %d", pid))
		} else if err := s.Tend(ctx, j); err != nil {
			cancel(err)
		}
	}()
	return s.Await(ctx, j, done)
}
