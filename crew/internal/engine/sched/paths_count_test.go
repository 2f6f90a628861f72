package sched

import (
	"slices"
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestAFaultCountsThePathsThatItsResultLeftOut(t *testing.T) {
	res := &ledger.Result{Paths: slices.Repeat([]string{"a"}, 1000), Unlisted: 500}
	if got, want := faultPaths(res), "a, a, a, a, a and 1495 more"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
