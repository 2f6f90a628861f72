package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// Digest sums the run up: outcomes, concerns, notes and cost. Why says why a ticket waits or has stopped.
func Digest(run *ledger.Run, why func(id string) ledger.Reason) []section.Section {
	return DigestOf(run, run.Tickets, why)
}

// DigestOf is Digest for some of the run's tickets.
func DigestOf(run *ledger.Run, chosen []*ledger.Ticket, why func(id string) ledger.Reason) []section.Section {
	outcomes := section.Section{Title: "Outcomes"}
	for _, t := range chosen {
		tone, line := section.Doubt, fmt.Sprintf("%s %s: %s", t.ID, t.State, t.Title)
		if t.State.Delivered() {
			tone = section.Good
		} else if t.State == ledger.Failed {
			tone = section.Bad
		}
		var verdicts []string
		for _, a := range delivered(t) {
			if t.State.Delivered() && a.Assurance != "" {
				verdicts = append(verdicts, strings.TrimPrefix(fmt.Sprintf("%s, %s", a.Verdict(), a.Assurance), ", "))
			}
		}
		if len(verdicts) > 0 {
			line += " (" + strings.Join(slices.Compact(verdicts), "; then ") + ")"
		}
		outcomes.Add(tone, why(t.ID).Text, "%s", line)
	}
	return section.Filled(outcomes, NotesOn(run, chosen), cost(run))
}

// Notes lists what deserves a look before the run lands.
func Notes(run *ledger.Run) section.Section { return NotesOn(run, run.Tickets) }

// RunNotes is the part of Notes that is about no one ticket.
func RunNotes(run *ledger.Run) section.Section { return NotesOn(run, nil) }

// TicketNotes is one ticket's part of Notes.
func TicketNotes(t *ledger.Ticket) (s section.Section) {
	for _, a := range delivered(t) {
		addNotes(&s, t, a)
	}
	return s
}

// NotesOn is Notes for some of the tickets.
func NotesOn(run *ledger.Run, chosen []*ledger.Ticket) section.Section {
	s := section.Section{Title: "Worth a look"}
	for _, d := range run.Decisions {
		if d.Alarm {
			s.Add(section.Bad, "", "%s", d.Text)
		}
	}
	if NoGates(run) {
		s.Add(section.Doubt, "", "no gates: the config names no command that builds or tests the work")
	}
	if j := run.BaselineJob(); j != nil && j.Result != nil && run.AllowRed {
		for _, g := range j.Result.Gates {
			if failing := g.Tests.Failing(); !g.Green() && g.Tests != nil {
				s.Add(section.Doubt, "", "%s is red at baseline, with %s excused", g.Command, text.Count(len(failing), "failing test"))
			} else if !g.Green() {
				s.Add(section.Doubt, "", "%s is red at baseline, and only advisory", g.Command)
			}
		}
	}
	for _, t := range chosen {
		s.Lines = append(s.Lines, TicketNotes(t).Lines...)
	}
	return s
}

// delivered returns the attempts whose work has yet to land, oldest first. With none,
// it returns the last attempt of a ticket that has landed or reported.
func delivered(t *ledger.Ticket) (attempts []*ledger.Attempt) {
	for _, d := range t.Deliveries {
		if d.Landable() && !t.Reverting {
			attempts = append(attempts, t.Attempt(d.Attempt))
		}
	}
	if attempts == nil && t.State.Delivered() && t.Last() != nil {
		return []*ledger.Attempt{t.Last()}
	}
	return attempts
}

func addNotes(s *section.Section, t *ledger.Ticket, a *ledger.Attempt) {
	if a.Status() == verify.DoneWithConcerns {
		s.Add(section.Doubt, text.Clip(report(a), 600), "%s: the worker has concerns", t.ID)
	}
	if r := a.Review; r != nil && r.Verdict != verify.Pass {
		if len(r.Findings) == 0 {
			s.Add(section.Doubt, text.Clip(r.Summary, 600), "%s: %s", t.ID, r.Verdict)
		}
		for _, f := range r.Findings {
			s.Add(section.Doubt, text.Clip(f.Reason, 600), "%s: a note on %s", t.ID, cmp.Or(f.Target, f.Key))
		}
	}
	for _, g := range a.FlakyGates() {
		var tests []string
		for _, test := range g.FlakyTests() {
			tests = append(tests, test.String())
		}
		s.Add(section.Doubt, text.List(tests, 5), "%s: %s is flaky, and passed only when it ran again", t.ID, g.Command)
	}
	addFacts(s, a, t.ID+": ")
	if taken := t.TakenIn(a); len(taken) > 0 {
		s.Add(section.Doubt, "", "%s: it took %s, outside the write set that you approved", t.ID, text.List(taken, 10))
	}
	for _, line := range flags(a).Lines {
		s.Add(section.Doubt, "", "%s: %s", t.ID, line.Text)
	}
	if proof := a.RedProof(); proof.Outcome == ledger.ProofPasses {
		s.Add(section.Doubt, "", "%s: its test %s", t.ID, proof)
	}
}

// UsageBySeat returns what each seat spent, in every role.
func UsageBySeat(run *ledger.Run) map[tickets.Seat]ledger.Usage {
	seats := map[tickets.Seat]ledger.Usage{}
	for _, j := range run.Jobs {
		for _, try := range j.Tries {
			if try.Result != nil && try.Result.Usage.Calls > 0 {
				seats[try.Seat] = seats[try.Seat].Plus(try.Result.Usage)
			}
		}
	}
	return seats
}

// Subscribed reports whether some of the run's dollars are API-equivalent: what a subscription's calls would have cost. Why says why a ticket waits or has stopped.
func Subscribed(run *ledger.Run) bool {
	return slices.ContainsFunc(run.Jobs, func(j *ledger.Job) bool {
		if j.Kind != ledger.JobAgent || j.Usage().USD == 0 {
			return false
		}
		a, _ := run.TermsOf(j).Agent(j.Last().Seat.Agent)
		return a.Billing == ledger.Subscription
	})
}

func cost(run *ledger.Run) section.Section {
	s := section.Section{Title: "Cost"}
	u := run.Usage
	if u.Calls == 0 {
		return s
	}
	seats := UsageBySeat(run)
	var lines []string
	for _, seat := range slices.SortedFunc(maps.Keys(seats), func(a, b tickets.Seat) int { return cmp.Compare(a.String(), b.String()) }) {
		lines = append(lines, fmt.Sprintf("%s: %s, cost %s, tokens %s", seat, text.Count(seats[seat].Calls, "call"), seats[seat].Cost(), seats[seat].Count()))
	}
	label := ""
	if Subscribed(run) {
		label = " (API-equivalent)"
	}
	s.Add(section.Plain, strings.Join(lines, "\n"), "%s, cost %s%s, tokens %s", text.Count(u.Calls, "call"), u.Cost(), label, u.Count())
	return s
}
