package sched

import (
	"cmp"
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// judge gets a checked commit its verdict and assurance, or parks the ticket.
func (c *core) judge(t *ledger.Ticket, commit *ledger.Result) {
	a := t.Last()
	// Readers who have begun go on, though the config may have changed since.
	blind := a.Job(ledger.StageVerify) != nil
	panel := !blind && (t.Loop != nil || len(seated(a)) > 0 || cmp.Or(t.Verify, c.Run.Terms.Config.Verify) == tickets.Panel)
	switch {
	case a.Accepted:
		c.Add(&ledger.AttemptJudged{Ticket: t.ID, Attempt: a.N, Review: a.Review, Assurance: verify.SelfReviewed})
	case panel:
		c.deliberate(t, func(round int) []stage { return c.panel(t, round) })
	case verify.IsExempt(commit.Changes) && len(a.Facts()) == 0:
		c.Add(&ledger.AttemptJudged{Ticket: t.ID, Attempt: a.N, Assurance: verify.Exempt})
	default:
		c.deliberate(t, func(int) []stage { return c.verifier(t) })
	}
}

// stage is one reader's call in one round.
type stage struct {
	name ledger.Stage
	call *ledger.Call
}

// deliberate asks the readers round after round until their findings are settled.
// A blind verifier is a panel of one, which never disagrees with itself.
func (c *core) deliberate(t *ledger.Ticket, readers func(round int) []stage) {
	a := t.Last()
	assurance := verify.SameFamily
	for round := 0; ; round++ { // verify.Deliberate bounds the rounds
		stages := readers(round)
		if len(stages) == 0 {
			c.park(t, noVerifier(t))
			return
		}
		answered, failed := 0, ledger.Reason{}
		for _, s := range stages {
			res := c.await(t, s.name, ledger.JobSpec{
				Kind: ledger.JobAgent, Base: a.Base, Commit: a.ResultOf(ledger.StageCommit).Commit, Call: s.call,
			})
			if res == nil {
				continue
			}
			seat := a.Job(s.name).Last().Seat
			answered++
			if res.Fault != "" {
				failed = cmp.Or(failed, noVerdict(t, seat, res))
			} else if !c.wrote(t, served(seat, res)) {
				assurance = verify.CrossFamily
			}
		}
		// A loop reports on each reviewer, so there the others are heard out first.
		if failed.Code != "" && (t.Loop == nil || answered == len(stages)) {
			c.park(t, failed)
			return
		}
		if answered < len(stages) {
			return
		}
		switch out := verify.Deliberate(a.Readings()[:round+1]); {
		case out.Stuck:
			c.park(t, noMajority(t, out.Contested))
			return
		case !out.Again && out.Review.Unanswered(a.Facts()) != nil: // all failed it at first, and were then outvoted
			c.park(t, ledger.NewReason(ledger.NoVerdict, "there is no usable verdict: no reviewer answered for what the change did to the tests",
				on(t, ledger.ActionShow, ledger.ActionTell, ledger.ActionAccept)...))
			return
		case !out.Again:
			c.Add(&ledger.AttemptJudged{Ticket: t.ID, Attempt: a.N, Review: &out.Review, Assurance: assurance})
			return
		}
	}
}

func (c *core) verifier(t *ledger.Ticket) []stage {
	if j := t.Last().Job(ledger.StageVerify); j != nil {
		return []stage{{j.Stage, j.Call}}
	}
	seats := Verifiers(c.Run.Terms, c.Repo, func(s tickets.Seat) bool { return c.wrote(t, s) })
	if len(seats) == 0 {
		return nil
	}
	return []stage{{ledger.StageVerify, &ledger.Call{Role: tickets.RoleVerifier, Seats: seats}}}
}

// wrote reports whether a seat's family had a hand in the ticket's diff.
func (c *core) wrote(t *ledger.Ticket, seat tickets.Seat) bool {
	return slices.ContainsFunc(unmerged(t), func(a *ledger.Attempt) bool {
		writer := served(a.Seat, a.Outcome())
		if s := a.Job(ledger.StageWork).Call.Session; writer.Agent == "" && s != nil {
			writer.Agent = s.Agent // the user may have had its help
		}
		return writer.Agent != "" && a.Outcome().Wrote && SameFamily(c.Run.Terms, writer, seat)
	})
}

// panel returns every member's call for a round. Later rounds continue the
// member's conversation, and in a loop so do later attempts.
func (c *core) panel(t *ledger.Ticket, round int) (stages []stage) {
	for _, m := range c.members(t) {
		call := &ledger.Call{Role: tickets.RoleReviewer, Seats: []tickets.Seat{m.Seat}, Reader: m.Name, Round: round}
		jobs := t.Last().Checks()
		if t.Loop != nil {
			call.Timeout, call.Once, jobs = t.Loop.Timeout, true, nil
			for _, a := range t.Attempts {
				jobs = append(jobs, a.Jobs...)
			}
		}
		if m.Session != "" {
			call.Session = &ledger.Session{Agent: m.Seat.Agent, ID: m.Session}
		}
		for _, j := range jobs {
			if j.Call != nil && j.Call.Reader == m.Name && j.Result != nil && j.Result.Session != nil {
				call.Session = j.Result.Session
			}
		}
		stages = append(stages, stage{ledger.PanelStage(m.Name, round), call})
	}
	return stages
}

// members returns the panel as it was first seated, or seats it: a loop's own, else one reviewer a family.
func (c *core) members(t *ledger.Ticket) (members []ledger.Reviewer) {
	if t.Loop != nil {
		return t.Loop.Reviewers
	}
	if members = seated(t.Last()); len(members) > 0 {
		return members
	}
	for _, s := range OnePerFamily(c.Run.Terms, Allowed(c.Run.Terms.Config.SeatsFor(tickets.RoleReviewer), c.Run.Terms, c.Repo)) {
		members = append(members, ledger.Reviewer{Name: s.Agent, Seat: s})
	}
	return members
}

func seated(a *ledger.Attempt) (members []ledger.Reviewer) {
	for _, j := range a.Checks() {
		if j.Call != nil && j.Call.Reader != "" && j.Call.Round == 0 {
			members = append(members, ledger.Reviewer{Name: j.Call.Reader, Seat: j.Call.Seats[0]})
		}
	}
	return members
}
