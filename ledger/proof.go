package ledger

import (
	"slices"
	"strings"
)

// RedProof is what an attempt's tests did over the old code. A test that fails there shows that it tests the change.
type RedProof struct {
	Outcome ProofOutcome
	Tests   []Test   // the first of those that fail there, if tests were counted
	Untried []string // source files with new tests inside, which cannot be run without their code
}

// ProofOutcome is how a red proof ended. It is empty if there was nothing to try, or while the proof runs.
type ProofOutcome string

// The outcomes of a red proof.
const (
	ProofFails   ProofOutcome = "fails"   // the tests fail without the change, as they should
	ProofPasses  ProofOutcome = "passes"  // they pass without it, so they may not test it
	ProofNotRun  ProofOutcome = "not_run" // they could not be run
	ProofUnbuilt ProofOutcome = "unbuilt" // they do not compile or load without it, which says nothing of what they check
)

// RedProof returns the red proof of the attempt's present checks.
func (a *Attempt) RedProof() RedProof {
	proof := RedProof{Untried: a.ResultOf(StageCommit).Inline}
	switch j := a.Job(StageProof); {
	case j == nil || j.Result == nil || j.Result.Fault == Stopped: // it was given up when the ticket stopped
	case j.Result.Proof != "":
		proof.Outcome, proof.Tests = j.Result.Proof, j.Result.Proving
	case j.Result.Fault != "" || len(j.Result.Gates) == 0:
		proof.Outcome = ProofNotRun
	case slices.ContainsFunc(j.Result.Gates, func(g Gate) bool { return !g.Green() }):
		proof.Outcome = ProofFails
	default:
		proof.Outcome = ProofPasses
	}
	return proof
}

// String words the proof for people. It is empty if there is nothing to say.
func (p RedProof) String() string {
	var said []string
	if p.Outcome == ProofNotRun {
		said = append(said, "could not be run without the change")
	} else if p.Outcome == ProofUnbuilt {
		said = append(said, "does not compile or load without the change, which proves nothing")
	} else if p.Outcome != "" {
		said = append(said, string(p.Outcome)+" without the change")
	}
	if len(p.Untried) > 0 {
		said = append(said, "not tried for the tests inside "+strings.Join(p.Untried, ", ")+", which cannot be parted from the code")
	}
	return strings.Join(said, "; ")
}

// Proof says what the attempt's tests did over the old code, or nothing if there was nothing to try.
//
// Deprecated: Use RedProof, which gives the outcome as a type.
func (a *Attempt) Proof() string { return a.RedProof().String() }
