// Package loop is the build and review loop: one ticket under a fixed panel. The
// scheduler runs its rounds as ticket policy. The workflow only submits the ticket,
// and mirrors its journal into the artifacts and the result.
package loop

import (
	"cmp"
	"fmt"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/job"
)

// stageLimit is how long one call of the builder or a reviewer may take.
const stageLimit = 7200 * time.Second

// Input is a job with its seats and its folder worked out.
type Input struct {
	Job       job.Job           `json:"job"`
	Builder   tickets.Seat      `json:"builder"`
	Reviewers []ledger.Reviewer `json:"reviewers"`
	Folder    Folder            `json:"artifacts"`
	Commands  []string          `json:"commands,omitempty"` // of the verification prompt, as approved
}

// Kind returns the workflow.
func Kind() flow.Kind[Input, Result] { return flow.Kind[Input, Result]{Name: "loop", Run: play} }

// ticket returns the loop's one ticket.
func (in Input) ticket(id string) (tickets.Ticket, error) {
	t, err := tickets.Draft{
		ID: id, Task: in.Job.Task, Seat: in.Builder.String(), WriteSet: []string{"**"},
		Verify: tickets.Panel, Revise: tickets.ReviseNever,
	}.Ticket()
	t.WriteSet = in.Job.WriteSet
	return t, err
}

func play(f *flow.Flow, in Input) (end flow.End[Result], err error) {
	run, err := f.Run()
	if err != nil {
		return end, err
	}
	if _, err := flow.Remember(f, "folder", func() (bool, error) { return true, in.Folder.clear("before-" + run.ID + "-" + f.ID) }); err != nil {
		return end, fmt.Errorf("artifacts_dir: %w", err)
	}
	id, err := flow.Record(f, "ticket", func(tx *ledger.Tx) (string, error) { return in.submit(tx, f.ID) })
	if err != nil {
		return end, err
	}
	t, err := in.mirror(f, id)
	if err != nil {
		return end, err
	}
	if err := in.noteSessions(f, t); err != nil {
		return end, err
	}
	result := in.Result(t)
	summary := fmt.Sprintf("%s; the rounds are in %s", result.Reason, in.Folder)
	return flow.End[Result]{Ending: result.Status, Summary: summary, Output: result}, nil
}

func (in Input) submit(tx *ledger.Tx, workflow string) (string, error) {
	t, err := in.ticket(flow.TicketID(tx.Run, workflow+"-build"))
	if err != nil {
		return "", err
	}
	policy := &ledger.Loop{
		Session: in.Job.Builder.Session, Reviewers: in.Reviewers, Rounds: in.Job.Rounds, Timeout: stageLimit,
		Review: in.Job.Review, Verification: in.Job.Verification, DoneCriteria: in.Job.DoneCriteria, Commands: in.Commands,
	}
	if err := sched.Propose(tx, []tickets.Ticket{t}, ledger.Origin{Source: "loop", Flow: workflow, Loop: policy}); err != nil {
		return "", err
	}
	return t.ID, sched.Approve(tx, []string{t.ID})
}

// mirror keeps the artifacts up with the journal until the ticket has stopped and
// all its calls have reported. They follow from the journal alone, so a replay writes the same.
func (in Input) mirror(f *flow.Flow, id string) (*ledger.Ticket, error) {
	written := map[string]string{}
	for seq := 0; ; {
		run, err := f.Await(func(r *ledger.Run) bool { return r.Seq > seq })
		if err != nil {
			return nil, err
		}
		t := run.Ticket(id)
		all := rounds(t)
		if err := in.save(all, written); err != nil {
			return nil, cmp.Or(f.Once("give up", func(tx *ledger.Tx) error {
				if !tx.Run.Ticket(id).State.Moving() {
					return nil
				}
				return sched.Cancel(tx, id)
			}), fmt.Errorf("artifacts_dir: %w", err))
		}
		if !sched.Underway(t) && len(sched.OpenJobs(t)) == 0 {
			return t, nil
		}
		if seq = run.Seq; len(all) > 0 {
			if err := f.Stage(fmt.Sprintf("round %d of at most %d", len(all), in.Job.Rounds)); err != nil {
				return nil, err
			}
		}
	}
}

// noteSessions says which of the job's conversations could not be continued.
func (in Input) noteSessions(f *flow.Flow, t *ledger.Ticket) error {
	given := append([]ledger.Reviewer{{Session: in.Job.Builder.Session}}, in.Reviewers...)
	for _, who := range given {
		if got := standing(t, who.Name, who.Session).Session; who.Session != "" && *got != who.Session {
			note := fmt.Sprintf("%s could not continue session %s, so it began %s", cmp.Or(who.Name, "the builder"), who.Session, *got)
			if err := f.Note(note); err != nil {
				return err
			}
		}
	}
	return nil
}
