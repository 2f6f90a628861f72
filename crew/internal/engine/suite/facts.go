package suite

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// Outcome is how one gate ended on one tree.
type Outcome struct {
	Results
	Exit   int
	Output string // of a red gate
}

// Comparison is one gate's outcomes around a change.
type Comparison struct {
	Gate  string
	Base  *Outcome // before the change; nil if it never ran there
	Now   Outcome
	Trial *Outcome // on a mix of the two trees; nil if it was not run
}

// A reader must answer each fact, so many tests make few facts.
const (
	maxFacts      = 20
	maxFactNames  = 10
	maxFactOutput = 1500
)

// Facts returns what a change did to the tests. Each trial is the base's tests over the new code.
func Facts(gates []Comparison) []verify.Fact {
	passes := map[string]bool{}
	for _, c := range gates {
		for _, t := range c.Now.Tests {
			passes[t.ID()] = passes[t.ID()] || t.Status == Passed
		}
	}
	var found []finding
	index := map[string]int{}
	for _, c := range gates {
		for _, f := range slices.Concat(c.lost(passes), c.failedTrial()) {
			id := cmp.Or(f.ID(), c.Gate)
			if i, seen := index[id]; seen {
				found[i].Output = cmp.Or(found[i].Output, f.Output)
			} else {
				index[id], found = len(found), append(found, f)
			}
		}
	}
	found = fold(found, index)
	var facts []verify.Fact
	for _, by := range []func(finding) string{finding.ID, func(f finding) string { return f.Suite }, func(finding) string { return "" }} {
		if facts = group(found, by); len(facts) <= maxFacts {
			break
		}
	}
	return facts
}

// finding is a fact about one test.
type finding struct {
	Test
	kind verify.FactKind
	gate string
}

func statuses(o *Outcome) map[string]Status {
	all := map[string]Status{}
	if o != nil {
		for _, t := range o.Tests {
			all[t.ID()] = t.Status
		}
	}
	return all
}

// lost returns the tests that passed before and now pass in no gate, unless they make this one red.
func (c Comparison) lost(passes map[string]bool) (found []finding) {
	base := c.Base
	if base == nil || !base.Counted() {
		base = c.Trial // it has the same tests
	}
	if base == nil {
		return nil
	}
	before, now := statuses(base), statuses(&c.Now)
	renamed := map[string]int{} // a case's name may hold a time, a port or a temporary path
	for _, t := range c.Now.Tests {
		if parent := t.parent(); parent != "" && before[t.ID()] == "" && t.Status == Passed {
			renamed[parent]++
		}
		if t.Red() && c.Now.Exit == 0 && (before[t.ID()] == Passed || t.Status == Broken && before[t.ID()] == "") {
			found = append(found, finding{t, verify.TestIgnored, c.Gate})
		}
	}
	gone, _ := Lost(base.Results, c.Now.Results) // a test that did not have its turn is not known to pass
	for _, t := range gone {
		switch {
		case passes[t.ID()]:
		case now[t.ID()] == Skipped:
			found = append(found, finding{t, verify.TestSkipped, c.Gate})
		case renamed[t.parent()] > 0:
			renamed[t.parent()]--
		default:
			found = append(found, finding{t, verify.TestMissing, c.Gate})
		}
	}
	return found
}

// failedTrial returns what is red in the trial, and is not red in the change's own run as well.
func (c Comparison) failedTrial() (found []finding) {
	if c.Trial == nil {
		return nil
	}
	before, now := statuses(c.Base), statuses(&c.Now)
	for _, t := range c.Trial.Failures() {
		switch status := now[t.ID()]; {
		case status == t.Status && (c.Now.Exit != 0 || before[t.ID()] == status):
		case t.Status == Broken:
			found = append(found, finding{t, verify.OldUnbuilt, c.Gate})
		default:
			found = append(found, finding{t, verify.OldFails, c.Gate})
		}
	}
	if c.Trial.Exit != 0 && c.Now.Exit == 0 && len(found) == 0 {
		found = append(found, finding{Test{Output: c.Trial.Output}, verify.OldGateRed, c.Gate})
	}
	return found
}

