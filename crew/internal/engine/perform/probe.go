package perform

import (
	"log"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// probe ends a seat's downtime as soon as its model answers, so that the work which
// waits for that news need not wait for the whole call. The returned function stops it.
func (t *try) probe(step runner.Step, who ledger.Agent) func(proved bool) {
	news := func() []ledger.RepoEvent {
		repo, err := t.Store.Repo()
		if err != nil {
			return nil // the scheduler meets the same error, and reports it
		}
		return sched.Answered(repo, t.Last().Seat, t.Last().Started)
	}
	if len(news()) == 0 {
		return func(bool) {}
	}
	return t.onceAtWork(step, who, func() {
		if err := t.Store.Record(news()...); err != nil {
			log.Print(err) // the call's result says the same
		}
	})
}
