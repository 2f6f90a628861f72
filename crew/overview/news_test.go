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
