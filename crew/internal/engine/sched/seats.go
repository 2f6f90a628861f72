package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

const (
	// maxMisses is how many calls in a row may find no agent available.
	maxMisses = 5
	// lastChoiceFor is how long an agent that failed with no known reset is taken last.
	lastChoiceFor = 10 * time.Minute
	// clockSkew is the wait for a reset that by this clock has passed already. Without
	// it, all the misses allowed would be spent within a second.
	clockSkew = time.Minute
)

// Allowed keeps the seats whose agent was approved and, where it needs that, consented to.
func Allowed(seats []tickets.Seat, terms *ledger.Terms, repo *ledger.Repo) []tickets.Seat {
	return slices.DeleteFunc(slices.Clone(seats), func(s tickets.Seat) bool {
		a, ok := terms.Agent(s.Agent)
		return !ok || !repo.May(a)
	})
}

// SeatsFor returns who may take a ticket in a class. A class with nobody in it
// borrows from those above, never from those below.
func SeatsFor(t tickets.Ticket, class tickets.Class, terms *ledger.Terms, repo *ledger.Repo) []tickets.Seat {
	if !t.Seat.IsZero() {
		return Allowed([]tickets.Seat{t.Seat}, terms, repo)
	}
	for ok := true; ok; class, ok = class.Up() {
		if seats := Allowed(terms.Config.Seats.Of(class), terms, repo); len(seats) > 0 {
			return seats
		}
	}
	return nil
}

// SameFamily reports whether two agents are of one family. One that the terms do not know is a family of its own.
func SameFamily(terms *ledger.Terms, a, b string) bool {
	x, _ := terms.Agent(a)
	y, _ := terms.Agent(b)
	return cmp.Or(x.Family, a) == cmp.Or(y.Family, b)
}

// Verifiers returns the seats that may verify a diff. If a family that wrote none of it may be called,
// only such families are returned, so a usage limit there means waiting. Unless the user has named the
// verifiers, a family with no verifier's seat still counts, with its best remaining seat.
func Verifiers(terms *ledger.Terms, repo *ledger.Repo, wrote func(tickets.Seat) bool) []tickets.Seat {
	c := terms.Config
	ranks := [][]tickets.Seat{c.SeatsFor(tickets.RoleVerifier)}
	if len(c.Roles.Verifier) == 0 {
		// By default Gemini has a seat on the panel and in no class.
		panel := slices.DeleteFunc(slices.Clone(c.Roles.Reviewer), func(s tickets.Seat) bool { a, _ := terms.Agent(s.Agent); return a.Custom })
		ranks = append(ranks, c.Seats.Workhorse, c.Seats.Fast, panel)
	}
	for _, seats := range ranks {
		if fresh := slices.DeleteFunc(Allowed(seats, terms, repo), wrote); len(fresh) > 0 {
			return fresh
		}
	}
	return Allowed(ranks[0], terms, repo)
}

// missed returns the trailing tries that found their agent unavailable.
func missed(tries []ledger.Try) []ledger.Try {
	var misses []ledger.Try
	for _, try := range slices.Backward(tries) {
		if try.Result == nil || interrupted(try.Result.Fault) {
			continue
		}
		if !try.Result.Fault.Unavailable() {
			break
		}
		misses = append(misses, try)
	}
	return misses
}

// worthTrying drops the seats that have just failed with no reset to wait for.
// After too many misses in a row, none is.
func worthTrying(seats []tickets.Seat, tries []ledger.Try) []tickets.Seat {
	misses := missed(tries)
	if len(misses) >= maxMisses {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(seats), func(s tickets.Seat) bool {
		return slices.ContainsFunc(misses, func(m ledger.Try) bool {
			return m.Result.Resets.IsZero() && m.Seat.Agent == s.Agent &&
				(m.Result.Fault != ledger.BadModel || m.Seat.Model == s.Model)
		})
	})
}

// choose returns the available seat that ranks lowest, the first on a tie. When
// all are waiting for a reset it says so, and arranges to wake at the first.
func (c *core) choose(seats []tickets.Seat, rank func(tickets.Seat) int) (tickets.Seat, ledger.Reason) {
	var best tickets.Seat
	var bestRank int
	var first ledger.Downtime
	for _, s := range seats {
		n := rank(s)
		if down, ok := c.Repo.Downtime[s.Agent]; ok && down.Until.After(c.Now) {
			if first.Agent == "" || down.Until.Before(first.Until) {
				first = down
			}
			continue
		} else if ok && down.Until.IsZero() && c.Now.Before(down.Since.Add(lastChoiceFor)) {
			n += 1 << 20
		}
		if best.IsZero() || n < bestRank {
			best, bestRank = s, n
		}
	}
	if !best.IsZero() {
		return best, ledger.Reason{}
	}
	c.wakeAt(first.Until)
	return best, reason(cmp.Or(first.Reason.Code, ledger.UsageLimit), "%s is at its limit until %s; the work goes on by itself then",
		first.Agent, first.Until.Local().Format("Mon 2 Jan 15:04"))
}

// Availability returns what a try's result says of its agent that the repository does not know yet.
func Availability(repo *ledger.Repo, seat tickets.Seat, res *ledger.Result, now time.Time) []ledger.RepoEvent {
	down, wasDown := repo.Downtime[seat.Agent]
	switch {
	case res.Fault.Unavailable() && res.Fault != ledger.BadModel:
		if res.Resets.IsZero() && down.Until.After(now) {
			return nil
		}
		until := res.Resets
		if !until.IsZero() && !until.After(now) {
			until = now.Add(clockSkew)
		}
		return []ledger.RepoEvent{{Down: &ledger.Downtime{
			Agent: seat.Agent, Reason: ledger.Reason{Code: res.Fault, Text: res.Detail}, Since: now, Until: until,
		}}}
	case wasDown && res.Fault == "" && res.Usage.Calls > 0 && !down.Until.After(now):
		return []ledger.RepoEvent{{Up: seat.Agent}}
	}
	return nil
}

func sameModel(a, b tickets.Seat) bool { return a.Agent == b.Agent && a.Model == b.Model }
