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

// runState is what this process remembers of one run.
type runState struct {
	reconciled bool                          // the run has been compared with git
	tries      map[string]context.CancelFunc // stops each try that it took up and has not recorded, by owner
	results    []outcome                     // of those tries that have ended
	flows      map[string]bool               // the workflows that it took up

	failedAt    int // the journal's length at the run's last error, or zero
	failedFlows []string
}

func (d *daemon) state(run string) *runState {
	if d.runs[run] == nil {
		d.runs[run] = &runState{tries: map[string]context.CancelFunc{}, flows: map[string]bool{}}
	}
	return d.runs[run]
}

// accept takes the result of a try, for the next turn to record.
func (d *daemon) accept(o outcome) error {
	r := d.state(o.run)
	r.results = append(r.results, o)
	seat := o.job.Last().Seat
	if seat.IsZero() {
		return nil
	}
	repo, err := d.Store.Repo()
	if err != nil {
		return err
	}
	return d.Store.Record(sched.Availability(repo, seat, &o.result, time.Now())...)
}

// forgetResults drops the results that were accepted, and their tries.
func (r *runState) forgetResults() {
	for _, o := range r.results {
		owner := perform.Claim(o.run, o.job).Owner
		r.tries[owner]()
		delete(r.tries, owner)
	}
	r.results = nil
}

// turn lets the core decide for every live run, and acts on what it recorded. It reports whether
// any run has work, and when the next turn is due if nothing else happens.
func (d *daemon) turn(ctx context.Context) (active bool, wake time.Time, err error) {
	runs, err := d.liveRuns()
	if err != nil {
		return false, wake, err
	}
	for i, run := range runs {
		world, err := d.World(runs[:i], runs[i+1:])
		if err != nil {
			return false, wake, err
		}
		due, err := d.decide(ctx, run, world)
		if err := d.contain(failure{run: run.ID, err: err}); err != nil {
			return false, wake, err
		}
		if !due.IsZero() && (wake.IsZero() || due.Before(wake)) {
			wake = due
		}
		if run, err = d.Store.Journal(run.ID).Read(); err != nil {
			continue // the next turn leaves it out
		}
		runs[i] = run
		d.act(ctx, run)
		if sched.Active(run, world, time.Now()) {
			active = active || !d.stuck(run)
		} else if !run.Open() {
			if err := d.Store.Record(ledger.RepoEvent{Run: &ledger.RunEntry{ID: run.ID, Target: run.Target, Retired: true}}); err != nil {
				return false, wake, err
			}
		}
	}
	// A run that cannot be read takes no result. If it is mended, the try is performed again, from its records.
	for id, r := range d.runs {
		if !slices.ContainsFunc(runs, func(run *ledger.Run) bool { return run.ID == id }) {
			r.forgetResults()
		}
	}
	d.pages.show(runs)
	if due := d.notifier.Turn(runs, time.Now()); !due.IsZero() && (wake.IsZero() || due.Before(wake)) {
		wake = due
	}
	return active, wake, nil
}

// stuck reports whether a run is failing and has no try under way, so that the scheduler need not stay for it.
func (d *daemon) stuck(run *ledger.Run) bool {
	r := d.state(run.ID)
	return r.failing(run) && len(r.tries) == len(r.results)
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
		} else {
			d.logOnce(err)
		}
	}
	// Runs with the fewest gates running go first, so that the run which frees a place at the gates does not always get it back.
	slices.SortStableFunc(runs, func(a, b *ledger.Run) int { return site.Gating(a) - site.Gating(b) })
	return runs, err
}

// decide records a run's results and all that follows from them as one journal line.
// After an error the results are kept, and the next turn tries again.
func (d *daemon) decide(ctx context.Context, run *ledger.Run, world sched.World) (wake time.Time, err error) {
	r, j := d.state(run.ID), d.Store.Journal(run.ID)
	r.retryIfResumed(run)
	if !r.reconciled {
		r.reconciled = true
		if err := d.Reconcile(ctx, j); err != nil {
			return wake, err
		}
	}
	err = j.Update(func(tx *ledger.Tx) error {
		for _, o := range r.results {
			sched.Finish(tx, world, o.job.Name, o.result)
		}
		wake = sched.Next(tx, world)
		return nil
	})
	if err != nil {
		return time.Now().Add(longestWait), err
	}
	for _, o := range r.results {
		if err := perform.Release(ctx, d.Site, perform.Claim(run.ID, o.job), o.job, &o.result); err != nil {
			log.Print(err)
		}
	}
	r.forgetResults()
	return wake, nil
}

// act takes up every running try and workflow that this process has not taken up yet,
// and stops the tries that are to stop. After a crash, this is how live steps are adopted.
func (d *daemon) act(ctx context.Context, run *ledger.Run) {
	r, journal := d.state(run.ID), d.Store.Journal(run.ID)
	for _, job := range run.Jobs {
		if !job.Running() {
			continue
		}
		owner := perform.Claim(run.ID, job).Owner
		stop, performing := r.tries[owner]
		var stopped context.Context
		if !performing {
			// Steps go on when the scheduler leaves, so this context does not descend from ctx.
			stopped, stop = context.WithCancel(context.Background())
			r.tries[owner] = stop
		}
		if job.Last().Stop != "" {
			stop()
		}
		if !performing {
			go func() {
				if result, err := perform.Do(stopped, d.Site, journal, run, job); err != nil {
					d.report(ctx, failure{err: err})
				} else {
					d.finished <- outcome{run.ID, job, result}
				}
			}()
		}
	}
	for _, f := range run.Flows {
		if f.End == nil && !r.flows[f.ID] {
			r.flows[f.ID] = true
			go func() { d.report(ctx, failure{run.ID, f.ID, flow.Host(ctx, d.Site, journal, f.ID, d.kinds)}) }()
		}
	}
}
