package pr

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// Ship carries out a draft in this process, whose environment has the token, and returns the
// workflow's id once it has ended. The scheduler takes over only if the process dies.
// The end of ctx ends the workflow, and pauses a correction.
//
// Meanwhile follow must keep a scheduler alive for the correction's ticket, until its context ends.
func (d *Draft) Ship(ctx context.Context, c *client.Client, j *ledger.Journal, follow func(context.Context) error) (id string, err error) {
	var before *ledger.Run
	var held *lock.Lock
	defer func() { held.Release() }()
	err = c.Request(ctx, j, func(tx *ledger.Tx) (err error) {
		before = tx.Run.Clone()
		if !before.Open() {
			return refuse.Guard("run %s was closed meanwhile", before.ID)
		}
		if id, err = d.Start(tx, time.Now()); err == nil {
			held, err = lock.Take(ctx, flow.LockPath(j, id)) // before the scheduler can know of it
		}
		return err
	})
	if err != nil {
		return "", err
	}
	playing, stopPlaying := context.WithCancel(ctx)
	followed := make(chan error, 1)
	go func() {
		followed <- follow(playing)
		stopPlaying()
	}()
	err = play(playing, c.Site, j, before, id)
	stopPlaying()
	faults := slices.DeleteFunc([]error{err, <-followed}, func(e error) bool { return errors.Is(e, context.Canceled) })
	err = j.Update(func(tx *ledger.Tx) error {
		if tx.Run.Flow(id).End == nil && correcting(tx.Run) {
			sched.Pause(tx)
		}
		interrupt(tx, id, "the command was interrupted")
		return nil
	})
	err = errors.Join(append(faults, err, c.Announce(context.WithoutCancel(ctx), j))...)
	if err != nil || ctx.Err() != nil {
		return id, err
	}
	return id, startFollower(ctx, c.Site, j, id)
}

// play runs the workflow, once those that it took over from have released their locks.
func play(ctx context.Context, s *site.Site, j *ledger.Journal, before *ledger.Run, id string) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	for _, f := range before.Flows {
		if f.Kind == name && f.End == nil && run.Flow(f.ID).End != nil {
			if err := lock.Freed(ctx, flow.LockPath(j, f.ID)); err != nil {
				return err
			}
		}
	}
	return flow.Play(ctx, s, j, id, []flow.Runner{Kind()})
}

// present prints the envelope.
func present(run *ledger.Run, f *ledger.Flow, r flow.Result, _ string) flow.Result {
	if e, ok := Result(run, f); ok {
		r.Text, r.JSON = flow.WithNext(e.String(), e.Next), flow.Encode(e)
	}
	return r
}
