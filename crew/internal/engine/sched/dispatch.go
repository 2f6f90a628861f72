package sched

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// choice is what a pending ticket does now: wait, go on with its checks, or start on a seat.
type choice struct {
	ticket *ledger.Ticket
	wait   ledger.Reason
	seat   tickets.Seat
}

func (c *core) dispatch() {
	for _, ch := range c.choices() {
		t := ch.ticket
		switch {
		case ch.wait.Code == ledger.NoSeat:
			c.park(t, ch.wait)
		case ch.wait.Code == ledger.After && t.Holds:
			// What it waits for has gone round again, and may need those very paths.
			c.Add(&ledger.TicketMoved{Ticket: t.ID, To: ledger.Pending, Release: true})
		case ch.wait.Code != "":
		case ch.seat.IsZero():
			c.move(t, ledger.Verifying, ledger.Reason{})
		default:
			call := &ledger.Call{Role: tickets.RoleScout, Seats: []tickets.Seat{ch.seat}, Session: conversation(t, ch.seat.Agent)}
			if t.Kind == tickets.Build {
				call.Role, call.Write = tickets.RoleWorker, true
			}
			if t.Loop != nil {
				call.Timeout = t.Loop.Timeout
			}
			c.begin(t, ledger.JobAgent, ch.seat, call)
		}
	}
}

// begin opens an attempt at the run branch's tip and starts its work.
func (c *core) begin(t *ledger.Ticket, kind ledger.JobKind, seat tickets.Seat, call *ledger.Call) {
	spec := &ledger.JobSpec{Kind: kind, Base: c.Run.Tip, Commit: startingSnapshot(t), Call: call}
	if !call.Write {
		spec.Commit = c.Run.Tip
	} else if t.Resolving() {
		spec.Base, spec.Commit = t.Resolves.Base, cmp.Or(spec.Commit, t.Resolves.Start)
	} else if t.Apart != nil {
		spec.Base, spec.Commit = t.Apart.Base, cmp.Or(spec.Commit, t.Apart.Start)
	}
	c.Add(&ledger.AttemptBegun{Ticket: t.ID, Attempt: len(t.Attempts) + 1, Seat: seat, Base: spec.Base})
	c.move(t, ledger.Dispatched, ledger.Reason{})
	c.queue(t, ledger.StageWork, spec)
	c.Add(&ledger.JobStarted{Job: spec.Name, Seat: seat})
}

// startingSnapshot returns the snapshot that the next attempt goes on from.
func startingSnapshot(t *ledger.Ticket) string {
	for _, a := range slices.Backward(unmerged(t)) {
		if snapshot := a.Outcome().Snapshot; snapshot != "" {
			return snapshot
		}
	}
	return ""
}

// unmerged returns the attempts whose work is not on the run branch: those since
// the last integration, or all of them once that was reverted.
func unmerged(t *ledger.Ticket) []*ledger.Attempt {
	if n := len(t.Deliveries); n > 0 && t.Deliveries[n-1].RevertedBy == "" {
		return t.Attempts[t.Deliveries[n-1].Attempt:]
	}
	return t.Attempts
}

// conversation returns the ticket's latest session with an agent, or with any if agent is empty.
func conversation(t *ledger.Ticket, agent string) *ledger.Session {
	for _, a := range slices.Backward(t.Attempts) {
		if s := a.Outcome().Session; s != nil && (agent == "" || s.Agent == agent) {
			if a.Outcome().Fault == ledger.ContextFull {
				return nil
			}
			return s
		}
	}
	if t.Loop != nil && t.Loop.Session != "" && cmp.Or(agent, t.Seat.Agent) == t.Seat.Agent {
		return &ledger.Session{Agent: t.Seat.Agent, ID: t.Loop.Session}
	}
	return nil
}

