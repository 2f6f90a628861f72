// Package flow runs workflows: straight-line code that calls agents, asks the
// user and submits tickets. A workflow is run again from its first line whenever
// its process was killed, so all that it does goes through a Flow, under a key
// that stays the same: what the journal has under that key is returned, not redone.
package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
)

// Flow is a workflow's hold on its run.
type Flow struct {
	*ledger.FlowStarted
	Site    *site.Site
	Journal *ledger.Journal

	ctx context.Context
}

// Context ends when the workflow is cancelled, or its process is leaving.
func (f *Flow) Context() context.Context { return f.ctx }

// End is how a workflow ended, with an output of its own type.
type End[Out any] struct {
	Ending  ledger.Ending
	Summary string // for people: what came of it, in words that stay true
	Output  Out

	Obstacle ledger.Reason // what kept it from its result, if anything did
}

// Kind is a workflow with input In and output Out. Both are stored in journals as JSON.
type Kind[In, Out any] struct {
	Name string
	// FixedCommit says that it reads commits which its request names, so starting it does not take in the target.
	FixedCommit bool
	// Run's error ends the workflow as failed, or as stopped if it is a *Stop.
	Run func(*Flow, In) (End[Out], error)
	// Next, if set, says what the user should do about an output, as the open run stands now.
	Next func(*ledger.Run, *ledger.Flow, Out) string
	// Watches, if set, says whether a workflow with that input waits on the outside world for hours.
	Watches func(In) bool
	// Present, if set, makes the workflow's own result from the usual one, which is its summary and next step.
	Present func(run *ledger.Run, f *ledger.Flow, usual Result, next string) Result
}

// Runner is any Kind.
type Runner interface {
	Advice(*ledger.Run, *ledger.Flow) string
	Result(run *ledger.Run, f *ledger.Flow, waits string) Result
	name() string
	run(*Flow) (*ledger.FlowEnded, error)
}

// KindOf returns the kind that has a name. For a name of a later release, it returns a kind that fails when run.
func KindOf(name string, kinds []Runner) Runner {
	for _, k := range kinds {
		if k.name() == name {
			return k
		}
	}
	return Kind[json.RawMessage, struct{}]{Name: name, Run: func(*Flow, json.RawMessage) (End[struct{}], error) {
		return End[struct{}]{}, fmt.Errorf("this foreman has no workflow %q; upgrade it", name)
	}}
}

// Stop is an error that only the user can clear, such as an agent that is not logged in.
type Stop struct{ ledger.Reason }

func (s *Stop) Error() string { return s.Text }

func (k Kind[In, Out]) name() string { return k.Name }

func (k Kind[In, Out]) run(f *Flow) (*ledger.FlowEnded, error) {
	var in In
	if err := json.Unmarshal(f.Input, &in); err != nil {
		return nil, err
	}
	end, err := k.Run(f, in)
	if err != nil {
		return nil, err
	}
	out, err := json.Marshal(end.Output)
	return &ledger.FlowEnded{Flow: f.ID, Ending: end.Ending, Summary: end.Summary, Output: out, Obstacle: end.Obstacle}, err
}

// Start records a new workflow of this kind, and returns its id. The scheduler then runs it.
func (k Kind[In, Out]) Start(tx *ledger.Tx, title string, in In, terms ledger.Terms, builds bool) (string, error) {
	input, err := json.Marshal(in)
	if err != nil {
		return "", err
	}
	id := k.Name + "-1"
	for n := 2; tx.Run.Flow(id) != nil || tx.Run.Ticket(id) != nil; n++ {
		id = fmt.Sprintf("%s-%d", k.Name, n)
	}
	tx.Add(&ledger.FlowStarted{ID: id, Kind: k.Name, Title: title, Input: input, Terms: terms, Builds: builds, Watches: k.Watches != nil && k.Watches(in)})
	return id, nil
}

// Input returns what a workflow of this kind was started with.
func (k Kind[In, Out]) Input(f *ledger.Flow) (in In, err error) {
	err = json.Unmarshal(f.Input, &in)
	return in, err
}

// Output returns what a workflow of this kind ended with. It has none while it
// runs, or if it was cancelled or ended in an error.
func (k Kind[In, Out]) Output(f *ledger.Flow) (out Out, ok bool) {
	ok = f.Kind == k.Name && f.End != nil && json.Unmarshal(f.End.Output, &out) == nil
	return out, ok
}

// Advice returns the next step after a workflow of this kind, or nothing if there is none by now.
func (k Kind[In, Out]) Advice(run *ledger.Run, f *ledger.Flow) string {
	if k.Next == nil || !run.Open() {
		return ""
	}
	if out, ok := k.Output(f); ok {
		return k.Next(run, f, out)
	}
	return ""
}

// LockPath names the lock of whoever runs a run's workflow. That is the scheduler,
// unless a command that needs its own environment has taken the lock first.
func LockPath(j *ledger.Journal, id string) string {
	return filepath.Join(j.Dir(), sched.FlowKey(id)+".lock")
}

// Host runs a workflow to its end under its lock, waiting for that first.
func Host(ctx context.Context, s *site.Site, j *ledger.Journal, id string, kinds []Runner) error {
	held, err := lock.Take(ctx, LockPath(j, id))
	if err != nil {
		return err
	}
	defer held.Release()
	return Play(ctx, s, j, id, kinds)
}

var errEnded = errors.New("the workflow has ended")

// Play is Host for a caller that holds the lock.
func Play(ctx context.Context, s *site.Site, j *ledger.Journal, id string, kinds []Runner) error {
	run, err := j.Read()
	if err != nil || run.Flow(id).End != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		_, err := s.Await(ctx, j, func(r *ledger.Run) (bool, error) { return r.Flow(id).End != nil, nil })
		cancel(errors.Join(err, errEnded))
	}()
	f := &Flow{FlowStarted: run.Flow(id).FlowStarted, Site: s, Journal: j, ctx: ctx}
	end, err := KindOf(f.Kind, kinds).run(f)
	if ctx.Err() != nil {
		return nil // it has ended already, or is to be replayed
	}
	if site.DiskFull(err) {
		return err
	}
	if stop, stopped := errors.AsType[*Stop](err); stopped {
		end = &ledger.FlowEnded{Flow: id, Ending: ledger.StoppedShort, Summary: err.Error(), Obstacle: stop.Reason}
	} else if err != nil {
		end = &ledger.FlowEnded{Flow: id, Ending: ledger.Errored, Summary: err.Error()}
	}
	return j.Update(func(tx *ledger.Tx) error { sched.EndFlow(tx, end); return nil })
}
