package daemon

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// outcome is a try's result on its way to the journal.
type outcome struct {
	run    string
	job    *ledger.Job
	result ledger.Result
}

type state struct {
	active bool
	wake   time.Time
}

// turn records results, lets the core decide for every live run, and acts on what it recorded.
func (d *daemon) turn(ctx context.Context, results []outcome) (state, error) {
	var s state
	if err := d.recordAvailability(results); err != nil {
		return s, err
	}
	runs, err := d.liveRuns()
	if err != nil {
		return s, err
	}
	for i, run := range runs {
		world, err := d.World(runs[:i], runs[i+1:])
		if err != nil {
			return s, err
		}
		var wake time.Time
		if runs[i], wake, err = d.decide(ctx, run, world, results); err != nil {
			return s, err
		}
		if !wake.IsZero() && (s.wake.IsZero() || wake.Before(s.wake)) {
			s.wake = wake
		}
		d.act(ctx, runs[i])
		if sched.Active(runs[i], world, time.Now()) {
			s.active = true
		} else if !runs[i].Open() {
			if err := d.Store.Record(ledger.RepoEvent{Run: &ledger.RunEntry{ID: run.ID, Target: run.Target, Retired: true}}); err != nil {
				return s, err
			}
		}
	}
	// A run that cannot be read takes no result. Should it be mended, the try is performed again, from its records.
	for _, o := range results {
		if !slices.ContainsFunc(runs, func(r *ledger.Run) bool { return r.ID == o.run }) {
			d.forget(perform.Claim(o.run, o.job).Owner)
		}
	}
	d.pages.show(runs)
	return s, nil
}

// liveRuns reads the runs that are not retired. A damaged one must not stop the others.
func (d *daemon) liveRuns() (runs []*ledger.Run, err error) {
	entries, err := d.Store.Runs()
	for _, e := range entries {
		if e.Retired {
			continue
		}
		if run, err := d.Store.Journal(e.ID).Read(); err == nil {
			runs = append(runs, run)
		} else if !d.seen[err.Error()] {
			d.seen[err.Error()] = true
			log.Print(err)
		}
	}
	// Runs with the fewest gates running go first, so that a place which one frees is not always its own again.
	slices.SortStableFunc(runs, func(a, b *ledger.Run) int { return site.Gating(a) - site.Gating(b) })
	return runs, err
}

func (d *daemon) recordAvailability(results []outcome) error {
	for _, o := range results {
		repo, err := d.Store.Repo()
		if err != nil {
			return err
		}
		if seat := o.job.Last().Seat; !seat.IsZero() {
			if err := d.Store.Record(sched.Availability(repo, seat, &o.result, time.Now())...); err != nil {
				return err
			}
		}
	}
	return nil
}

// decide records a run's results and all that follows from them as one journal line.
func (d *daemon) decide(ctx context.Context, run *ledger.Run, world sched.World, results []outcome) (*ledger.Run, time.Time, error) {
	j := d.Store.Journal(run.ID)
	if !d.seen[run.ID] {
		d.seen[run.ID] = true
		if err := d.Reconcile(ctx, j); err != nil {
			return nil, time.Time{}, err
		}
	}
	results = slices.DeleteFunc(slices.Clone(results), func(o outcome) bool { return o.run != run.ID })
	var wake time.Time
	err := j.Update(func(tx *ledger.Tx) error {
		for _, o := range results {
			sched.Finish(tx, world, o.job.Name, o.result)
		}
		wake = sched.Next(tx, world)
		return nil
	})
	if err != nil {
		return nil, wake, err
	}
	for _, o := range results {
		claim := perform.Claim(run.ID, o.job)
		d.forget(claim.Owner)
		if err := perform.Release(ctx, d.Site, claim, o.job, &o.result); err != nil {
			log.Print(err)
		}
	}
	run, err = j.Read()
	return run, wake, err
}

func (d *daemon) forget(owner string) {
	d.tries[owner]()
	delete(d.tries, owner)
}

// act performs every running try that this process is not performing yet. After
// a crash that is how live steps are adopted.
func (d *daemon) act(ctx context.Context, run *ledger.Run) {
	journal := d.Store.Journal(run.ID)
	for _, job := range run.Jobs {
		if !job.Running() {
			continue
		}
		owner := perform.Claim(run.ID, job).Owner
		stop, performing := d.tries[owner]
		var stopped context.Context
		if !performing {
			stopped, stop = context.WithCancel(context.Background())
			d.tries[owner] = stop
		}
		if job.Last().Stop != "" {
			stop()
		}
		if !performing {
			go func() {
				if result, err := perform.Do(stopped, d.Site, journal, run, job); err != nil {
					d.fail(err)
				} else {
					d.finished <- outcome{run.ID, job, result}
				}
			}()
		}
	}
	for _, f := range run.Flows {
		if key := run.ID + "/" + f.ID; f.End == nil && !d.flows[key] {
			d.flows[key] = true
			go func() { d.fail(flow.Host(ctx, d.Site, journal, f.ID, d.kinds)) }()
		}
	}
}

// holdAll says in every open run that the disk is full, if there is room to say so.
// Tries stay open, and are taken up where they were when the run is resumed.
func (d *daemon) holdAll(cause error) {
	runs, _ := d.liveRuns()
	for _, run := range runs {
		_ = d.Store.Journal(run.ID).Update(func(tx *ledger.Tx) error {
			if tx.Run.Open() {
				sched.Hold(tx, sched.DiskFull(perform.DiskFullText(cause.Error())))
			}
			return nil
		})
	}
}
