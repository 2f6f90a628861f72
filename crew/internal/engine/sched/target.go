package sched

import (
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// TakeTarget queues the gated merge of the target, as it was last seen, into a run that is behind it.
// Those of the tickets that are pending wait for it. With allowRed it goes in even if the gates are red.
func TakeTarget(tx *ledger.Tx, allowRed bool, waiting ...string) {
	r := tx.Run
	if !r.Behind() || r.Terms == nil || slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return advancing(j) && j.Commit == r.Seen.Head }) {
		return
	}
	c := &core{Tx: tx}
	for _, id := range waiting {
		if t := r.Ticket(id); t != nil && t.State == ledger.Pending && !t.Resolving() {
			c.move(t, ledger.Pending, reason(ledger.Behind, "the run first takes in your commits on %s", r.Target))
		}
	}
	if t := resolver(r); t == nil || t.Resolves.Target != r.Seen.Head {
		queueGated(tx, &ledger.JobSpec{Name: "sync", Kind: ledger.JobIntegrate, Purpose: ledger.ForSync, Commit: r.Seen.Head, AllowRed: allowRed})
	}
}

// MergeTarget is TakeTarget for a user who waits, so a pause does not hold it. It returns the job's name.
func MergeTarget(tx *ledger.Tx, head string, allowRed bool) string {
	return queueGated(tx, &ledger.JobSpec{Name: "merge", Kind: ledger.JobIntegrate, Purpose: ledger.ForLanding, Commit: head, AllowRed: allowRed})
}

// GateLine queues the run's gates, and more, for a commit that is not on the run branch. It returns the job's name.
func GateLine(tx *ledger.Tx, commit string, more []string) string {
	return queueGated(tx, &ledger.JobSpec{Name: "land", Kind: ledger.JobGates, Purpose: ledger.ForLanding, Commit: commit, Gates: more})
}

// RemakeLine is GateLine for a commit on top of onto whose generated files are to be remade first.
func RemakeLine(tx *ledger.Tx, onto, commit string, remake ledger.Remake, more []string) string {
	return queueGated(tx, &ledger.JobSpec{Name: "remake", Kind: ledger.JobGates, Purpose: ledger.ForLanding, Base: onto, Commit: commit, Gates: more, Remake: &remake})
}

// queueGated completes a job's name and gates. The job fails at once in a run that is closed, or has no approved gates to run.
func queueGated(tx *ledger.Tx, spec *ledger.JobSpec) string {
	r := tx.Run
	spec.Name = runJob(r, spec.Name, spec.Commit)
	if r.Terms == nil || !r.Open() {
		tx.Add(spec, &ledger.JobEnded{Job: spec.Name, Result: ledger.Result{
			Fault: ledger.Unapproved, Detail: "run " + r.ID + " is closed, or nothing in it was approved",
		}})
		return spec.Name
	}
	spec.Gates = union(allGates(r, nil), spec.Gates)
	for _, j := range r.Jobs {
		switch {
		case j.Result != nil || abandoned(j):
		case j.Purpose == spec.Purpose && j.Kind == spec.Kind && j.Commit == spec.Commit && j.AllowRed == spec.AllowRed && slices.Equal(j.Gates, spec.Gates):
			return j.Name
		case j.Purpose == ledger.ForSync && j.Waiting() && spec.Kind == ledger.JobIntegrate:
			Abandon(tx, []*ledger.Job{j}, ledger.Revised) // run later, it would take the run back to an older commit
		}
	}
	tx.Add(spec)
	return spec.Name
}

// syncs reports whether a job combines the run branch with the target.
func syncs(j *ledger.Job) bool {
	return j.Kind == ledger.JobIntegrate && (j.Purpose == ledger.ForSync || j.Purpose == ledger.ForLanding)
}

// Settling reports whether the run branch is about to move, or to take in the target.
func Settling(r *ledger.Run) bool {
	return slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return advancing(j) || syncs(j) && j.Result == nil })
}

