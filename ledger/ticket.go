package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// State is where a ticket stands.
type State string

// The states of a ticket.
const (
	Proposed   State = "PROPOSED"
	Pending    State = "PENDING"
	Dispatched State = "DISPATCHED"
	Verifying  State = "VERIFYING"
	Verified   State = "VERIFIED"
	Integrated State = "INTEGRATED"
	Landed     State = "LANDED"
	Reported   State = "REPORTED"
	NeedsUser  State = "NEEDS_USER"
	Failed     State = "FAILED"
	Cancelled  State = "CANCELLED"
)

// Moving reports whether the scheduler has the ticket in hand.
func (s State) Moving() bool {
	return s == Pending || s == Dispatched || s == Verifying || s == Verified
}

// Delivered reports whether the ticket's dependents may start.
func (s State) Delivered() bool { return s == Integrated || s == Landed || s == Reported }

// Ticket is a ticket and all that happened to it.
type Ticket struct {
	tickets.Ticket // as approved, or as proposed until then
	Origin

	Revision int
	Filed    *tickets.Ticket // the last revision that was proposed, before any widening
	Proposal *tickets.Ticket // a change to an approved ticket that waits for approval

	State  State
	Reason Reason // why it is parked, failed or cancelled
	Since  time.Time
	Holds  bool             // its paths
	Taken  tickets.WriteSet // what it added to its write set without the user

	Level     tickets.Class // the class that takes it now: never below the ticket's own
	CountFrom int           // attempts before this index no longer count against it
	Attempts  []*Attempt
	Messages  []Message

	Deliveries []Delivery // every commit that it put on the run branch, oldest first
	Commits    []string   // those of its deliveries that are landable
	Reverting  bool       // cancelled after integration; the revert is not in yet
}

// Origin is what came with a ticket beside its text.
type Origin struct {
	Goal   string `json:"goal,omitempty"`   // the user's own words
	Source string `json:"source,omitempty"` // the file or client that proposed it
	Flow   string `json:"flow,omitempty"`   // the workflow that proposed it
	Loop   *Loop  `json:"loop,omitempty"`

	// Findings counts the review findings that it was made of, if it was. Its worker may decline them, by their numbers.
	Findings int `json:"findings,omitempty"`

	// Untrusted says that its text quotes a stranger, such as the author of an issue. It then takes no path by itself.
	Untrusted bool `json:"untrusted,omitempty"`

	Resolves *Resolution `json:"resolves,omitempty"` // set if it resolves a conflict with the target

	// Apart is set if it resolves a conflict on a pull request's branch. Its work stays off the run branch:
	// once that has passed its checks the ticket is Reported, and its workflow takes the commit.
	Apart *Resolution `json:"apart,omitempty"`

	// Material is what someone other than the user wrote, such as an issue or an MCP client's sources. Agents read
	// it as evidence, beside the ticket. A ticket that has any is Untrusted.
	Material string `json:"material,omitempty"`
	Issue    Issue  `json:"issue,omitzero"` // the one that the ticket is for
}

