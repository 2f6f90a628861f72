package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// failure is an error from one of the scheduler's goroutines.
type failure struct {
	run, flow string // empty if the error is not a workflow's
	err       error
}

// report hands a failure to the scheduler's loop.
func (d *daemon) report(ctx context.Context, f failure) {
	if f.err != nil && !errors.Is(f.err, context.Canceled) {
		select {
		case d.failed <- f:
		case <-ctx.Done():
		}
	}
}

// contain keeps an error to the run that it belongs to: that run is held, with the error as the cause,
// and the others go on. It returns the error only if all runs share it, as they do a full disk.
func (d *daemon) contain(f failure) error {
	if f.err == nil || f.run == "" || site.DiskFull(f.err) {
		return f.err
	}
	d.logOnce(fmt.Errorf("run %s: %w", f.run, f.err))
	r, j := d.state(f.run), d.Store.Journal(f.run)
	if f.flow != "" {
		r.failedFlows = append(r.failedFlows, f.flow)
	}
	if run, err := j.Read(); err == nil {
		r.failedAt = run.Seq
	}
	// If the journal itself is what fails, the log is all that can say so.
	_ = j.Update(func(tx *ledger.Tx) error {
		if hold := tx.Run.Hold; hold == nil || hold.Code == ledger.Paused {
			cause := "the scheduler cannot go on with this run: " + text.Clip(text.Line(f.err.Error()), 400)
			sched.Hold(tx, ledger.NewReason(ledger.Broken, cause, ledger.Action{Kind: ledger.ActionResume, First: "mend that"}))
		}
		return nil
	})
	return nil
}

// failing reports whether the run has had an error, and has not been resumed since.
func (r *runState) failing(run *ledger.Run) bool {
	return r.failedAt > 0 && (run.Hold != nil || run.Seq <= r.failedAt)
}

// retryIfResumed lets whatever failed be tried again, once the user has resumed the run.
func (r *runState) retryIfResumed(run *ledger.Run) {
	if r.failedAt == 0 || r.failing(run) {
		return
	}
	for _, id := range r.failedFlows {
		delete(r.flows, id)
	}
	r.failedAt, r.failedFlows, r.reconciled = 0, nil, false
}

func (d *daemon) logOnce(err error) {
	if !d.logged[err.Error()] {
		d.logged[err.Error()] = true
		log.Print(err)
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
	d.notifier.Flush(runs)
}
