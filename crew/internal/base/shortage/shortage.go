// Package shortage recognises a machine that has run out of processes, file descriptors or inotify
// instances. That often passes by itself, and says nothing of the work that met it.
package shortage

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Kind is what ran out. The zero value is nothing.
type Kind string

// The kinds.
const (
	Processes   Kind = "processes"
	Descriptors Kind = "file descriptors"
	Watches     Kind = "inotify instances or watches"
)

// signs are how shells, git, Go, Node, Python and Java say it. inotify comes first, since it fails with the others' errors.
var signs = sync.OnceValue(func() []sign {
	return []sign{
		{Watches, regexp.MustCompile(`(?i)inotify.*(limit|too many open files|no space left)|limit .*(inotify|file watchers)|too many open files, watch`)},
		{Descriptors, regexp.MustCompile(`(?i)too many open files|file table overflow`)},
		{Processes, regexp.MustCompile(`(?i)(fork|spawn|thread|BlockingIOError).*(resource temporarily unavailable|EAGAIN)|` +
			`(cannot|can't) fork|failed to create new OS thread|unable to create (new )?(native )?thread|can't start new thread`)},
	}
})

type sign struct {
	kind  Kind
	words *regexp.Regexp
}

// In returns the shortage that a program's output or an error's text speaks of.
func In(text string) Kind {
	for _, s := range signs() {
		if s.words.MatchString(text) {
			return s.kind
		}
	}
	return ""
}

// Cause says what happened, or nothing for the zero Kind.
func (k Kind) Cause() string {
	if k == "" {
		return ""
	}
	return "the machine has run out of " + string(k)
}

// Cure says what the user can do about it.
func (k Kind) Cure() string {
	return map[Kind]string{
		Processes:   "close other programs, lower `crew` and `gate_jobs`, or raise ulimit -u",
		Descriptors: "close other programs, lower `crew` and `gate_jobs`, or raise ulimit -n",
		Watches:     "close editors and dev servers, or run sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288",
	}[k]
}

// Error is a shortage that did not pass.
type Error struct {
	Kind Kind
	Err  error // what met it
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (%v): %s", e.Kind.Cause(), e.Err, e.Kind.Cure())
}

func (e *Error) Unwrap() error { return e.Err }

// patience is how long a shortage is waited for.
const patience = time.Minute

// Outlast calls try again for as long as a shortage makes it fail. If ctx or its patience ends first, it returns an *Error.
func Outlast(ctx context.Context, try func() error) error {
	var waited time.Duration
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := try()
		if err == nil {
			return nil
		}
		kind := In(err.Error())
		if _, waitedFor := errors.AsType[*Error](err); kind == "" || waitedFor {
			return err
		}
		if waited += pause; waited > patience {
			return &Error{kind, err}
		}
		select {
		case <-ctx.Done():
			return &Error{kind, err}
		case <-time.After(pause):
		}
	}
}

// Await waits until the machine has some of this kind to spare. It returns an *Error if that takes too long.
func (k Kind) Await(ctx context.Context) error {
	return Outlast(ctx, func() error {
		switch k {
		case Watches:
			w, err := fsnotify.NewWatcher()
			if err != nil {
				return fmt.Errorf("inotify: %w", err)
			}
			defer func() { _ = w.Close() }()
			if err := w.Add("/"); err != nil {
				return fmt.Errorf("inotify: %w", err)
			}
		case Processes, Descriptors:
			return exec.Command("/bin/sh", "-c", ": | :").Run()
		}
		return nil
	})
}
