package suite

import (
	"slices"

	"github.com/foreman/foreman/ledger"
)

// Narrow returns the red tests of those names, for Options.Only. It returns nil
// if there are none, or if one of them has a runner that cannot run it by itself.
func (r Results) Narrow(names []ledger.Test) []Test {
	only := slices.DeleteFunc(r.Failures(), func(t Test) bool { return !slices.Contains(names, t.Key()) })
	if len(only) == 0 || slices.ContainsFunc(only, func(t Test) bool { return t.Runner == JUnit }) {
		return nil
	}
	return only
}

// After returns the results with each red test's replaced by its result in a narrowed rerun, if it passed or failed there.
// They are whole only if the rerun got no further than this run did: a Makefile that stopped at
// the failure would otherwise go on to other tests, and the narrowed run would skip those.
func (r Results) After(rerun Results) Results {
	again := map[string]Test{}
	for _, t := range rerun.Tests {
		again[t.ID()] = t
	}
	r.Tests = slices.Clone(r.Tests)
	for i, t := range r.Tests {
		if now := again[t.ID()]; t.Red() && (now.Red() || now.Status == Passed) {
			r.Tests[i] = now
		}
	}
	if rerun.Runs > r.Runs {
		r.Gaps = append(slices.Clip(r.Gaps), Narrowed)
	}
	return r
}
