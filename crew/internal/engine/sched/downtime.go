package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

const (
	// An outage is tried again after firstBackoff, and then after twice as long each time, up to maxBackoff.
	firstBackoff = 30 * time.Second
	maxBackoff   = 15 * time.Minute
	// maxMisses is how many calls in a row may find no agent available: in an outage, about a day's worth.
	maxMisses = 100
	// clockSkew is the wait for a reset that by this clock has passed already.
	clockSkew = time.Minute
	// lastChoiceFor is how long an agent with a fault of its account is taken last.
	lastChoiceFor = 10 * time.Minute
)

// What is added to the rank of a seat that may well fail again.
const doubtful = 1 << 20

// Availability returns what a try's result says of its seat that the repository does not know yet.
func Availability(repo *ledger.Repo, seat tickets.Seat, res *ledger.Result, now time.Time) []ledger.RepoEvent {
	if res.Fault == "" && res.Usage.Calls > 0 {
		return Answered(repo, seat, now)
	}
	if !res.Fault.Unavailable() || res.Fault == ledger.BadModel {
		return nil
	}
	down := ledger.Downtime{Agent: seat.Agent, Reason: ledger.Reason{Code: res.Fault, Text: res.Detail}, Since: now}
	if res.OnlyModel {
		down = down.ForModelOf(seat, res.Family)
	}
	known, wasDown := repo.Downtime[down.Name()]
	switch {
	case res.Resets.After(now):
		down.Until = res.Resets
	case known.Until.After(now):
		return nil // the rest of the crew met the same trouble
	case !res.Resets.IsZero():
		down.Until = now.Add(clockSkew)
	case res.Fault.Passing():
		if wasDown && known.Misses > 0 && known.Lasts(now) {
			down.Since, down.Misses = known.Since, known.Misses
		}
		down.Until = now.Add(min(firstBackoff<<min(down.Misses, 10), maxBackoff))
		down.Misses++
	}
	return []ledger.RepoEvent{{Down: &down}}
}

