package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// The page shows the latest attempts and decisions. The journal keeps them all.
const (
	mostAttempts  = 500
	decisionBytes = 64 << 10
	decisionsRoom = 256 << 10
)

// The columns of the Tasks table that an edit can mean something in.
const (
	colID = iota
	colState
	colTask
	colWriteSet
	colAfter
)

var taskColumns = []string{"id", "state", "task", "write set", "after", "status", "verdict", "assurance", "note"}

type writer struct{ strings.Builder }

// render returns what stands between the markers. It depends on the run alone, not
// on the clock or the time zone, so any process can tell what an old revision showed.
func render(r *ledger.Run) string {
	var w writer
	w.Grow(2048 + 256*len(r.Tickets))
	w.baseline(r)
	w.plan(r)
	w.routing(r)
	w.tasks(r)
	w.attempts(r)
	w.decisions(r)
	w.WriteString("\n")
	return w.String()
}

func (w *writer) heading(name string) { w.WriteString("\n## " + name + "\n\n") }

func (w *writer) item(format string, args ...any) { fmt.Fprintf(w, "- "+format+"\n", args...) }

func (w *writer) row(cells ...string) {
	for _, c := range cells {
		w.WriteString("| ")
		w.WriteString(c)
		w.WriteByte(' ')
	}
	w.WriteString("|\n")
}

func (w *writer) table(columns ...string) {
	w.row(columns...)
	w.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

func (w *writer) baseline(r *ledger.Run) {
	fmt.Fprintf(w, "\n\n# Run %s\n\n", cell(r.ID))
	w.item("Baseline: %s on %s, opened %s", code(r.Baseline), code(r.Target), when(r.Opened))
	w.item("Run branch: %s at %s", code(r.Branch), code(short(r.Tip)))
	if r.Behind() {
		w.item("Behind: %s is at %s, which the run has not taken in", code(r.Target), code(short(r.Seen.Head)))
	}
	if r.Landed != nil {
		w.item("Last landing: %s", code(short(r.Landed.Commit)))
	}
	if !r.Open() {
		w.item("Closed %s. Proposed tickets carry over to the next run.", when(r.Closed))
	} else if r.Hold != nil {
		w.item("**On hold:** %s", reason(*r.Hold))
	}
}

func (w *writer) plan(r *ledger.Run) {
	w.heading("Plan")
	if r.Goal != "" {
		w.item("Goal: %s", inline(r.Goal, 2000))
	}
	for _, f := range r.Flows {
		stage := f.Stage
		if q := f.Asking(); q != nil {
			stage = "asks: " + q.Text
		} else if f.End != nil {
			stage = string(f.End.Ending)
		}
		w.item("Workflow %s: %s (%s)", code(f.ID), cell(f.Title), cell(cmp.Or(stage, "started")))
	}
	delivered, cancelled := 0, 0
	for _, t := range r.Tickets {
		if t.State.Delivered() {
			delivered++
		} else if t.State == ledger.Cancelled {
			cancelled++
		}
	}
	w.item("Tickets delivered: %d of %d", delivered, len(r.Tickets)-cancelled)
}

func (w *writer) routing(r *ledger.Run) {
	w.heading("Routing")
	if r.Terms == nil {
		w.item("Seats and gates are set at the first approval.")
		return
	}
	c := r.Terms.Config
	seats := func(name string, seats []tickets.Seat) {
		names := make([]string, len(seats))
		for i, s := range seats {
			names[i] = s.String()
		}
		w.item("%s: %s", name, cmp.Or(list(names, code), "no seat"))
	}
	seats("Fast", c.Seats.Fast)
	seats("Workhorse", c.Seats.Workhorse)
	seats("Frontier", c.Seats.Frontier)
	seats("Lead", c.SeatsFor(tickets.RoleLead))
	seats("Verifier", c.SeatsFor(tickets.RoleVerifier))
	w.item("Crew: %d", c.Crew)
	w.item("Gates: %s", cmp.Or(list(slices.Concat(c.Gates, c.FinalGates), func(gate string) string {
		if _, red := r.RedAtBaseline(gate); red {
			return code(gate) + " (red at baseline)"
		}
		return code(gate)
	}), "no gates"))
}

func (w *writer) tasks(r *ledger.Run) {
	w.heading("Tasks")
	w.WriteString("Add a row to propose a ticket, change a write set or after to propose a revision, " +
		"or change a state to cancel or retry.\nAny other edit is put back. No edit approves anything.\n\n")
	w.table(taskColumns...)
	for _, t := range r.Tickets {
		w.row(taskCells(t)...)
	}
}

// taskCells shows a ticket with its proposed revision, so that a person's edit stays in view.
func taskCells(t *ledger.Ticket) []string {
	var status, verdict, assurance, note string
	if a := t.Last(); a != nil {
		status, verdict, assurance = string(a.Status()), string(a.Verdict()), string(a.Assurance)
	}
	switch {
	case t.Proposal != nil:
		note = "this revision waits for approval"
	case t.Reverting:
		note = "cancelled; its revert goes through the gates"
	case t.Reason.Code == "" && t.Last().Flaky():
		note = "flaky: a gate passed only when it ran again"
	default:
		note = reason(t.Reason)
	}
	asked := t.Latest()
	return []string{
		cell(t.ID), cell(string(t.State)), cell(asked.Title), list(asked.WriteSet, code), list(asked.After, cell),
		cell(status), cell(verdict), cell(assurance), note,
	}
}

func (w *writer) attempts(r *ledger.Run) {
	w.heading("Attempts")
	var all []*ledger.Attempt
	for _, t := range r.Tickets {
		all = append(all, t.Attempts...)
	}
	if len(all) == 0 {
		w.WriteString("None yet.\n")
		return
	}
	slices.SortStableFunc(all, func(a, b *ledger.Attempt) int { return a.Started.Compare(b.Started) })
	if earlier := len(all) - mostAttempts; earlier > 0 {
		fmt.Fprintf(w, "Earlier attempts: %d. `foreman show ID` lists all of a ticket's.\n\n", earlier)
		all = all[earlier:]
	}
	w.table("ticket", "attempt", "seat", "status", "verdict", "snapshot", "began", "ended because")
	for _, a := range all {
		var end string
		if a.End != nil {
			end = reason(*a.End)
		}
		w.row(cell(a.Ticket), strconv.Itoa(a.N), cell(cmp.Or(a.Seat.String(), "by hand")), cell(string(a.Status())),
			cell(string(a.Verdict())), cell(short(a.Outcome().Snapshot)), when(a.Started), end)
	}
}

func (w *writer) decisions(r *ledger.Run) {
	w.heading("Decisions")
	if len(r.Decisions) == 0 {
		w.WriteString("None yet.\n")
	}
	from := len(r.Decisions)
	for room := decisionsRoom; from > 0 && room > 0; from-- {
		room -= min(len(r.Decisions[from-1].Text), decisionBytes) + len(timeLayout)
	}
	if from > 0 {
		w.item("Earlier decisions, which the journal keeps: %d", from)
	}
	for _, d := range r.Decisions[from:] {
		alarm := ""
		if d.Alarm {
			alarm = "**Warning:** "
		}
		w.item("%s: %s%s", when(d.At), alarm, inline(d.Text, decisionBytes))
	}
}

const timeLayout = "2006-01-02 15:04 UTC"

func when(t time.Time) string { return t.UTC().Format(timeLayout) }

func short(commit string) string { return commit[:min(len(commit), 10)] }

func reason(r ledger.Reason) string { return cell(cmp.Or(r.Text, string(r.Code))) }
