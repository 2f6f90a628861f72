package step

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/runner"
)

// streams are the standard streams of a step's process. Output passes through
// the supervisor, so that it is the supervisor that meets a full disk.
type streams struct {
	stdin, stdout, stderr *os.File // the process's ends
	copiers               []*copier
	// trouble receives the first reason that the output gives to end the step.
	trouble chan runner.End
}

func openStreams(dir string, merge bool, w *watcher) (s *streams, err error) {
	s = &streams{trouble: make(chan runner.End, 1)}
	if s.stdin, err = os.Open(runner.Step(dir).Prompt()); err != nil {
		return nil, err
	}
	if s.stdout, err = s.pipeTo(runner.Step(dir).Stdout(), w); err != nil {
		return nil, err
	}
	if s.stderr = s.stdout; !merge {
		s.stderr, err = s.pipeTo(runner.Step(dir).Stderr(), nil)
	}
	return s, err
}

// pipeTo returns the writing end of a pipe that is copied to path.
func (s *streams) pipeTo(path string, w *watcher) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	pipe, end, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &copier{pipe: pipe, file: file, watcher: w, trouble: s.trouble, done: make(chan struct{})}
	s.copiers = append(s.copiers, c)
	go c.run()
	return end, nil
}

// finish saves the rest of the output durably, once the tree is dead. It does
// not wait for the pipes to close: a stranger, such as an ssh master, may have
// been handed one.
func (s *streams) finish() (err error) {
	for _, c := range s.copiers {
		if err := c.pipe.SetReadDeadline(time.Now()); err != nil {
			return err
		}
		<-c.done
		err = cmp.Or(err, c.err)
	}
	return err
}

// copier copies one pipe to one file.
type copier struct {
	pipe, file *os.File
	watcher    *watcher // may be nil
	trouble    chan<- runner.End
	done       chan struct{}
	written    bool
	err        error // the first failure to save
}

func (c *copier) run() {
	defer close(c.done)
	// Hiding the file's own WriteTo makes the copy use Write and a fixed buffer.
	_, err := io.Copy(c, struct{ io.Reader }{c.pipe})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = c.drain()
	}
	if c.err = cmp.Or(c.err, err); c.err == nil && c.written {
		c.err = durable.Sync(c.file)
	}
}

// drain copies what the pipe holds now, which is never more than its capacity.
func (c *copier) drain() error {
	const maxCapacity = 4 << 20
	conn, err := c.pipe.SyscallConn()
	if err != nil {
		return err
	}
	return conn.Control(func(fd uintptr) {
		buf := make([]byte, 32<<10)
		for total := 0; total < maxCapacity; {
			n, _ := syscall.Read(int(fd), buf) // the pipe does not block
			if n <= 0 {
				return
			}
			_, _ = c.Write(buf[:n])
			total += n
		}
	})
}

// Write never fails: after a failure to save it discards, so that the process
// is not left blocked on its pipe while it is asked to end.
func (c *copier) Write(p []byte) (int, error) {
	if c.err == nil {
		c.written = true
		if _, c.err = c.file.Write(p); c.err != nil {
			c.report(runner.DiskFull)
		}
	}
	if c.watcher != nil && c.watcher.feed(p) {
		c.report(runner.Aborted)
	}
	return len(p), nil
}

func (c *copier) report(end runner.End) {
	select {
	case c.trouble <- end:
	default:
	}
}
