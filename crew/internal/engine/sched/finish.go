package sched

import (
	"slices"

	"github.com/foreman/foreman/ledger"
)

// Finish records the result of a job's running try, with what follows from it at once.
// The rest follows from Next. A job that is not running has reported already.
func Finish(tx *ledger.Tx, w World, name string, res ledger.Result) {
	c := &core{Tx: tx, World: w}
	j := tx.Run.Job(name)
	if j == nil || !j.Running() {
		return
	}
	c.rejectUnsound(j, &res)
	c.compareRuns(j, &res)
	defer c.noteTurns(unsociable(tx.Run))
	wanted := !abandoned(j)
	if j.Kind == ledger.JobIntegrate && wanted && res.Fault == "" {
		if gates := finalGatesToTry(tx.Run, j, &res); len(gates) > 0 {
			// It is judged when it is made again, and the gates' results for its tree are kept till then.
			res.Fault, res.Detail = ledger.Revised, "a final gate is red, and runs on the baseline before anyone is blamed"
			c.extendBaseline(gates)
		}
	}
	again := wanted && tx.Run.Open() && j.Purpose != ledger.ForWork && c.triesAgain(j, &res)
	c.Add(&ledger.JobEnded{Job: name, Result: res, Again: again})
	c.noteSideEffects(j, &res)
	c.holdForWorkspace(tx.Run.Job(name), &res)
	switch {
	case res.Fault == ledger.DiskFull || res.Fault == ledger.TipMoved:
		Hold(tx, faultReason(tx.Run, &res))
	case res.Fault != "" && j.Kind == ledger.JobAdvance:
		Hold(tx, ledger.NewReason(res.Fault, "the run branch could not be moved: "+cause(&res), ledger.Action{Kind: ledger.ActionResume, First: "mend that"}))
	}
	switch {
	case again || !wanted:
	case j.Kind == ledger.JobIntegrate:
		c.afterIntegration(j)
	case j.Kind == ledger.JobAdvance:
		c.afterAdvance(j)
	}
}

// rejectUnsound turns a result into a fault if it lacks what its job was for,
// or if the approved gates changed while the job ran.
func (c *core) rejectUnsound(j *ledger.Job, res *ledger.Result) {
	r := c.Run
	switch {
	case j.Purpose == ledger.ForWorkflow || calledOff(res.Fault) || abandoned(j):
	case j.Kind == ledger.JobIntegrate && (!slices.Equal(j.Gates, allGates(r, j.Picks)) || !syncs(j) && baselineBlocker(r).Code != ""):
		res.Fault, res.Detail = ledger.Revised, "the approved gates changed meanwhile"
	case res.Fault != "":
	case j.Kind == ledger.JobAgent && j.Purpose == ledger.ForWork && res.Word == "",
		j.Kind == ledger.JobAgent && j.Purpose == ledger.ForCheck && res.Review == nil:
		res.Fault = ledger.Malformed
	case j.Kind == ledger.JobIntegrate && len(res.Picks) != len(j.Picks),
		(j.Kind == ledger.JobIntegrate || j.Kind == ledger.JobCommit) && res.Commit == "":
		res.Fault, res.Detail = ledger.Broken, "git made no commit"
	case (j.Kind == ledger.JobGates || j.Kind == ledger.JobIntegrate && j.Purpose != ledger.ForLanding) && skipsGate(j, res):
		res.Fault, res.Detail = ledger.Broken, "a gate gave no result"
	}
}

// skipsGate reports whether gates are missing from a result, with no red one to excuse that.
func skipsGate(j *ledger.Job, res *ledger.Result) bool {
	return len(res.Gates) < len(j.Gates) && !slices.ContainsFunc(res.Gates, func(g ledger.Gate) bool { return !g.Green() })
}

// triesAgain decides whether a job gets another try. Being interrupted or finding an
// agent unavailable says nothing of the job; being lost is forgiven once.
func (c *core) triesAgain(j *ledger.Job, res *ledger.Result) bool {
	tries := slices.Clone(j.Tries)
	tries[len(tries)-1].Result = res
	switch {
	case res.Fault == "":
		return c.gatesRunAgain(j, res)
	case res.Fault == ledger.TipMoved:
		return false
	case j.Kind == ledger.JobAdvance:
		return true // the ref may have moved all the same, and only another try finds out
	case interrupted(res.Fault):
		return true
	case failsFast(j):
		return false
	case res.Fault.Unavailable() && j.Call != nil:
		return len(worthTrying(Allowed(j.Call.Seats, c.Run.TermsOf(j), c.Repo), tries, c.Run.TermsOf(j))) > 0
	case !res.Fault.Lost() || res.Fault == ledger.Malformed || j.Call != nil && j.Call.Once:
		return false // a malformed answer has had its second chance within the try
	}
	return !slices.ContainsFunc(tries[:len(tries)-1], func(t ledger.Try) bool { return t.Result.Fault.Lost() })
}
