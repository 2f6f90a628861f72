// Package overview works out where a run stands: the phase of each ticket and workflow, what it needs
// from the user, and which actions it allows. The commands, the dashboard and the MCP server only draw it.
// It does no I/O, so the scheduler can use it too.
package overview

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
)

// Phase says whether a ticket, a workflow or a run is getting on.
type Phase string

// The phases.
const (
	Stopped Phase = "stopped" // only the user can move it on
	Running Phase = "running"
	Waiting Phase = "waiting" // for an approval, for the end of a pause, or for its turn
	Done    Phase = "done"    // delivered, cancelled or ended
)

// Need says what the user is asked for. It is empty if nothing is.
type Need string

// The needs.
const (
	NeedsAnswer   Need = "answer" // to a worker's own question, which an MCP client may give too
	NeedsApproval Need = "approval"
	NeedsUser     Need = "user" // any other decision or repair
	NeedsLanding  Need = "landing"
)

// Overview is where a run stands. The zero value describes a branch with no run.
type Overview struct {
	Phase  Phase
	Need   Need          // the most pressing one
	Hold   ledger.Reason // what keeps all work from starting until the user resumes the run
	Behind ledger.Reason // the target has changes that the run has not taken in, if that is so

	// LongWait is set once work has to wait half an hour or more for a provider. Nothing is asked of the user,
	// but they may want to know. Its Wait.Since tells one such wait from the next.
	LongWait ledger.Reason

	Items  []Item // the workflows, then the tickets, each in the order in which they were added
	Counts Counts
	Alarms []string // what the user must not miss, oldest first
}

// Counts sums up a run.
type Counts struct {
	Tickets   int // all that are not cancelled
	Delivered int
	Begun     int // with a worker, or in their checks
	Proposed  int // new or revised, and not yet approved
	Failed    int
	Asking    int // tickets and workflows that have stopped for the user, and have not failed
	Resumable int // stopped by an account, an installation or a provider; a resume restarts them
	Landable  int // with commits that a landing would take

	Jobs    int // that are running
	Workers int // those of them that take a place in the crew
}

// Of describes a run, which may be nil. active says whether anything runs, or will
// without the user. why says why the ticket or workflow with an id waits or has stopped.
func Of(run *ledger.Run, active bool, why func(id string) ledger.Reason) (o Overview) {
	if run == nil {
		return o
	}
	o.Items, o.Counts = make([]Item, 0, len(run.Flows)+len(run.Tickets)), Count(run)
	for _, f := range run.Flows {
		o.Items = append(o.Items, workflowItem(run, f, why(f.ID)))
	}
	for _, t := range run.Tickets {
		o.Items = append(o.Items, ticketItem(run, t, why(t.ID)))
	}
	countStranded(run, o.Items)
	for _, d := range run.Decisions {
		if d.Alarm {
			o.Alarms = append(o.Alarms, d.Text)
		}
	}
	o.LongWait = longestWait(o.Items)
	o.Hold, o.Behind = hold(run, o.Items), sched.Lag(run)
	o.Phase, o.Need = o.standing(active)
	return o
}

func hold(run *ledger.Run, items []Item) ledger.Reason {
	if why := sched.Blocker(run); run.Open() && why.Code != "" && why.Code != ledger.BaselineRunning {
		return why
	}
	for _, it := range items {
		if it.Why.Code == ledger.OverBudget { // a spent budget holds a run only once something waits for it
			return it.Why
		}
	}
	return ledger.Reason{}
}

func (o Overview) standing(active bool) (Phase, Need) {
	switch {
	case slices.ContainsFunc(o.Items, func(it Item) bool { return it.Phase == Stopped }):
		return Stopped, NeedsUser
	case o.Hold.Code == ledger.Paused:
		return Waiting, ""
	case o.Hold.Code != "":
		return Stopped, NeedsUser
	case active:
		return Running, ""
	case o.Counts.Proposed > 0:
		return Waiting, NeedsApproval
	case slices.ContainsFunc(o.Items, func(it Item) bool { return it.Why.Code == ledger.TargetRed || it.Why.Code == ledger.Behind }):
		return Stopped, NeedsUser
	case o.Counts.Landable > 0:
		return Done, NeedsLanding
	}
	return Done, ""
}

// Item finds a ticket, in any letter case, or else a workflow.
func (o Overview) Item(id string) (Item, bool) {
	for _, it := range slices.Backward(o.Items) {
		if it.ID == id || it.Ticket != nil && strings.EqualFold(it.ID, id) {
			return it, true
		}
	}
	return Item{}, false
}

// Count sums up a run, for a list that needs no more of it.
func Count(run *ledger.Run) (n Counts) {
	count := func(total *int, is bool) {
		if is {
			*total++
		}
	}
	for _, t := range run.Tickets {
		count(&n.Tickets, t.State != ledger.Cancelled)
		count(&n.Delivered, t.State.Delivered())
		count(&n.Begun, t.State.Moving() && t.State != ledger.Pending)
		count(&n.Failed, t.State == ledger.Failed)
		count(&n.Asking, t.State == ledger.NeedsUser && run.Open())
		count(&n.Resumable, sched.StoppedByAgent(t) && run.Open())
		count(&n.Proposed, t.AwaitsApproval())
		count(&n.Landable, len(t.Commits) > 0 && run.Open())
	}
	for _, f := range run.Flows {
		count(&n.Asking, f.Asking() != nil)
		count(&n.Resumable, sched.AwaitsResume(f))
	}
	for _, j := range run.Jobs {
		count(&n.Jobs, j.Running())
		count(&n.Workers, j.Running() && j.Kind == ledger.JobAgent && j.Purpose == ledger.ForWork)
	}
	return n
}
