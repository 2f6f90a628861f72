package site

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/ledger"
)

// FormatLock is held by a scheduler that reads this release's journal format.
// The scheduler takes it before the LifeLock, and keeps it until it exits.
func (s *Site) FormatLock() string {
	return filepath.Join(s.Store.Dir(), fmt.Sprintf("scheduler.format%d.lock", ledger.Format()))
}

// OlderScheduler reports whether the live scheduler is of an earlier release.
// Such a one exits as soon as it reads a line that this release wrote.
func (s *Site) OlderScheduler() bool {
	// The format's lock is tried before and after, so that a scheduler which is starting or leaving does not pass for an old one.
	return !lock.Taken(s.FormatLock()) && lock.Taken(s.LifeLock()) && !lock.Taken(s.FormatLock())
}

// endOlderScheduler makes an earlier release's scheduler exit, and waits for that. Its steps go on, and the next scheduler adopts them.
func (s *Site) endOlderScheduler(ctx context.Context) error {
	if !s.OlderScheduler() {
		return nil
	}
	if err := s.Store.Record(ledger.RepoEvent{Notice: fmt.Sprintf("format %d", ledger.Format())}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := lock.Freed(ctx, s.LifeLock()); err != nil && s.OlderScheduler() {
		return fmt.Errorf("the scheduler of an earlier foreman (process %d) has not stopped; end it, then run foreman resume: %w", s.Scheduler(), err)
	}
	return nil
}
