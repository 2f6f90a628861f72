package crew

import (
	"context"

	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/loop"
	"github.com/foreman/foreman/ledger"
)

// Loop is a build and review loop: one ticket, a fixed panel and a bounded number of rounds.
type Loop struct{ in loop.Input }

// ReadLoop reads a job file. Even with an error it returns a Loop, whose Result can report that.
func ReadLoop(path string) (*Loop, error) {
	l := &Loop{}
	return l, l.in.Read(path)
}

// UnfinishedLoop returns the id of the open run's workflow for the same job, if that is still
// going, has a result that nobody has claimed, or has completed and its work has not landed.
func (c *Crew) UnfinishedLoop(l *Loop) (string, error) {
	return l.in.Unfinished(c.client)
}

// LoopSheet returns what starting a loop would cover. It reads as if the agents
// that the job names had consent, which Loop gives them.
func (c *Crew) LoopSheet(ctx context.Context, l *Loop) (*Sheet, error) {
	return exportSheet(l.in.Sheet(ctx, c.client))
}

// Loop starts a loop under a LoopSheet that the user has agreed to, and returns the workflow's id.
func (c *Crew) Loop(ctx context.Context, s *Sheet, l *Loop, how Approval) (string, error) {
	return l.in.Start(ctx, c.client, s.internal(), approval.Options(how))
}

// Result returns the result of the loop's workflow in a run. If that has not ended
// with one, or run is nil since it never began, it is the state so far with the status and reason given.
// Its text is YAML.
func (l *Loop) Result(run *ledger.Run, id string, status ledger.Ending, reason string) (Result, error) {
	r, err := l.in.Present(run, id, status, reason)
	return exportResult(r), err
}
