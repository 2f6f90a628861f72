package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Gate is what one command said of one tree.
type Gate struct {
	Command string        `json:"command"`
	Exit    int           `json:"exit"`
	Step    string        `json:"step"`           // the step that holds its whole output
	Tail    string        `json:"tail,omitempty"` // of a red gate: its failing tests' output, or else the lines around the first failure
	Took    time.Duration `json:"took"`

	Flaky   bool  `json:"flaky,omitempty"`   // two runs on this tree disagreed
	Red     *Gate `json:"red,omitempty"`     // the run that failed before this one passed
	Crowded bool  `json:"crowded,omitempty"` // it was red while other gates ran

	Tests    *Tally    `json:"tests,omitempty"`    // nil if its tests were not counted
	Coverage *Coverage `json:"coverage,omitempty"` // nil if no report measured a changed file
}

// Green reports whether the gate passed, if only when it ran again. The first release kept a flaky gate red, and recorded no Red.
func (g Gate) Green() bool { return g.Exit == 0 && (!g.Flaky || g.Red != nil) }

// Tally counts the tests of one run of a gate. Each test's own result is kept with the gate's step.
type Tally struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	Broken  int `json:"broken"` // packages or files that did not compile or load

	Failures []Test `json:"failures,omitempty"` // the failed and the broken, up to a limit
	Partial  string `json:"partial,omitempty"`  // why the count may not be the whole story; empty if it is
}

// Test names a test, in the same way in every worktree.
type Test struct {
	Suite string `json:"suite,omitempty"` // its package, file, test binary or class
	Name  string `json:"name,omitempty"`  // empty for the suite itself
}

func (t Test) String() string { return strings.TrimSpace(t.Suite + " " + t.Name) }

// String is a line such as "1 failed, 40 passed (partial: the run ended early)". A nil Tally gives "tests not counted".
func (t *Tally) String() string {
	if t == nil {
		return "tests not counted"
	}
	var parts []string
	add := func(n int, word string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, word))
		}
	}
	add(t.Broken, "did not build")
	add(t.Failed, "failed")
	add(t.Passed, "passed")
	add(t.Skipped, "skipped")
	line := cmp.Or(strings.Join(parts, ", "), "no tests")
	if t.Partial != "" {
		line += " (partial: " + t.Partial + ")"
	}
	return line
}

// NamesAll reports whether Failures has every red test.
func (t *Tally) NamesAll() bool { return len(t.Failures) == t.Failed+t.Broken }

// Failing returns the red tests, less each one that has a red subtest.
func (t *Tally) Failing() []Test {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Failures), func(parent Test) bool {
		return slices.ContainsFunc(t.Failures, func(sub Test) bool {
			return sub.Suite == parent.Suite && strings.HasPrefix(sub.Name, parent.Name+"/")
		})
	})
}

// Coverage says which of a change's lines a gate's tests ran.
type Coverage struct {
	// Uncovered has the changed lines that no test ran, for each changed file that was measured.
	Uncovered map[string][]int `json:"uncovered"`
}
