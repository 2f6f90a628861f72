package sched

import (
	"fmt"
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
)

// A red gate runs again before anyone is blamed: its job gets another try, in a clean worktree and with no other gate beside it.

// extraReruns are added to gate_retries for a failure that has been shown to be flaky.
const extraReruns = 2

// GatePlan says what a job's try does about one of its gates. The zero value means that all of the gate runs.
type GatePlan struct {
	Known *ledger.Gate // a result that stands, so nothing runs

	Red  *ledger.Gate  // the result of the job's last try, which this one puts to the test
	Only []ledger.Test // the tests that made it red; if one fails again, the rest need not run
	// Enough says that those tests are known to be flaky, so it is enough that they pass now. Any
	// other test must pass with the whole gate, since it may fail only after some other test.
	Enough bool
}

// PlanGate decides what the job's running try does about a gate on a tree.
func PlanGate(r *ledger.Run, j *ledger.Job, tree, command string) GatePlan {
	if g, ok := lastTried(j, tree, command); ok && binds(r, j, g) {
		return GatePlan{Red: &g, Only: unexcused(r, g, bindingGates(r, j)), Enough: knownFlaky(r, j, g)}
	} else if ok {
		return GatePlan{Known: &g}
	}
	if g, ok := r.Gated(tree, command); ok && stands(r, j, tree, g) {
		return GatePlan{Known: &g}
	}
	return GatePlan{}
}

// stands reports whether another job's result for the same tree serves this job too.
// A red result that would stop the work does not: the cause may have passed, or been mended.
func stands(r *ledger.Run, j *ledger.Job, tree string, g ledger.Gate) bool {
	switch {
	case j.Stage == ledger.StageBase, j.Stage == ledger.StageGates && r.Ticket(j.Ticket).Attempt(j.Attempt).Rerun:
		return false
	case j.Purpose == ledger.ForBaseline:
		return g.Green()
	case !decides(j) || !binds(r, j, g):
		return true
	}
	// An integration that was put off for the baseline's sake goes on from where it was.
	for _, o := range slices.Backward(r.Jobs) {
		if j.Kind == ledger.JobIntegrate && o.Kind == ledger.JobIntegrate && o.Result != nil {
			return o.Result.Fault == ledger.Revised && o.Result.Tree == tree
		}
	}
	return false
}

// decides reports whether a red gate in the job stops work. In a red proof, say, it does not.
func decides(j *ledger.Job) bool {
	return j.Kind == ledger.JobIntegrate || j.Kind == ledger.JobGates &&
		(j.Stage == ledger.StageGates || j.Stage == ledger.StageBase || j.Purpose == ledger.ForBaseline || j.Purpose == ledger.ForLanding)
}

// bindingGates returns the gates that the job's tickets name themselves. Nothing excuses those.
func bindingGates(r *ledger.Run, j *ledger.Job) []string {
	if t := r.Ticket(j.Ticket); t != nil {
		return t.Gates
	}
	return ownGates(r, j.Picks)
}

// binds reports whether a result of the job's stops the work.
func binds(r *ledger.Run, j *ledger.Job, g ledger.Gate) bool {
	return !g.Green() && !Excused(r, g, bindingGates(r, j))
}

// gatedTries returns the results of the job's tries that ran all their gates, oldest first.
func gatedTries(j *ledger.Job) (results []*ledger.Result) {
	for _, try := range j.Tries {
		if res := try.Result; res != nil && res.Fault == "" && len(res.Gates) > 0 {
			results = append(results, res)
		}
	}
	return results
}

func lastTried(j *ledger.Job, tree, command string) (ledger.Gate, bool) {
	if tries := gatedTries(j); len(tries) > 0 && tries[len(tries)-1].Tree == tree {
		for _, g := range tries[len(tries)-1].Gates {
			if g.Command == command {
				return g, true
			}
		}
	}
	return ledger.Gate{}, false
}

// isRerun reports whether an open job's next or running try runs a red gate again.
func isRerun(j *ledger.Job) bool { return j.Result == nil && len(gatedTries(j)) > 0 }

// compareRuns adds to a try's gates what only the run knows: which were red while other gates ran, and which are flaky.
func (c *core) compareRuns(j *ledger.Job, res *ledger.Result) {
	if !decides(j) || res.Fault != "" {
		return
	}
	res.Gates = slices.Clone(res.Gates)
	for i := range res.Gates {
		g := &res.Gates[i]
		before, ok := lastTried(j, res.Tree, g.Command)
		if !ok && j.Purpose != ledger.ForBaseline && !wasRedOnBase(c.Run, g.Command) { // those the user has mended
			before, ok = c.Run.Gated(res.Tree, g.Command)
		}
		switch {
		case ok && before.Step == g.Step: // it did not run again
		case binds(c.Run, j, *g):
			g.Crowded = c.crowded(j)
		case ok && binds(c.Run, j, before):
			before.Red = nil
			g.Flaky, g.Red = true, &before
		}
	}
}

