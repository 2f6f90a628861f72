package step

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/runner"
)

// lockFD is where a supervisor finds the lock that it inherits.
const lockFD = 3

// order is what a supervisor reads on its standard input. If its writer is
// killed half-way it does not parse, and nothing starts. Names and values are
// bytes because JSON strings would mangle those that are not UTF-8.
type order struct {
	Argv, Env      [][]byte
	Dir            []byte
	Merge          bool
	Format         string
	Timeout, Stall time.Duration
}

func convert[To, From string | []byte](from []From) []To {
	to := make([]To, len(from))
	for i, word := range from {
		to[i] = To(word)
	}
	return to
}

// launch starts a supervisor, unless ctx is cancelled by the time the spec is
// ready. The supervisor inherits the held lock, so there is no instant at which
// it lives and the lock is free. cause waits for it to exit, and says how it did.
func launch(ctx context.Context, dir string, lock *os.File, build func() (Spec, error)) (cause func() error, err error) {
	spec, err := build()
	if ctx.Err() != nil {
		return ctx.Err, nil
	}
	if err != nil {
		return nil, err
	}
	if len(spec.Argv) == 0 {
		return nil, fmt.Errorf("the step in %s has no command", dir)
	}
	workDir, err := filepath.Abs(spec.Dir)
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(order{
		Argv: convert[[]byte](spec.Argv), Env: convert[[]byte](spec.Env), Dir: []byte(workDir),
		Merge: spec.Merge, Format: spec.Format, Timeout: spec.Timeout, Stall: spec.Stall,
	})
	if err != nil {
		return nil, err
	}
	if err := prepare(dir, spec.Stdin); err != nil {
		return nil, err
	}

	// The supervisor's environment is its own, and keeps it small.
	cmd := again([]string{Word, dir}, []string{"GOMAXPROCS=1", "GOGC=25", "GODEBUG=disablethp=1"})
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.ExtraFiles = bytes.NewReader(input), &complaint, []*os.File{lock}
	if err := cmd.Start(); err != nil {
		// Worth another launch: the binary may have been replaced this instant.
		return func() error { return err }, nil
	}
	ended := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		if line, _, _ := strings.Cut(complaint.String(), "\n"); line != "" {
			err = errors.New(line)
		} else if err == nil {
			err = fmt.Errorf("%s does not supervise steps", cmd.Path)
		}
		ended <- err
	}()
	return func() error { return <-ended }, nil
}

// prepare makes the step's files, so that a full disk shows before anything runs.
func prepare(dir, prompt string) error {
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	for path, content := range map[string]string{runner.Step(dir).Prompt(): prompt, runner.Step(dir).Stdout(): "", runner.Step(dir).Stderr(): ""} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	if err := reserveExit(dir); err != nil {
		return err
	}
	// The start record survives a power cut only if its directory does.
	return durable.SyncDir(filepath.Dir(dir))
}
