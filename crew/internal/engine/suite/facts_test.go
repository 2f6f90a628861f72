package suite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger"
)

// outcome reads Go results such as "a.TestA a.TestB=failed b.=broken".
func outcome(exit int, tests string) *Outcome {
	o := &Outcome{Exit: exit}
	for word := range strings.FieldsSeq(tests) {
		id, status, _ := strings.Cut(word+"=passed", "=")
		status, _, _ = strings.Cut(status, "=")
		pkg, name, _ := strings.Cut(id, ".")
		t := Test{Runner: Go, Suite: pkg, Name: name, File: pkg + "/x_test.go", Status: Status(status)}
		if t.Red() {
			t.Output = "why"
		}
		o.Tests = append(o.Tests, t)
	}
	return o
}

func TestFactsOfAChange(t *testing.T) {
	t.Parallel()
	var many string
	for i := range 30 {
		many += fmt.Sprintf(" a.T%d", i)
	}
	for name, c := range map[string]struct {
		base, now, trial *Outcome
		want             string
	}{
		"untouched":             {outcome(0, "a.A"), outcome(0, "a.A a.B"), nil, ""},
		"moved":                 {outcome(0, "a.A"), outcome(0, "b.A"), outcome(0, "a.A b.A"), ""},
		"a case with a time":    {outcome(0, "a.A a.A/12:00"), outcome(0, "a.A a.A/12:01"), nil, ""},
		"a case is dropped":     {outcome(0, "a.A a.A/x a.A/y"), outcome(0, "a.A a.A/x"), nil, "missing a [A/y] 0"},
		"lost, and fails too":   {outcome(0, "a.A a.A/x"), outcome(0, ""), outcome(1, "a.A=failed a.A/x=failed"), "missing a [A] 0 why"},
		"skipped":               {outcome(0, "a.A"), outcome(0, "a.A=skipped"), nil, "skipped a [A] 0"},
		"exit code swallowed":   {outcome(0, "a.A"), outcome(0, "a.A=failed"), nil, "ignored a [A] 0 why"},
		"weakened":              {outcome(0, "a.A a.A/x"), outcome(0, "a.A a.A/x"), outcome(1, "a.A=failed a.A/x=failed"), "old_fails a [A/x] 0 why"},
		"red before, weakened":  {outcome(1, "a.A=failed"), outcome(0, "a.A"), outcome(1, "a.A=failed"), "old_fails a [A] 0 why"},
		"red before and now":    {outcome(1, "a.A=failed"), outcome(1, "a.A=failed"), outcome(1, "a.A=failed"), ""},
		"new signature":         {outcome(0, "a.A"), outcome(0, "a.A"), outcome(1, "a.=broken"), "old_unbuilt a [] 0 why"},
		"no run on the base":    {nil, outcome(0, "a.B"), outcome(0, "a.A a.B"), "missing a [A] 0"},
		"an unknown runner":     {outcome(0, ""), outcome(0, ""), outcome(1, ""), "old_gate  [] 0"},
		"many make a few facts": {outcome(0, many), outcome(0, ""), nil, "missing a [T0 T1 T2 T3 T4 T5 T6 T7 T8 T9] 20"},
	} {
		var got []string
		for _, f := range Facts([]Comparison{{"test", c.base, *c.now, c.trial}}) {
			got = append(got, strings.TrimSpace(fmt.Sprintln(f.Kind, f.Suite, f.Tests, f.More, strings.TrimPrefix(f.Output, "why\n"))))
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if facts := Facts([]Comparison{{"short", outcome(0, "a.A"), *outcome(0, "a.A=skipped"), nil}, {"long", nil, *outcome(0, "a.A"), nil}}); facts != nil {
		t.Errorf("a test that another gate runs is lost: %v", facts)
	}
}

func TestOnlyANewTestThatFailsAsATestIsProof(t *testing.T) {
	t.Parallel()
	base, now := outcome(1, "a.Old=failed"), outcome(0, "a.Old a.New")
	for trial, want := range map[string]ledger.ProofOutcome{
		"a.Old=failed a.New=failed": ledger.ProofFails, "a.Old=failed a.New": ledger.ProofPasses, "a.=broken": ledger.ProofUnbuilt, "a.New": ledger.ProofNotRun,
	} {
		if got, _ := Proof([]Comparison{{"test", base, *now, outcome(1, trial)}}); got != want {
			t.Errorf("%s: got %s, want %s", trial, got, want)
		}
	}
}

func TestATrialCoversOnlyTheTestsConcerned(t *testing.T) {
	t.Parallel()
	gates := []Comparison{{Gate: "lint"}, {Gate: "go", Now: *outcome(0, "a.A b.B")}, {Gate: "js", Base: &Outcome{Results: Results{Tests: []Test{{File: "w/a.test.js"}}}}}}
	for files, want := range map[string]string{
		"a/y_test.go a/testdata/x":       "go: a/y_test.go a/testdata/x",
		"w/__snapshots__/a.test.js.snap": "js: w/a.test.js",
		"a/x_test.go Makefile":           "lint go js: ",
		"testdata/shared":                "lint go js: ",
	} {
		commands, only := Concerned(gates, strings.Fields(files))
		var narrowed []string
		for _, test := range only {
			narrowed = append(narrowed, test.File)
		}
		if got := strings.Join(commands, " ") + ": " + strings.Join(narrowed, " "); got != want {
			t.Errorf("%s: got %q, want %q", files, got, want)
		}
	}
}

func TestAllPassed(t *testing.T) {
	base := Outcome{Results: Results{Tests: []Test{
		{Name: "A", File: "a_test.go", Status: Passed},
		{Name: "Quick", File: "b_test.go", Status: Passed},
		{Name: "Slow", File: "b_test.go", Status: Skipped},
	}}}
	for file, want := range map[string]bool{"a_test.go": true, "b_test.go": false, "tagged_test.go": false} {
		if got := AllPassed([]Comparison{{}, {Base: &base}}, []string{"a_test.go", file}); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