// parent returns the ID of the test that this one is a subtest or a case of, or "".
func (t Test) parent() string {
	name, _, isCase := strings.Cut(t.Name, map[bool]string{true: "/", false: "["}[t.Runner == Go])
	if !isCase || t.Runner != Go && t.Runner != Pytest {
		return ""
	}
	return Test{Suite: t.Suite, Name: name}.ID()
}

// fold leaves one finding where a test and its subtests say the same. A lost test
// takes its subtests with it, whereas a failing subtest is the cause of its test's failure.
func fold(found []finding, index map[string]int) (kept []finding) {
	covered := map[int]bool{}
	for i, f := range found {
		if p, ok := index[f.parent()]; ok && (found[p].kind == verify.OldFails || found[p].kind == verify.TestIgnored) {
			covered[p] = covered[p] || f.Output != ""
		} else if ok {
			covered[i], found[p].Output = true, strings.TrimSpace(text.Clip(found[p].Output+"\n"+f.Output, maxOutput))
		}
	}
	for i, f := range found {
		if !covered[i] {
			kept = append(kept, f)
		}
	}
	return kept
}

// group makes one fact of the findings that have the same kind, gate and key.
func group(found []finding, key func(finding) string) (facts []verify.Fact) {
	index := map[[3]string]int{}
	for _, f := range found {
		id := [3]string{string(f.kind), f.gate, key(f)}
		if _, seen := index[id]; !seen {
			index[id], facts = len(facts), append(facts, verify.Fact{Kind: f.kind, Gate: f.gate})
		}
		fact, name := &facts[index[id]], f.ID()
		if key(f) != "" {
			fact.Suite, name = f.Suite, f.Name
		}
		fact.Output = cmp.Or(fact.Output, text.Clip(f.Output, maxFactOutput))
		if name != "" && len(fact.Tests) < maxFactNames {
			fact.Tests = append(fact.Tests, name)
		} else if name != "" {
			fact.More++
		}
	}
	return facts
}

// Concerned returns the gates that run the tests in some files, and the value of Options.Only for them.
// If one of the files is not known to hold or feed a gate's tests, that is every gate, and all of each.
func Concerned(gates []Comparison, files []string) (commands []string, only []Test) {
	var all []string
	known := map[string]bool{}
	for _, c := range gates {
		all = append(all, c.Gate)
		holds := map[string]bool{}
		for _, o := range []*Outcome{c.Base, &c.Now} {
			for _, t := range cmp.Or(o, &Outcome{}).Tests {
				holds[unitOf(t.File)] = true
			}
		}
		for _, file := range files {
			if holds[unitOf(file)] {
				known[file], commands = true, append(commands, c.Gate)
			}
		}
	}
	for _, file := range files {
		if !known[file] {
			return all, nil
		}
		only = append(only, Test{File: snapshotOwner(file)})
	}
	return slices.Compact(commands), only
}

// AllPassed reports whether each file is known to hold tests, all of which some gate passed on the base.
func AllPassed(gates []Comparison, files []string) bool {
	return !slices.ContainsFunc(files, func(file string) bool {
		passed := map[string]bool{}
		for _, c := range gates {
			for _, t := range cmp.Or(c.Base, &Outcome{}).Tests {
				if t.File == snapshotOwner(file) {
					passed[t.ID()] = passed[t.ID()] || t.Status == Passed
				}
			}
		}
		return len(passed) == 0 || slices.Contains(slices.Collect(maps.Values(passed)), false)
	})
}

// unitOf names the smallest group of tests that a file can be run with: its package in Go, and else the file.
func unitOf(file string) string {
	if dir, _, isData := strings.Cut("/"+file, "/testdata/"); isData {
		return path.Join("/", dir)
	} else if strings.HasSuffix(file, "_test.go") {
		return path.Join("/", path.Dir(file))
	}
	return snapshotOwner(file)
}

// snapshotOwner returns the test file that a Jest or Vitest snapshot belongs to, and any other file as it is.
func snapshotOwner(file string) string {
	if dir, name := path.Split(file); path.Base(dir) == "__snapshots__" && path.Ext(name) == ".snap" {
		return path.Join(dir, "..", strings.TrimSuffix(name, ".snap"))
	}
	return file
}
