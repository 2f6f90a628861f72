package crew

import (
	"context"
	"log"
	"os"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/agent/acp"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/daemon"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/workflow/pr"
)

// Serve must be called first in main. foreman runs its scheduler, its steps' supervisors, its clients
// for ACP agents and the follower of pull requests by starting the program again; in such a process
// Serve does that work and exits, and in any other it returns at once.
func Serve() {
	if len(os.Args) != 3 {
		return
	}
	switch dir := os.Args[2]; os.Args[1] {
	case step.Word:
		os.Exit(step.Supervise(dir, watchStream))
	case acp.Word:
		os.Exit(acp.Main(dir))
	case site.SchedulerWord:
		if err := schedule(context.Background(), dir); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	case pr.FollowerWord:
		if err := pr.Follower(context.Background(), dir); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
}

func schedule(ctx context.Context, dir string) error {
	s, err := site.Open(ctx, dir)
	if err != nil {
		return err
	}
	format, err := lock.Take(ctx, s.FormatLock())
	if err != nil {
		return err
	}
	defer format.Release()
	return daemon.Serve(ctx, s.FromMainCheckout(ctx), workflows())
}

func watchStream(format string) func(line []byte) (busy, abort bool) {
	if watch := agent.NewWatch(agent.Protocol(format)); watch != nil {
		return watch.Line
	}
	return nil
}
