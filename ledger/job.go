package ledger

import (
	"time"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// JobKind says what a job does.
type JobKind string

// The kinds of job.
const (
	JobAgent     JobKind = "agent"     // call an agent in a worktree
	JobManual    JobKind = "manual"    // lend a ticket's worktree to the user
	JobCommit    JobKind = "commit"    // check a snapshot's scope, and commit it with the hooks
	JobGates     JobKind = "gates"     // run gates on a commit
	JobProof     JobKind = "proof"     // run gates on a change's tests over the old code
	JobOldTests  JobKind = "old_tests" // run gates on the base's tests over a change's code
	JobIntegrate JobKind = "integrate" // combine changes with the tip, and gate the result
	JobAdvance   JobKind = "advance"   // move the run branch
)

// Purpose says why a job is done. Jobs of one kind can have different purposes: gates check a ticket, the baseline or a landing.
type Purpose string

// The purposes of a job. A job that moves the run branch has the purpose of the job that made its commit.
const (
	ForWork        Purpose = "work"        // a ticket's worker, scout or takeover
	ForAdvice      Purpose = "advice"      // the lead's triage or revision of an attempt
	ForCheck       Purpose = "check"       // an attempt's commit, gates, red proof, verifier or panel
	ForWorkflow    Purpose = "workflow"    // a workflow's call
	ForBaseline    Purpose = "baseline"    // gate the baseline, or move it to the target's new commit
	ForIntegration Purpose = "integration" // put verified tickets on the run branch
	ForRevert      Purpose = "revert"      // take a cancelled ticket off the run branch
	ForLanding     Purpose = "landing"     // gate what would land, or merge the target into the run branch, while the user waits
	ForSync        Purpose = "sync"        // merge the target into the run branch, before work that was approved
)

// JobSpec is an action of the scheduler. It is recorded before it is performed,
// and performing it again after a crash repeats no step.
type JobSpec struct {
	Name    string  `json:"name"` // stable, and a relative path
	Kind    JobKind `json:"kind"`
	Purpose Purpose `json:"purpose"`

	Ticket  string `json:"ticket,omitempty"` // with Attempt and Stage, set for work, advice and checks
	Attempt int    `json:"attempt,omitempty"`
	Stage   Stage  `json:"stage,omitempty"`
	Flow    string `json:"flow,omitempty"` // set for a workflow's call

	Base   string `json:"base,omitempty"`   // the commit that it builds on, compares with, or moves from
	Commit string `json:"commit,omitempty"` // the commit that it carries, checks, merges, or moves to

	Call     *Call    `json:"call,omitempty"`
	Gates    []string `json:"gates,omitempty"`
	Baseline bool     `json:"baseline,omitempty"` // the same as Purpose == ForBaseline
	Picks    []Pick   `json:"picks,omitempty"`

	Target   string `json:"target,omitempty"`    // the commit of the target that a move of the run branch takes in
	AllowRed bool   `json:"allow_red,omitempty"` // the target is taken in even if the gates are red

	Remake *Remake `json:"remake,omitempty"` // done to Commit before it is gated, with setup run on Base; the result has the new commit
}

// Remake names the files that are left to a `regenerate` command, after work was laid on another commit.
type Remake struct {
	Stale   []string `json:"stale"`             // generated files that both sides changed
	Settled []string `json:"settled,omitempty"` // shared files that foreman put together, which the command may tidy
}

// Call is a request to an agent. One that writes starts from its job's Base with
// Commit merged on; one that reads sees Commit.
type Call struct {
	Role    tickets.Role   `json:"role"`
	Seats   []tickets.Seat `json:"seats"` // who may answer, in order of preference
	Write   bool           `json:"write,omitempty"`
	Session *Session       `json:"session,omitempty"`
	Timeout time.Duration  `json:"timeout,omitempty"` // over the config's

	Reader string `json:"reader,omitempty"` // a panel member's name
	Round  int    `json:"round,omitempty"`  // how many readings that member has given before

	// A workflow brings its own prompt and says what answer it takes. A ticket's
	// prompts and answers follow from the stage.
	Prompt string       `json:"prompt,omitempty"`
	Words  []string     `json:"words,omitempty"`  // the reply must open with one of these
	Attach []string     `json:"attach,omitempty"` // files that the agent is handed, named as a ticket names them
	Once   bool         `json:"once,omitempty"`   // a lost or empty call is not tried again
	Review *CodexReview `json:"review,omitempty"`
}

// CodexReview asks for Codex's own review mode, with the call's prompt as guidance.
type CodexReview struct {
	Base   string `json:"base,omitempty"`   // review the job's commit against this one
	Commit string `json:"commit,omitempty"` // or this commit alone
	// or the uncommitted work; with none of the three, the prompt says what
	Uncommitted bool `json:"uncommitted,omitempty"`

	// Head is set when the job's commit is a snapshot: its files are then shown uncommitted, on this commit.
	Head string `json:"head,omitempty"`
}

// Pick is one ticket's share of an integration.
type Pick struct {
	Ticket  string   `json:"ticket"`
	Attempt int      `json:"attempt,omitempty"`
	Commit  string   `json:"commit,omitempty"` // in a request, the checked commit; in a result, the one made of it
	Revert  []string `json:"revert,omitempty"` // commits to undo instead
}

// Job is a JobSpec and what came of it. It is queued until a try starts, and may be queued again.
type Job struct {
	*JobSpec
	Attempt int
	Queued  time.Time
	Tries   []Try
	Result  *Result // nil until the job is over

	index int
}

// Try is one go at a job.
type Try struct {
	Seat    tickets.Seat
	Dir     string // a writer's worktree, once it is ready
	Delay   string // why it waits for its container or pod, while it does
	Started time.Time
	Ended   time.Time
	Stop    Code // set once it was asked to stop: Paused lets it be tried again
	Result  *Result
}

// Last returns the latest try, which is empty if there is none.
func (j *Job) Last() Try {
	if len(j.Tries) == 0 {
		return Try{}
	}
	return j.Tries[len(j.Tries)-1]
}

// Running reports whether a try has started and not ended.
func (j *Job) Running() bool { return len(j.Tries) > 0 && j.Tries[len(j.Tries)-1].Result == nil }

// Waiting reports whether the job is queued.
func (j *Job) Waiting() bool { return j.Result == nil && !j.Running() }

// Usage returns what its tries spent.
func (j *Job) Usage() (u Usage) {
	for _, t := range j.Tries {
		if t.Result != nil {
			u = u.Plus(t.Result.Usage)
		}
	}
	return u
}

// Result is how a try ended. Each group of fields says which jobs set it.
type Result struct {
	// Any job that did not do what it was for.
	Fault     Code      `json:"fault,omitempty"`
	Detail    string    `json:"detail,omitempty"`     // the cause in the job's own words; a tool's output may follow its first line
	Resets    time.Time `json:"resets,omitzero"`      // with UsageLimit: when the limit ends
	OnlyModel bool      `json:"only_model,omitempty"` // with UsageLimit or Outage: the agent's other models are not affected
	Family    string    `json:"family,omitempty"`     // with OnlyModel: but those with this in their names are
	StrayTip  string    `json:"stray_tip,omitempty"`  // with TipMoved: where the run branch was found, unless it is gone

	// Any call to an agent: work, advice, a verifier or reviewer, a workflow's call.
	Reply   string         `json:"reply,omitempty"`
	Word    string         `json:"word,omitempty"`   // the status word that the reply opens with
	Review  *verify.Review `json:"review,omitempty"` // a verifier's or reviewer's answer
	Session *Session       `json:"session,omitempty"`
	Rebuilt bool           `json:"rebuilt,omitempty"` // the conversation asked for was gone, so it began anew
	Model   string         `json:"model,omitempty"`   // the one that served
	Acted   bool           `json:"acted,omitempty"`   // the agent read a file or ran a command
	Usage   Usage          `json:"usage,omitzero"`

	// Work, and a workflow's call that writes. The commit check sets Changes too.
	Snapshot string          `json:"snapshot,omitempty"` // a commit that holds the worktree as the try left it
	Wrote    bool            `json:"wrote,omitempty"`    // the snapshot differs from what the try began with
	Changes  []verify.Change `json:"changes,omitempty"`  // against the job's base

	// The commit check. An integration or a revert that conflicts sets Paths too.
	Paths    []string      `json:"paths,omitempty"`    // those that the fault is about
	Unlisted int           `json:"unlisted,omitempty"` // how many more there are than Paths holds
	Flags    []verify.Flag `json:"flags,omitempty"`    // signs that tests were weakened
	Inline   []string      `json:"inline,omitempty"`   // source files with new tests, which the red proof cannot part from their code

	// The commit check: the files in which existing tests, their data or what defines a gate are changed.
	OldTests []string `json:"old_tests,omitempty"`

	// A ticket's gates, and the run of the old tests, which repeats the gates' facts among its own.
	Facts []verify.Fact `json:"facts,omitempty"`

	// The red proof.
	Proof   ProofOutcome `json:"proof,omitempty"`
	Proving []Test       `json:"proving,omitempty"` // the first of the tests that fail without the change

	// Work, and a workflow's call that writes.
	Touched     []string `json:"touched,omitempty"`      // what changed meanwhile in the user's own checkout
	MoreTouched int      `json:"more_touched,omitempty"` // how many more there are than Touched holds
	Conflicts   []string `json:"conflicts,omitempty"`    // paths that the writer was given with conflict markers
	Unsaved     []string `json:"unsaved,omitempty"`      // submodules with edits that a snapshot cannot hold

	// The commit check, an integration, a revert and a landing's merge: the commit that was made.
	Commit string `json:"commit,omitempty"`

	// Any job that runs gates.
	Tree  string `json:"tree,omitempty"` // the tree that they ran on
	Gates []Gate `json:"gates,omitempty"`

	// The baseline's gates, once a run.
	Damage *Damage `json:"damage,omitempty"`

	// A merge of the target that conflicts. Its gates then ran on the target alone.
	Resolution *Resolution `json:"resolution,omitempty"`

	// An integration or a revert: the commit made for each of the job's picks.
	Picks []Pick `json:"picks,omitempty"`

	// An integration.
	Combined []string `json:"combined,omitempty"` // shared files in which both changes were kept, and generated ones that were remade
	Culprit  string   `json:"culprit,omitempty"`  // with Conflict, in a batch: the ticket whose change did not merge
}