// choices decides for every pending ticket, as if those before it had acted.
func (c *core) choices() (choices []choice) {
	blocker := Blocker(c.Run)
	if c.Run.Terms == nil {
		blocker = ledger.NewReason(ledger.Unapproved, "the config is not approved", ledger.Action{Kind: ledger.ActionApprove})
	}
	var ready []*ledger.Ticket
	var working []tickets.Seat
	for _, t := range c.Run.Tickets {
		if a := t.Last(); a != nil && !a.Seat.IsZero() && a.Job(ledger.StageWork).Running() {
			working = append(working, a.Seat)
		}
		if t.State != ledger.Pending {
			continue
		}
		wait := prerequisite(c.Run, t)
		if wait.Code == "" && len(OpenJobs(t)) > 0 {
			wait = ledger.Reason{Code: ledger.Queued, Text: "its last attempt is still stopping"}
		}
		if wait = cmp.Or(wait, blocker, targetWait(c.Run, t)); wait.Code == "" {
			ready = append(ready, t)
		} else {
			choices = append(choices, choice{ticket: t, wait: wait})
		}
	}
	if len(ready) == 0 {
		return choices
	}
	held, contested := heldPaths(c.Run), contestedPaths(c.Run)
	for _, t := range byUrgency(c.Run, ready) {
		ch := choice{ticket: t}
		if !t.Holds {
			ch.wait = held.clash(t, t.WriteSet)
		}
		if ch.wait.Code == "" && !checkable(t) {
			ch.wait = contested.clash(t)
		}
		if ch.wait.Code == "" && !checkable(t) {
			if ch.seat, ch.wait = c.seat(t, working); ch.wait.Code == "" {
				working = append(working, ch.seat)
				contested.add(t)
			}
		}
		if ch.wait.Code == "" && !t.Holds {
			held.add(t)
		}
		choices = append(choices, ch)
	}
	return choices
}

// byUrgency puts tickets that hold paths first, since others wait for them; then the longest chains.
func byUrgency(r *ledger.Run, ready []*ledger.Ticket) []*ledger.Ticket {
	chains := tickets.Chains(r.Asked())
	urgency := func(t *ledger.Ticket) int {
		if t.Holds {
			return math.MaxInt
		}
		return chains[t.ID]
	}
	slices.SortStableFunc(ready, func(a, b *ledger.Ticket) int { return cmp.Compare(urgency(b), urgency(a)) })
	return ready
}

// checkable reports whether the last attempt is finished work that its checks have yet to judge.
func checkable(t *ledger.Ticket) bool {
	a := t.Last()
	return a != nil && a.End == nil && a.Outcome().Snapshot != ""
}

func prerequisite(r *ledger.Run, t *ledger.Ticket) ledger.Reason {
	for _, id := range t.After {
		switch dep := r.Ticket(id); {
		case dep == nil:
			return ledger.NewReason(ledger.After, "it comes after "+id+", which is not in this run",
				ledger.Action{Kind: ledger.ActionEdit, Target: t.ID, Goal: "add that, or drop it"})
		case dep.State == ledger.Cancelled || dep.Reverting:
			return comesAfterCancelled(t, dep)
		case !dep.State.Delivered():
			return comesAfter(dep)
		}
	}
	return ledger.Reason{}
}

// seat finds the ticket a place in the crew. It stays with its last seat while
// that is available, and works harder there after a failure.
func (c *core) seat(t *ledger.Ticket, working []tickets.Seat) (tickets.Seat, ledger.Reason) {
	seats := c.workerSeats(t)
	switch crew := c.Run.Terms.Config.Crew; {
	case len(seats) == 0:
		return tickets.Seat{}, noSeat(t)
	case c.Run.OverBudget(ledger.Usage{}):
		return tickets.Seat{}, overBudget(c.Run)
	case len(working) >= crew:
		return tickets.Seat{}, ledger.Reason{Code: ledger.CrewFull, Text: "the crew of " + strconv.Itoa(crew) + " is busy"}
	}
	seat, wait := c.choose(seats, waitsOut(c.Run.Terms), func(s tickets.Seat) (busy int) {
		if a := t.Last(); a != nil && a.Class == t.Level && sameModel(a.Seat, s) {
			return -1
		}
		for _, w := range working {
			if sameModel(w, s) {
				busy++
			}
		}
		return busy
	})
	if more, ok := seat.MoreEffort(); ok && wait.Code == "" && t.Loop == nil && failures(t) > 0 {
		seat = more
	}
	return seat, wait
}

func (c *core) workerSeats(t *ledger.Ticket) []tickets.Seat {
	return worthTrying(SeatsFor(t.Ticket, t.Level, c.Run.Terms, c.Repo), workTries(t), c.Run.Terms)
}

// workTries returns the workers' calls since the counts last restarted.
func workTries(t *ledger.Ticket) (tries []ledger.Try) {
	for _, a := range t.Attempts[t.CountFrom:] {
		tries = append(tries, a.Job(ledger.StageWork).Tries...)
	}
	return tries
}
