package crew

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
)

// FlakyTest is a test that has failed and then passed on the same tree.
type FlakyTest struct {
	Gate  string
	Test  ledger.Test // zero if the gate's tests were not counted
	Times int
	Last  time.Time
}

// FlakyTests returns the flaky tests of all this repository's runs, the most frequent first.
func (c *Crew) FlakyTests() ([]FlakyTest, error) {
	runs, err := c.Runs()
	var all []FlakyTest
	index := map[FlakyTest]int{}
	for _, run := range runs {
		for _, f := range run.Flakes {
			tests := f.Tests
			if len(tests) == 0 {
				tests = []ledger.Test{{}}
			}
			for _, test := range tests {
				key := FlakyTest{Gate: f.Command, Test: test}
				if _, seen := index[key]; !seen {
					index[key], all = len(all), append(all, key)
				}
				found := &all[index[key]]
				if found.Times++; f.At.After(found.Last) {
					found.Last = f.At
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b FlakyTest) int { return cmp.Or(b.Times-a.Times, b.Last.Compare(a.Last)) })
	return all, err
}
