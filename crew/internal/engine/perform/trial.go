package perform

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/engine/suite"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// A trial runs gates on a mix of a change and its base. The red proof tries the new tests on the
// old code, and the other trial the old tests on the new code.

// noteLostTests compares the gates that have just checked a change with their results on its base. It runs nothing.
func (t *try) noteLostTests() error {
	gates, err := t.comparisons(t.res.Gates)
	t.res.Facts = suite.Facts(gates)
	return err
}

// comparisons pairs gates' results on the change with those on its base, which was gated as the baseline or at an integration.
func (t *try) comparisons(now []ledger.Gate) (all []suite.Comparison, err error) {
	tree, err := t.Repo.Tree(t.ctx, t.Base)
	if err != nil {
		return nil, err
	}
	for _, g := range now {
		c := suite.Comparison{Gate: g.Command, Now: *t.outcomeOf(g)}
		if before, known := t.run.Gated(tree, g.Command); known {
			c.Base = t.outcomeOf(before)
		}
		all = append(all, c)
	}
	return all, nil
}

func (t *try) outcomeOf(g ledger.Gate) *suite.Outcome {
	return &suite.Outcome{Results: t.resultsOf(g), Exit: g.Exit, Output: g.Tail}
}

// editedTests says what a commit does to the tests of the job's base.
func (t *try) editedTests(commit string) (verify.TestEdits, error) {
	diff, err := t.diffFile("tests.diff", t.Base, commit)
	if err != nil {
		return verify.TestEdits{}, err
	}
	defer discard(diff)
	return verify.EditedTests(fromStart(diff), slices.Concat(t.config.Gates, t.config.FinalGates, t.ticket().Gates), func(file string, onBase bool) ([]byte, error) {
		if onBase {
			return t.content(t.Base, file)
		}
		return t.content(commit, file)
	})
}

// tryOldTests runs the base's tests and gate definitions over the new code.
func (t *try) tryOldTests() error {
	edits, err := t.editedTests(t.Commit)
	if err != nil {
		return err
	}
	tree, err := t.Repo.Overlay(t.ctx, t.Commit, t.Base, edits.Restore)
	if err != nil {
		return err
	}
	for _, file := range slices.Sorted(maps.Keys(edits.Spliced)) {
		if tree, err = t.Repo.WithFile(t.ctx, tree, file, edits.Spliced[file]); err != nil {
			return err
		}
	}
	gates, err := t.comparisons(t.attempt().ResultOf(ledger.StageGates).Gates)
	if err != nil {
		return err
	}
	commands, only := suite.Concerned(gates, edits.Changed)
	// A ticket's own gate may name a test that the ticket is to write, and that the base does not have.
	commands = slices.DeleteFunc(commands, func(command string) bool {
		return !slices.Contains(t.config.Gates, command) && slices.ContainsFunc(t.attempt().Outcome().Changes, func(c verify.Change) bool {
			return c.Kind == verify.Added && slices.Contains(edits.Restore, c.Path) && strings.Contains(command, c.Path)
		})
	})
	usual := len(gates)
	if !suite.AllPassed(gates, edits.Changed) { // a final gate may be the only one to run them
		for _, command := range t.config.FinalGates {
			if !slices.Contains(t.Gates, command) {
				gates, commands = append(gates, suite.Comparison{Gate: command}), append(commands, command)
			}
		}
	}
	_, err = t.trial(tree, "the old tests over the code of "+t.Ticket, gates, commands, only)
	if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.SetupFailed { // the new code needs its new manifest
		t.res.Facts = append(suite.Facts(gates[:usual]), verify.Fact{Kind: verify.OldGateRed, Gate: strings.Join(t.config.Setup, "; "), Output: text.Clip(f.Text, tailBytes)})
		return nil
	} else if err != nil {
		return err
	}
	final, err := t.turnedGreen(gates[usual:])
	t.res.Facts = suite.Facts(slices.Concat(gates[:usual], final))
	return err
}