// crowded reports whether other gates ran during the job's running try.
func (c *core) crowded(j *ledger.Job) bool {
	return c.OtherGates > 0 || slices.ContainsFunc(c.Run.Jobs, func(o *ledger.Job) bool {
		return o != j && runsCommands(o) && slices.ContainsFunc(o.Tries, func(t ledger.Try) bool { return t.Result == nil || t.Ended.After(j.Last().Started) })
	})
}

// gatesRunAgain reports whether a try has red gates, each of which is owed another run.
func (c *core) gatesRunAgain(j *ledger.Job, res *ledger.Result) bool {
	if !decides(j) || res.Fault != "" {
		return false
	}
	allowed, reruns, red := c.Run.Terms.Config.Reruns(), len(gatedTries(j)), false
	for _, g := range res.Gates {
		if !binds(c.Run, j, g) {
			continue
		}
		red = true
		if reruns >= allowed && (allowed == 0 || reruns >= allowed+extraReruns || !knownFlaky(c.Run, j, g) && !quickOnBaseline(j, g)) {
			return false
		}
	}
	return red
}

// quickOnBaseline reports whether a red gate would stop the whole run before anything is known of its flakes, and costs little to run again.
func quickOnBaseline(j *ledger.Job, g ledger.Gate) bool {
	return j.Purpose == ledger.ForBaseline && g.Took < time.Minute
}

// newlyFlaky reports whether a job has found a flake that no other job of the run has seen.
func newlyFlaky(r *ledger.Run, j *ledger.Job) bool {
	return slices.ContainsFunc(j.Result.Gates, func(g ledger.Gate) bool {
		return g.Red != nil && !slices.ContainsFunc(r.Jobs, func(o *ledger.Job) bool {
			return o != j && o.Result != nil && slices.ContainsFunc(o.Result.Gates, func(seen ledger.Gate) bool {
				return seen.Red != nil && seen.Command == g.Command && len(without(g.FlakyTests(), seen.FlakyTests())) == 0
			})
		})
	})
}

// readAgain sends an integration's tickets back to their verifiers if it found a new flake, which one of them
// may have brought in. It reports whether any went. A ticket that had no verifier, or is a loop's, does not.
func (c *core) readAgain(j *ledger.Job) (sent bool) {
	if j.Purpose != ledger.ForIntegration || !newlyFlaky(c.Run, j) {
		return false
	}
	for _, p := range j.Picks {
		if t := c.Run.Ticket(p.Ticket); t.Loop == nil && t.Last().Review != nil && !t.Last().Accepted {
			c.note(t.ID + " is verified again, because a gate was flaky when it was integrated")
			c.restartChecks(t, false, false)
			sent = true
		}
	}
	return sent
}

// knownFlaky reports whether all that makes a gate red has been seen to fail and to pass on one tree.
func knownFlaky(r *ledger.Run, j *ledger.Job, g ledger.Gate) bool {
	var flaky []ledger.Test
	for _, f := range r.Flakes {
		if f.Command == g.Command {
			flaky = append(flaky, f.Tests...)
			if len(f.Tests) == 0 && len(g.Tests.Failing()) == 0 {
				return true
			}
		}
	}
	failing := unexcused(r, g, bindingGates(r, j))
	for _, res := range gatedTries(j) { // a test that did not fail in an earlier run of the whole gate
		for _, o := range res.Gates {
			if o.Command == g.Command && o.Tests != nil && o.Tests.Partial == "" {
				flaky = append(flaky, without(failing, o.Tests.Failures)...)
			}
		}
	}
	return len(failing) > 0 && len(without(failing, flaky)) == 0
}

func without(tests, these []ledger.Test) []ledger.Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t ledger.Test) bool { return slices.Contains(these, t) })
}

// unsociable returns a gate that has twice been red beside other gates and then passed alone, and was never flaky alone.
// It probably shares a lock, a port or a database with them.
func unsociable(r *ledger.Run) (command string) {
	crowded := map[string]int{}
	for _, f := range r.Flakes {
		if crowded[f.Command]++; crowded[f.Command] == 2 &&
			!slices.ContainsFunc(r.Flakes, func(o ledger.Flake) bool { return o.Command == f.Command && !o.Crowded }) {
			return f.Command
		}
	}
	return ""
}

// noteTurns tells the user when the gates begin or cease to take turns. was is what unsociable said before the last result.
func (c *core) noteTurns(was string) {
	switch now := unsociable(c.Run); {
	case was == "" && now != "":
		c.note(fmt.Sprintf("gates now run one at a time, because `%s` failed beside other gates and passed alone; "+
			"if they share a lock, a port or a database, set gate_jobs: 1", now))
	case was != "" && now == "":
		c.note(fmt.Sprintf("gates run side by side again, because `%s` is flaky even when it runs alone", was))
	}
}

// ReservesGates reports whether a run has a red gate that is running again, or waits to. No other gate may start meanwhile.
func ReservesGates(r *ledger.Run) bool {
	return slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool {
		// One that waits for something else must not keep that from starting.
		return isRerun(j) && (j.Running() || r.Hold == nil && (j.Kind != ledger.JobIntegrate || !slices.ContainsFunc(r.Jobs, onBaseline)))
	})
}
