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
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
)

// longestNap bounds a timer. Timers stand still while the machine sleeps, and a reset does not.
const longestNap = time.Minute

type daemon struct {
	*site.Site
	kinds []flow.Runner

	tries    map[string]context.CancelFunc // being performed, by owner
	flows    map[string]bool               // being hosted
	seen     map[string]bool               // runs that were checked against git
	finished chan outcome
	failed   chan error
	pages    *pages
	awake    func() // lets the machine sleep again
}

// Serve is the scheduler's main. It returns once there is no work and no dashboard.
func Serve(ctx context.Context, s *site.Site, kinds []flow.Runner) error {
	life, err := lock.Take(ctx, s.LifeLock())
	if err != nil {
		return err
	}
	defer life.Release()
	if _, err := life.WriteAt(fmt.Appendf(nil, "%-10d\n", os.Getpid()), 0); err != nil {
		return err
	}
	// Leaving must not stop the steps, so their contexts do not descend from this one.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &daemon{
		Site: s, kinds: kinds, tries: map[string]context.CancelFunc{}, flows: map[string]bool{}, seen: map[string]bool{},
		finished: make(chan outcome, 256), failed: make(chan error, 1), pages: newPages(ctx, s),
	}
	err = d.loop(ctx, life)
	if site.DiskFull(err) {
		d.holdAll(err)
	}
	return err
}

func (d *daemon) loop(ctx context.Context, life *lock.Lock) error {
	changed, err := d.Store.Watch(ctx)
	if err != nil {
		return err
	}
	if err := d.releaseStale(ctx); err != nil {
		log.Print(err)
	}
	var results []outcome
	var unwatched chan struct{} // closed when the last dashboard has gone
	for {
		state, err := d.turn(ctx, results)
		if results = nil; err != nil {
			return err
		}
		if d.awake != nil && !state.active && lock.Shared(d.ViewerLock()) {
			go d.trim(ctx) // the work has ended, but a dashboard may keep this process for days
		}
		d.keepAwake(state.active)
		if !state.active && unwatched == nil {
			if left, err := d.leave(ctx, life); left || err != nil {
				return err
			}
			unwatched = d.awaitViewers(ctx)
		}
		var alarm <-chan time.Time
		if !state.wake.IsZero() {
			alarm = time.After(min(time.Until(state.wake), longestNap))
		}
		select {
		case <-changed:
		case <-alarm:
		case <-unwatched:
			unwatched = nil
		case o := <-d.finished:
			for results = append(results, o); len(d.finished) > 0; {
				results = append(results, <-d.finished)
			}
		case err := <-d.failed:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// leave gives up the scheduler's place, unless a dashboard is open or work has
// come. It looks behind the door lock, which a client takes after recording a request.
func (d *daemon) leave(ctx context.Context, life *lock.Lock) (bool, error) {
	if lock.Shared(d.ViewerLock()) {
		return false, nil
	}
	d.pages.flush()
	d.trim(ctx)
	door, err := lock.Take(ctx, d.DoorLock())
	if err != nil {
		return false, err
	}
	defer door.Release()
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
		if active, err := d.Active(run); active || err != nil {
			return false, err
		}
	}
	return err == nil, err
}

func (d *daemon) awaitViewers(ctx context.Context) chan struct{} {
	gone := make(chan struct{})
	go func() {
		l, err := lock.Take(ctx, d.ViewerLock())
		if l.Release(); err != nil {
			d.fail(err)
		}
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

func (d *daemon) fail(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		select {
		case d.failed <- err:
		default:
		}
	}
}