// turnedGreen runs on the change itself the final gates that were red with the old tests, and returns those
// that are green there. One that is red both ways may be no fault of the change, and is left to the integration.
func (t *try) turnedGreen(final []suite.Comparison) (green []suite.Comparison, err error) {
	for i, c := range final {
		if c.Trial.Exit == 0 {
			continue
		}
		if err := t.checkOut(t.Commit); err != nil {
			return nil, err
		}
		if _, err := remember(t.steps, "change", func() (bool, error) {
			_, err := t.reset(runner.State{Head: t.Commit}, true)
			return true, err
		}); err != nil {
			return nil, err
		}
		g, err := t.runGate(fmt.Sprintf("final-%d", i+1), c.Gate, nil)
		if err != nil {
			return nil, err
		}
		if c.Now = *t.outcomeOf(g); g.Green() {
			green = append(green, c)
		}
	}
	return green, nil
}

// prove runs the change's tests over the old code. A test that really checks the change fails there.
func (t *try) prove() error {
	changes, err := t.Repo.Changes(t.ctx, t.Base, t.Commit)
	if err != nil {
		return err
	}
	var paths, written []string
	for _, c := range changes {
		paths = append(paths, c.Path, c.From)
		if c.Kind != verify.Deleted && verify.IsTest(c.Path) {
			written = append(written, c.Path)
		}
	}
	tree, err := t.Repo.Overlay(t.ctx, t.Base, t.Commit, slices.DeleteFunc(paths, func(path string) bool { return !verify.IsTest(path) }))
	if err != nil {
		return err
	}
	gates, err := t.comparisons(t.attempt().ResultOf(ledger.StageGates).Gates)
	if err != nil {
		return err
	}
	commands, only := suite.Concerned(gates, written)
	if t.res.Gates, err = t.trial(tree, "the tests of "+t.Ticket+" over the old code", gates, commands, only); err != nil {
		return err
	}
	t.res.Proof, t.res.Proving = suite.Proof(gates)
	return nil
}

// trial runs some of the gates on a tree, and adds each outcome to its comparison. The job's
// result names no tree, so that a run of only some tests is never taken for the gate's word on it.
func (t *try) trial(tree, title string, gates []suite.Comparison, commands []string, only []suite.Test) (ran []ledger.Gate, err error) {
	commit, err := remember(t.steps, "commit", func() (string, error) {
		return t.Repo.CommitTree(t.ctx, tree, []string{t.Base}, "foreman: "+title, false)
	})
	if err != nil {
		return nil, err
	}
	for i, c := range gates {
		if !slices.Contains(commands, c.Gate) {
			continue
		}
		g, known := t.run.Gated(tree, c.Gate)
		if !known {
			if g, err = t.trialGate(commit, fmt.Sprintf("gate-%d", i+1), c.Gate, only); err != nil {
				return nil, err
			}
		}
		gates[i].Trial, ran = t.outcomeOf(g), append(ran, g)
	}
	return ran, nil
}

// trialGate runs one gate. Old tests that fail run once more by themselves, so that a flaky one makes no fact.
func (t *try) trialGate(commit, name, command string, only []suite.Test) (ledger.Gate, error) {
	if err := t.checkOut(commit); err != nil {
		return ledger.Gate{}, err
	}
	g, err := t.runGate(name, command, only)
	if err == nil && only != nil && !g.Green() && g.Tests != nil && len(g.Tests.Failures) == 0 {
		// No test failed, so it may be red only because few ran, as with a floor on coverage.
		g, err = t.runGate(name+"-whole", command, nil)
	}
	if err != nil || t.Kind != ledger.JobOldTests || t.config.Reruns() == 0 || g.Tests == nil || g.Tests.Failed == 0 || !g.Tests.NamesAll() {
		return g, err
	}
	again, _, err := t.rerunFailed(name+"-failed", sched.GatePlan{Red: &g, Only: g.Tests.Failing()})
	if again.Step == "" { // their runner cannot
		return g, err
	}
	return again, err
}
