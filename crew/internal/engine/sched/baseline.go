package sched

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/ledger"
)

// gateBaseline has setup and the config's gates run on the tip before anything is spent on a ticket.
// It waits while the tip may still move, since the result would speak of another commit.
func (c *core) gateBaseline() {
	r := c.Run
	if !baselineDue(r) || slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool {
		return onBaseline(j) || advancing(j) || j.Kind == ledger.JobIntegrate && j.Running() || syncs(j) && j.Result == nil
	}) {
		return
	}
	if r.Tip != r.Baseline || slices.ContainsFunc(r.Tickets, func(t *ledger.Ticket) bool { return t.State.Moving() }) {
		c.queueBaseline(r.Terms.Config.Gates)
	}
}

func (c *core) queueBaseline(gates []string) {
	r := c.Run
	c.Add(&ledger.JobSpec{Name: runJob(r, "baseline", r.Tip), Kind: ledger.JobGates, Purpose: ledger.ForBaseline, Commit: r.Tip, Gates: gates})
}

// finalGatesToTry returns the final gates that an integration found red, and that have yet to run without its change.
// Final gates are slow, so they run on the baseline only once one of them is red.
func finalGatesToTry(r *ledger.Run, j *ledger.Job, res *ledger.Result) (gates []string) {
	tried := ownGates(r, j.Picks) // these bind whatever the baseline says
	for _, o := range r.Jobs {
		if o == r.BaselineJob() {
			tried = append(tried, o.Gates...)
		} else if o.Kind == ledger.JobIntegrate && o.Result != nil && o.Result.Commit == r.Tip {
			for _, g := range o.Result.Gates {
				if g.Green() {
					tried = append(tried, g.Command)
				}
			}
		}
	}
	for _, g := range res.Gates {
		if !syncs(j) && !g.Green() && slices.Contains(r.Terms.Config.FinalGates, g.Command) && !slices.Contains(tried, g.Command) {
			gates = append(gates, g.Command)
		}
	}
	return gates
}

// extendBaseline gates the baseline again, with more gates. Those that were green there do not run twice.
func (c *core) extendBaseline(more []string) {
	var before []string
	if j := c.Run.BaselineJob(); j != nil {
		before = slices.DeleteFunc(slices.Clone(j.Gates), func(g string) bool { return !slices.Contains(allGates(c.Run, nil), g) })
	}
	c.queueBaseline(union(before, more))
}

func onBaseline(j *ledger.Job) bool { return j.Result == nil && j.Purpose == ledger.ForBaseline }

func baselineDue(r *ledger.Run) bool {
	return r.Terms != nil && r.BaselineJob() == nil && len(r.Terms.Config.Gates)+len(r.Terms.Config.Setup) > 0
}

// Blocker says why no ticket of the run may start or be integrated, if that is so.
func Blocker(r *ledger.Run) ledger.Reason {
	if r.Hold != nil {
		return *r.Hold
	}
	return baselineBlocker(r)
}

func baselineBlocker(r *ledger.Run) ledger.Reason {
	if baselineDue(r) || slices.ContainsFunc(r.Jobs, onBaseline) {
		return reason(ledger.BaselineRunning, "the gates run on the baseline first")
	}
	j := r.BaselineJob()
	if j == nil {
		return ledger.Reason{}
	}
	where := "on the baseline"
	if j.Commit != r.Baseline {
		where = "on the run branch"
	}
	logs := ledger.Action{Kind: ledger.ActionLogs, Target: "baseline"}
	if res := j.Result; res.Fault != "" {
		return advise(reason(res.Fault, "the gates could not run %s: %s", where, cause(res)),
			logs, ledger.Action{Kind: ledger.ActionResume, First: "mend the cause"})
	}
	if red := whatIsRed(r, j.Result.Gates, nil); red != "" {
		return ledger.NewReason(ledger.BaselineRed, red+" "+where, logs, ledger.Action{Kind: ledger.ActionResume, First: "mend it"},
			ledger.Action{Kind: ledger.ActionResume, Option: ledger.ResumeAllowRed, Goal: "go on"})
	}
	return ledger.Reason{}
}

// Advisory reports whether the user has allowed a gate to be as red as it is on the baseline; see Excused. A gate
// that a ticket names itself always binds: turning it green may be the task.
func Advisory(r *ledger.Run, command string, own []string) bool {
	_, red := r.RedAtBaseline(command)
	return red && r.AllowRed && !slices.Contains(own, command)
}

// runJob names a job that belongs to no ticket. The dot keeps it apart from ticket ids.
func runJob(r *ledger.Run, what, commit string) string {
	base := fmt.Sprintf("run.%s/%.10s", what, commit)
	name := base
	for n := 2; r.Job(name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
