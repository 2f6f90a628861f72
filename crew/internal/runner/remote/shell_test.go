package remote

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/runnertest"
)

// folders is a Backend whose boxes are plain folders, so that the scripts can be tested with no engine.
type folders struct{}

func (folders) Start(_ context.Context, b Box, _ func(string)) (string, error) {
	return b.Name, os.MkdirAll(b.Root, 0o700)
}

func (folders) Command(ctx context.Context, b Box, _ bool, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = b.Root, []string{"PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func (folders) Check(_ context.Context, b Box) error {
	if _, err := os.Stat(b.Root); err != nil {
		return &runner.Evicted{Why: "its folder was removed"}
	}
	return nil
}

func (folders) Remove(_ context.Context, b Box) error          { return os.RemoveAll(b.Root) }
func (folders) Purge(context.Context, string) error            { return nil }
func (folders) Examine(context.Context, *section.Section) bool { return true }

func TestConformance(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a box is always Linux")
	}
	runnertest.Run(t, runner.Place{Image: "none"}, func(r *gittest.Repo) runner.Runner {
		return New(r.Open(), filepath.Join(r.Home, "boxes"), func(runner.Place) Backend { return folders{} })
	})
}

func TestASilentAgentIsStalled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a box is always Linux")
	}
	r, ctx := gittest.New(t), t.Context()
	pool := New(r.Open(), filepath.Join(r.Home, "boxes"), func(runner.Place) Backend { return folders{} })
	w, err := pool.Acquire(ctx, runner.Claim{Owner: "owner"}, runner.Check, "")
	if err == nil {
		err = w.Reset(ctx, runner.State{Head: r.Head()})
	}
	if err != nil {
		t.Fatal(err)
	}
	exit, err := w.Run(ctx, runner.Step(t.TempDir()), func() (runner.Command, error) {
		return runner.Command{Kind: runner.Agent, Format: "claude", Argv: []string{"/bin/sleep", "600"}, Stall: 100 * time.Millisecond}, nil
	})
	if err != nil || exit.End != runner.Stalled {
		t.Errorf("got %+v, %v", exit, err)
	}
}

// The mark that ends an answer may arrive in pieces, and output may hold its beginning.
func TestAnAnswerInPieces(t *testing.T) {
	const output, mark = "a\x01MA\x01\x01MAR", "\x01MARK "
	from, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = from.Close(), to.Close() }()
	s := &session{from: from, answers: bufio.NewReader(iotest.OneByteReader(strings.NewReader(output + mark + "rest")))}
	var got strings.Builder
	err = s.copyUntil(&got, mark, time.Minute)
	if rest, _ := io.ReadAll(s.answers); err != nil || got.String() != output || string(rest) != "rest" {
		t.Errorf("got %q and then %q: %v", got.String(), rest, err)
	}
}
