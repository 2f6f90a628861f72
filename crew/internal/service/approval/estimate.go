package approval

import (
	"fmt"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// History is what each class of ticket has cost and taken in this repository.
type History map[tickets.Class]Totals

// Totals are sums over earlier tickets.
type Totals struct {
	Integrated int
	Usage      ledger.Usage
	Time       time.Duration
}

// minHistory is how many integrated tickets of a class an estimate needs.
const minHistory = 5

// estimate says what the sheet's tickets are likely to cost and take under those options. It is empty without tickets.
func (s *Sheet) estimate(how Options) []string {
	var usd float64
	metered, sample := true, map[tickets.Class]int{}
	took := map[string]time.Duration{}
	for _, t := range s.Tickets {
		like := s.history[t.Class]
		if like.Integrated < minHistory {
			return []string{fmt.Sprintf("none until %d %s tickets have been integrated here (%d so far)", minHistory, t.Class, like.Integrated)}
		}
		sample[t.Class], took[t.ID] = like.Integrated, like.Time/time.Duration(like.Integrated)
		usd += like.Usage.USD / float64(like.Integrated)
		metered = metered && like.Usage.UnknownUSD == 0
	}
	var total time.Duration
	for _, wave := range s.WavesUnder(how) {
		var longest, sum time.Duration
		for _, id := range wave {
			longest, sum = max(longest, took[id]), sum+took[id]
		}
		total += max(longest, sum/time.Duration(s.termsUnder(how).Config.Crew))
	}
	cost, n := "about "+text.Dollars(usd), 0
	if !metered && usd == 0 {
		cost = "cost unknown"
	} else if !metered {
		cost = "over " + text.Dollars(usd)
	}
	for _, count := range sample {
		n += count
	}
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s, about %s, going by %s", cost, total.Round(time.Second), text.Count(n, "earlier ticket"))}
}
