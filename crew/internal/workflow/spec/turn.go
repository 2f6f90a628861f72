package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Who takes turns. Experts and panel members have these before their own names.
const (
	author = "author"
	lead   = "lead"
	expert = "expert-"
	member = "panel-"
)

const (
	tryAgain = flow.TryAgain
	skip     = "go on without"
	stop     = flow.GiveUp
)

// turn is one participant's call. Its name and conversation are filled in when it is made.
type turn struct {
	who string
	flow.Request
}

// insist takes turns in parallel until each has a usable answer. What retries do not mend goes to the user,
// who may go on without an expert, whose answer then keeps its fault. Only those who failed are called again.
func (d *desk) insist(key string, turns ...turn) ([]flow.Answer, error) {
	answers := make([]flow.Answer, len(turns))
	open := make([]int, len(turns))
	for i := range open {
		open[i] = i
	}
	empties, forgiven, advisory := 0, false, strings.HasPrefix(turns[0].who, expert)
	for try := 1; ; try++ { // the retries are counted, and after them each try takes the user's word
		requests := make([]flow.Request, len(open))
		for n, i := range open {
			t := &turns[i]
			t.Name, t.Session, t.Once = fmt.Sprintf("%s/%s-%d", key, t.who, try), d.sessions[t.who], true
			requests[n] = t.Request
		}
		got, err := d.call(requests)
		if err != nil {
			return nil, err
		}
		var why []string
		empty, lost, quorum := false, false, false
		for n, i := range open {
			a, t := got[n], &turns[i]
			if answers[i] = a; a.Snapshot != "" {
				t.Commit = a.Snapshot // a writer goes on from what it left
			}
			switch {
			case a.Fault == "":
				d.sessions[t.who] = a.Session
				continue
			case a.Fault == ledger.Refused && advisory: // it is not asked again unless the user says so
			case a.Fault == ledger.Refused:
				return nil, plan.Stop(a.Fault, "the %s (%s) refused on policy grounds, so it was not tried on another seat: %s%s", t.who, a.Seat, a.Detail, d.keptAs())
			case a.Fault == ledger.EmptyReply:
				empty = true
			case a.Fault.Lost() && a.Fault != ledger.Malformed:
				lost = true
			}
			why, quorum = append(why, t.who+": "+a.Err().Error()), quorum || strings.HasPrefix(t.who, member)
		}
		if open = slices.DeleteFunc(open, func(i int) bool { return answers[i].Fault == "" }); len(open) == 0 {
			return answers, nil
		}
		at := fmt.Sprintf("%s/%s/try-%d", key, turns[0].who, try)
		switch {
		case empty && empties < len(d.Waits.Empty):
			wait := d.Waits.Empty[empties]
			empties++
			if err = d.f.Stage(fmt.Sprintf("%s got an empty reply; trying again in %s", answers[open[0]].Job, wait)); err == nil {
				err = d.f.Sleep(at, wait)
			}
		case lost && !empty && !forgiven:
			forgiven = true
		default:
			var skipped bool
			mendable := slices.ContainsFunc(got, flow.Answer.Mendable)
			if skipped, err = d.appeal(at, why, quorum, advisory, mendable); skipped {
				return answers, nil
			}
			empties, forgiven = 0, false
		}
		if err != nil {
			return nil, err
		}
	}
}

// appeal asks the user whether to try failed turns again or, if they only advise, to skip them. Otherwise it ends the workflow.
func (d *desk) appeal(key string, why []string, quorum, advisory, mendable bool) (skipped bool, err error) {
	what := "A turn has no usable answer, and so counts as no round:\n"
	if quorum {
		what = fmt.Sprintf("The panel's outcome is %s: all %d members must answer.\n", quorumLost, len(d.Panel))
	}
	q := ledger.Question{Key: key, Choices: []string{tryAgain, stop}}
	if advisory {
		what, q.Choices, q.Yes = "An expert has no usable answer. Experts only advise, so the spec can do without:\n", []string{tryAgain, stop, skip}, skip
	}
	if mendable {
		q.Resume = tryAgain
	}
	q.Text = what + text.Plain(plan.Bullets(why))
	answer, err := d.f.Ask(q)
	if err == nil && answer == stop {
		err = plan.Stop(ledger.UserCancelled, "you stopped it. %s%s", what, d.keptAs())
	}
	return err == nil && answer == skip, err
}

// call makes the calls, and meanwhile tells the user of any that takes too long.
func (d *desk) call(requests []flow.Request) ([]flow.Answer, error) {
	ctx, cancel := context.WithCancel(d.f.Context())
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer cancel()
	for _, r := range requests {
		// If watching fails, so does the wait for the call, which reports it.
		watchers.Go(func() { _ = d.watch(ctx, sched.FlowKey(d.f.ID)+"/"+r.Name) })
	}
	return d.f.CallAll(requests...)
}

// watch shows a job as stalled once one try of it has run for too long. Time spent queued or paused does not count.
func (d *desk) watch(ctx context.Context, name string) error {
	for tries := 0; ; {
		run, err := d.f.Site.Await(ctx, d.f.Journal, func(r *ledger.Run) (bool, error) {
			j := r.Job(name)
			return j != nil && (j.Result != nil || j.Running() && len(j.Tries) > tries), nil
		})
		if err != nil || run.Job(name).Result != nil {
			return err
		}
		job := run.Job(name)
		tries = len(job.Tries)
		select {
		case <-time.After(time.Until(job.Last().Started.Add(d.Waits.Stall))):
		case <-ctx.Done():
			return nil
		}
		if run, err = d.f.Journal.Read(); err != nil {
			return err
		}
		if job = run.Job(name); job.Running() && len(job.Tries) == tries {
			what := fmt.Sprintf("stalled: %s has had its turn (%s) for over %s; see foreman logs %s", job.Last().Seat, name, d.Waits.Stall, d.f.ID)
			return errors.Join(d.f.Stage(what), d.f.Note(what))
		}
	}
}
