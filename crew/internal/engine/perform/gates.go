package perform

import (
	"fmt"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// gate runs the job's gates on a commit, except those that already have a result for its tree.
// It goes on after a red one, so that whoever mends the work gets all the evidence.
func (t *try) gate(commit string) (err error) {
	if t.res.Tree, err = t.Repo.Tree(t.ctx, commit); err != nil {
		return err
	}
	if t.Purpose == ledger.ForBaseline { // the baseline also tests the setup, even if there are no gates
		if err := t.checkOut(commit); err != nil {
			return err
		}
	}
	for i, command := range t.Gates {
		g, err := t.planned(commit, fmt.Sprintf("gate-%d", i+1), command)
		if err != nil {
			return err
		}
		t.res.Gates = append(t.res.Gates, g)
	}
	return nil
}

// planned does what the scheduler's core plans for one gate: nothing, its failed tests first, or all of it.
func (t *try) planned(commit, name, command string) (ledger.Gate, error) {
	plan := sched.PlanGate(t.run, t.Job, t.res.Tree, command)
	if plan.Known != nil {
		return *plan.Known, nil
	}
	if err := t.checkOut(commit); err != nil {
		return ledger.Gate{}, err
	}
	if plan.Red != nil {
		if g, settled, err := t.rerunFailed(name+"-failed", plan); settled || err != nil {
			return g, err
		}
	}
	return t.runGate(name, command, nil)
}

// rerunFailed runs only the tests that made a gate red, if their runner can. It reports whether that settles the gate.
func (t *try) rerunFailed(name string, plan sched.GatePlan) (g ledger.Gate, settled bool, err error) {
	before := t.resultsOf(*plan.Red)
	only := before.Narrow(plan.Only)
	if only == nil {
		return g, false, nil
	}
	g, err = t.runAmended(name, plan.Red.Command, only, func(m measured) measured {
		again := m.Results.Narrow(plan.Only) != nil
		return measured{Results: before.After(m.Results), Coverage: plan.Red.Coverage, FailedAgain: again}
	})
	if err != nil {
		return g, false, err
	}
	if g.Green() {
		return g, plan.Enough && g.Tests.Partial == "" && len(g.Tests.Failures) == 0, nil
	}
	return g, t.measuredOf(g).FailedAgain, nil
}

// checkOut gives the try a clean, set up worktree at the commit, once.
func (t *try) checkOut(commit string) error {
	if t.workspace != nil {
		return nil
	}
	if err := t.acquire(runner.Check, ""); err != nil {
		return err
	}
	return t.readyOnce(runner.State{Head: commit}, true)
}
