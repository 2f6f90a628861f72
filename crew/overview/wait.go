package overview

import (
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// longWait is how long a wait for a provider must be before it is worth telling the user.
const longWait = 30 * time.Minute

// longestWait returns the reason of the item whose wait for a provider is the longest, if that is long.
// It goes by the time of the next try and not by the clock, so it changes only when something is recorded.
func longestWait(items []Item) (why ledger.Reason) {
	length := func(r ledger.Reason) time.Duration { return r.Wait.Until.Sub(r.Wait.Since) }
	for _, it := range items {
		if length(it.Why) >= longWait && length(it.Why) > length(why) {
			why = it.Why
		}
	}
	return why
}

// Countdown says how long it is until a wait for a provider ends, as in "4m10s to go". It is empty if none is ahead.
func Countdown(why ledger.Reason, now time.Time) string {
	if !why.Wait.Until.After(now) {
		return ""
	}
	return text.Span(why.Wait.Until.Sub(now)) + " to go"
}
