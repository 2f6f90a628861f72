// Package board draws the run at a glance: the header, and a row for each
// ticket, workflow and external task.
package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

// stallAfter is how long a workflow's call may run before it shows as stalled.
const stallAfter = 15 * time.Minute

// Row is one thing that the user can select: a ticket, a workflow, the baseline's gates or an external task.
// Its ID, State and Title are safe for a terminal.
type Row struct {
	overview.Item

	Key      string      // unique, and the same in every view of the run
	Baseline *ledger.Job // set for the baseline's row
	Summary  string      // of a workflow that has ended

	group group
}

// NeedsUser reports whether only the user can move the row on.
func (r *Row) NeedsUser() bool { return r.Phase == overview.Stopped }

// Live is what the journal does not hold: the time, and what running jobs are at, by job.
type Live struct {
	Now    time.Time
	Pulses map[string]feed.Pulse
	Edits  map[string]feed.Edits
}

// Rows lists a view's rows, in the order of their groups.
func Rows(v *crew.View) []Row {
	rows := baselineRow(v)
	for _, it := range v.Overview.Items {
		row := Row{Item: it, Key: it.ID}
		if it.Flow != nil {
			row.Key, row.State, row.Summary = "flow."+it.ID, strings.ToUpper(it.State), text.Plain(text.Clip(v.Summary(it.Flow), 256<<10))
			if row.NeedsUser() {
				row.State = string(ledger.NeedsUser)
			}
		}
		rows = append(rows, row)
	}
	for i, e := range v.External {
		rows = append(rows, Row{Item: overview.Item{ID: e.ID, State: e.State, Title: e.Text}, Key: fmt.Sprint("external.", i)})
	}
	for i := range rows {
		r := &rows[i]
		r.ID, r.State, r.Title, r.group = short(r.ID), short(r.State), short(r.Title), r.classify()
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.group, b.group) })
	return rows
}

func short(s string) string { return text.Line(text.Clip(s, 600)) }

// group is a row's place in the board's order.
type group int

const (
	stopped  group = iota
	working        // a worker has it
	checking       // anything else that runs
	waiting
	fellShort // a workflow that ended badly, which is not folded away
	done
	external
)

func (r *Row) classify() group {
	switch {
	case r.NeedsUser():
		return stopped
	case r.External():
		return external
	case r.Phase == overview.Running && r.State == string(ledger.Dispatched):
		return working
	case r.Phase == overview.Running:
		return checking
	case r.Phase == overview.Waiting || r.Need == overview.NeedsApproval:
		return waiting
	case r.Flow != nil && !r.ended(ledger.Completed):
		return fellShort
	}
	return done
}

// baselineRow is there only while the gates run on the baseline, or have failed there.
func baselineRow(v *crew.View) []Row {
	if v.Run == nil || !v.Run.Open() || v.Run.BaselineJob() == nil {
		return nil
	}
	row := Row{Key: "run.baseline", Baseline: v.Run.BaselineJob()}
	row.ID, row.Title = "base", "Gates before any change"
	switch hold := v.Overview.Hold; {
	case row.Baseline.Result == nil:
		row.State, row.Phase = "GATING", overview.Running
	case hold.Code == ledger.BaselineRed || hold.Code == ledger.SetupFailed:
		row.State, row.Phase, row.Why, row.Next = "RED", overview.Stopped, hold, hold.Next()
		row.Since = row.Baseline.Last().Ended
	default:
		return nil
	}
	return []Row{row}
}

func (r *Row) ended(how ledger.Ending) bool {
	return r.Flow != nil && r.Flow.End != nil && r.Flow.End.Ending == how
}

// External reports whether the row is a task that foreman only shows.
func (r *Row) External() bool { return r.Ticket == nil && r.Flow == nil && r.Baseline == nil }

