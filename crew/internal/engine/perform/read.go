package perform

import (
	"github.com/foreman/foreman/crew/internal/agent"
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
	if err := t.readyOnce(state, t.runsTests()); err != nil {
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
	return t.Purpose != ledger.ForWorkflow && judges && agent.CapabilitiesOf(a).ReaderHasShell
}
