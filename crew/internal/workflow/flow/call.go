package flow

import (
	"cmp"
	"fmt"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Request is one call to an agent. The scheduler treats it like any other: it
// waits for a seat and the budget, stops at a pause, moves to another of its seats
// at a limit, and asks once more for a malformed answer.
type Request struct {
	Name string // stable within the workflow, and fit for a path and a ref, such as "round-2/author"
	ledger.Call

	// A reader sees Commit. A writer starts from Base, with Commit, if set, merged on.
	Base, Commit string
}

// Answer is how a call ended.
type Answer struct {
	*ledger.Result
	Seat tickets.Seat
	Job  string
}

// Err returns a *Stop that explains a call without a usable answer, or nil.
func (a Answer) Err() error {
	switch {
	case a.Fault == "":
		return nil
	case a.Fault.Unavailable():
		return &Stop{sched.Unavailable(a.Seat, a.Result)}
	case a.Seat.IsZero():
		return &Stop{ledger.Reason{Code: a.Fault, Text: a.Detail}}
	}
	return &Stop{ledger.Reason{Code: a.Fault, Text: fmt.Sprintf("%s gave no usable answer (%s): %s", a.Seat, a.Fault, a.Detail)}}
}

// Seats returns who may play a role in this workflow, in order of preference.
// Consent can be given meanwhile, so Remember a choice that must not change.
func (f *Flow) Seats(role tickets.Role) ([]tickets.Seat, error) {
	repo, err := f.Site.Store.Repo()
	if err != nil {
		return nil, err
	}
	return sched.Allowed(f.Terms.Config.SeatsFor(role), &f.Terms, repo), nil
}

// Call makes one call, unless the journal has it. With no seats, the role's are taken.
func (f *Flow) Call(r Request) (Answer, error) {
	answers, err := f.CallAll(r)
	if err != nil {
		return Answer{}, err
	}
	return answers[0], nil
}

// The choices of a question about a call that failed.
const (
	TryAgain = "try again"
	GiveUp   = "stop"
)

// Mendable reports whether the call failed for something that the user can mend before a resume, such as a login.
// A wrong model is not: a workflow keeps the seats that it was started with.
func (a Answer) Mendable() bool { return a.Fault.Unavailable() && a.Fault != ledger.BadModel }

// Insist is Call for an answer that the workflow cannot do without. After a fault that
// is Mendable, it waits for the user and calls again. Any other fault is its error.
func (f *Flow) Insist(r Request) (Answer, error) {
	for n, name := 2, r.Name; ; n++ {
		a, err := f.Call(r)
		if err != nil {
			return Answer{}, err
		}
		if !a.Mendable() {
			return a, a.Err()
		}
		choice, err := f.Ask(ledger.Question{Key: r.Name, Text: sched.Resumable(a.Seat, a.Result).Text, Choices: []string{TryAgain, GiveUp}, Resume: TryAgain})
		if err != nil || choice == GiveUp {
			return a, cmp.Or(err, a.Err())
		}
		r.Name = fmt.Sprintf("%s-try-%d", name, n)
	}
}

// CallAll makes calls in parallel, and returns their answers in order once all have ended.
func (f *Flow) CallAll(requests ...Request) ([]Answer, error) {
	name := func(r Request) string { return sched.FlowKey(f.ID) + "/" + r.Name }
	err := f.Journal.Update(func(tx *ledger.Tx) error {
		if tx.Run.Flow(f.ID).End != nil {
			return errEnded
		}
		for _, r := range requests {
			if len(r.Seats) == 0 {
				r.Seats = f.Terms.Config.SeatsFor(r.Role)
			}
			if tx.Run.Job(name(r)) == nil {
				tx.Add(&ledger.JobSpec{Name: name(r), Kind: ledger.JobAgent, Flow: f.ID, Base: r.Base, Commit: r.Commit, Call: &r.Call})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	answers := make([]Answer, len(requests))
	_, err = f.Await(func(run *ledger.Run) bool {
		for i, r := range requests {
			j := run.Job(name(r))
			if j.Result == nil {
				return false
			}
			answers[i] = Answer{Result: j.Result, Seat: j.Last().Seat, Job: j.Name}
		}
		return true
	})
	return answers, err
}
