// Package report is the JSON in which commands and the MCP server describe a run.
// Scripts rely on it: fields may be added, but none changes its name or meaning.
package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// Schema is the version of these shapes.
const Schema = 1

// Status is a whole run.
type Status struct {
	Schema    int        `json:"schema"`
	Run       *Run       `json:"run"` // null before the branch's first run
	Tickets   []Ticket   `json:"tickets"`
	Workflows []Workflow `json:"workflows"`
	External  []External `json:"external"`
	Agents    []Agent    `json:"agents"` // those that were last found unavailable
	Warnings  []string   `json:"warnings"`
}

// Run is what holds for the run as a whole.
type Run struct {
	ID           string         `json:"id"`
	Target       string         `json:"target"`
	Baseline     string         `json:"baseline"`
	Branch       string         `json:"branch"`
	SchedulerPID int            `json:"scheduler_pid"`
	Tip          string         `json:"tip"`
	Goal         string         `json:"goal"`
	Open         bool           `json:"open"`
	Active       bool           `json:"active"`
	Phase        overview.Phase `json:"phase"`
	Needs        overview.Need  `json:"needs"`
	Why
	Gates        string      `json:"gates"` // "no gates", "red at baseline", or empty
	Usage        Usage       `json:"usage"`
	Seats        []SeatUsage `json:"seats"`
	BudgetUSD    *float64    `json:"budget_usd"`
	BudgetTokens *int64      `json:"budget_tokens"`
	OpenedAt     time.Time   `json:"opened_at"`
	UpdatedAt    time.Time   `json:"updated_at"`
	Synced       string      `json:"synced"` // the last commit of the target that the run took in
	Behind       *Behind     `json:"behind"` // null unless the target has changes that the run has not taken in
}

// Behind is what the run has not taken in of its target, and why.
type Behind struct {
	Commits   int  `json:"commits"`
	Rewritten bool `json:"rewritten"`
	Why
}

// Why says why something waits or has stopped, and what the user can do next.
type Why struct {
	ReasonCode ledger.Code `json:"reason_code"`
	Reason     string      `json:"reason"` // the cause and the next actions in one sentence
	Cause      string      `json:"cause"`
	Next       []Action    `json:"next"`
	WaitsUntil *time.Time  `json:"waits_until,omitempty"` // a limit's reset, or the next try in an outage
}

// Action is one thing that the user can do.
type Action struct {
	Kind    ledger.ActionKind `json:"kind"`
	Target  string            `json:"target"`
	Command string            `json:"command"`
	First   string            `json:"first"` // what must be done outside foreman before it
}

func whyOf(why ledger.Reason, next []ledger.Action) Why {
	out := Why{why.Code, why.Text, why.Cause(), []Action{}, orNull(why.Wait.Until)}
	for _, a := range next {
		out.Next = append(out.Next, Action{a.Kind, a.Target, a.Command(), a.First})
	}
	return out
}

// Delivery is one commit that a ticket put on the run branch, with that commit's own verdict.
type Delivery struct {
	Commit    string           `json:"commit"`
	Attempt   int              `json:"attempt"`
	Verdict   verify.Verdict   `json:"verdict"`
	Assurance verify.Assurance `json:"assurance"`
	Landed    bool             `json:"landed"`
	Reverted  bool             `json:"reverted"`
}

// Usage is what calls consumed. A figure that no call reported is null; one that only some did is partial.
type Usage struct {
	Calls     int      `json:"calls"`
	USD       *float64 `json:"usd"`
	Tokens    *int64   `json:"tokens"`
	Partial   bool     `json:"partial"`
	Estimated bool     `json:"estimated,omitempty"` // some of the dollars come from the config's prices
}

// SeatUsage is what one seat spent in every role.
type SeatUsage struct {
	Seat  string `json:"seat"`
	Usage Usage  `json:"usage"`
}

