package suite

import (
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestAfterARerun(t *testing.T) {
	test := func(name string, s Status) Test { return Test{Runner: Go, Suite: "m", Name: name, Status: s} }
	first := Results{Runners: []Runner{Go}, Runs: 1, Tests: []Test{test("A", Failed), test("B", Passed), test("C", Failed)}}
	for _, c := range []struct {
		rerun Results
		want  string
	}{
		{Results{Runs: 1, Tests: []Test{test("A", Passed), test("C", Passed)}}, "3 passed"},
		{Results{Runs: 1, Tests: []Test{test("A", Passed), test("C", Failed)}}, "1 failed, 2 passed"},
		{Results{Runs: 1, Tests: []Test{test("A", Skipped)}}, "2 failed, 1 passed"},
		{Results{Runs: 2, Tests: []Test{test("A", Passed), test("C", Passed)}}, "3 passed (partial: only some tests were run)"},
	} {
		if got := first.After(c.rerun).Summary(); got != c.want {
			t.Errorf("after %+v: got %q, want %q", c.rerun, got, c.want)
		}
	}
	names := []ledger.Test{{Suite: "m", Name: "A"}}
	if got := first.Narrow(names); len(got) != 1 || got[0].Name != "A" {
		t.Errorf("narrowed to %+v", got)
	}
	if first.Tests[0].Runner = JUnit; first.Narrow(names) != nil {
		t.Error("a report's runner cannot be told which tests to run")
	}
}
