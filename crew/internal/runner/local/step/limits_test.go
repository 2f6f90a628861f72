package step

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
)

func TestLimitsEndRealProcesses(t *testing.T) {
	const short = 100 * time.Millisecond
	for name, c := range map[string]struct {
		script, format string
		timeout, stall time.Duration
		want           runner.End
	}{
		"timeout":    {"exec sleep 600", "", short, 0, runner.TimedOut},
		"stall":      {"exec sleep 600", "words", time.Hour, short, runner.Stalled},
		"no watcher": {"exec sleep 600", "other", 3 * short, short, runner.TimedOut},
		"abort":      {"echo abort; exec sleep 600", "words", 0, 0, runner.Aborted},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.script)
			f.spec.Format, f.spec.Timeout, f.spec.Stall = c.format, c.timeout, c.stall
			f.want(f.run(), c.want, -1)
		})
	}
}

func TestLimitsCountAwakeTime(t *testing.T) {
	const timeout, stall = 45 * time.Minute, 10 * time.Minute
	for name, c := range map[string]struct {
		heard  time.Duration // when the last line came
		busy   bool
		frozen time.Duration // added to the second nap
		end    runner.End
		after  time.Duration
	}{
		"silent":          {end: runner.Stalled, after: stall},
		"silent later":    {heard: 7 * time.Minute, end: runner.Stalled, after: 7*time.Minute + stall},
		"busy":            {busy: true, end: runner.TimedOut, after: timeout},
		"frozen":          {frozen: 9 * time.Hour, end: runner.Stalled, after: 9*time.Hour + stall},
		"frozen and busy": {frozen: 9 * time.Hour, busy: true, end: runner.TimedOut, after: 9*time.Hour + timeout},
	} {
		w := &watcher{busy: c.busy}
		l := newLimits(timeout, stall, w)
		began := l.since
		now, exit, over := began, runner.Exit{}, false
		for nap := 0; !over && nap < 50; nap++ {
			if now = now.Add(l.nap()); nap == 1 {
				now = now.Add(c.frozen)
			}
			if now.Sub(began) >= c.heard {
				w.heard = began.Add(c.heard)
			}
			exit, over = l.check(now)
		}
		if exit.End != c.end || now.Sub(began) != c.after {
			t.Errorf("%s: %q after %v, want %q after %v", name, exit.End, now.Sub(began), c.end, c.after)
		}
	}
}

func TestWatcherSeesCutLinesHoweverTheyArrive(t *testing.T) {
	long := strings.Repeat("x", 3*maxLine)
	for _, size := range []int{1, 7, maxLine, 4 * maxLine} {
		var lines []string
		w := newWatcher(func(line []byte) (bool, bool) {
			lines = append(lines, string(line))
			return len(lines) == 4, len(lines) == 1
		})
		aborted := false
		for piece := range slices.Chunk([]byte("a\n\n"+long+"\nb\nunended"), size) {
			aborted = w.feed(piece) || aborted
		}
		if _, busy := w.state(); !busy || !aborted || !slices.Equal(lines, []string{"a", "", long[:maxLine], "b"}) {
			t.Errorf("in pieces of %d: %d lines, busy %v, aborted %v", size, len(lines), busy, aborted)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for b.Loop() {
		if exit, err := Run(b.Context(), b.TempDir(), just(Spec{Argv: []string{"true"}, Env: []string{systemPath}})); !exit.OK() {
			b.Fatal(exit, err)
		}
	}
}
