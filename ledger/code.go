package ledger

// Code is the stable form of a reason: why a job failed, an attempt ended, or a
// ticket or run waits. Scripts see it as reason_code.
type Code string

// How an agent's call can fail.
const (
	Refused        Code = "refused"         // the model refused on policy grounds
	UsageLimit     Code = "usage_limit"     // a rate or subscription limit
	NoLogin        Code = "auth_failure"    // not logged in, or the key was rejected
	NoCredit       Code = "no_credit"       // the account has no credit or quota
	Outage         Code = "outage"          // the provider is down or out of reach
	BadModel       Code = "model_error"     // the account has no such model
	Misconfigured  Code = "config_error"    // the CLI is missing, or rejected its config or flags
	Outdated       Code = "cli_outdated"    // the provider wants a newer CLI
	AccountBlocked Code = "account_blocked" // the account is disabled, on hold, or on a plan without this use
	ContextFull    Code = "context_full"    // the conversation does not fit in the model's context
	SessionLost    Code = "session_lost"    // the conversation cannot be resumed
	EmptyReply     Code = "empty_reply"     // it finished and said nothing
	Crashed        Code = "lost"            // it ended with no result, for no known cause
	TimedOut       Code = "timeout"         // it ran past its deadline
	Stalled        Code = "stalled"         // it was silent for too long
	Malformed      Code = "malformed"       // its answer was unusable, twice
	Void           Code = "void"            // a read-only agent changed its worktree
	Stopped        Code = "interrupted"     // foreman stopped it at the user's request
	Evicted        Code = "evicted"         // its container or pod was taken away, or the machine was restarted
	Broken         Code = "foreman_error"   // foreman or git failed
)

// Why an attempt goes back to a worker.
const (
	OutOfScope   Code = "out_of_scope"
	EmptyDiff    Code = "empty_diff"
	HookRejected Code = "hook_rejected"
	GateRed      Code = "gate_red"
	VerdictFail  Code = "verdict_fail"
	Conflict     Code = "conflict"
	NeedsContext Code = "needs_context"
	Blocked      Code = "blocked"
	Revised      Code = "revised" // the lead asked for a second version, or the ticket changed
	Told         Code = "told"    // the user redirected it
)

// What only the user can mend.
const (
	SetupFailed     Code = "setup_failed"
	SnapshotGone    Code = "snapshot_gone"
	MessageRejected Code = "message_rejected"
	SigningFailed   Code = "signing_failed"
	HooksChanged    Code = "hooks_changed"
	TestsCheckout   Code = "tests_checkout" // a gate would test the user's checkout, not the tree that it is given
	NoSeat          Code = "no_seat"
	NoVerifier      Code = "no_verifier"
	NoVerdict       Code = "no_verdict"
	NoMajority      Code = "no_majority"
	RoundsUsed      Code = "rounds_used"
	RevertFailed    Code = "revert_failed"
	TakenOver       Code = "taken_over"
	UserCancelled   Code = "cancelled"
)

// Why a run or a ticket waits.
const (
	Paused          Code = "paused"
	TipMoved        Code = "tip_moved"
	DiskFull        Code = "disk_full"
	NoWorkspace     Code = "no_workspace" // a container or pod cannot start
	BaselineRed     Code = "baseline_red"
	BaselineRunning Code = "baseline"
	Behind          Code = "behind"          // the target has commits that the run has not taken in
	TargetRed       Code = "target_red"      // and the gates are red with them
	TargetConflict  Code = "target_conflict" // and they conflict with the run's work
	OverBudget      Code = "budget"
	Unapproved      Code = "approval"
	After           Code = "after"
	PathHeld        Code = "path_held"
	CrewFull        Code = "crew_full"
	Queued          Code = "queued"
)

// Unavailable reports whether the fault lies with an account, a provider or a
// CLI, and so says nothing of the work.
func (c Code) Unavailable() bool {
	return c == UsageLimit || c == NoLogin || c == NoCredit || c == Outage || c == BadModel || c == Misconfigured ||
		c == Outdated || c == AccountBlocked
}

// Passing reports whether time alone mends the fault.
func (c Code) Passing() bool { return c == UsageLimit || c == Outage }

// Lost reports whether an agent had its chance and gave no usable answer.
func (c Code) Lost() bool {
	return c == Crashed || c == TimedOut || c == Stalled || c == EmptyReply || c == Malformed ||
		c == Void || c == SessionLost
}
