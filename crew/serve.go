package crew

import (
	"context"
	"log"
	"os"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/engine/daemon"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
)

// Serve must be called first in main. foreman runs its scheduler and its steps'
// supervisors by starting the program again; in such a process Serve does that
// work and exits, and in any other it returns at once.
func Serve() {
	if len(os.Args) != 3 {
		return
	}
	switch dir := os.Args[2]; os.Args[1] {
	case step.Word:
		os.Exit(step.Supervise(dir, watchStream))
	case site.SchedulerWord:
		s, err := site.Open(context.Background(), dir)
		if err == nil {
			err = daemon.Serve(context.Background(), s.Lasting(context.Background()), workflows())
		}
		if err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
}

func watchStream(format string) func(line []byte) (busy, abort bool) {
	if watch := agent.NewWatch(agent.Protocol(format)); watch != nil {
		return watch.Line
	}
	return nil
}
