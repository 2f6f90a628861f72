package crew

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// Record is how one seat has done in one class, over a repository's runs. A
// ticket counts for the seat that first had a real go at it, whoever finished it.
type Record struct {
	Seat  tickets.Seat
	Class tickets.Class

	Tickets    int // that were integrated, or failed at least once
	FirstTry   int // of those, integrated without a failure
	Integrated int

	Claims      int // attempts of this seat that said DONE, and that the checks judged
	FalseClaims int // of those, the ones that came back

	Time  time.Duration // the median, from a ticket's first dispatch to its integration
	Usage ledger.Usage  // of all roles on all those tickets, the ones that failed too

	times []time.Duration
}

// Stats returns the records of all seats that have worked in this repository, by class and then by seat.
func (c *Crew) Stats() ([]Record, error) {
	runs, err := c.Runs()
	var records []Record
	record := func(a *ledger.Attempt) *Record {
		i := slices.IndexFunc(records, func(r Record) bool { return r.Seat == a.Seat && r.Class == a.Class })
		if i < 0 {
			i, records = len(records), append(records, Record{Seat: a.Seat, Class: a.Class})
		}
		return &records[i]
	}
	for _, run := range runs {
		for _, t := range run.Tickets {
			tally(run, t, record)
		}
	}
	for i, r := range records {
		if slices.Sort(r.times); len(r.times) > 0 {
			records[i].Time = r.times[len(r.times)/2]
		}
	}
	slices.SortFunc(records, func(a, b Record) int {
		if a.Class.Below(b.Class) {
			return -1
		} else if b.Class.Below(a.Class) {
			return 1
		}
		return cmp.Compare(a.Seat.String(), b.Seat.String())
	})
	return records, err
}

func tally(run *ledger.Run, t *ledger.Ticket, record func(*ledger.Attempt) *Record) {
	var first *ledger.Attempt
	var integrated time.Time
	failed := false
	for _, a := range t.Attempts {
		if t.Kind != tickets.Build || a.Seat.IsZero() || a.Status() == "" || len(a.Job(ledger.StageWork).Tries) == 0 {
			continue // no worker had its chance
		}
		first = cmp.Or(first, a)
		at, counted := integratedAt(a), a.Counted && !sched.Blameless(run, t, a)
		if status := a.Status(); (status == verify.Done || status == verify.DoneWithConcerns) && (counted || !at.IsZero()) {
			r := record(a)
			if r.Claims++; counted {
				r.FalseClaims++
			}
		}
		if integrated.IsZero() {
			integrated, failed = at, failed || counted
		}
	}
	if integrated.IsZero() && !failed {
		return
	}
	r := record(first)
	r.Tickets, r.Usage = r.Tickets+1, r.Usage.Plus(t.Usage())
	if !integrated.IsZero() {
		r.Integrated, r.times = r.Integrated+1, append(r.times, max(integrated.Sub(first.Started), 0))
		if !failed {
			r.FirstTry++
		}
	}
}

func integratedAt(a *ledger.Attempt) time.Time {
	for _, j := range a.Jobs {
		if j.Kind == ledger.JobAdvance && j.Result != nil && j.Result.Fault == "" && len(j.Picks[0].Revert) == 0 {
			return j.Last().Ended
		}
	}
	return time.Time{}
}
