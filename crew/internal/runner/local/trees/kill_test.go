package trees_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
)

// TestMain doubles as the process that TestKilledAtEveryGitCommand kills.
func TestMain(m *testing.M) {
	head := os.Getenv("TREES_TEST_HEAD")
	if head == "" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	p := trees.Open(must(git.Open(ctx, ".")), filepath.Join(os.Getenv("HOME"), "state"))
	if err := ready(ctx, p, head); err != nil {
		panic(err)
	}
}

// ready takes a worktree all the way to where an agent could start.
func ready(ctx context.Context, p *trees.Pool, head string) error {
	tree := must(p.Acquire(ctx, "owner", runner.Work, ""))
	if err := tree.Reset(ctx, runner.State{Head: head, Copy: []string{".env"}}); err != nil {
		return err
	}
	if must(tree.NeedsSetup(ctx, install, nil)) {
		if err := os.WriteFile(filepath.Join(tree.Dir, "setup.log"), nil, 0o600); err != nil {
			return err
		}
	}
	return tree.SetupDone(ctx)
}

// killer stands in for git. At the given call it kills its caller, and goes on as an orphan.
const killer = `#!/bin/sh
read n <"$HOME/countdown"
echo $((n-1)) >"$HOME/countdown"
[ "$n" = 0 ] && kill -9 $PPID
exec '%s' "$@"
`

func TestKilledAtEveryGitCommand(t *testing.T) {
	t.Parallel()
	r := project(t)
	head, home, p := r.Head(), r.In(r.Home), pool(r)
	home.Write("bin/git", fmt.Sprintf(killer, filepath.Join(r.Bin, "git")))
	for n := range 50 {
		home.Write("countdown", fmt.Sprintln(n))
		cmd := exec.Command(must(os.Executable()))
		cmd.Dir, cmd.Env = r.Dir, append(r.Env, "TREES_TEST_HEAD="+head, "PATH="+home.Path("bin"), "GORACE=atexit_sleep_ms=0")
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.Exited() {
			if !cmd.ProcessState.Success() || n < 8 {
				t.Fatalf("after %d kills: %v\n%s", n, cmd.ProcessState, out)
			}
			return
		}
		ok(t, ready(t.Context(), p, head))
		tree := must(p.Acquire(t.Context(), "owner", runner.Work, ""))
		equal(t, r.In(tree.Dir).Git("status", "--porcelain", "--ignored"), "!! .env\n!! setup.log")
		equal(t, []any{tree.Copied(), tree.Made()}, []any{[]string{".env"}, []string{"setup.log"}})
		equal(t, len(must(filepath.Glob(r.Path(".git/worktrees/*")))), 1)
		ok(t, p.Release("owner"))
		ok(t, p.Trim(t.Context(), 0))
	}
	t.Error("never ran to the end")
}
