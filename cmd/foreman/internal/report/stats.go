package report

import (
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets"
)

// Stats is how each seat has done.
type Stats struct {
	Schema int          `json:"schema"`
	Seats  []SeatRecord `json:"seats"`
	Flaky  []FlakyTest  `json:"flaky"`
}

// FlakyTest is a test that has failed and then passed on the same tree. Suite and Name are empty if its gate's tests are not counted.
type FlakyTest struct {
	Gate  string    `json:"gate"`
	Suite string    `json:"suite"`
	Name  string    `json:"name"`
	Times int       `json:"times"`
	Last  time.Time `json:"last"`
}

// SeatRecord is one seat in one class. Each rate stands beside the size of its sample, and is null without one.
type SeatRecord struct {
	Seat          string        `json:"seat"`
	Class         tickets.Class `json:"class"`
	Tickets       int           `json:"tickets"`
	FirstTryRate  *float64      `json:"first_try_rate"`
	Claims        int           `json:"done_claims"`
	FalseDoneRate *float64      `json:"false_done_rate"`
	Integrated    int           `json:"integrated"`
	MedianSeconds *float64      `json:"median_seconds"`
	USDEach       *float64      `json:"usd_per_integrated"` // null unless every call reported its cost
}

// StatsOf describes the seats' records and the flaky tests.
func StatsOf(records []crew.Record, flaky []crew.FlakyTest) Stats {
	s := Stats{Schema: Schema, Seats: []SeatRecord{}, Flaky: []FlakyTest{}}
	for _, f := range flaky {
		s.Flaky = append(s.Flaky, FlakyTest{f.Gate, f.Test.Suite, f.Test.Name, f.Times, f.Last})
	}
	for _, r := range records {
		row := SeatRecord{
			Seat: r.Seat.String(), Class: r.Class, Tickets: r.Tickets, FirstTryRate: ratio(float64(r.FirstTry), r.Tickets),
			Claims: r.Claims, FalseDoneRate: ratio(float64(r.FalseClaims), r.Claims),
			Integrated: r.Integrated, MedianSeconds: orNull(r.Time.Seconds()),
		}
		if r.Usage.UnknownUSD == 0 {
			row.USDEach = ratio(r.Usage.USD, r.Integrated)
		}
		s.Seats = append(s.Seats, row)
	}
	return s
}

func ratio(part float64, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(part / float64(whole))
}
