// Package daemon is the scheduler's process. It feeds the journals and the jobs'
// results to the pure core, and performs what the core has recorded as started.
// It keeps nothing that a successor could not read back, so it may be killed at any instant.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/notify"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
)

// longestWait bounds a timer. Timers stand still while the machine sleeps, but the end of an agent's usage limit still comes.
const longestWait = time.Minute

type daemon struct {
	*site.Site
	kinds []flow.Runner

	runs     map[string]*runState
	logged   map[string]bool // the errors that are in the log
	finished chan outcome
	failed   chan failure
	pages    *pages
	notifier *notify.Notifier
	awake    func() // lets the machine sleep again
}

// Serve is the scheduler's main. It returns once there is no work and no dashboard.
func Serve(ctx context.Context, s *site.Site, kinds []flow.Runner) error {
	checkout, rootErr := os.Open(s.Repo.Root)
	common, err := os.Open(s.Repo.Common)
	if err := errors.Join(rootErr, err); err != nil {
		return err
	}
	defer func() { _, _ = checkout.Close(), common.Close() }()
	life, err := lock.Take(ctx, s.LifeLock())
	if err != nil {
		return err
	}
	_ = s.NoteHome() // for a run of an earlier release; a full disk shows at the next write
	s.TidyOldPlace()
	defer life.Release()
	if _, err := life.WriteAt(fmt.Appendf(nil, "%-10d\n", os.Getpid()), 0); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &daemon{
		Site: s, kinds: kinds, runs: map[string]*runState{}, logged: map[string]bool{},
		finished: make(chan outcome, 256), failed: make(chan failure), pages: newPages(ctx, s), notifier: notify.New(s),
	}
	err = d.loop(ctx, life)
	if err != nil && s.Moved() != nil {
		return errors.Join(err, follow(checkout, common))
	}
	if site.DiskFull(err) {
		d.holdAll(err)
	}
	return err
}

func (d *daemon) loop(ctx context.Context, life *lock.Lock) error {
	changed, err := d.Store.Watch(ctx, d.Repo.Common) // the folder above that tells of a rename
	if err != nil {
		return err
	}
	if err := d.releaseStale(ctx); err != nil {
		log.Print(err)
	}
	var unwatched chan struct{} // closed when the last dashboard has gone
	for {
		if err := d.Moved(); err != nil {
			return err
		}
		active, wake, err := d.turn(ctx)
		if err != nil {
			return err
		}
		if d.awake != nil && !active && lock.Shared(d.ViewerLock()) {
			go d.trim(ctx) // the work has ended, but a dashboard may keep this process for days
		}
		d.keepAwake(active)
		if !active && unwatched == nil && !d.notifier.Busy() {
			if left, err := d.leave(ctx, life); left || err != nil {
				return err
			}
			unwatched = d.awaitViewers(ctx)
		}
		var alarm <-chan time.Time
		if !wake.IsZero() {
			alarm = time.After(min(time.Until(wake), longestWait))
		}
		select {
		case <-changed:
		case <-alarm:
		case <-d.notifier.Sent:
		case <-unwatched:
			unwatched = nil
		case o := <-d.finished:
			err = d.accept(o)
			for err == nil && len(d.finished) > 0 { // results that come together share a turn
				err = d.accept(<-d.finished)
			}
		case f := <-d.failed:
			err = d.contain(f)
		case <-ctx.Done():
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// leave gives up the scheduler's place, unless a dashboard is open or work has come. Its last look
// for work is under the startup lock, which a client takes after recording a request.
func (d *daemon) leave(ctx context.Context, life *lock.Lock) (bool, error) {
	if lock.Shared(d.ViewerLock()) {
		return false, nil
	}
	d.pages.flush()
	d.trim(ctx)
	startup, err := lock.Take(ctx, d.StartupLock())
	if err != nil {
		return false, err
	}
	defer startup.Release()
	// An edit on a page is a request too, and nobody else would come to act on it.
	resume := d.pages.finish()
	if idle, err := d.idle(); !idle || lock.Shared(d.ViewerLock()) {
		resume()
		return false, err
	}
	life.Release()
	return true, nil
}

func (d *daemon) idle() (bool, error) {
	runs, err := d.liveRuns()
	for _, run := range runs {
		if active, err := d.Active(run); active && !d.stuck(run) || err != nil {
			return false, err
		}
	}
	return err == nil, err
}

func (d *daemon) awaitViewers(ctx context.Context) chan struct{} {
	gone := make(chan struct{})
	go func() {
		l, err := lock.Take(ctx, d.ViewerLock())
		l.Release()
		d.report(ctx, failure{err: err})
		close(gone)
	}()
	return gone
}

// keepAwake holds off idle sleep while there is work, waits for a reset included.
func (d *daemon) keepAwake(wanted bool) {
	if wanted && d.awake == nil {
		d.awake = step.KeepAwake()
	} else if !wanted && d.awake != nil {
		d.awake()
		d.awake = nil
	}
}
