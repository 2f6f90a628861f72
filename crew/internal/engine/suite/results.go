package suite

import (
	"slices"
	"strings"
)

// Runner names what ran a test.
type Runner string

// The runners. JUnit is any that left a report.
const (
	Go     Runner = "go"
	Pytest Runner = "pytest"
	Vitest Runner = "vitest"
	Jest   Runner = "jest"
	Node   Runner = "node"
	Cargo  Runner = "cargo"
	JUnit  Runner = "junit"
)

// Status is how a test ended.
type Status string

// The statuses. Broken is a package or a file that did not compile or load, so that no test of it ran.
const (
	Skipped Status = "skipped"
	Passed  Status = "passed"
	Failed  Status = "failed"
	Broken  Status = "broken"
)

// precedence orders the statuses. Of a test that two runs report, the later status in it counts.
var precedence = []Status{Skipped, Passed, Failed, Broken}

// Test is one test's result. Its texts are safe to show.
type Test struct {
	Runner Runner `json:"runner,omitempty"`
	Suite  string `json:"suite,omitempty"` // its package, file, test binary or class
	Name   string `json:"name,omitempty"`  // empty for the suite itself; a repeated name ends in " #2" and so on
	File   string `json:"file,omitempty"`  // from the repository's root, where known
	Status Status `json:"status,omitempty"`
	Output string `json:"output,omitempty"` // of a failure, cut to a few kilobytes
}

// ID names the test, in the same way in every worktree.
func (t Test) ID() string { return strings.TrimSpace(t.Suite + " " + t.Name) }

// Red reports whether the test failed or could not be built.
func (t Test) Red() bool { return t.Status == Failed || t.Status == Broken }

// Gap is a reason why results are not the whole story.
type Gap string

// The gaps.
const (
	Stopped     Gap = "stopped"     // a runner or the command ended early: a crash, a timeout, a stop at the first failure
	Unbuilt     Gap = "unbuilt"     // a result is Broken
	Unexplained Gap = "unexplained" // something failed that is no test
	Unsupported Gap = "unsupported" // a runner ran in a way that names no tests, as cargo test -q does
	Unreadable  Gap = "unreadable"  // a report is missing, stale, damaged or too large
	Narrowed    Gap = "narrowed"    // Options.Only was set
)

func (g Gap) reason() string {
	switch g {
	case Stopped:
		return "the run ended early"
	case Unbuilt:
		return "some tests did not compile or load"
	case Unexplained:
		return "something failed that is no test"
	case Unsupported:
		return "a runner did not name its tests"
	case Narrowed:
		return "only some tests were run"
	default:
		return "a report is missing or cannot be read"
	}
}

// Results is what one run of a gate showed. The zero value is "not counted".
type Results struct {
	Tests   []Test   `json:"tests,omitempty"` // in the order of their IDs
	Runners []Runner `json:"runners,omitempty"`
	Runs    int      `json:"runs,omitempty"` // how often a runner was started
	Gaps    []Gap    `json:"gaps,omitempty"`
}

// Counted reports whether any runner gave results. It may have found no tests.
func (r Results) Counted() bool { return len(r.Tests) > 0 || len(r.Runners) > 0 && len(r.Gaps) == 0 }

// Whole reports whether every runner that was seen ran to its end and named all its tests, and
// failed tests account for a red gate. Only then does a test's absence mean anything.
func (r Results) Whole() bool { return r.Counted() && len(r.Gaps) == 0 }

// Failures returns the red tests. One that is red only because its subtest is, is among them.
func (r Results) Failures() []Test {
	var red []Test
	for _, t := range r.Tests {
		if t.Red() {
			red = append(red, t)
		}
	}
	return red
}

// Count returns how many results have the status.
func (r Results) Count(s Status) int {
	n := 0
	for _, t := range r.Tests {
		if t.Status == s {
			n++
		}
	}
	return n
}

// Explained reports whether there are red tests that say why they failed, and no sign that anything else failed.
func (r Results) Explained() bool {
	return !slices.Contains(r.Gaps, Unexplained) && !slices.Contains(r.Gaps, Unreadable) &&
		slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Red() && t.Output != "" })
}

// Summary is a line such as "1 failed, 40 passed (partial: the run ended early)" or "tests not counted".
func (r Results) Summary() string { return r.Tally().String() }

// Lost returns the tests that passed on the base and are now skipped or missing, as they were on
// the base. A test is taken to have moved if one of the same name is new elsewhere and ran.
// Sure is false if either count is partial: then there may be more, and if now is partial,
// those that are missing may merely not have had their turn.
func Lost(base, now Results) (lost []Test, sure bool) {
	before, after := map[string]Status{}, map[string]Status{}
	for _, t := range base.Tests {
		before[t.ID()] = t.Status
	}
	arrived := map[string]int{}
	for _, t := range now.Tests {
		after[t.ID()] = t.Status
		if before[t.ID()] == "" && t.Status != Skipped {
			arrived[t.ownName()]++
		}
	}
	for _, t := range base.Tests {
		switch status := after[t.ID()]; {
		case t.Status != Passed || status != "" && status != Skipped:
		case status == "" && t.Name != "" && arrived[t.ownName()] > 0:
			arrived[t.ownName()]--
		default:
			lost = append(lost, t)
		}
	}
	return lost, base.Whole() && now.Whole()
}

// ownName is the name without the module or class, which a move changes.
func (t Test) ownName() string {
	name := t.Name
	if t.Runner == Pytest || t.Runner == Cargo {
		function, _, _ := strings.Cut(name, "[")
		if i := strings.LastIndex(function, "::"); i >= 0 {
			name = name[i+len("::"):]
		}
	}
	return string(t.Runner) + " " + name
}
