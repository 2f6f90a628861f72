package perform

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/suite"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// measured is what a gate's run showed beside its exit code. It is kept in the gate's step.
type measured struct {
	Results     suite.Results    `json:"results"`
	Coverage    *ledger.Coverage `json:"coverage,omitempty"`
	FailedAgain bool             `json:"failed_again,omitempty"` // a rerun of some failed tests saw one of them fail
}

const measuredRecord = "tests"

// runGate runs one gate as the named step, in the workspace, and counts its tests.
// If only is not nil, the runners that can do so run just those tests.
func (t *try) runGate(name, command string, only []suite.Test) (ledger.Gate, error) {
	return t.runAmended(name, command, only, func(m measured) measured { return m })
}

// runAmended is runGate, with a say in what is kept of the run.
func (t *try) runAmended(name, command string, only []suite.Test, amend func(measured) measured) (ledger.Gate, error) {
	// A gate must see the commit, so undo what an earlier gate, such as a formatter, did to the files.
	if t.gated && !t.step(name).Started() && !t.workspaceLost() {
		if err := t.workspace.Undo(t.ctx); err != nil {
			return ledger.Gate{}, err
		}
	}
	t.gated = true
	exit, err := t.runProgram(name, runner.Gate, t.counting(name, command, only))
	if err != nil {
		return ledger.Gate{}, err
	}
	// A later gate may overwrite the reports, so a scheduler that takes this try up must not read them again.
	m, err := remember(string(t.step(name)), measuredRecord, func() (measured, error) {
		m, err := t.measure(name, command, exit)
		return amend(m), err
	})
	if err != nil {
		return ledger.Gate{}, err
	}
	g := ledger.Gate{
		Command: command, Exit: exit.Code, Step: t.name + "/" + name, Took: exit.Ended.Sub(exit.Started),
		Tests: m.Results.Tally(), Coverage: m.Coverage,
	}
	if !exit.OK() {
		g.Tail = t.failureOutput(name, m.Results, g.Tests.Failing()) + t.hints(name)
	}
	if exit.Code < 0 {
		g.Tail += "\n[" + exit.Detail + "]"
	}
	return g, nil
}

// counting builds a gate's command so that it runs through the helpers of package suite.
func (t *try) counting(name, command string, only []suite.Test) func(site.Env) (runner.Command, error) {
	return func(env site.Env) (runner.Command, error) {
		machine := t.workspace.Machine()
		for _, f := range suite.Files(suite.Options{Only: only, Cover: true}) {
			path := t.scratch(name, f.Path)
			if err := errors.Join(machine.MkdirAll(filepath.Dir(path)), machine.WriteFile(path, f.Data)); err != nil {
				return runner.Command{}, err
			}
		}
		return runner.Command{Argv: suite.Argv(t.scratch(name), command), Env: env}, nil
	}
}

// measure reads what a gate left. Coverage is of a ticket's own change, so other jobs have none.
func (t *try) measure(name, command string, exit runner.Exit) (measured, error) {
	run := suite.Run{
		Command: command, Failed: !exit.OK(), Reports: t.config.Reports,
		Scratch: t.workspace.Files(t.scratch(name)), Tree: t.workspace.Files(t.dir()),
	}
	m := measured{Results: run.Results()}
	if t.Stage != ledger.StageGates || !run.HasCoverage() {
		return m, nil
	}
	changed, err := t.addedLines()
	if missed := run.Uncovered(changed); len(missed) > 0 {
		m.Coverage = &ledger.Coverage{Uncovered: missed}
	}
	return m, err
}

// addedLines returns the lines that the job's commit adds to each file that is not a test.
func (t *try) addedLines() (map[string][]int, error) {
	diff, w := io.Pipe()
	defer io.Closer(diff).Close()
	go func() { w.CloseWithError(t.Repo.Diff(t.ctx, w, t.Base, t.Commit)) }()
	return verify.AddedLines(diff)
}

// failureOutput returns what best shows why a gate is red: its failing tests' own output, and the
// log around the first failure where they are not the whole story.
func (t *try) failureOutput(name string, results suite.Results, failing []ledger.Test) string {
	output := results.Output(failing, tailBytes)
	if len(failing) > 0 && results.Explained() {
		return output
	}
	log, err := os.Open(t.step(name).Stdout())
	if err != nil {
		return output
	}
	defer io.Closer(log).Close()
	excerpt, _ := suite.Excerpt(log) // what was read before an error still helps
	return strings.TrimSpace(output + "\n\n" + excerpt)
}

// resultsOf returns each test's result in a gate of this run. They are not counted if clean has removed the gate's step.
func (t *try) resultsOf(g ledger.Gate) suite.Results { return t.measuredOf(g).Results }

func (t *try) measuredOf(g ledger.Gate) measured {
	m, _ := runner.ReadRecord[measured](runner.Step(site.StepDir(t.journal, g.Step)), measuredRecord+".json")
	if m == nil {
		return measured{}
	}
	return *m
}
