package suite

import "github.com/foreman/foreman/ledger"

// Proof says what a change's tests did over the old code, which is each trial. It returns the
// tests that prove the change: they fail there as tests, pass now, and did not fail before.
func Proof(gates []Comparison) (outcome ledger.ProofOutcome, tests []ledger.Test) {
	var ran, unbuilt, uncounted, unexplained bool
	for _, c := range gates {
		if c.Trial == nil {
			continue
		}
		before, now := statuses(c.Base), statuses(&c.Now)
		for _, t := range c.Trial.Failures() {
			switch {
			case before[t.ID()] == t.Status:
			case t.Status == Broken:
				unbuilt = true
			case now[t.ID()] == Passed:
				tests = append(tests, ledger.Test{Suite: t.Suite, Name: t.Name})
			default:
				unexplained = true
			}
		}
		ran = ran || c.Now.Exit == 0 || c.Trial.Counted()
		if c.Trial.Exit != 0 && c.Now.Exit == 0 && len(c.Trial.Failures()) == 0 {
			uncounted, unexplained = uncounted || !c.Now.Counted(), true
		}
	}
	switch {
	case len(tests) > 0:
		return ledger.ProofFails, tests[:min(len(tests), maxFactNames)]
	case unbuilt:
		return ledger.ProofUnbuilt, nil
	case uncounted: // an unknown runner's exit code is all that there is
		return ledger.ProofFails, nil
	case unexplained || !ran:
		return ledger.ProofNotRun, nil
	}
	return ledger.ProofPasses, nil
}