// Ticket is one ticket.
type Ticket struct {
	ID        string           `json:"id"`
	Title     string           `json:"title"`
	Kind      tickets.Kind     `json:"kind"`
	Class     tickets.Class    `json:"class"`
	State     ledger.State     `json:"state"`
	Phase     overview.Phase   `json:"phase"`
	Needs     overview.Need    `json:"needs"`
	Since     time.Time        `json:"since"`   // when it came into that state
	Strands   int              `json:"strands"` // while it is stopped, how many tickets cannot start before it goes on
	Status    verify.Status    `json:"status"`
	Verdict   verify.Verdict   `json:"verdict"`
	Assurance verify.Assurance `json:"assurance"`
	Flaky     bool             `json:"flaky"` // a gate of its last attempt passed only when it ran again
	WriteSet  []string         `json:"write_set"`
	Taken     []string         `json:"taken"` // the part of it that the ticket added without the user
	Shared    bool             `json:"shared"`
	After     []string         `json:"after"`
	Why
	Commit     string     `json:"commit"`
	Revised    bool       `json:"revision_proposed"`
	Usage      Usage      `json:"usage"`
	Attempts   []Attempt  `json:"attempts"`
	Deliveries []Delivery `json:"deliveries"`
}

// Attempt is one launch of a worker.
type Attempt struct {
	N        int            `json:"n"`
	Seat     string         `json:"seat"`
	Status   verify.Status  `json:"status"`
	Verdict  verify.Verdict `json:"verdict"`
	Snapshot string         `json:"snapshot"`
	Why                     // why it went no further
	Counted  bool           `json:"counted"`
	Usage    Usage          `json:"usage"`
}

// Workflow is one plan, spec, review, loop, audit or pull request.
type Workflow struct {
	ID    string         `json:"id"`
	Kind  string         `json:"kind"`
	Title string         `json:"title"`
	State string         `json:"state"` // running, asking, completed, stopped or failed
	Phase overview.Phase `json:"phase"`
	Needs overview.Need  `json:"needs"`
	Stage string         `json:"stage"`
	Why
	Question *ledger.Question `json:"question"`
	Summary  string           `json:"summary"`
	Usage    Usage            `json:"usage"`
}

// External is a task row that someone else keeps in ledger.md.
type External struct {
	ID    string `json:"id"`
	State string `json:"state"`
}

// Agent is an agent that was last found unavailable.
type Agent struct {
	Name  string `json:"name"`
	Model string `json:"model,omitempty"` // set if its other models still work
	Why
	Until *time.Time `json:"until"`
}

// Of describes a view.
func Of(v *crew.View) Status {
	s := Status{Schema: Schema, Tickets: []Ticket{}, Workflows: []Workflow{}, External: []External{}, Agents: []Agent{}, Warnings: []string{}}
	for _, row := range v.External {
		s.External = append(s.External, External{row.ID, row.State})
	}
	for _, d := range v.Repo.Downtime {
		if d.Lasts(time.Now()) {
			s.Agents = append(s.Agents, Agent{d.Agent, d.Model, whyOf(d.Reason, d.Reason.Next()), orNull(d.Until)})
		}
	}
	slices.SortFunc(s.Agents, func(a, b Agent) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Model, b.Model)) })
	if v.Warning != "" {
		s.Warnings = append(s.Warnings, v.Warning)
	}
	if v.Run == nil {
		return s
	}
	s.Run = runOf(v)
	for _, it := range v.Overview.Items {
		if it.Ticket != nil {
			s.Tickets = append(s.Tickets, TicketOf(it))
		} else {
			s.Workflows = append(s.Workflows, WorkflowOf(v, it))
		}
	}
	s.Warnings = append(s.Warnings, v.Overview.Alarms...)
	return s
}

