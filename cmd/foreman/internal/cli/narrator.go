package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
)

// narrator tells what has happened since the command began, each thing once. It goes by the
// journal's times, since the scheduler may act on a request before the command gets to look.
type narrator struct {
	app   *app
	began time.Time
	said  map[string]string
}

func newNarrator(a *app) *narrator {
	return &narrator{app: a, began: time.Now().Truncate(time.Millisecond), said: map[string]string{}}
}

func (n *narrator) recent(at time.Time) bool { return !at.Before(n.began) }

func (n *narrator) tell(v *crew.View) {
	for i, d := range v.Run.Decisions {
		switch key := v.Run.ID + "." + strconv.Itoa(i); {
		case !n.recent(d.At), !d.Alarm && n.app.hasCompany(v): // a note may be about any ticket
		case d.Alarm:
			n.sayIfNew(key, "WARNING", d.Text)
		default:
			n.sayIfNew(key, "note", d.Text)
		}
	}
	n.sayIfNew("run.", "run", v.Blocker.Text)
	for _, it := range v.Overview.Items {
		if job := n.app.job; job != "" && it.ID != job {
			continue
		}
		t := it.Ticket
		if t == nil {
			if it.Phase != overview.Done {
				n.sayWait("flow."+it.ID, it, cmp.Or(it.Why.Text, it.Flow.Stage))
			}
			continue
		}
		for _, a := range t.Attempts {
			if slices.ContainsFunc(a.Jobs, func(j *ledger.Job) bool { return n.recent(j.Last().Ended) }) {
				n.sayIfNew(a.JobName(ledger.StageWork), t.ID, setback(a))
			}
		}
		// An empty situation is not recorded, so that a moment in a queue does not make a line repeat.
		if now := situation(v, it); now != "" && (t.State.Moving() || n.recent(t.Since)) {
			n.sayWait(t.ID, it, now)
		}
	}
}

func (n *narrator) sayIfNew(key, who, what string) {
	if n.said[key] != what && what != "" {
		n.line(who, what)
	}
	n.said[key] = what
}

// sayWait is sayIfNew for an item's situation. Its countdown is shown, but does not make the line new.
func (n *narrator) sayWait(key string, it overview.Item, what string) {
	if n.said[key] != what && what != "" {
		n.line(it.ID, withCountdown(what, it.Why))
	}
	n.said[key] = what
}

func (n *narrator) line(who, what string) {
	n.app.sayf("%s  %s  %s", time.Now().Format(time.TimeOnly), who, what)
}

// setback says why an attempt went back to a worker, unless the user sent it back.
func setback(a *ledger.Attempt) string {
	if a.End == nil || !a.Counted && !a.End.Code.Unavailable() && a.End.Code != ledger.Conflict {
		return ""
	}
	return fmt.Sprintf("attempt %d came back: %s", a.N, a.End.Text)
}

// situation says in one line where a ticket stands, or nothing if the run's own line says it all.
func situation(v *crew.View, it overview.Item) string {
	t, why, a := it.Ticket, it.Why, it.Ticket.Last()
	flaky := ""
	if a.Flaky() {
		flaky = ", flaky"
	}
	switch {
	case t.State == ledger.Proposed, t.State.Moving() && why.Code != "" && (why == v.Blocker || why.Code == ledger.Queued):
		return ""
	case why.Code != "":
		return fmt.Sprintf("%s: %s", t.State, why.Text)
	case t.State == ledger.Dispatched:
		return fmt.Sprintf("%s to %s, attempt %d", t.State, cmp.Or(a.Seat.String(), "you"), a.N)
	case t.State == ledger.Verifying:
		return fmt.Sprintf("%s: the worker says %s", t.State, a.Status())
	case t.State == ledger.Integrated && it.Delivery != nil && it.Delivery.Review == nil:
		return fmt.Sprintf("%s: %s%s", t.State, it.Delivery.Assurance, flaky)
	case t.State == ledger.Integrated && it.Delivery != nil:
		return fmt.Sprintf("%s: %s, %s%s", t.State, it.Delivery.Verdict(), it.Delivery.Assurance, flaky)
	case t.State == ledger.Pending || t.State == ledger.Verified:
		return ""
	}
	return string(t.State)
}
