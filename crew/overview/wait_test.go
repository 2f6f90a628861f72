package overview

import (
	"testing"
	"time"

	"github.com/foreman/foreman/ledger"
)

func TestWaits(t *testing.T) {
	began := time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)
	waiting := func(d time.Duration) Item {
		return Item{Why: ledger.Reason{Code: ledger.Outage, Wait: ledger.Wait{Since: began, Until: began.Add(d)}}}
	}
	short, long := waiting(29*time.Minute), waiting(2*time.Hour)
	if why := longestWait([]Item{{}, short}); why.Code != "" {
		t.Errorf("%v is long", why)
	}
	if why := longestWait([]Item{short, long, waiting(time.Hour)}); why != long.Why {
		t.Errorf("the longest is %v", why)
	}
	if ahead, over := Countdown(short.Why, began), Countdown(short.Why, began.Add(time.Hour)); ahead != "29m00s to go" || over != "" {
		t.Errorf("the countdown is %q, and then %q", ahead, over)
	}
}
