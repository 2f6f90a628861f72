package overview

import (
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

func describe(t *testing.T, active bool, events ...ledger.Event) Overview {
	t.Helper()
	tx := ledger.Begin(&ledger.Run{}, time.Unix(1, 0))
	tx.Add(&ledger.RunOpened{ID: "r1"}, &ledger.TicketProposed{Ticket: tickets.Ticket{ID: "T1", Kind: tickets.Build}})
	tx.Add(events...)
	if _, err := tx.Events(); err != nil {
		t.Fatal(err)
	}
	return Of(tx.Run, active, func(id string) ledger.Reason {
		if t := tx.Run.Ticket(id); t != nil {
			return t.Reason
		}
		return ledger.Reason{}
	})
}

func move(to ledger.State, code ledger.Code, next ...ledger.Action) ledger.Event {
	return &ledger.TicketMoved{Ticket: "T1", To: to, Reason: ledger.NewReason(code, string(code), next...)}
}

func deliver(commit string, verdict verify.Verdict) []ledger.Event {
	return []ledger.Event{
		&ledger.AttemptBegun{Ticket: "T1"}, &ledger.AttemptJudged{Ticket: "T1", Review: &verify.Review{Verdict: verdict}},
		&ledger.RunAdvanced{Tip: commit, Picks: []ledger.Pick{{Ticket: "T1", Commit: commit}}}, move(ledger.Integrated, ""),
	}
}

func TestPhasesNeedsAndNextActions(t *testing.T) {
	tell := ledger.Action{Kind: ledger.ActionTell, Target: "T1"}
	asking := []ledger.Event{move(ledger.Cancelled, ""), &ledger.FlowStarted{ID: "spec-1"}, &ledger.FlowAsked{Flow: "spec-1"}}
	for _, c := range []struct {
		name      string
		active    bool
		events    []ledger.Event
		item, run string // the first item's phase, need and next commands; the run's phase, need and hold
	}{
		{"proposed", false, nil, "waiting approval foreman approve T1", "waiting approval"},
		{"at work", true, []ledger.Event{move(ledger.Dispatched, "")}, "running", "running"},
		{"asking", true, []ledger.Event{move(ledger.NeedsUser, ledger.Blocked, tell)}, "stopped answer foreman tell T1 TEXT", "stopped user"},
		{"failed", false, []ledger.Event{move(ledger.Failed, ledger.GateRed)}, "stopped user foreman retry T1", "stopped user"},
		{"failed in a closed run", false, []ledger.Event{move(ledger.Failed, ledger.GateRed, tell), &ledger.RunClosed{}}, "done", "done"},
		{"over budget", false, []ledger.Event{move(ledger.Pending, ledger.OverBudget)}, "waiting", "stopped user budget"},
		{"paused", false, []ledger.Event{move(ledger.Pending, ""), &ledger.RunHeld{Reason: ledger.Reason{Code: ledger.Paused}}}, "waiting", "waiting paused"},
		{"integrated", false, deliver("c1", verify.Pass), "done landing foreman land", "done landing"},
		{"being reverted", true, append(deliver("c1", verify.Pass), &ledger.TicketUndoing{Ticket: "T1"}), "running", "running"},
		{"a workflow's question", false, asking, "stopped user foreman answer spec-1 TEXT", "stopped user"},
	} {
		o := describe(t, c.active, c.events...)
		it := o.Items[0]
		item := string(it.Phase) + " " + string(it.Need)
		for _, a := range it.Next {
			item += " " + a.Command()
		}
		run := string(o.Phase) + " " + string(o.Need) + " " + string(o.Hold.Code)
		for got, want := range map[string]string{"item " + item: "item " + c.item, "run " + run: "run " + c.run} {
			if got = strings.Join(strings.Fields(got), " "); got != want {
				t.Errorf("%s: got %q, want %q", c.name, got, want)
			}
		}
	}
}

func TestADeliveryKeepsItsVerdictWhileAFollowUpIsJudged(t *testing.T) {
	events := append(deliver("c1", verify.Fail), &ledger.AttemptBegun{Ticket: "T1"}, &ledger.AttemptJudged{Ticket: "T1", Review: &verify.Review{Verdict: verify.Pass}})
	if it, _ := describe(t, true, events...).Item("t1"); it.Delivery == nil || it.Delivery.Verdict() != verify.Fail {
		t.Errorf("the delivery is %+v", it.Delivery)
	}
}

func TestAProposedTicketOfAClosedRunCanBeCancelledButNotRetried(t *testing.T) {
	it := describe(t, false, &ledger.RunClosed{}).Items[0]
	if why := it.Refusal(ledger.Action{Kind: ledger.ActionCancel}); why.Text != "" {
		t.Error(why.Text)
	}
	if it.Refusal(ledger.Action{Kind: ledger.ActionRetry}).Text == "" {
		t.Error("it can be retried")
	}
}
