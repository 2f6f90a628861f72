package step

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// Supervise is the supervisor's main function, and returns its exit status.
//
// watch returns the watcher for the step's Spec.Format, or nil if there is none,
// and then Spec.Stall does not apply. The watcher is given each line of the
// standard output, without its newline and cut to 64 KiB, and must not keep the
// slice. Its latest busy says whether silence is to be expected, as while a
// command runs; abort ends the step.
func Supervise(dir string, watch func(format string) func(line []byte) (busy, abort bool)) int {
	if !sameFile(lockFD, filepath.Join(dir, lockFile)) || runner.Step(dir).Started() {
		fmt.Fprintf(os.Stderr, "%s is for foreman's own use\n", Word)
		return 2
	}
	syscall.CloseOnExec(lockFD)
	if err := supervise(dir, watch); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	_ = syscall.Close(lockFD) // those who wait need not sit through the exit
	return 0
}

// slimAfter is when a step has shown that it is not a short one, for which slim would only cost time.
const slimAfter = 100 * time.Millisecond

func supervise(dir string, watch func(string) func([]byte) (bool, bool)) error {
	// Before the start record tells anyone whom to signal.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	var o order
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return fmt.Errorf("read the step's command: %w", err)
	}
	if err := proc.AdoptOrphans(); err != nil {
		return fmt.Errorf("become a subreaper: %w", err)
	}
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return err
	}
	var watcher *watcher
	if watch != nil {
		watcher = newWatcher(watch(o.Format))
	}
	streams, err := openStreams(dir, o.Merge, watcher)
	if err != nil {
		return err
	}

	begun := start{Start: runner.Start{Time: time.Now().UTC(), Format: o.Format}, Token: rand.Text(), Supervisor: self, Lock: lockInode(dir)}
	if err := writeRecord(dir, runner.StartFile, begun); err != nil {
		return err
	}
	// The repository may be renamed while the step runs, and the working directory moves with it.
	if err := os.Chdir(dir); err != nil {
		return err
	}
	var exit runner.Exit
	if child, err := spawn(dir, o, begun.Token, streams); err != nil {
		exit = cut(runner.NotStarted, "%v", err)
	} else {
		time.AfterFunc(slimAfter, slim)
		exit = await(child, streams, newLimits(o.Timeout, o.Stall, watcher), stop)
		if dir, err = syscall.Getwd(); err != nil {
			return err
		}
		if err := child.bury(dir, begun); err != nil {
			return err
		}
	}
	// Output with a piece missing is no result, however the process ended.
	if err := streams.finish(); err != nil {
		exit = cut(runner.DiskFull, "its output could not be saved: %v", err)
	}
	exit.Started, exit.Ended = begun.Time, time.Now().UTC()
	return writeRecord(".", runner.ExitFile, exit)
}

// await sleeps until the process exits, or there is a reason to end it.
func await(child *child, streams *streams, limits *limits, stop <-chan os.Signal) runner.Exit {
	for {
		select {
		case status := <-child.exited:
			if status.Signaled() {
				return cut(runner.Exited, "signal: %v", status.Signal())
			}
			return runner.Exit{End: runner.Exited, Code: status.ExitStatus()}
		case <-stop:
			return cut(runner.Stopped, "stopped")
		case end := <-streams.trouble:
			return cut(end, "ended early because of what it printed")
		case <-limits.alarm():
			if exit, over := limits.check(time.Now()); over {
				return exit
			}
		}
	}
}

// cut is the result of a step that has no exit status to show.
func cut(end runner.End, format string, args ...any) runner.Exit {
	return runner.Exit{Code: -1, End: end, Detail: fmt.Sprintf(format, args...)}
}
