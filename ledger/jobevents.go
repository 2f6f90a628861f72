package ledger

import "github.com/foreman/foreman/tickets"

// A JobSpec is the event that queues the job.
func (e *JobSpec) apply(r *Run) error {
	if r.Job(e.Name) != nil {
		return errRepeated("job", e.Name)
	}
	j := &Job{JobSpec: e, Attempt: e.Attempt, Queued: r.updated, index: len(r.Jobs)}
	r.jobs[e.Name] = j.index
	r.Jobs = append(r.Jobs, j)
	attach := func(a *Attempt) { a.Jobs = append(a.Jobs, j) }
	switch e.Purpose {
	case ForWork, ForAdvice, ForCheck:
		return r.onAttempt(e.Ticket, e.Attempt, attach)
	case ForWorkflow:
		return r.onFlow(e.Flow, func(f *Flow) { f.Jobs = append(f.Jobs, j) })
	case ForIntegration, ForRevert:
		for _, p := range e.Picks {
			if err := r.onAttempt(p.Ticket, p.Attempt, attach); err != nil {
				return err
			}
		}
	case ForBaseline:
		if e.Kind == JobGates {
			r.baseline = e.Name
		}
	case ForLanding, ForSync:
	}
	return nil
}

// JobStarted begins a try.
type JobStarted struct {
	Job  string       `json:"job"`
	Seat tickets.Seat `json:"seat,omitzero"`
}

func (e *JobStarted) apply(r *Run) error {
	j := r.Job(e.Job)
	if j == nil || !j.Waiting() {
		return errUnknown("queued job", e.Job)
	}
	j.Tries = append(j.Tries, Try{Seat: e.Seat, Started: r.updated})
	return nil
}

// JobPlaced says where a writer's worktree is ready.
type JobPlaced struct {
	Job string `json:"job"`
	Dir string `json:"dir"`
}

func (e *JobPlaced) apply(r *Run) error { return r.onTry(e.Job, func(t *Try) { t.Dir = e.Dir }) }

// JobDelayed says why a running try waits for its container or pod. With no reason, it no longer does.
type JobDelayed struct {
	Job string `json:"job"`
	Why string `json:"why,omitempty"`
}

func (e *JobDelayed) apply(r *Run) error { return r.onTry(e.Job, func(t *Try) { t.Delay = e.Why }) }

// JobStopping asks a running try to stop.
type JobStopping struct {
	Job string `json:"job"`
	Why Code   `json:"why"`
}

func (e *JobStopping) apply(r *Run) error { return r.onTry(e.Job, func(t *Try) { t.Stop = e.Why }) }

// JobEnded ends the running try, if there is one, and the job too unless it is to be tried again.
type JobEnded struct {
	Job    string `json:"job"`
	Result Result `json:"result"`
	Again  bool   `json:"again,omitempty"`
}

func (e *JobEnded) apply(r *Run) error {
	j := r.Job(e.Job)
	if j == nil || j.Result != nil {
		return errUnknown("open job", e.Job)
	}
	if j.Running() {
		t := &j.Tries[len(j.Tries)-1]
		t.Result, t.Ended = &e.Result, r.updated
		r.Usage = r.Usage.Plus(e.Result.Usage)
		r.noteFlakes(e.Result.Gates)
	}
	if !e.Again {
		j.Result = &e.Result
	}
	return nil
}

func (r *Run) onTry(name string, change func(*Try)) error {
	j := r.Job(name)
	if j == nil || !j.Running() {
		return errUnknown("running job", name)
	}
	change(&j.Tries[len(j.Tries)-1])
	return nil
}