// Answered ends the downtimes that a seat has disproved by answering. Those that are to last beyond the given time stay.
func Answered(repo *ledger.Repo, seat tickets.Seat, at time.Time) (events []ledger.RepoEvent) {
	for _, down := range repo.DowntimeOf(seat) {
		if !down.Until.After(at) && !down.Since.After(at) {
			events = append(events, ledger.RepoEvent{Up: down.Name()})
		}
	}
	return events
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

// waitsOut reports whether an outage, or a limit with no known reset, is waited for.
func waitsOut(terms *ledger.Terms) bool { return terms.Config.Outages != config.OutagesStop }

// worthTrying drops the seats that have just failed in a way that is not waited for.
// After too many misses in a row, none is left.
func worthTrying(seats []tickets.Seat, tries []ledger.Try, terms *ledger.Terms) []tickets.Seat {
	misses := missed(tries)
	if len(misses) >= maxMisses {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(seats), func(s tickets.Seat) bool {
		return slices.ContainsFunc(misses, func(m ledger.Try) bool {
			res := m.Result
			if !res.Resets.IsZero() || res.Fault.Passing() && waitsOut(terms) {
				return false
			}
			return m.Seat.Agent == s.Agent && (res.Fault != ledger.BadModel && !res.OnlyModel || m.Seat.Model == s.Model)
		})
	})
}

// choose returns the available seat that ranks lowest, the first on a tie, and takes it that the caller starts
// a call there. When none is available it says why, and arranges to wake when the first may be.
// A patient call keeps to the backoff of an outage; any other waits only for a known reset.
func (c *core) choose(seats []tickets.Seat, patient bool, rank func(tickets.Seat) int) (tickets.Seat, ledger.Reason) {
	var best tickets.Seat
	var bestRank int
	var first ledger.Downtime
	for _, s := range seats {
		n, holding := rank(s), ledger.Downtime{}
		for _, down := range c.Repo.DowntimeOf(s) {
			switch backoff := down.Misses > 0; {
			case !down.Lasts(c.Now):
			case !backoff && down.Until.IsZero():
				if c.Now.Before(down.Since.Add(lastChoiceFor)) {
					n += doubtful
				}
			case backoff && !patient:
				n += doubtful
			case (down.Until.After(c.Now) || c.probed(down)) && down.Until.After(holding.Until):
				holding = down
			}
		}
		switch {
		case holding.Agent == "":
			if best.IsZero() || n < bestRank {
				best, bestRank = s, n
			}
		case first.Agent == "" || holding.Until.Before(first.Until):
			first = holding
		}
	}
	if !best.IsZero() {
		c.chosen = append(c.chosen, best)
		return best, ledger.Reason{}
	}
	for _, s := range seats {
		for _, down := range c.Repo.DowntimeOf(s) {
			if down.Until.After(c.Now) {
				c.wakeAt(down.Until)
			}
		}
	}
	return best, c.waitingFor(first)
}

// probed reports whether a call is finding out if an outage is over. The others wait for its news.
func (c *core) probed(down ledger.Downtime) bool {
	return slices.ContainsFunc(c.chosen, down.Covers) || slices.ContainsFunc(c.Run.Jobs, func(j *ledger.Job) bool {
		return j.Running() && down.Covers(j.Last().Seat) && !j.Last().Started.Before(down.Until)
	})
}

func (c *core) waitingFor(down ledger.Downtime) ledger.Reason {
	code := cmp.Or(down.Reason.Code, ledger.UsageLimit)
	why := reason(code, "%s is at its limit until %s; the work goes on by itself then", down.Name(), down.Until.Local().Format("Mon 2 Jan 15:04"))
	switch trouble := down.Name() + " " + troubles[code]; {
	case down.Misses == 0:
	case down.Until.After(c.Now):
		why = reason(code, "%s; foreman tries again at %s", trouble, down.Until.Local().Format(time.TimeOnly))
	default:
		why = reason(code, "%s; one call is finding out whether that is over", trouble)
	}
	why.Wait = ledger.Wait{Since: down.Since, Until: down.Until}
	return why
}

// StoppedByAgent reports whether a ticket needs the user only because of an account, an installation or a provider.
func StoppedByAgent(t *ledger.Ticket) bool {
	return t.State == ledger.NeedsUser && t.Reason.Code.Unavailable()
}

// Underway reports whether a ticket is moving, or will be again after a resume. A workflow waits for such a ticket.
func Underway(t *ledger.Ticket) bool { return t.State.Moving() || StoppedByAgent(t) }

// AwaitsResume reports whether a workflow has asked a question that a resume answers.
func AwaitsResume(f *ledger.Flow) bool { return f.Asking() != nil && f.Asking().Resume != "" }

// restartStoppedByAgents retries every ticket and workflow that an account, an installation or a provider has stopped.
func restartStoppedByAgents(tx *ledger.Tx) {
	for _, f := range tx.Run.Flows {
		if AwaitsResume(f) {
			tx.Add(&ledger.FlowAnswered{Flow: f.ID, Answer: f.Asking().Resume})
		}
	}
	for _, t := range tx.Run.Tickets {
		if StoppedByAgent(t) {
			_ = Retry(tx, t.ID, RetryMode{}) // one that cannot be retried now stays as it is, and says why
		}
	}
}

// maxFull is how often, since the counts last restarted, an attempt may fill its conversations and be continued.
const maxFull = 2

// afterFull continues work whose new conversation filled up too. One that was full from the start will be so again.
func (c *core) afterFull(t *ledger.Ticket, res *ledger.Result) {
	why := ledger.Reason{Code: ledger.ContextFull, Text: withDetail("it does not fit in the model's context", res.Detail)}
	if res.Wrote && uncountedEndings(t, ledger.ContextFull) < maxFull {
		c.requeue(t, why)
		return
	}
	c.end(t, why, false)
	c.park(t, advise(why, ledger.Action{Kind: ledger.ActionEdit, Target: t.ID, Goal: "make the ticket smaller"},
		ledger.Action{Kind: ledger.ActionRetry, Target: t.ID}))
}
