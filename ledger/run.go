// Package ledger records what happened: the events of a run, the state folded
// from them, and the journal files that hold them.
package ledger

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// Run is the state folded from one run's journal. Only events change it.
type Run struct {
	ID       string
	Target   string // the user's branch
	Baseline string // the commit of the target that the run started from
	Branch   string // the run branch
	Tip      string // where the journal says that the run branch is
	Checkout string // the checkout that opened the run, and holds .foreman/
	Goal     string // the latest goal that a ticket came from

	Seq    int // journal lines folded so far
	Opened time.Time
	Closed time.Time

	Terms    *Terms // nil until the first approval
	Budget   config.Budget
	Usage    Usage
	AllowRed bool
	Hold     *Reason // while set, nothing starts

	Landing  *Landing   // a landing that has begun and is not known to have ended
	Landed   *Landing   // the last one that did, and was not undone
	Landings []*Landing // all such, oldest first

	Synced string   // the last commit of the target that the run branch took in
	Syncs  []string // all such, oldest first
	Made   []string // the commits that foreman has put on the target since
	Common string   // where it left the target when it last did that, or else Synced
	Seen   TargetSeen

	Tickets   []*Ticket
	Jobs      []*Job
	Flows     []*Flow
	Decisions []Decision
	Orphans   []*TicketOrphaned
	Flakes    []Flake

	updated   time.Time      // of the line that is being folded, or else the last
	landedAt  []time.Time    // for each of Landings
	tickets   map[string]int // by lower-case id
	jobs      map[string]int
	edits     []*EditRead
	baseline  string // the job that speaks for the present baseline and gates
	gatesFrom int    // jobs before this index ran their gates in other surroundings
}

// Terms is what the user approved beside the tickets.
type Terms struct {
	Config config.Config `json:"config"`
	Agents []Agent       `json:"agents,omitempty"`
	Hooks  string        `json:"hooks,omitempty"` // a digest of the commit hooks outside the tracked tree
	Pod    string        `json:"pod,omitempty"`   // the text of the config's pod template

	// What the user chose on a fan-out, over the config. Read these through Shared and Widening.
	ShareAll  bool `json:"share_all,omitempty"`
	WidenAuto bool `json:"widen_auto,omitempty"`

	Denials   []Denial `json:"denials,omitempty"`
	Inherited []string `json:"inherited,omitempty"` // digests of the hooks and MCP servers that workers get, whose settings may hold keys
}

// Agent returns the approved agent of that name.
func (t *Terms) Agent(name string) (Agent, bool) {
	for _, a := range t.Agents {
		if a.Name == name {
			return a, true
		}
	}
	return Agent{}, false
}

// Decision is a line of the run's record that is meant for people.
type Decision struct {
	At    time.Time
	Text  string
	Alarm bool   // the user must not miss it
	Flow  string // the workflow that noted it, if one did
}

// Updated returns when the last line of the journal was written.
func (r *Run) Updated() time.Time { return r.updated }

// Open reports whether the run still takes work.
func (r *Run) Open() bool { return r.Closed.IsZero() }

// Ticket returns the ticket with that id in any letter case, or nil.
func (r *Run) Ticket(id string) *Ticket {
	if i, ok := r.tickets[strings.ToLower(id)]; ok {
		return r.Tickets[i]
	}
	return nil
}

// Job returns the job of that name, or nil.
func (r *Run) Job(name string) *Job {
	if i, ok := r.jobs[name]; ok {
		return r.Jobs[i]
	}
	return nil
}

// Flow returns the workflow with that id, or nil.
func (r *Run) Flow(id string) *Flow {
	for _, f := range r.Flows {
		if f.ID == id {
			return f
		}
	}
	return nil
}

// Asked returns every ticket as it would read if all proposals were approved.
func (r *Run) Asked() []tickets.Ticket {
	all := make([]tickets.Ticket, len(r.Tickets))
	for i, t := range r.Tickets {
		all[i] = t.Latest()
	}
	return all
}

// TermsOf returns the terms under which a job runs.
func (r *Run) TermsOf(j *Job) *Terms {
	if j.Flow != "" {
		return &r.Flow(j.Flow).Terms
	}
	return r.Terms
}

// BaselineJob returns the job that ran, or will run, the present gates before
// any ticket's change. It is nil when that is still to be arranged.
func (r *Run) BaselineJob() *Job { return r.Job(r.baseline) }

// RedAtBaseline returns the gate's result on the baseline, if it was red there.
// Once the user has allowed red, such a gate is advisory.
func (r *Run) RedAtBaseline(command string) (Gate, bool) {
	for _, j := range []*Job{r.BaselineJob(), r.redTarget()} {
		if j == nil || j.Result == nil {
			continue
		}
		for _, g := range j.Result.Gates {
			if g.Command == command && !g.Green() {
				return g, true
			}
		}
	}
	return Gate{}, false
}

// Gated returns what a gate last said of a tree.
func (r *Run) Gated(tree, command string) (found Gate, ok bool) {
	for _, j := range slices.Backward(r.Jobs[r.gatesFrom:]) {
		if j.Result == nil || j.Result.Tree != tree {
			continue
		}
		for _, g := range j.Result.Gates {
			if g.Command == command {
				return g, true
			}
		}
	}
	return found, false
}

// OverBudget reports whether the run, having also spent more, is at its budget.
func (r *Run) OverBudget(more Usage) bool {
	u, b := r.Usage.Plus(more), r.Budget
	return b.USD > 0 && u.USD >= b.USD || b.Tokens > 0 && u.Tokens >= b.Tokens
}

// Clone copies all that a later event could change. Specs, results, reasons,
// terms, deliveries and jobs that are over never change, and are shared.
func (r *Run) Clone() *Run {
	c := *r
	c.tickets, c.jobs = maps.Clone(r.tickets), maps.Clone(r.jobs)
	c.Decisions, c.Orphans, c.edits = slices.Clip(r.Decisions), slices.Clip(r.Orphans), slices.Clip(r.edits)
	c.Jobs, c.Flakes = slices.Clone(r.Jobs), slices.Clip(r.Flakes)
	for i, j := range c.Jobs {
		if j.Result == nil {
			open := *j
			open.Tries, c.Jobs[i] = slices.Clone(j.Tries), &open
		}
	}
	own := func(jobs []*Job) []*Job {
		if !slices.ContainsFunc(jobs, func(j *Job) bool { return j.Result == nil }) {
			return slices.Clip(jobs)
		}
		out := make([]*Job, len(jobs))
		for i, j := range jobs {
			out[i] = c.Jobs[j.index]
		}
		return out
	}
	c.Tickets = cloneEach(r.Tickets, func(t *Ticket) {
		t.Messages = slices.Clone(t.Messages)
		t.Attempts = cloneEach(t.Attempts, func(a *Attempt) { a.Jobs = own(a.Jobs) })
	})
	c.Flows = cloneEach(r.Flows, func(f *Flow) {
		f.Jobs, f.memory, f.Questions = own(f.Jobs), maps.Clone(f.memory), slices.Clone(f.Questions)
	})
	return &c
}

func cloneEach[T any](items []*T, deepen func(*T)) []*T {
	if items == nil {
		return nil
	}
	copies, out := make([]T, len(items)), make([]*T, len(items))
	for i, item := range items {
		copies[i] = *item
		out[i] = &copies[i]
		deepen(out[i])
	}
	return out
}
