package overview

import (
	"errors"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/ledger"
)

// Item is a ticket or a workflow. Its text is as it was written, so it is not yet safe for a terminal.
type Item struct {
	Ticket *ledger.Ticket // exactly one of these two is set
	Flow   *ledger.Flow

	ID, Title string
	State     string // a ticket's state, or for a workflow running, asking or its ending
	Phase     Phase
	Need      Need
	Why       ledger.Reason   // why it waits or has stopped
	Next      []ledger.Action // what the user can do about that, or about its Need

	Since   time.Time // when it came to its state
	Strands int       // while it is stopped, how many tickets cannot start before it goes on

	// Delivery is the ticket's latest commit on the run branch, with that commit's own verdict.
	// It is nil if there is none, or if it was reverted.
	Delivery *ledger.Delivery

	run *ledger.Run
}

func ticketItem(run *ledger.Run, t *ledger.Ticket, why ledger.Reason) Item {
	it := Item{Ticket: t, ID: t.ID, Title: t.Title, State: string(t.State), Phase: Done, Why: why, Next: why.Next(), Since: t.Since, run: run}
	if n := len(t.Deliveries); n > 0 && t.Deliveries[n-1].RevertedBy == "" {
		it.Delivery = &t.Deliveries[n-1]
	}
	switch {
	case t.State == ledger.Proposed:
		it.Phase = Waiting
	case !run.Open():
		it.Next = nil // a closed run takes no request
	case t.State == ledger.NeedsUser || t.State == ledger.Failed:
		it.Phase, it.Need = Stopped, NeedsUser
		it.suggest(ledger.ActionRetry, t.ID)
	case t.State == ledger.Pending || t.State.Moving() && why.Code != "":
		it.Phase = Waiting
	case t.State.Moving() || t.Reverting:
		it.Phase = Running
	case t.State == ledger.Integrated:
		it.Need = NeedsLanding
	}
	switch {
	case sched.Asks(t):
		it.Need = NeedsAnswer
	case t.AwaitsApproval():
		it.Need = NeedsApproval
		it.suggest(ledger.ActionApprove, t.ID)
	case it.Need == NeedsLanding:
		it.suggest(ledger.ActionLand, "")
	}
	return it
}

func workflowItem(run *ledger.Run, f *ledger.Flow, why ledger.Reason) Item {
	it := Item{Flow: f, ID: f.ID, Title: f.Title, State: "running", Phase: Running, Why: why, Next: why.Next(), Since: f.Since(), run: run}
	switch {
	case f.End != nil:
		it.State, it.Phase, it.Why, it.Next = string(f.End.Ending), Done, ledger.Reason{}, nil
	case f.Asking() != nil:
		it.State, it.Phase, it.Need = "asking", Stopped, NeedsUser
		it.Next = []ledger.Action{{Kind: ledger.ActionAnswer, Target: f.ID}}
		if sched.AwaitsResume(f) {
			it.Next = append(it.Next, ledger.Action{Kind: ledger.ActionResume})
		}
		if !approval.Granted(f) {
			it.Need = NeedsApproval
		}
	case why.Code != "":
		it.Phase = Waiting
	}
	return it
}

// suggest gives the item a next action if its reason has none.
func (it *Item) suggest(kind ledger.ActionKind, target string) {
	if len(it.Next) == 0 {
		it.Next = []ledger.Action{{Kind: kind, Target: target}}
	}
}

// Refusal says why the item does not allow an action now, by the rules that the request itself
// would apply. Its Text is empty if the action is allowed. The action's Target is ignored.
func (it Item) Refusal(a ledger.Action) ledger.Reason {
	a.Target = it.ID
	err := it.refusal(a)
	if err == nil || errors.Is(err, refuse.ErrBusy) { // a request waits until the run is no longer busy
		return ledger.Reason{}
	}
	return refuse.Reason(err)
}

// carriedOver is what a proposed ticket allows in a closed run, since such a request first carries it over to the next.
var carriedOver = []ledger.ActionKind{ledger.ActionCancel, ledger.ActionEdit, ledger.ActionWiden}

func (it Item) refusal(a ledger.Action) error {
	switch t := it.Ticket; {
	case t != nil && t.State == ledger.Proposed && !it.run.Open() && slices.Contains(carriedOver, a.Kind):
		return nil
	case t != nil && a.Kind == ledger.ActionAnswer:
		return refuse.WithNext(refuse.ErrInput, t.ID+" is a ticket", ledger.Action{Kind: ledger.ActionTell, Target: t.ID, Goal: "answer it"})
	case t != nil:
		return sched.Refusal(it.run, a)
	case it.Phase == Done:
		return refuse.Input("%s has ended", it.ID)
	case a.Kind == ledger.ActionCancel || a.Kind == ledger.ActionAnswer && it.Phase == Stopped:
		return nil
	}
	return refuse.Input("%s is a workflow that is %s, so there is nothing to %s", it.ID, it.State, a.Kind)
}
