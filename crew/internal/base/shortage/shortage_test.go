package shortage

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
)

func TestIn(t *testing.T) {
	for text, want := range map[string]Kind{
		"fork/exec /usr/bin/git: resource temporarily unavailable":           Processes,
		"/bin/sh: 1: Cannot fork":                                            Processes,
		"Error: spawn node EAGAIN":                                           Processes,
		"runtime: failed to create new OS thread (have 2 already; errno=11)": Processes,
		"OSError: [Errno 24] Too many open files":                            Descriptors,
		"ENOSPC: System limit for number of file watchers reached":           Watches,
		"OSError: [Errno 24] inotify instance limit reached":                 Watches,
		"flock: resource temporarily unavailable":                            "",
		"--- FAIL: TestFork":                                                 "",
	} {
		if got := In(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestOutlast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failing := func(times int, err error) func() error {
			return func() error {
				if times--; times < 0 {
					return nil
				}
				return err
			}
		}
		short := os.NewSyscallError("pipe", syscall.EMFILE)
		if err := Outlast(context.Background(), failing(10, short)); err != nil {
			t.Errorf("a passing shortage gave %v", err)
		}
		if err := Outlast(context.Background(), failing(1000, short)); !errors.Is(err, short) || !strings.Contains(err.Error(), "ulimit -n") {
			t.Errorf("a lasting shortage gave %v", err)
		}
		if err := Outlast(context.Background(), failing(1, os.ErrNotExist)); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("another error gave %v", err)
		}
	})
}
