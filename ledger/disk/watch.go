package disk

import (
	"context"
	"errors"
	"syscall"
	"time"
)

// WithoutWatcher stands in for a watch on files that failed with err. If the machine has only run out of watches or
// descriptors, as editors and dev servers can make it, the channel signals four times a second until ctx ends.
func WithoutWatcher(ctx context.Context, err error) (<-chan struct{}, error) {
	if !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) && !errors.Is(err, syscall.ENOSPC) {
		return nil, err
	}
	changed := make(chan struct{}, 1)
	go func() {
		for tick := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	return changed, nil
}
