package remote

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/runner"
)

// workspace is a runner.Workspace. What lasts is in its slot's record.
type workspace struct {
	pool  *Pool
	lease runner.Lease
	wait  *runner.Wait // nil if the owner will not wait

	gaveUp atomic.Bool // so that the calls which follow do not each wait again

	mu   sync.Mutex
	told string
}

func (w *workspace) Lease() runner.Lease { return w.lease }

// record returns the slot's record, if the lease still stands.
func (w *workspace) record() (record, error) {
	rec, err := w.pool.record(w.lease.Slot)
	if err == nil && rec.Lease.Token != w.lease.Token {
		return record{}, runner.ErrNoLease
	}
	return rec, err
}

// running is record for what needs the box.
func (w *workspace) running() (record, error) {
	rec, err := w.record()
	switch {
	case err != nil:
	case rec.Gone != "":
		err = &runner.Evicted{Why: rec.Gone}
	case rec.Box.Address == "":
		err = errors.New("the workspace has not been reset for this owner")
	}
	return rec, err
}

func (w *workspace) update(change func(*record)) error {
	return w.pool.locked(func() error {
		rec, err := w.record()
		if err != nil {
			return err
		}
		change(&rec)
		return w.pool.save(rec)
	})
}

// alone runs f while no other process rearranges the checkout.
func (w *workspace) alone(ctx context.Context, f func(record) error) error {
	held, err := lock.Take(ctx, w.pool.slotFile(w.lease.Slot, ".lock"))
	if err != nil {
		return err
	}
	defer held.Release()
	rec, err := w.record()
	if err != nil {
		return err
	}
	return f(rec)
}

func (w *workspace) Health(ctx context.Context) (h runner.Health) {
	const nearlyFull = 256 << 10 // kilobytes; not zero, since tools delete what they half wrote
	if rec, err := w.record(); err == nil && rec.Files.Token != w.lease.Token {
		return h // what became of an earlier owner's box is not this owner's concern
	}
	out, err := w.ask(ctx, "health")
	if gone, ok := errors.AsType[*runner.Evicted](err); ok {
		h.Evicted = gone.Why
	}
	h.Gone = errors.Is(err, runner.ErrNoLease)
	state, room, _ := strings.Cut(strings.TrimSpace(out), "\n")
	free, unknown := strconv.Atoi(room)
	h.Damaged, h.DiskFull = state == "damaged", unknown == nil && free <= nearlyFull
	return h
}

func (w *workspace) Supplied() []string {
	rec, _ := w.record() // every operation that makes a workspace usable reports a damaged record
	return slices.Concat(rec.Files.Copied, rec.Files.Made)
}

// Environ returns the image's variables, with those that the backend added.
func (w *workspace) Environ(ctx context.Context) ([]string, error) {
	out, err := w.ask(ctx, "eval", "cat /proc/$$/environ")
	env := slices.DeleteFunc(names(out), func(entry string) bool { return strings.HasPrefix(entry, "HOME=") })
	return append(env, "HOME="+w.pool.home()), err
}

// names splits a list in which a zero byte ends each entry.
func names(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}

// nameList is the reverse, as a call's input.
func nameList(prefix string, names []string) []byte {
	var list []byte
	for _, name := range names {
		list = append(append(list, prefix+name...), 0)
	}
	return list
}
