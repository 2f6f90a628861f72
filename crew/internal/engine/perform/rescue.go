package perform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// rescued is work that an earlier attempt left in its workspace, because its snapshot failed. Its JSON form is stored.
type rescued struct {
	Job      string // the job that did the work
	Snapshot string // empty if the workspace has gone since
	Unsaved  []string
	Revision int // of the ticket, as its worker had it
}

// stranded returns the ticket's latest writer, if its work is in no snapshot.
func (t *try) stranded() *ledger.Job {
	if t.Purpose != ledger.ForWork {
		return nil
	}
	for _, a := range slices.Backward(t.ticket().Attempts[:t.Attempt-1]) {
		job := a.Job(ledger.StageWork)
		switch {
		case job.Result == nil || job.Result.Snapshot != "":
			return nil
		case Unsaved(job, job.Result):
			return job
		}
	}
	return nil
}

// rescue saves stranded work, and gives up the workspace that held it.
func (t *try) rescue() (rescued, error) {
	job := t.stranded()
	if job == nil {
		return rescued{}, nil
	}
	claim, name := Claim(t.run.ID, job), site.TryName(job.Name, len(job.Tries))
	saved, err := remember(site.StepDir(t.journal, name), "rescued", func() (rescued, error) {
		earlier := &try{Job: job, journal: t.journal, run: t.run, terms: t.terms, name: name, executor: t.executor}
		earlier.claim, earlier.steps = claim, site.StepDir(t.journal, name)
		begun, err := recall[start](earlier.steps, "start")
		if err == nil {
			earlier.token = begun.Token
			earlier.workspace, err = t.Runner.Adopt(t.ctx, claim)
		}
		if errors.Is(err, runner.ErrNoLease) || err == nil && earlier.health().Gone {
			t.warn("%s goes on without the work of attempt %d: that was never saved, and its worktree is gone", t.Ticket, job.Attempt)
			return rescued{Job: job.Name}, nil
		}
		if err == nil {
			err = earlier.stopSteps()
		}
		if err == nil {
			err = earlier.snapshot(begun, earlier.health().Damaged)
		}
		return rescued{Job: job.Name, Snapshot: earlier.res.Snapshot, Unsaved: earlier.res.Unsaved, Revision: begun.Revision}, err
	})
	if err != nil {
		return saved, fmt.Errorf("cannot save the work, which stays in %s: %w", job.Result.Paths[0], err)
	}
	if err := GiveUp(t.ctx, t.Site, claim); err != nil {
		t.warn("%v", err)
	}
	return saved, nil
}

// finishedBy returns the earlier job whose rescued work needs only its checks. It returns nil if a
// worker has more to do: the work was cut short or now conflicts, or the ticket or its seat has changed.
func (t *try) finishedBy(begun start) *ledger.Job {
	if begun.Rescued.Snapshot == "" || t.Kind != ledger.JobAgent || len(begun.Conflicts) > 0 || begun.Setup != "" {
		return nil
	}
	job := t.run.Job(begun.Rescued.Job)
	was, now := t.ticket().Attempt(job.Attempt), t.attempt()
	told := slices.ContainsFunc(t.ticket().Messages, func(m ledger.Message) bool { return m.Attempt > job.Attempt })
	if job.Result.Word == "" || told || begun.Rescued.Revision != begun.Revision || was.Class != now.Class || was.Seat.Agent != now.Seat.Agent {
		return nil
	}
	return job
}

// takeReport makes an earlier worker's report this try's own, in place of a call.
func (t *try) takeReport(job *ledger.Job, begun start) {
	was := job.Result
	t.res.Word, t.res.Reply, t.res.Session, t.res.Model = was.Word, was.Reply, was.Session, was.Model
	t.res.Acted, t.res.Wrote, t.res.Unsaved = was.Acted, true, begun.Rescued.Unsaved
}

// blameGoneSnapshot explains a commit that failed because git has pruned the work, after its ref was deleted.
func (t *try) blameGoneSnapshot(err error) error {
	if _, known := errors.AsType[*fault](err); err != nil && !known && t.Repo.Lacks(t.ctx, t.Commit) {
		return faultf(ledger.SnapshotGone, "git no longer has the snapshot of its work")
	}
	return err
}
