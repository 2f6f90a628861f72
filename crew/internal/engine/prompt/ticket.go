package prompt

import (
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

var own = NewSet(files)

// Material is text that goes into a prompt or, when it is large, by path.
type Material struct {
	Name string
	Text string
	Path string
}

// Gate is a gate's result as an agent is shown it.
type Gate struct {
	ledger.Gate
	Log      string // the path of its whole output
	RedLog   string // the same for the run that failed, if it is flaky
	Advisory bool   // it was red before the change, and printed Before
	Before   string
}

// Change is a diff as an agent is shown it.
type Change struct {
	Diff          Material // without the generated files
	Generated     []verify.Change
	GeneratedDiff string // the path of their diff
}

// Others is the other tickets that serve the same goal.
type Others struct {
	Listed []Other
	More   int
}

// Other is one of them, with each text on one line.
type Other struct{ ID, Title, Task, Paths string }

// Work is what a worker or scout is told.
type Work struct {
	Ticket     tickets.Ticket
	Goal       string
	Others     Others
	Loop       *ledger.Loop
	Dir        string
	Gates      []string
	Attached   []string
	Material   Material   // what came with the ticket, and is not the user's word
	Reports    []Material // of the scouts that it comes after
	Messages   []ledger.Message
	Setback    *Setback
	EndedEarly *ledger.Reason // the last attempt ended for this reason, which says nothing of the work
	Carried    bool           // the worktree holds an earlier attempt's edits
	FollowUp   bool           // an earlier version is on the branch already
	Conflicts  []string
	Stale      []string // generated files that the worker must remake
	Generators []config.Generator
	MayWiden   bool   // it may change files outside its write set without asking
	Setup      string // the output of a setup that failed on the carried edits
}

// Setback is the evidence against an earlier attempt.
type Setback struct {
	Reason ledger.Reason
	Output string
	Paths  []string
	Gates  []Gate
	Review *verify.Review
	Facts  []verify.Fact // those that the review did not excuse
}

// Render returns the prompt.
func (w Work) Render() (string, error) {
	if w.Ticket.Kind == tickets.Scout {
		return Render(own, "scout.md", w)
	}
	return Render(own, "worker.md", w)
}

// Reading is what a verifier or a panel's reviewer is told. It has no place for
// the worker's report, except the handoff of a loop, and the evidence against findings that it declined.
type Reading struct {
	Ticket       tickets.Ticket
	Goal         string
	Others       Others
	Instructions []Material // the repository's own, as on the base
	Said         []string   // the user's messages
	Attached     []string
	Material     Material
	Untrusted    bool // only what the user added later can excuse a fact
	Base         string
	Change       Change
	FollowUp     bool
	Gates        []Gate
	Flags        []verify.Flag
	Facts        []verify.Fact
	Uncovered    []string // changed lines that no test ran, by file
	Taken        []string // changed paths that the ticket took into its write set without the user
	Panel        bool
	Contested    []verify.Item
	Loop         *ledger.Loop
	Handoff      string
	Ran          []Ran // for a reviewer with no shell
	Rebuttals    []sched.Disposition
	Revision     string // what the lead asked of the first version
}

// Render returns the prompt.
func (r Reading) Render() (string, error) { return Render(own, "verifier.md", r) }

// Advice is what the lead is told about one attempt.
type Advice struct {
	Ticket   tickets.Ticket
	Goal     string
	Class    tickets.Class
	Messages []ledger.Message
	Report   string
	Revision string
	Change   Change
}

// Render returns the prompt for a triage, a revision or the reading of a second version.
func (a Advice) Render(stage ledger.Stage) (string, error) {
	return Render(own, string(stage)+".md", a)
}

// Attached lists the files that come with a workflow's prompt.
func Attached(paths []string) (string, error) { return Render(own, "attached", paths) }

// Again asks once more for an answer that was malformed.
type Again struct {
	Why    string
	Prompt string // the first prompt and Reply, for an agent that cannot resume
	Reply  string
}

// Render returns the prompt.
func (a Again) Render() (string, error) { return Render(own, "again.md", a) }

// Ran is a command that foreman ran for a reader.
type Ran struct {
	Command string
	Ending  string // such as "exited with 1"
	Output  string
}
