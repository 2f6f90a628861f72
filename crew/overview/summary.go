package overview

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
)

// Summary is a run in one row of a list. Its text is as it was written, so it is not yet safe for a terminal.
type Summary struct {
	Repository string // the checkout to open it in
	Problem    string // why it cannot be read; only Repository and Leftover are set then
	Leftover   string // set if the run is gone: the file that keeps it on the list

	ID, Target, Title string
	State             string // open, landed or closed
	Phase             Phase
	Need              Need
	Cause             string // of the hold, of the item that has waited longest for the user, of an outage, or of being behind
	Counts            Counts
	Usage             ledger.Usage

	Opened, Updated time.Time
	NeedsSince      time.Time     // zero unless the user is needed
	Wait            ledger.Reason // the wait for a provider, if that is the cause
}

// Summarize describes a run by its overview.
func Summarize(run *ledger.Run, o Overview) Summary {
	s := Summary{
		Repository: run.Checkout, ID: run.ID, Target: run.Target, Title: run.Goal, State: "open", Phase: o.Phase, Need: o.Need,
		Cause: o.Hold.Cause(), Counts: o.Counts, Usage: run.Usage, Opened: run.Opened, Updated: run.Updated(),
	}
	if len(o.Items) > 0 {
		s.Title = cmp.Or(s.Title, o.Items[0].Title)
	}
	switch {
	case !run.Open() && run.Landed != nil:
		s.State, s.Need = "landed", ""
	case !run.Open():
		s.State, s.Need = "closed", ""
	case o.Need != "":
		s.NeedsSince = run.Updated()
	}
	for _, it := range o.Items {
		since := run.Updated()
		if it.Ticket != nil {
			since = it.Ticket.Since
		}
		if it.Phase == Stopped && (s.Cause == "" || o.Hold.Code == "" && since.Before(s.NeedsSince)) {
			s.Cause, s.NeedsSince = it.ID+": "+cmp.Or(it.Why.Cause(), "it has a question"), since
		}
	}
	if i := slices.IndexFunc(o.Items, func(it Item) bool { return !it.Why.Wait.Until.IsZero() }); i >= 0 && s.Cause == "" {
		s.Cause, s.Wait = o.Items[i].Why.Cause(), o.Items[i].Why
	}
	s.Cause = cmp.Or(s.Cause, o.Behind.Cause())
	return s
}

// Explain returns the cause, after its countdown if it has one.
func (s Summary) Explain(now time.Time) string {
	if left := Countdown(s.Wait, now); left != "" {
		return left + ": " + s.Cause
	}
	return s.Cause
}

// Standing says in a word or two where the run stands.
func (s Summary) Standing() string {
	switch {
	case s.Leftover != "":
		return "gone"
	case s.Problem != "":
		return "unreadable"
	case s.State != "open":
		return s.State
	case s.Need == NeedsApproval:
		return "to approve"
	case s.Need == NeedsLanding:
		return "to land"
	case s.Need != "":
		return "needs you"
	case s.Phase == Done:
		return "idle"
	}
	return string(s.Phase)
}

// ByUrgency orders summaries: stopped runs first, then other needs, each by how long it
// has waited; then what cannot be read, what runs, and the rest.
func ByUrgency(a, b Summary) int {
	rank := func(s Summary) int {
		switch {
		case s.Phase == Stopped:
			return 0
		case s.Need != "":
			return 1
		case s.Problem != "":
			return 2
		case s.Phase == Running:
			return 3
		}
		return 4
	}
	return cmp.Or(rank(a)-rank(b), a.NeedsSince.Compare(b.NeedsSince), cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.ID, b.ID))
}
