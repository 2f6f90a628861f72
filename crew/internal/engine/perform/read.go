package perform

import (
	"fmt"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// read calls an agent that may change nothing, in a checking worktree at the job's commit.
func (t *try) read() error {
	if err := t.acquire(runner.Check, t.lastDir()); err != nil {
		return err
	}
	state := runner.State{Head: t.Commit}
	if r := t.Call.Review; r != nil && r.Head != "" {
		state = runner.State{Head: r.Head, Tree: t.Commit}
	}
	if err := t.readyOnce(state, t.runsTests() || len(t.verification()) > 0); err != nil {
		return err
	}
	if err := t.runVerification(state); err != nil {
		return err
	}
	if err := t.converse(start{}); err != nil {
		return err
	}
	if t.workspaceLost() {
		return errWorkspaceLost
	}
	changed, err := t.workspace.Changed(t.ctx, state.Head)
	if err == nil && changed {
		t.res.Word, t.res.Review = "", nil
		return faultf(ledger.Void, "it changed its worktree or HEAD, so its answer is void")
	}
	return err
}

// runsTests reports whether this reader has a shell and a use for it, and so needs the project set up.
func (t *try) runsTests() bool {
	a, _ := t.terms.Agent(t.Last().Seat.Agent)
	judges := t.Call.Role == tickets.RoleVerifier || t.Call.Role == tickets.RoleReviewer
	return t.Purpose != ledger.ForWorkflow && judges && agent.ReaderHasShell(a)
}

// verification returns the commands that foreman runs for this reader: a loop's, if it is a reviewer with no shell.
func (t *try) verification() []string {
	ticket := t.ticket()
	if ticket == nil || ticket.Loop == nil || t.Call.Reader == "" || t.Call.Round > 0 || t.runsTests() {
		return nil
	}
	return ticket.Loop.Commands
}

// runVerification runs those commands as gates are run, and then undoes what they did to the files.
func (t *try) runVerification(state runner.State) error {
	for i, command := range t.verification() {
		name := fmt.Sprintf("verification-%d", i+1)
		exit, err := t.runProgram(name, runner.Gate, shell(command))
		if err != nil {
			return err
		}
		t.verified = append(t.verified, prompt.Ran{Command: command, Ending: ending(exit), Output: t.tail(name)})
	}
	if len(t.verified) == 0 || t.step("agent").Started() {
		return nil
	}
	// A reset to the state that it is in does nothing, and would leave their new files to void the verdict.
	if err := t.ready(runner.State{Head: t.Base}, false); err != nil {
		return err
	}
	return t.ready(state, false)
}
