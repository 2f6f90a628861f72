package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Occasion is a kind of news.
type Occasion string

// The occasions, most pressing first.
const (
	OnHeld      Occasion = "held"
	OnNeedsUser Occasion = "needs_user"
	OnFailed    Occasion = "failed"
	OnDone      Occasion = "done"
)

// News is something that a user who is away should hear of once. Its text is as it was written.
type News struct {
	Key    string // the same for as long as it is the same news
	Recurs bool   // once it has passed, the same key is news again

	Occasion        Occasion
	ID, Title, Text string // ID is empty for the whole run
	Next            []ledger.Action
}

// Told is the news that a user has heard: for each key, whether it recurs.
type Told map[string]bool

// Fresh returns the standing news that has not been told, and records it as told.
func (told Told) Fresh(standing []News) (fresh []News) {
	maps.DeleteFunc(told, func(key string, recurs bool) bool {
		return recurs && !slices.ContainsFunc(standing, func(n News) bool { return n.Key == key })
	})
	for _, n := range standing {
		if _, known := told[n.Key]; !known {
			fresh, told[n.Key] = append(fresh, n), n.Recurs
		}
	}
	return fresh
}

// News lists what stands now, most pressing first. What the user did themselves, such as a pause, is no news.
func (o Overview) News(run *ledger.Run, active bool) (all []News) {
	if why := o.Hold; run.Open() && why.Code != "" && why.Code != ledger.Paused {
		all = append(all, News{Key: "hold " + string(why.Code), Recurs: true, Occasion: OnHeld, Title: "the run is held", Text: why.Cause(), Next: why.Next()})
	}
	if why := o.LongWait; why.Code != "" {
		all = append(all, News{Key: fmt.Sprint("wait ", why.Wait.Since.Unix()), Occasion: OnHeld, Title: "the run waits for a provider", Text: why.Cause(), Next: why.Next()})
	}
	for _, it := range o.Items {
		if n, ok := it.news(); ok && run.Open() {
			all = append(all, n)
		}
	}
	for i, d := range run.Decisions {
		if f := run.Flow(d.Flow); d.Alarm && f != nil && f.End == nil {
			all = append(all, News{Key: fmt.Sprint("alarm ", i), Occasion: OnNeedsUser, ID: f.ID, Title: f.Title, Text: d.Text, Next: show(f.ID)})
		}
	}
	if n, ok := o.ending(run); ok && !active {
		all = append(all, n)
	}
	order := []Occasion{OnHeld, OnNeedsUser, OnFailed, OnDone}
	slices.SortStableFunc(all, func(a, b News) int { return slices.Index(order, a.Occasion) - slices.Index(order, b.Occasion) })
	return all
}

// offered reports whether a ticket that the user did not add themselves waits for their approval.
func offered(t *ledger.Ticket) bool {
	return t.State == ledger.Proposed && (t.Flow != "" || t.Resolves != nil || strings.HasPrefix(t.Source, approval.ClientSource))
}

func show(id string) []ledger.Action { return []ledger.Action{{Kind: ledger.ActionShow, Target: id}} }

func (it Item) news() (n News, ok bool) {
	n = News{Occasion: OnNeedsUser, ID: it.ID, Title: it.Title, Text: it.Why.Cause(), Next: it.Next}
	switch t := it.Ticket; {
	case t == nil && it.Phase == Stopped:
		n.Key, n.Text = fmt.Sprint("question ", it.ID, " ", len(it.Flow.Questions)), it.Flow.Asking().Text
	case t == nil && it.Flow.End != nil && it.Flow.End.Ending == ledger.Errored:
		n.Key, n.Occasion, n.Text = "failure "+it.ID, OnFailed, it.Flow.End.Summary
		n.Next = show(it.ID)
	case t == nil && it.Flow.End != nil && it.Flow.End.Obstacle.Code != "" && it.Flow.End.Obstacle.Code != ledger.UserCancelled:
		why := it.Flow.End.Obstacle
		n.Key, n.Text, n.Next = "failure "+it.ID, why.Cause(), append(show(it.ID), why.Next()...)
	case t == nil:
	case it.Phase == Stopped && it.Why.Code != ledger.Paused:
		n.Key = fmt.Sprint("stop ", t.ID, " ", t.Since.UnixNano())
		if t.State == ledger.Failed {
			n.Occasion = OnFailed
		}
	case it.Why.Code == ledger.TargetRed:
		n.Key, n.Recurs = "red target "+t.ID, true
	case offered(t):
		n.Key, n.Text = "approval "+t.Flow+" "+t.ID, "it waits for your approval"
	}
	return n, n.Key != ""
}

// ending is the news that the work has come to its end, if it has given something and more is not about to be approved.
func (o Overview) ending(run *ledger.Run) (n News, ok bool) {
	attempts, ended := 0, []*ledger.Flow(nil)
	for _, t := range run.Tickets {
		attempts += len(t.Attempts)
	}
	for _, f := range run.Flows {
		if f.End != nil && f.End.Ending != ledger.Errored && f.End.Obstacle.Code == "" {
			ended = append(ended, f)
		}
	}
	n = News{Key: fmt.Sprint("done ", attempts, " ", len(ended)), Occasion: OnDone, Title: "the work is done"}
	planned := slices.ContainsFunc(run.Tickets, offered)
	closedByUser := !run.Open() && slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return t.State != ledger.Reported })
	switch {
	case o.Hold.Code != "" || planned || closedByUser:
		return n, false
	case o.Counts.Delivered > 0:
		n.Text = fmt.Sprintf("%d of %s delivered", o.Counts.Delivered, text.Count(o.Counts.Tickets, "ticket"))
		if o.Counts.Landable > 0 {
			n.Next = []ledger.Action{{Kind: ledger.ActionDiff}, {Kind: ledger.ActionLand}}
		}
	case len(ended) > 0 && o.Counts.Tickets == 0:
		last := ended[len(ended)-1]
		n.ID, n.Title, n.Text = last.ID, last.Title, cmp.Or(last.End.Summary, string(last.End.Ending))
		n.Next = show(last.ID)
	}
	return n, n.Text != ""
}
