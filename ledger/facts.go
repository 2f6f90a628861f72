package ledger

import (
	"maps"
	"slices"

	"github.com/foreman/foreman/verify"
)

// Facts returns what the present checks measured of the attempt's effect on the tests.
// An excuse in its review names one of them by its place, counting from 1.
func (a *Attempt) Facts() []verify.Fact {
	if j := a.Job(StageOldTests); j != nil && j.Result != nil && j.Result.Fault == "" {
		return j.Result.Facts
	}
	return a.ResultOf(StageGates).Facts
}

// Uncovered returns, in order, each file's changed lines that no gate's tests ran. It is empty if nothing measured them.
func (a *Attempt) Uncovered() map[string][]int {
	missed := map[string][]int{}
	for _, g := range a.ResultOf(StageGates).Gates {
		if g.Coverage == nil {
			continue
		}
		for file, lines := range g.Coverage.Uncovered {
			if others, measured := missed[file]; measured {
				lines = slices.DeleteFunc(slices.Clone(lines), func(line int) bool {
					_, found := slices.BinarySearch(others, line)
					return !found
				})
			}
			missed[file] = lines
		}
	}
	maps.DeleteFunc(missed, func(_ string, lines []int) bool { return len(lines) == 0 })
	return missed
}