func (c *core) afterSync(j *ledger.Job, why ledger.Reason) {
	r, res := c.Run, j.Result
	switch {
	case why.Code == ledger.Revised && j.Purpose == ledger.ForSync:
		TakeTarget(c.Tx, j.AllowRed) // under the gates as they are now
	case why.Code != "":
	case res.Resolution != nil:
		if j.AllowRed {
			c.regate(true)
		}
		ProposeResolver(c.Tx, res.Resolution)
	case res.Commit == j.Commit && r.Tip == r.Baseline:
		c.advance(&ledger.JobSpec{Purpose: ledger.ForBaseline, Commit: j.Commit, AllowRed: j.AllowRed})
	default:
		c.advance(&ledger.JobSpec{Purpose: j.Purpose, Commit: res.Commit, Target: j.Commit, AllowRed: j.AllowRed})
	}
}

// afterTarget follows a move of the run branch that took in the target.
func (c *core) afterTarget(j *ledger.Job) {
	r := c.Run
	if base := r.BaselineJob(); j.AllowRed || r.AllowRed && len(j.Picks) > 0 || base != nil && base.Result != nil &&
		(base.Result.Fault != "" || slices.ContainsFunc(base.Result.Gates, func(g ledger.Gate) bool { return !g.Green() })) {
		c.regate(j.AllowRed || r.AllowRed) // the new commits may have changed what is red
	}
	if t := resolver(r); t != nil {
		c.retire(t, "the run no longer conflicts with "+r.Target)
	}
	if len(j.Picks) > 0 { // the target may have moved on while the conflict was resolved
		TakeTarget(c.Tx, false)
	}
	if Settling(r) {
		return
	}
	for _, t := range r.Tickets {
		if awaitsTarget(t) {
			c.move(t, ledger.Pending, ledger.Reason{})
		}
	}
}

func (c *core) regate(allowRed bool) {
	c.Add(&ledger.RunRegated{})
	if allowRed {
		c.Add(&ledger.RunAllowedRed{})
	}
}

// AwaitsTarget reports whether a ticket waits for the run to take in the target.
func AwaitsTarget(r *ledger.Run) bool { return slices.ContainsFunc(r.Tickets, awaitsTarget) }

func awaitsTarget(t *ledger.Ticket) bool {
	return t.State == ledger.Pending && t.Reason.Code == ledger.Behind
}

// targetWait says why a ticket that was approved after the user's commits cannot start yet, if that is so.
func targetWait(r *ledger.Run, t *ledger.Ticket) ledger.Reason {
	if !awaitsTarget(t) || !r.Behind() {
		return ledger.Reason{}
	}
	why := Lag(r)
	if Settling(r) {
		return why
	}
	return advise(reason(why.Code, "%s", why.Cause()), append(why.Next(), ledger.Action{Kind: ledger.ActionRetry, Target: t.ID, Goal: "start it without those commits"})...)
}

// RedGates says which gates are red in the result of a job that has no ticket.
func RedGates(r *ledger.Run, j *ledger.Job) string { return whatIsRed(r, j.Result.Gates, nil) }

// Lag says that the run is behind its target, and what keeps it from catching up. It is empty if it is not behind.
func Lag(r *ledger.Run) ledger.Reason {
	if !r.Behind() {
		return ledger.Reason{}
	}
	lag := r.Target + " has " + text.Count(r.Seen.Ahead, "commit") + " that the run has not taken in"
	if r.Seen.Rewritten {
		lag = r.Target + " was rewritten, and the run has not taken that in"
	}
	if Settling(r) {
		return reason(ledger.Behind, "%s yet, which goes through the gates first", lag)
	}
	if t := resolver(r); t != nil {
		return Resolving(r, t.ID)
	}
	sync := ledger.Action{Kind: ledger.ActionSync}
	for _, j := range slices.Backward(r.Jobs) {
		if !syncs(j) || j.Commit != r.Seen.Head {
			continue
		}
		logs := ledger.Action{Kind: ledger.ActionLogs, Target: j.Name}
		switch why := Obstacle(r, j); {
		case why.Code == ledger.GateRed:
			sync.First = "commit a fix"
			return advise(reason(ledger.TargetRed, "%s with your new commits on %s, so the run has not taken them in", RedGates(r, j), r.Target),
				logs, sync, ledger.Action{Kind: ledger.ActionSync, Option: ledger.ResumeAllowRed, Goal: "take them as they are"})
		case why.Code != "" && !calledOff(why.Code):
			sync.First = "mend the cause"
			return advise(reason(ledger.Behind, "%s: %s", lag, why.Cause()), logs, sync)
		}
		break
	}
	return ledger.NewReason(ledger.Behind, lag, sync)
}
