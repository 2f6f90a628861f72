package overview

import (
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

func TestNews(t *testing.T) {
	held := func(code ledger.Code) ledger.Event { return &ledger.RunHeld{Reason: ledger.NewReason(code, "held")} }
	for name, c := range map[string]struct {
		active bool
		events []ledger.Event
		want   string
	}{
		"added by the user": {false, nil, ""},
		"failed":            {true, []ledger.Event{move(ledger.Failed, ledger.Malformed)}, "failed T1"},
		"parked":            {true, []ledger.Event{move(ledger.NeedsUser, ledger.Blocked)}, "needs_user T1"},
		"red target":        {false, []ledger.Event{move(ledger.Pending, ledger.TargetRed)}, "needs_user T1"},
		"interrupted":       {true, []ledger.Event{move(ledger.NeedsUser, ledger.Paused)}, ""},
		"paused":            {false, append(deliver("c", verify.Pass), held(ledger.Paused)), ""},
		"held":              {false, []ledger.Event{move(ledger.Failed, ledger.Malformed), held(ledger.Broken)}, "held, failed T1"},
		"more to come":      {true, deliver("c", verify.Pass), ""},
		"done":              {false, deliver("c", verify.Pass), "done"},
		"closed":            {false, append(deliver("c", verify.Pass), &ledger.RunClosed{}), ""},
	} {
		o := describe(t, c.active, c.events...)
		var got []string
		for _, n := range o.News(o.Items[0].run, c.active) {
			got = append(got, strings.TrimSpace(string(n.Occasion)+" "+n.ID))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAWorkflowsAlarmsAndObstaclesAreNews(t *testing.T) {
	stopped := func(code ledger.Code) ledger.Event {
		return &ledger.FlowEnded{Flow: "pr-2", Ending: ledger.StoppedShort, Obstacle: ledger.Reason{Code: code, Text: "why"}}
	}
	for name, c := range map[string]struct {
		event ledger.Event
		want  string
	}{
		"alarm":     {&ledger.RunNoted{Flow: "pr-2", Text: "why", Alarm: true}, "needs_user pr-2 why"},
		"note":      {&ledger.RunNoted{Flow: "pr-2", Text: "why"}, ""},
		"timeout":   {stopped("timeout"), "needs_user pr-2 why"},
		"cancelled": {stopped(ledger.UserCancelled), ""},
	} {
		events := append(deliver("c", verify.Pass), &ledger.FlowStarted{ID: "pr-2", Kind: "pr", Watches: true})
		before, after := describe(t, false, events...), describe(t, false, append(events, c.event)...)
		told := before.News(before.Items[0].run, false)[0].Key
		var got []string
		for _, n := range after.News(after.Items[0].run, false) {
			if n.Key != told {
				got = append(got, string(n.Occasion)+" "+n.ID+" "+n.Text)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestALongWaitIsTheSameNewsAfterEachTry(t *testing.T) {
	o := describe(t, true)
	key := func(until int64) string {
		o.LongWait = ledger.Reason{Code: ledger.Queued, Wait: ledger.Wait{Since: time.Unix(1, 0), Until: time.Unix(until, 0)}}
		news := o.News(o.Items[0].run, true)
		if len(news) != 1 || news[0].Occasion != OnHeld || news[0].Recurs {
			t.Fatalf("news: %+v", news)
		}
		return news[0].Key
	}
	if first, second := key(2000), key(4000); first != second {
		t.Errorf("%q became %q", first, second)
	}
}
