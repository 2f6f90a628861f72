package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
)

// roomWait is how long a blocked box waits when no other is at work, and so none will make room for it.
// That leaves a cluster the time to add a node.
const roomWait = 3 * time.Minute

// replace gives the slot a new box that runs, and removes the one that it had.
func (w *workspace) replace(ctx context.Context, rec record) error {
	if err := w.persist(ctx, func() error { return outOfReach(w.pool.remove(ctx, rec)) }); err != nil {
		return err
	}
	rec.Box = Box{
		Name: "foreman-" + string(rec.Lease.Use) + "-" + strings.ToLower(rand.Text()[:10]), Repository: w.pool.repository(),
		Run: rec.Run, Use: rec.Lease.Use, Root: w.pool.root(rec.Lease.Slot), Made: time.Now(),
	}
	if err := w.update(func(r *record) { r.Box, r.Gone, r.Files = rec.Box, "", files{} }); err != nil {
		return err
	}
	err := w.persist(ctx, func() (err error) {
		rec.Box.Address, err = w.start(ctx, rec)
		return outOfReach(err)
	})
	if err != nil {
		return err
	}
	if err := w.pool.notePlace(rec.Place); err != nil {
		return err
	}
	// A box that has just started and gives no shell never will, so nobody is kept waiting for it.
	hasty := &workspace{pool: w.pool, lease: w.lease}
	err = hasty.persist(ctx, func() error {
		return w.pool.try(ctx, rec, request{call: append([]string{"open_box"}, programs...), output: io.Discard})
	})
	if f, ok := errors.AsType[*failure](err); ok {
		return &runner.NoWorkspace{Why: f.said}
	} else if err != nil {
		return err
	}
	return w.update(func(r *record) { r.Box, r.Blocked = rec.Box, false })
}

// outOfReach takes any error of a backend for one that may pass, unless it is a refusal.
func outOfReach(err error) error {
	if _, refused := errors.AsType[*runner.NoWorkspace](err); err == nil || refused || evicted(err) {
		return err
	}
	return broken{err}
}

// start waits for the box. While that is blocked, idle boxes give up their room, and the owner is told why.
func (w *workspace) start(ctx context.Context, rec record) (string, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var reason atomic.Pointer[string]
	watch := func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(roomWait):
			}
			why := reason.Load()
			if why == nil {
				return
			}
			all, _ := w.pool.records() // with none, it gives up
			if !slices.ContainsFunc(all, func(r record) bool { return r.Lease.Owner != "" && r.Box.Address != "" && r.Gone == "" }) {
				giveUp(&runner.NoWorkspace{Why: *why})
			}
		}
	}
	address, err := w.pool.backend(rec.Place).Start(ctx, rec.Box, func(why string) {
		w.tell(why)
		if why == "" {
			reason.Store(nil)
		} else if reason.Swap(&why) == nil {
			go watch()
			// Should these fail, it only waits longer.
			_ = w.update(func(r *record) { r.Blocked = true })
			_ = w.pool.DiscardIdle(ctx)
		}
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return address, err
}
