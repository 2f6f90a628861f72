package sched

import (
	"slices"

	"github.com/foreman/foreman/ledger"
)

// integrate offers the run branch all that is verified as one batch. It waits for
// a place at the gates first, so that the batch is as large as it can be.
func (c *core) integrate() {
	r := c.Run
	purpose, picks := c.picks()
	if len(picks) == 0 || Blocker(r).Code != "" || !c.gateFree(c.load(), r.Terms) ||
		slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return j.Result == nil && movesTip(j) }) {
		return
	}
	spec := &ledger.JobSpec{Name: runJob(r, "integrate", r.Tip), Kind: ledger.JobIntegrate, Purpose: purpose, Picks: picks, Gates: allGates(r, picks)}
	c.Add(spec, &ledger.JobStarted{Job: spec.Name})
}

// picks returns what goes onto the run branch next: one revert, or else the verified tickets.
func (c *core) picks() (_ ledger.Purpose, picks []ledger.Pick) {
	for _, t := range c.Run.Tickets {
		if t.Reverting && len(OpenJobs(t)) == 0 {
			return ledger.ForRevert, []ledger.Pick{{Ticket: t.ID, Attempt: t.Last().N, Revert: t.Commits}}
		}
	}
	var culprits []ledger.Pick
	for _, t := range c.Run.Tickets {
		if t.State != ledger.Verified {
			continue
		}
		pick := ledger.Pick{Ticket: t.ID, Attempt: t.Last().N, Commit: t.Last().ResultOf(ledger.StageCommit).Commit}
		if t.Resolving() {
			return ledger.ForIntegration, []ledger.Pick{pick} // it brings the target along, so it goes alone
		}
		if slices.ContainsFunc(t.Last().Checks(), failedBatch) {
			return ledger.ForIntegration, []ledger.Pick{pick} // its batch did not go in, so it goes alone
		}
		if slices.ContainsFunc(t.Last().Checks(), func(j *ledger.Job) bool { return j.Result != nil && j.Result.Culprit == t.ID }) {
			culprits = append(culprits, pick)
		} else {
			picks = append(picks, pick)
		}
	}
	if len(picks) == 0 && len(culprits) > 0 {
		picks = culprits[:1] // it did not merge in its batch, so it goes alone once the rest are in
	}
	return ledger.ForIntegration, picks
}

// failedBatch reports whether a job is a batch that was judged, rather than called off, and did not go in
// for a cause that could be any of its tickets.
func failedBatch(j *ledger.Job) bool {
	res := j.Result
	return j.Kind == ledger.JobIntegrate && len(j.Picks) > 1 && res != nil && res.Culprit == "" && !abandoned(j) && !calledOff(res.Fault)
}

func calledOff(c ledger.Code) bool { return interrupted(c) || c == ledger.Revised }

// allGates returns what must be green on a tree before it is the tip.
func allGates(r *ledger.Run, picks []ledger.Pick) []string {
	return union(r.Terms.Config.Gates, ownGates(r, picks), r.Terms.Config.FinalGates)
}

func ownGates(r *ledger.Run, picks []ledger.Pick) (gates []string) {
	for _, p := range picks {
		if len(p.Revert) == 0 {
			gates = append(gates, r.Ticket(p.Ticket).Gates...)
		}
	}
	return gates
}

// Obstacle says why an integration's result may not go on the run branch, if that is so.
func Obstacle(r *ledger.Run, j *ledger.Job) ledger.Reason {
	if res := j.Result; res.Fault != "" {
		return faultReason(r, res)
	}
	if red := whatIsRed(r, j.Result.Gates, ownGates(r, j.Picks)); red != "" && !j.AllowRed {
		return ledger.Reason{Code: ledger.GateRed, Text: red + " on the combined tree"}
	}
	return ledger.Reason{}
}

// afterIntegration acts on a result whose tickets are still as they were picked:
// whatever changes a ticket abandons its jobs.
func (c *core) afterIntegration(j *ledger.Job) {
	res, why := j.Result, Obstacle(c.Run, j)
	switch {
	case syncs(j):
		c.afterSync(j, why)
	case why.Code == "":
		if c.readAgain(j) {
			return
		}
		spec := &ledger.JobSpec{Purpose: j.Purpose, Commit: res.Commit, Picks: res.Picks}
		if t := c.Run.Ticket(j.Picks[0].Ticket); t.Resolving() {
			spec.Target = t.Resolves.Target
		}
		c.advance(spec)
	case calledOff(why.Code) || len(j.Picks) > 1:
		// The tickets of a batch now go one at a time.
	case why.Code == ledger.Conflict && c.Run.Ticket(j.Picks[0].Ticket).Resolving():
		c.retire(c.Run.Ticket(j.Picks[0].Ticket), "the conflict with "+c.Run.Target+" has changed")
		TakeTarget(c.Tx, false)
	case j.Purpose == ledger.ForRevert:
		t := c.Run.Ticket(j.Picks[0].Ticket)
		why = ledger.NewReason(ledger.RevertFailed, "it stays integrated, because its revert failed: "+why.Text,
			ledger.Action{Kind: ledger.ActionCancel, Target: t.ID, First: "mend the cause"}, ledger.Action{Kind: ledger.ActionAdd, Goal: "undo it in a new ticket"})
		c.Add(&ledger.TicketUndoing{Ticket: t.ID, GiveUp: true}, &ledger.RunNoted{Text: t.ID + ": " + why.Text, Alarm: true})
		c.move(t, ledger.Integrated, why)
	case why.Code == ledger.Conflict:
		c.conflict(c.Run.Ticket(j.Picks[0].Ticket), res)
	case len(res.Combined) > 0 && (why.Code == ledger.GateRed || why.Code == ledger.SetupFailed):
		// Its own work passed, and it is foreman that put the two changes together.
		c.requeue(c.Run.Ticket(j.Picks[0].Ticket),
			reason(ledger.Conflict, "its change to %s does not work with the run branch's: %s", list(res.Combined), why.Text))
	case why.Code == ledger.GateRed:
		c.failGates(c.Run.Ticket(j.Picks[0].Ticket), j)
	case why.Code == ledger.SetupFailed:
		c.fail(c.Run.Ticket(j.Picks[0].Ticket), why)
	default:
		t := c.Run.Ticket(j.Picks[0].Ticket)
		c.park(t, needsUser(t, t.Last().Seat, res))
	}
}

// advance records the move of the run branch before it is made, so that a tip
// found after a crash is known to be foreman's own.
func (c *core) advance(spec *ledger.JobSpec) {
	spec.Name, spec.Kind, spec.Base = runJob(c.Run, "advance", spec.Commit), ledger.JobAdvance, c.Run.Tip
	c.Add(spec, &ledger.JobStarted{Job: spec.Name})
}

func (c *core) afterAdvance(j *ledger.Job) {
	if j.Result.Fault != "" {
		return
	}
	c.Add(&ledger.RunAdvanced{Tip: j.Commit, Picks: j.Picks, Baseline: j.Purpose == ledger.ForBaseline, Target: j.Target})
	for _, p := range j.Picks {
		if t := c.Run.Ticket(p.Ticket); j.Purpose == ledger.ForIntegration {
			c.move(t, ledger.Integrated, ledger.Reason{})
		} else {
			c.move(t, ledger.Cancelled, ledger.Reason{Code: ledger.UserCancelled, Text: "cancelled, and reverted on the run branch"})
			c.cancelReplaced(t)
			c.retireStaleResolver()
			c.closeIfDone()
		}
	}
	if j.Target != "" || j.Purpose == ledger.ForBaseline {
		c.afterTarget(j)
	}
}