// Attempt returns a ticket's attempt n, or its latest if n is zero. It is nil if there is none.
func (r *Row) Attempt(n int) *ledger.Attempt {
	switch {
	case r.Ticket == nil:
		return nil
	case n < 1 || n > len(r.Ticket.Attempts):
		return r.Ticket.Last()
	}
	return r.Ticket.Attempts[n-1]
}

// Retried reports whether the row is a ticket with more than one attempt.
func (r *Row) Retried() bool { return r.Ticket != nil && len(r.Ticket.Attempts) > 1 }

// Jobs returns the jobs of that attempt, or all those of any other row.
func (r *Row) Jobs(attempt int) []*ledger.Job {
	switch a := r.Attempt(attempt); {
	case a != nil:
		return a.Jobs
	case r.Flow != nil:
		return r.Flow.Jobs
	case r.Baseline != nil:
		return []*ledger.Job{r.Baseline}
	}
	return nil
}

// Running returns the job that best says what the row is doing, or nil.
func (r *Row) Running() (found *ledger.Job) {
	for _, j := range r.Jobs(0) {
		if j.Running() && (found == nil || found.Kind == ledger.JobProof) {
			found = j
		}
	}
	return found
}

// Changes returns the files that the latest attempt has changed, so far if it is live.
func (r *Row) Changes(live Live) []verify.Change {
	for _, j := range slices.Backward(r.Jobs(0)) {
		if j.Call != nil && j.Call.Write {
			if j.Result != nil {
				return j.Result.Changes
			}
			return live.Edits[j.Name].Changes
		}
	}
	return nil
}

// Outside returns the changed paths that the ticket's write set lacks. They are not safe to show.
func (r *Row) Outside(live Live) []string {
	if t := r.Ticket; t != nil && !t.State.Delivered() && t.State != ledger.Cancelled {
		return verify.Outside(t.WriteSet, r.Changes(live))
	}
	return nil
}

func (r *Row) attempts() int {
	if r.Ticket == nil {
		return 1
	}
	return len(r.Ticket.Attempts)
}

// took adds up the time from the start of each attempt to the end of its last job.
func (r *Row) took(now time.Time) (total time.Duration) {
	for n := 1; n <= r.attempts(); n++ {
		var from, to time.Time
		for _, j := range r.Jobs(n) {
			if len(j.Tries) == 0 {
				continue
			}
			if from.IsZero() {
				from = j.Tries[0].Started
			}
			if end := cmp.Or(j.Last().Ended, now); end.After(to) {
				to = end
			}
		}
		total += max(to.Sub(from), 0)
	}
	return total
}

// Look returns the word for the row's state, with its sign and its colour.
func (r *Row) Look(now time.Time) (sign, word string, role theme.Role) {
	stalled := func(j *ledger.Job) bool {
		return j.Kind == ledger.JobAgent && j.Running() && now.Sub(j.Last().Started) > stallAfter
	}
	switch state := ledger.State(r.State); {
	case r.External():
		return "◇", r.State, theme.Muted
	case state == ledger.Failed || r.ended(ledger.Errored) || r.Baseline != nil && r.NeedsUser():
		return "✗", r.State, theme.Bad
	case r.NeedsUser():
		return "!", r.State, theme.Needs
	case r.Flow != nil && slices.ContainsFunc(r.Flow.Jobs, stalled):
		return "!", "STALLED", theme.Warn
	case state.Delivered() || r.ended(ledger.Completed):
		return "✓", r.State, theme.Good
	case state == ledger.Proposed:
		return "?", r.State, theme.Warn
	case r.ended(ledger.StoppedShort):
		return "■", r.State, theme.Warn
	case state == ledger.Cancelled:
		return "-", r.State, theme.Muted
	case state == ledger.Pending:
		return "○", r.State, theme.Muted
	}
	return "●", r.State, theme.Accent
}

// Hint draws a key and what it does.
func Hint(t *theme.Theme, key, does string) string {
	return t.Bold(theme.Accent, key) + " " + t.Paint(theme.Muted, does)
}

// Join joins the parts that are not empty.
func Join(sep string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), sep)
}
