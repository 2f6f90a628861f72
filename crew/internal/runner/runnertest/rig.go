package runnertest

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
)

// rig is one check's repository and runner.
type rig struct {
	*testing.T
	ctx   context.Context
	repo  *gittest.Repo
	open  func() runner.Runner
	steps string
	place runner.Place
}

// acquire returns a workspace that is reset to the repository's HEAD.
func (r *rig) acquire(owner string, use runner.Use, prefer string) runner.Workspace {
	w := must(r.open().Acquire(r.ctx, runner.Claim{Owner: owner, Place: r.place}, use, prefer))
	r.ok(w.Reset(r.ctx, runner.State{Head: r.repo.Head()}))
	return w
}

func (r *rig) release(owner string) { r.ok(r.open().Release(r.ctx, runner.Claim{Owner: owner})) }

// tidy leaves no process and no workspace behind, even after a failure.
func (r *rig) tidy() {
	for _, s := range runner.Steps(r.steps) {
		r.ok(r.open().Stop(r.ctx, s))
	}
	for _, l := range must(r.open().Leases(r.ctx)) {
		r.release(l.Owner)
	}
	r.ok(r.open().Trim(r.ctx, 0))
}

func (r *rig) step(name string) runner.Step { return runner.Step(filepath.Join(r.steps, name)) }

// sh runs a script that must succeed, and returns its output.
func (r *rig) sh(w runner.Workspace, name, script string, args ...string) string {
	r.Helper()
	if exit := must(w.Run(r.ctx, r.step(name), just(shell(script, args...)))); !exit.OK() {
		r.Fatalf("%s: %+v\n%s", script, exit, r.step(name).Tail(1000))
	}
	return r.step(name).Tail(1000)
}

// background starts a step that runs until the file "go" exists. It returns once the step's output can be read.
func (r *rig) background(ctx context.Context, w runner.Workspace, name string) <-chan runner.Exit {
	ended := make(chan runner.Exit, 1)
	go func() {
		exit, _ := w.Run(ctx, r.step(name), just(shell("echo started; until [ -e go ]; do sleep 0.02; done"))) // an error gives no End
		ended <- exit
	}()
	for r.step(name).Tail(100) == "" && len(ended) == 0 {
		time.Sleep(5 * time.Millisecond)
	}
	return ended
}

func (r *rig) never() (runner.Command, error) {
	return runner.Command{}, errors.New("the step was started a second time")
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func shell(script string, args ...string) runner.Command {
	return runner.Command{Kind: runner.Gate, Argv: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Env: []string{"PATH=/usr/bin:/bin"}}
}

func just(c runner.Command) func() (runner.Command, error) {
	return func() (runner.Command, error) { return c, nil }
}

// must returns v. A panic fails the test at the caller's line, and lets calls nest.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
