// Package lock shows that a process is alive by the file lock it holds. The kernel
// releases the lock however the process ends, and waiting for it needs no polling.
package lock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/foreman/foreman/ledger/disk"
)

// Lock is a held lock.
type Lock struct{ *os.File }

// Take waits for the lock at path, and holds it alone.
func Take(ctx context.Context, path string) (*Lock, error) { return wait(ctx, path, syscall.LOCK_EX) }

// Share waits for the lock at path, and holds it beside other sharers.
func Share(ctx context.Context, path string) (*Lock, error) { return wait(ctx, path, syscall.LOCK_SH) }

// Try is Take without the wait: it returns nil if anyone holds the lock.
func Try(path string) (*Lock, error) {
	l, err := acquire(path, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return l, err
}

// Taken reports whether someone holds the lock alone. It creates nothing.
func Taken(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	l := &Lock{f}
	defer l.Release()
	return errors.Is(disk.Flock(f, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Shared reports whether anyone holds the lock, alone or not.
// It takes the lock for an instant, so two callers at the same time may mistake each other for a holder.
func Shared(path string) bool {
	l, err := Try(path)
	l.Release()
	return l == nil && err == nil
}

// Freed waits until nobody holds the lock alone.
func Freed(ctx context.Context, path string) error {
	l, err := Share(ctx, path)
	l.Release()
	return err
}

// Release gives the lock back, even if a child process has inherited it. It does nothing to a nil Lock.
func (l *Lock) Release() {
	if l != nil {
		_ = disk.Flock(l.File, syscall.LOCK_UN)
		_ = l.Close()
	}
}

func wait(ctx context.Context, path string, how int) (*Lock, error) {
	type outcome struct {
		lock *Lock
		err  error
	}
	got := make(chan outcome)
	go func() {
		l, err := acquire(path, how)
		select {
		case got <- outcome{l, err}:
		case <-ctx.Done(): // flock cannot be cancelled, so release the lock if it arrives after the caller gave up
			l.Release()
		}
	}()
	select {
	case o := <-got:
		return o.lock, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func acquire(path string, how int) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := disk.Flock(f, how); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Lock{f}, nil
}