func runOf(v *crew.View) *Run {
	r := v.Run
	run := &Run{
		ID: r.ID, Target: r.Target, Baseline: r.Baseline, Branch: r.Branch, SchedulerPID: v.Scheduler, Tip: r.Tip, Goal: r.Goal,
		Open: r.Open(), Active: v.Active, Phase: v.Overview.Phase, Needs: v.Overview.Need, Why: whyOf(v.Blocker, v.Blocker.Next()), Usage: usageOf(r.Usage),
		OpenedAt: r.Opened, UpdatedAt: r.Updated(), Seats: []SeatUsage{}, BudgetUSD: orNull(r.Budget.USD), BudgetTokens: orNull(r.Budget.Tokens),
	}
	run.Synced = r.Synced
	if why := v.Overview.Behind; why.Code != "" {
		run.Behind = &Behind{r.Seen.Ahead, r.Seen.Rewritten, whyOf(why, why.Next())}
	}
	if j := r.BaselineJob(); v.NoGates() {
		run.Gates = "no gates"
	} else if j != nil && j.Result != nil && slices.ContainsFunc(j.Result.Gates, func(g ledger.Gate) bool { return !g.Green() }) {
		run.Gates = "red at baseline"
	}
	for seat, u := range v.UsageBySeat() {
		run.Seats = append(run.Seats, SeatUsage{seat.String(), usageOf(u)})
	}
	slices.SortFunc(run.Seats, func(a, b SeatUsage) int { return cmp.Compare(a.Seat, b.Seat) })
	return run
}

// TicketOf describes one ticket.
func TicketOf(it overview.Item) Ticket {
	t := it.Ticket
	out := Ticket{
		ID: t.ID, Title: t.Title, Kind: t.Kind, Class: t.Level, State: t.State, Since: t.Since, Phase: it.Phase, Needs: it.Need, Why: whyOf(it.Why, it.Next),
		Strands: it.Strands, Taken: list(t.Taken), Shared: t.Shared,
		WriteSet: list(t.WriteSet), After: list(t.After), Revised: t.Proposal != nil, Usage: usageOf(t.Usage()),
		Flaky: t.Last().Flaky(), Attempts: make([]Attempt, 0, len(t.Attempts)), Deliveries: []Delivery{},
	}
	for _, a := range t.Attempts {
		end := cmp.Or(a.End, &ledger.Reason{})
		out.Status, out.Verdict, out.Assurance = a.Status(), a.Verdict(), a.Assurance
		out.Attempts = append(out.Attempts, Attempt{
			N: a.N, Seat: a.Seat.String(), Status: out.Status, Verdict: out.Verdict, Snapshot: a.Outcome().Snapshot,
			Why: whyOf(*end, nil), Counted: a.Counted, Usage: usageOf(a.Usage()),
		})
	}
	for _, d := range t.Deliveries {
		out.Deliveries = append(out.Deliveries, Delivery{d.Commit, d.Attempt, d.Verdict(), d.Assurance, d.Landing != nil, d.RevertedBy != ""})
	}
	if it.Delivery != nil {
		out.Commit = it.Delivery.Commit
	}
	return out
}

// WorkflowOf describes one workflow.
func WorkflowOf(v *crew.View, it overview.Item) Workflow {
	f := it.Flow
	return Workflow{
		ID: f.ID, Kind: f.Kind, Title: f.Title, State: it.State, Phase: it.Phase, Needs: it.Need, Stage: f.Stage,
		Why: whyOf(it.Why, it.Next), Question: f.Asking(), Summary: v.Summary(f), Usage: usageOf(f.Usage()),
	}
}

func usageOf(u ledger.Usage) Usage {
	out := Usage{Calls: u.Calls, Partial: u.UnknownUSD+u.UnknownTokens > 0, Estimated: u.EstimatedUSD > 0}
	if u.UnknownUSD < u.Calls || u.Calls == 0 {
		out.USD = &u.USD
	}
	if u.UnknownTokens < u.Calls || u.Calls == 0 {
		out.Tokens = &u.Tokens
	}
	return out
}

func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// list keeps an empty list from becoming null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
