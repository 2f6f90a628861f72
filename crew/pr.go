package crew

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/pr"
	"github.com/foreman/foreman/ledger"
)

// The limits of the wall clock, in minutes.
const (
	minWait = 15
	maxWait = 120
)

// PullRequest is how a run is proposed on GitHub.
type PullRequest struct {
	Gate    bool
	Minutes int    // the wall clock, from 15 to 120
	Remote  string // default: the target branch's, else origin
	Base    string // default: the target branch

	// AllowSecrets names places that only look like secrets, as COMMIT:PATH:LINE.
	AllowSecrets []string
}

// PullDraft is what a pull request would send out.
type PullDraft struct {
	Facts []Fact
	Ask   bool // the user must agree; if not, something is in the way, and Ship only reports that

	draft   *pr.Draft
	journal *ledger.Journal
}

// PullDraft reads GitHub and the remote, and writes to neither.
func (c *Crew) PullDraft(ctx context.Context, p PullRequest) (*PullDraft, error) {
	if p.Minutes < minWait || p.Minutes > maxWait {
		return nil, refuse.Input("the wall clock must be from %d to %d minutes", minWait, maxWait)
	}
	j, _, err := c.current()
	if err = cmp.Or(c.mayRequest(), err); err != nil {
		return nil, err
	}
	draft, err := pr.Prepare(ctx, c.site, j, pr.Request{
		Gate: p.Gate, Wait: time.Duration(p.Minutes) * time.Minute, Remote: p.Remote, Base: p.Base, Allow: p.AllowSecrets,
	})
	if err != nil {
		return nil, err
	}
	d := &PullDraft{Ask: !draft.Blocked(), draft: draft, journal: j}
	for _, f := range draft.Facts {
		d.Facts = append(d.Facts, Fact(f))
	}
	return d, nil
}

// Ship carries out a draft, showing each new View to watch, and returns the result once
// there is one. It runs in this process, whose environment has the token; the scheduler
// takes over only if the process dies. The end of ctx ends the workflow, and pauses a correction.
func (c *Crew) Ship(ctx context.Context, d *PullDraft, watch func(*View)) (Result, error) {
	j := d.journal
	var id string
	var before *ledger.Run
	var held *lock.Lock
	defer func() { held.Release() }()
	err := c.request(ctx, j, func(tx *ledger.Tx) (err error) {
		if before = tx.Run.Clone(); !before.Open() {
			return refuse.Guard("run %s was closed meanwhile", before.ID)
		}
		if id, err = d.draft.Start(tx, time.Now()); err == nil {
			held, err = lock.Take(ctx, flow.LockPath(j, id)) // before the scheduler can know of it
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	c = c.On(before.ID)
	err = c.host(ctx, j, before, id, watch)
	ctx = context.WithoutCancel(ctx)
	err = errors.Join(err, j.Update(func(tx *ledger.Tx) error {
		if tx.Run.Flow(id).End == nil && pr.Correcting(tx.Run) {
			sched.Pause(tx)
		}
		pr.Interrupt(tx, id, "the command was interrupted")
		return nil
	}), c.announce(ctx, j))
	if err != nil {
		return Result{}, err
	}
	v, err := c.View()
	if err != nil {
		return Result{}, err
	}
	return v.Result(v.Run.Flow(id), ""), nil
}

// host plays the workflow once those that it took over from have let go, and keeps a scheduler alive for its ticket.
func (c *Crew) host(ctx context.Context, j *ledger.Journal, before *ledger.Run, id string, watch func(*View)) error {
	ctx, cancel := context.WithCancel(ctx)
	followed := make(chan error, 1)
	go func() {
		_, err := c.Follow(ctx, func(v *View) bool { watch(v); return false })
		cancel()
		followed <- err
	}()
	run, err := j.Read()
	for _, f := range before.Flows {
		if err == nil && f.Kind == pr.Kind().Name && f.End == nil && run.Flow(f.ID).End != nil {
			err = lock.Freed(ctx, flow.LockPath(j, f.ID))
		}
	}
	if err == nil {
		err = flow.Play(ctx, c.site, j, id, workflows())
	}
	cancel()
	return errors.Join(slices.DeleteFunc([]error{err, <-followed}, func(e error) bool { return errors.Is(e, context.Canceled) })...)
}
