package step

import (
	"bytes"
	"sync"
	"time"
)

// maxLine is how much of a line a watcher sees.
const maxLine = 64 << 10

// watcher splits a step's output into lines for the function that understands
// them, and keeps what the stall limit needs to know.
type watcher struct {
	judge func(line []byte) (busy, abort bool)
	line  []byte // the beginning of the line that has not ended yet

	mu    sync.Mutex
	heard time.Time
	busy  bool
}

// newWatcher returns nil for a nil judge.
func newWatcher(judge func([]byte) (busy, abort bool)) *watcher {
	if judge == nil {
		return nil
	}
	return &watcher{judge: judge}
}

// feed takes the next piece of output, and reports whether to abort the step.
func (w *watcher) feed(p []byte) (abort bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard = time.Now()
	for len(p) > 0 {
		part, rest, ended := bytes.Cut(p, []byte{'\n'})
		w.line = append(w.line, part[:min(len(part), maxLine-len(w.line))]...)
		if ended {
			busy, fatal := w.judge(w.line)
			w.busy, abort, w.line = busy, abort || fatal, w.line[:0]
		}
		p = rest
	}
	return abort
}

// state returns when output last came, and whether silence is expected.
func (w *watcher) state() (heard time.Time, busy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.heard, w.busy
}
