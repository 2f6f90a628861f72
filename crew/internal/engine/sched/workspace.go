package sched

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/ledger"
)

// maxEvictions is how often in a row one piece of work may lose its workspace before the user is called.
const maxEvictions = 3

// holdForWorkspace holds the run if a job that has just ended could get no workspace, or keeps losing it.
func (c *core) holdForWorkspace(j *ledger.Job, res *ledger.Result) {
	why := cause(res)
	if res.Fault == ledger.Evicted {
		tries := j.Tries
		if j.Purpose == ledger.ForWork {
			tries = workTries(c.Run.Ticket(j.Ticket))
		}
		n := 0
		for _, try := range slices.Backward(tries) {
			if try.Result == nil || try.Result.Fault != ledger.Evicted {
				break
			}
			n++
		}
		if n == 0 || n%maxEvictions != 0 {
			return
		}
		why = fmt.Sprintf("%s, %d times in a row", why, n)
	} else if res.Fault != ledger.NoWorkspace {
		return
	}
	Hold(c.Tx, ledger.NewReason(ledger.NoWorkspace, why, ledger.Action{Kind: ledger.ActionResume, First: "mend that"}))
}

// sayDelays adds to waits what the jobs that have started are waiting for.
func sayDelays(r *ledger.Run, waits map[string]ledger.Reason) {
	for _, j := range r.Jobs {
		why := ledger.Reason{Code: ledger.NoWorkspace, Text: j.Last().Delay}
		switch {
		case !j.Running() || why.Text == "":
		case j.Purpose == ledger.ForWorkflow:
			waits[FlowKey(j.Flow)] = why
		case j.Ticket != "":
			waits[j.Ticket] = why
		default:
			for key, wait := range waits {
				if wait.Code == ledger.BaselineRunning {
					waits[key] = why
				}
			}
		}
	}
}
