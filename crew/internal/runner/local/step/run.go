package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/shortage"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
	"github.com/foreman/foreman/ledger/disk"
)

// Run returns the result of the step in dir: the recorded one, that of the
// live supervisor when it ends, Lost if the supervisor died, or that of a new
// process. Only for a new process is spec called: once, unless a shortage of
// processes or descriptors has to be waited out.
//
// Cancelling ctx stops the step, and Run returns Stopped once its whole tree is
// dead. A step that had not started by then gives Stopped with a zero Started;
// nothing is recorded for it, so a later Run starts it.
//
// An error means that there is no result yet: the step could not be started, or
// its tree is not proven dead. Calling Run again is always safe.
func Run(ctx context.Context, dir string, spec func() (Spec, error)) (exit runner.Exit, err error) {
	err = shortage.Outlast(ctx, func() (err error) { exit, err = runOnce(ctx, dir, spec); return err })
	// A power cut loses a step. A shutdown signals its supervisor and its command, in either order.
	if exit.End == runner.Lost || exit.End == runner.Stopped || exit.End == runner.Exited && exit.Code < 0 {
		begun, _ := runner.ReadRecord[start](runner.Step(dir), runner.StartFile) // without it, no reboot is known
		exit.Rebooted = begun != nil && begun.Supervisor.Rebooted()
	}
	return exit, err
}

func runOnce(ctx context.Context, dir string, spec func() (Spec, error)) (runner.Exit, error) {
	const maxLaunches = 3
	dir, err := filepath.Abs(dir)
	if err != nil {
		return runner.Exit{}, err
	}
	if exit, err := runner.ReadRecord[runner.Exit](runner.Step(dir), runner.ExitFile); exit != nil {
		return *exit, nil
	} else if err != nil {
		return runner.Exit{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return runner.Exit{}, err
	}
	spec = sync.OnceValues(spec)
	// cause waits for the supervisor that was launched last, and says why it left no result.
	cause := func() error { return errors.New("it was killed, or the machine restarted") }
	for launches := 0; ; launches++ {
		lock, err := acquire(ctx, dir)
		if err != nil {
			return runner.Exit{}, err
		}
		exit, err := settle(ctx, dir, cause)
		if exit == nil && err == nil {
			if launches < maxLaunches {
				cause, err = launch(ctx, dir, lock, spec)
			} else {
				err = fmt.Errorf("the supervisor of %s cannot start: %w", dir, cause())
			}
		}
		// Closing, unlike unlocking, leaves the lock with a supervisor that inherited it.
		_ = lock.Close()
		if err != nil {
			return runner.Exit{}, err
		}
		if exit != nil {
			return *exit, nil
		}
	}
}

// settle returns the result of a step that has no supervisor, or nil if the
// step is still to be started. The caller holds the lock.
func settle(ctx context.Context, dir string, cause func() error) (*runner.Exit, error) {
	if exit, err := runner.ReadRecord[runner.Exit](runner.Step(dir), runner.ExitFile); exit != nil || err != nil {
		return exit, err
	}
	begun, err := runner.ReadRecord[start](runner.Step(dir), runner.StartFile)
	switch {
	case err != nil:
		return nil, err
	case begun == nil && ctx.Err() != nil:
		return &runner.Exit{Code: -1, End: runner.Stopped, Detail: "stopped before it started"}, nil
	case begun == nil:
		return nil, nil
	}
	exit := runner.Exit{Code: -1, End: runner.Stopped, Detail: "stopped", Started: begun.Time}
	if ctx.Err() == nil {
		exit.End, exit.Detail = runner.Lost, fmt.Sprintf("its supervisor died: %v", cause())
	}
	if err := sweep(dir, *begun); err != nil {
		return nil, err
	}
	exit.Ended = time.Now().UTC()
	return &exit, writeRecord(dir, runner.ExitFile, exit)
}

// acquire sleeps in the kernel until the step's lock is free. Once ctx is
// cancelled, it stops the supervisor that holds it.
func acquire(ctx context.Context, dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	fd := int(lock.Fd())
	locked := make(chan error, 1)
	go func() { locked <- disk.Flock(lock, syscall.LOCK_EX) }()
	select {
	case err = <-locked:
	case <-ctx.Done():
		var returned bool
		if returned, err = stop(dir, locked); !returned {
			go func() { <-locked; _ = lock.Close() }()
			return nil, fmt.Errorf("the step in %s does not stop: end the process that holds %s", dir, lock.Name())
		}
	}
	// With its directory gone, a step that ran would pass for one that never started.
	if err == nil && !sameFile(fd, lock.Name()) {
		err = fmt.Errorf("%s was removed while its step ran", dir)
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// stop signals the step's supervisor until the wait for the lock returns. It
// repeats itself because a supervisor that is just starting has no record yet.
// One that outlasts its own sweep is killed, and leaves the sweep to settle.
func stop(dir string, locked <-chan error) (returned bool, err error) {
	const (
		pause    = 20 * time.Millisecond
		patience = grace + proc.KillWait + 5*time.Second
	)
	for waited := time.Duration(0); waited < patience+proc.KillWait; waited += pause {
		if begun, _ := runner.ReadRecord[start](runner.Step(dir), runner.StartFile); begun != nil {
			signal := syscall.SIGTERM
			if waited > patience {
				signal = syscall.SIGKILL
			}
			// A signal that fails shows as a lock that stays held.
			_ = begun.Supervisor.Signal(signal, syscall.SIGCONT)
		}
		select {
		case err := <-locked:
			return true, err
		case <-time.After(pause):
		}
	}
	return false, nil
}

// sameFile reports whether the descriptor is the file at path.
func sameFile(fd int, path string) bool {
	var open, named syscall.Stat_t
	return syscall.Fstat(fd, &open) == nil && syscall.Stat(path, &named) == nil &&
		open.Dev == named.Dev && open.Ino == named.Ino
}
