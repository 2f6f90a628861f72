package step

import (
	"math"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
)

// naps is how many sleeps a limit is divided into.
const naps = 8

// limits counts a step's awake time against its timeout and its stall limit.
//
// Go's monotonic clock stands still while the machine sleeps, on Linux and on
// macOS, but runs on through SIGSTOP, a frozen container and some paused virtual
// machines. So the time is counted in naps, and a nap that overran counts only
// as long as it was meant to be: a freeze of any length costs at most an eighth
// of a limit. With the default limits that is one wake-up every 75 seconds.
type limits struct {
	timeout, stall time.Duration
	watcher        *watcher

	spent, quiet time.Duration
	since        time.Time // when the present nap began
}

func newLimits(timeout, stall time.Duration, w *watcher) *limits {
	if w == nil {
		stall = 0
	}
	return &limits{timeout: timeout, stall: stall, watcher: w, since: time.Now()}
}

// nap is the length of the present nap.
func (l *limits) nap() time.Duration {
	nap := time.Duration(math.MaxInt64)
	if l.timeout > 0 {
		nap = min(nap, l.timeout/naps+1, l.timeout-l.spent)
	}
	if l.stall > 0 {
		nap = min(nap, l.stall/naps+1, l.stall-l.quiet)
	}
	return nap
}

// alarm fires when it is time to check; with no limits, never.
func (l *limits) alarm() <-chan time.Time {
	if l.timeout <= 0 && l.stall <= 0 {
		return nil
	}
	return time.After(l.nap())
}

// check counts the nap that ends now, and reports whether a limit is reached.
func (l *limits) check(now time.Time) (exit runner.Exit, over bool) {
	awake := min(now.Sub(l.since), l.nap())
	l.spent += awake
	if l.stall > 0 {
		switch heard, busy := l.watcher.state(); {
		case busy:
			l.quiet = 0
		case heard.After(l.since):
			l.quiet = min(now.Sub(heard), awake)
		default:
			l.quiet += awake
		}
	}
	l.since = now
	switch {
	case l.timeout > 0 && l.spent >= l.timeout:
		return cut(runner.TimedOut, "still running after %v", l.timeout), true
	case l.stall > 0 && l.quiet >= l.stall:
		return cut(runner.Stalled, "silent for %v with no command running", l.stall), true
	}
	return runner.Exit{}, false
}
