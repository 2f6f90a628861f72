package feed

import (
	"fmt"
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestAPulseKeepsTheLastStepsAndEachCommandOnce(t *testing.T) {
	t.Parallel()
	var p Pulse
	for i := range 30 {
		command := fmt.Sprint("make\x1b[2J ", i)
		p = p.After(ledger.Activity{Kind: ledger.Running, Text: command}, ledger.Activity{Kind: ledger.Ran, Text: command, Exit: new(i % 2)})
	}
	steps := p.Steps()
	if len(steps) != maxSteps || steps[0] != (Step{ledger.Ran, "make 18", false}) || steps[maxSteps-1] != (Step{ledger.Ran, "make 29", true}) {
		t.Errorf("got %v", steps)
	}
}
