package step

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// TestMain lets the test binary play the supervisor, a caller and other parts.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 {
		os.Exit(m.Run())
	}
	switch args := os.Args[2:]; os.Args[1] {
	case Word:
		os.Exit(Supervise(args[0], watchWords))
	case "run": // DIR SPEC [FILE to remove first]
		var spec Spec
		check(json.Unmarshal([]byte(args[1]), &spec))
		if len(args) > 2 {
			check(os.Remove(args[2]))
		}
		_, err := Run(context.Background(), args[0], just(spec))
		check(err)
	case "setsid": // SCRIPT
		_, err := syscall.Setsid()
		check(err)
		check(syscall.Exec("/bin/sh", []string{"sh", "-c", args[0]}, os.Environ()))
	case "detach": // LOG SCRIPT
		_, err := Detach([]string{"sh", args[1]}, []string{systemPath}, args[0])
		check(err)
	case "sh": // SCRIPT
		check(syscall.Exec("/bin/sh", []string{"sh", "-c", args[0]}, os.Environ()))
	case "awake":
		KeepAwake()
		time.Sleep(time.Hour)
	default:
		os.Exit(m.Run())
	}
	syscall.Exit(0) // without the race detector's second of rest
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// watchWords understands the format "words", whose lines say what to answer.
func watchWords(format string) func([]byte) (busy, abort bool) {
	if format != "words" {
		return nil
	}
	return func(line []byte) (bool, bool) { return string(line) == "busy", string(line) == "abort" }
}

const systemPath = "PATH=/usr/bin:/bin"

func just(spec Spec) func() (Spec, error) { return func() (Spec, error) { return spec, nil } }

// fixture is a step that runs a shell script in a directory of its own.
type fixture struct {
	*testing.T
	dir  string
	spec Spec
}

func newFixture(t *testing.T, script string) *fixture {
	t.Parallel()
	return scripted(t, script)
}

func scripted(t *testing.T, script string) *fixture {
	root := t.TempDir()
	f := &fixture{t, filepath.Join(root, "steps", "one"), Spec{
		Argv: []string{"sh", "-c", script}, Dir: root, Env: []string{systemPath, "SELF=" + Self()},
	}}
	t.Cleanup(func() { // a failed test leaves no process
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_, _ = Run(ctx, f.dir, just(f.spec))
	})
	return f
}

// start runs the step in the background, and returns the wait for its result.
func (f *fixture) start(ctx context.Context) func() runner.Exit {
	var exit runner.Exit
	done := make(chan error, 1)
	go func() {
		var err error
		exit, err = Run(ctx, f.dir, just(f.spec))
		done <- err
	}()
	return func() runner.Exit {
		f.Helper()
		f.must(<-done)
		return exit
	}
}

func (f *fixture) run() runner.Exit { return f.start(f.Context())() }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) want(exit runner.Exit, end runner.End, code int) {
	f.Helper()
	if exit.End != end || exit.Code != code {
		f.Fatalf("got %+v, want %s with code %d; stderr: %s", exit, end, code, f.read(runner.Step(f.dir).Stderr()))
	}
}

func (f *fixture) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.spec.Dir, name)
}

func (f *fixture) read(name string) string {
	data, _ := os.ReadFile(f.path(name))
	return string(data)
}

func (f *fixture) touch(name string) { f.must(os.WriteFile(f.path(name), nil, 0o600)) }

func (f *fixture) until(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s; stderr: %s", what, f.read(runner.Step(f.dir).Stderr()))
		}
	}
}

// process waits for a live process to write its pid to the file.
func (f *fixture) process(name string) proc.ID {
	f.Helper()
	f.until(name, func() bool { return strings.HasSuffix(f.read(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(f.read(name)))
	f.must(err)
	id, err := proc.Identify(pid)
	f.must(err)
	f.Cleanup(func() { _ = id.Signal(syscall.SIGKILL) })
	return id
}

func (f *fixture) supervisor() proc.ID {
	f.until("the start record", func() bool { return runner.Step(f.dir).Started() })
	begun, err := runner.ReadRecord[start](runner.Step(f.dir), runner.StartFile)
	f.must(err)
	return begun.Supervisor
}

func (f *fixture) wantDead(ids ...proc.ID) {
	f.Helper()
	for i, id := range ids {
		if id.Alive() {
			f.Errorf("process %d of %d survived", i+1, len(ids))
		}
	}
}

func (f *fixture) specJSON() string {
	data, err := json.Marshal(f.spec)
	f.must(err)
	return string(data)
}

// hold is the part of a script that waits for the test to touch the file "go".
const hold = "until [ -e go ]; do sleep 0.02; done"
