package perform

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// gate runs the job's gates on a commit, except those that already have a result for its tree.
// It goes on after a red one, so that whoever mends the work gets all the evidence.
func (t *try) gate(commit string) (err error) {
	if t.res.Tree, err = t.Repo.Tree(t.ctx, commit); err != nil {
		return err
	}
	baseline := t.Purpose == ledger.ForBaseline
	if baseline { // the baseline also tests the setup, even if there are no gates
		if err := t.checkOut(commit); err != nil {
			return err
		}
	}
	rerun := t.Kind == ledger.JobGates && t.Purpose == ledger.ForCheck && t.attempt().Rerun
	used := false
	for i, command := range t.Gates {
		earlier, known := t.run.Gated(t.res.Tree, command)
		// What is red on the baseline may be the machine's fault, and mended since.
		if known && !rerun && (earlier.Green() || !baseline) {
			t.res.Gates = append(t.res.Gates, earlier)
			continue
		}
		if err := t.checkOut(commit); err != nil {
			return err
		}
		name := fmt.Sprintf("gate-%d", i+1)
		// A gate must see the commit, so undo what an earlier gate, such as a formatter, did to the files.
		if used && !t.step(name).Started() && !t.workspaceLost() {
			if err := t.workspace.Undo(t.ctx); err != nil {
				return err
			}
		}
		used = true
		g, err := t.runGate(name, command, nil)
		if err != nil {
			return err
		}
		if known && rerun && (earlier.Flaky || earlier.Green() != g.Green()) {
			if g.Green() {
				g = earlier // the red run is the evidence
			}
			g.Flaky = true
		}
		t.res.Gates = append(t.res.Gates, g)
	}
	return nil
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

// prove runs the gates on the old code with the change's tests laid over it. A test that really checks the change fails there.
func (t *try) prove() error {
	commit, err := remember(t.steps, "commit", func() (string, error) {
		changes, err := t.Repo.Changes(t.ctx, t.Base, t.Commit)
		if err != nil {
			return "", err
		}
		var tests []string
		for _, c := range changes {
			for _, path := range []string{c.Path, c.From} {
				if path != "" && verify.IsTest(path) {
					tests = append(tests, path)
				}
			}
		}
		tree, err := t.Repo.Overlay(t.ctx, t.Base, t.Commit, tests)
		if err != nil {
			return "", err
		}
		return t.Repo.CommitTree(t.ctx, tree, []string{t.Base}, "foreman: the tests of "+t.Ticket+" over the old code", false)
	})
	if err != nil {
		return err
	}
	if err := t.gate(commit); err != nil {
		return err
	}
	t.res.Gates = slices.DeleteFunc(t.res.Gates, func(g ledger.Gate) bool { return sched.Advisory(t.run, g.Command, t.ticket().Gates) })
	return nil
}