// Issue names an issue on GitHub.
type Issue struct {
	Repo   string `json:"repo"` // owner/name
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// String returns owner/name#number, or nothing for the zero Issue.
func (i Issue) String() string {
	if i.Number == 0 {
		return ""
	}
	return fmt.Sprintf("%s#%d", i.Repo, i.Number)
}

// Loop replaces the retry table with a fixed builder, panel and number of rounds.
type Loop struct {
	Session      string        `json:"session,omitempty"` // the builder's first conversation
	Reviewers    []Reviewer    `json:"reviewers"`
	Review       string        `json:"review"`
	Verification string        `json:"verification"`
	Commands     []string      `json:"commands,omitempty"` // those in Verification, which foreman runs for a reviewer with no shell
	DoneCriteria string        `json:"done_criteria"`
	Rounds       int           `json:"rounds"`
	Timeout      time.Duration `json:"timeout"`
}

// Reviewer is one member of a panel.
type Reviewer struct {
	Name    string       `json:"name"` // unique in the panel, and fit for a file name
	Seat    tickets.Seat `json:"seat"`
	Session string       `json:"session,omitempty"`
}

// Message is something that the user, the lead or another program told a ticket's worker.
type Message struct {
	Text      string
	Lead      bool
	Via       string // that program
	Attempt   int    // the latest attempt that was given it as news
	Delivered bool
}

// FromUser reports whether the words are the user's own.
func (m Message) FromUser() bool { return !m.Lead && m.Via == "" }

// Latest returns the ticket as it would read if its proposal were approved.
func (t *Ticket) Latest() tickets.Ticket {
	if t.Proposal != nil {
		return *t.Proposal
	}
	return t.Ticket
}

// AwaitsApproval reports whether the ticket, or a change to it, is proposed.
func (t *Ticket) AwaitsApproval() bool { return t.State == Proposed || t.Proposal != nil }

// Last returns the latest attempt, or nil.
func (t *Ticket) Last() *Attempt {
	if len(t.Attempts) == 0 {
		return nil
	}
	return t.Attempts[len(t.Attempts)-1]
}

// Attempt returns the attempt with that number, counting from 1, or nil.
func (t *Ticket) Attempt(n int) *Attempt {
	if n < 1 || n > len(t.Attempts) {
		return nil
	}
	return t.Attempts[n-1]
}

// Saved returns the latest attempt that left a snapshot, or nil.
func (t *Ticket) Saved() *Attempt {
	for _, a := range slices.Backward(t.Attempts) {
		if a.Outcome().Snapshot != "" {
			return a
		}
	}
	return nil
}

// Usage returns what all roles spent on the ticket.
func (t *Ticket) Usage() (u Usage) {
	for _, a := range t.Attempts {
		u = u.Plus(a.Usage())
	}
	return u
}

// Attempt is one launch of a worker, and the checks of what it left.
type Attempt struct {
	Ticket  string
	N       int
	Seat    tickets.Seat // zero for work done by hand
	Class   tickets.Class
	Base    string // the run branch's tip when it began
	Started time.Time

	Jobs []*Job // the work first, then all that checked or integrated it

	Review    *verify.Review
	Assurance verify.Assurance
	Accepted  bool // the user waived the verdict
	Rerun     bool // the user asked for this pass's gates to run afresh

	End     *Reason // why it went no further, with the evidence; nil while it still can
	Counted bool    // its end counts as a failure

	pass     int // how often its checks were started over
	passFrom int
}

// Stage names a job within an attempt.
type Stage string

// The stages. A panel's jobs are named by PanelStage.
const (
	StageWork   Stage = "work"
	StageTriage Stage = "triage"
	StageRevise Stage = "revise"
	StageReread Stage = "reread" // the lead reads the second version against its request
	StageCommit Stage = "commit"
	StageGates  Stage = "gates"
	StageBase   Stage = "base" // gates that are red for the second time, run without the change
	StageProof  Stage = "proof"
	StageVerify Stage = "verify"

	StageOldTests Stage = "old-tests"
)

// PanelStage names a reviewer's first reading (round 0) or a reconsideration.
func PanelStage(reviewer string, round int) Stage {
	if round == 0 {
		return Stage("review-" + reviewer)
	}
	return Stage(fmt.Sprintf("reconsider%d-%s", round, reviewer))
}

// JobName returns the stable name of a stage in the present pass of the checks.
func (a *Attempt) JobName(s Stage) string {
	if a.pass == 0 || s == StageWork {
		return fmt.Sprintf("%s/%d/%s", a.Ticket, a.N, s)
	}
	return fmt.Sprintf("%s/%d.%d/%s", a.Ticket, a.N, a.pass, s)
}

// Checks returns the jobs of the present pass, after the work.
func (a *Attempt) Checks() []*Job { return a.Jobs[min(max(a.passFrom, 1), len(a.Jobs)):] }

// Job returns a stage of the present pass, or nil.
func (a *Attempt) Job(s Stage) *Job {
	if s == StageWork && len(a.Jobs) > 0 {
		return a.Jobs[0]
	}
	for _, j := range a.Checks() {
		if j.Stage == s {
			return j
		}
	}
	return nil
}

// ResultOf returns a stage's result, which is empty until the stage has ended.
// The caller must not change it.
func (a *Attempt) ResultOf(s Stage) *Result {
	if j := a.Job(s); j != nil && j.Result != nil {
		return j.Result
	}
	return &Result{}
}

// Outcome returns the result of the work itself.
func (a *Attempt) Outcome() *Result { return a.ResultOf(StageWork) }

// Status returns the worker's word, Lost if it ended without one, and nothing
// while it works or when it was never given the chance.
func (a *Attempt) Status() verify.Status {
	if o := a.Outcome(); !o.Fault.Lost() {
		return verify.Status(o.Word)
	}
	return verify.Lost
}

// Verdict returns the verifier's word, if there is one.
func (a *Attempt) Verdict() verify.Verdict {
	if a.Review == nil {
		return ""
	}
	return a.Review.Verdict
}

// Usage returns what all roles spent on the attempt.
func (a *Attempt) Usage() (u Usage) {
	for _, j := range a.Jobs {
		u = u.Plus(j.Usage())
	}
	return u
}

// Readings returns the usable answers of the present pass's verifier or panel,
// round by round, as verify.Deliberate takes them.
func (a *Attempt) Readings() (rounds [][]verify.Reading) {
	for _, j := range a.Checks() {
		if j.Result == nil || j.Result.Fault != "" || j.Result.Review == nil {
			continue
		}
		for len(rounds) <= j.Call.Round {
			rounds = append(rounds, nil)
		}
		reader := j.Call.Reader
		if reader == "" {
			reader = j.Last().Seat.Agent
		}
		rounds[j.Call.Round] = append(rounds[j.Call.Round], verify.Reading{Reader: reader, Review: *j.Result.Review})
	}
	return rounds
}

// Lines returns how many lines the attempt's snapshot adds and removes.
func (a *Attempt) Lines() (plus, minus int) {
	for _, c := range a.Outcome().Changes {
		plus, minus = plus+c.Plus, minus+c.Minus
	}
	return plus, minus
}
