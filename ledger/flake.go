package ledger

import (
	"slices"
	"time"
)

// Flake is a time when a gate was red, and then passed on the same tree.
type Flake struct {
	Command string
	Tests   []Test // those that failed and then passed; none if they were not counted
	Crowded bool   // other gates were running when it was red
	At      time.Time

	step string // of the red run
}

// FlakyTests returns the tests that failed in a flaky gate's red run, and not in the next.
func (g Gate) FlakyTests() []Test {
	if g.Red == nil {
		return nil
	}
	return slices.DeleteFunc(g.Red.Tests.Failing(), func(t Test) bool { return g.Tests != nil && slices.Contains(g.Tests.Failures, t) })
}

// noteFlakes adds the flakes among a try's gates. A result serves many jobs, and counts once.
func (r *Run) noteFlakes(gates []Gate) {
	for _, g := range gates {
		if g.Red != nil && !slices.ContainsFunc(r.Flakes, func(f Flake) bool { return f.step == g.Red.Step }) {
			r.Flakes = append(r.Flakes, Flake{Command: g.Command, Tests: g.FlakyTests(), Crowded: g.Red.Crowded, At: r.updated, step: g.Red.Step})
		}
	}
}

// Flaky reports whether a gate of the attempt's present checks passed only when it ran again. The attempt may be nil.
func (a *Attempt) Flaky() bool { return a != nil && len(a.FlakyGates()) > 0 }

// FlakyGates returns the gates of the attempt's present checks, and of its integrations, that passed only when they ran again, each once.
func (a *Attempt) FlakyGates() (flaky []Gate) {
	for _, j := range a.Jobs {
		if j.Result == nil || j.Kind != JobIntegrate && j != a.Job(StageGates) {
			continue
		}
		for _, g := range j.Result.Gates {
			if g.Red != nil && !slices.ContainsFunc(flaky, func(o Gate) bool { return o.Command == g.Command }) {
				flaky = append(flaky, g)
			}
		}
	}
	return flaky
}
