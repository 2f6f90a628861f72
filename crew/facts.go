package crew

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// describe writes the sheet's facts: every command that could run, and who would be paid.
func (s *Sheet) describe(repo *ledger.Repo, dirty []string) {
	c := s.survey.Terms.Config
	if s.builds {
		s.describeCommands(c)
		s.describeChecks(c, repo)
	}
	if len(c.Roles.Lead) > 0 { // an MCP client may have chosen it
		s.fact("Lead", seatList(c.Roles.Lead))
	}
	var env []string
	for _, v := range c.Env {
		env = append(env, exact(v.Name+"="+v.Value))
	}
	s.fact("Environment", env...)
	s.describeAgents(c, repo)
	if len(dirty) > 0 {
		s.fact("Uncommitted", some(dirty)+" (agents will not see these)")
	}
	for i, w := range s.Warnings {
		s.Warnings[i] = text.Line(w)
	}
	for i, p := range s.Problems {
		s.Problems[i] = text.Plain(p)
	}
}

func (s *Sheet) fact(label string, lines ...string) {
	if len(lines) > 0 {
		s.Facts = append(s.Facts, Fact{label, lines})
	}
}

func (s *Sheet) describeCommands(c config.Config) {
	list := func(key string, items []string) (lines []string) {
		for _, item := range items {
			if item = exact(item); slices.Contains(s.survey.Proposed, key) {
				item += "   (proposed)"
			}
			lines = append(lines, item)
		}
		return lines
	}
	gates := list("gates", c.Gates)
	var attached, online []string
	for _, t := range s.Tickets {
		for _, g := range t.Gates {
			gates = append(gates, exact(g)+"   (for "+t.ID+")")
		}
		for _, name := range t.Attach {
			attached = append(attached, exact(name)+"   (for "+t.ID+")")
		}
		if t.Network != nil && *t.Network && !c.Network {
			online = append(online, t.ID)
		}
	}
	if len(gates) == 0 {
		gates = []string{"no gates"}
	}
	s.fact("Setup", list("setup", c.Setup)...)
	s.fact("Gates", gates...)
	s.fact("Final gates", list("final_gates", c.FinalGates)...)
	s.fact("Also allowed", list("allow", c.Allow)...)
	if len(s.survey.Hooks) > 0 {
		s.fact("Commit hooks", text.Line(strings.Join(s.survey.Hooks, ", ")))
	}
	s.fact("Copied in", list("copy", c.Copy)...)
	s.fact("Attached", attached...)
	if len(online) > 0 {
		s.fact("Network", "on for "+strings.Join(online, ", "))
	}
}

func (s *Sheet) describeChecks(c config.Config, repo *ledger.Repo) {
	terms := &s.survey.Terms
	readers := verifiers(terms, repo)
	if c.Verify == tickets.Panel {
		readers = sched.Allowed(c.SeatsFor(tickets.RoleReviewer), terms, repo)
	}
	assurance := "cross-family"
	for _, t := range s.Tickets {
		for _, worker := range t.Seats {
			if t.Kind == tickets.Build && !slices.ContainsFunc(readers, func(r tickets.Seat) bool { return !sched.Kin(terms, r.Agent, worker.Agent) }) {
				assurance = "same-family: no other family can verify " + worker.Agent
			}
		}
	}
	switch {
	case len(readers) == 0:
		s.fact("Verifier", "none, so every ticket will wait for your accept")
	case len(s.Tickets) == 0:
		s.fact("Verifier", seatList(readers))
	default:
		s.fact("Verifier", fmt.Sprintf("%s (%s, %s)", seatList(readers), c.Verify, assurance))
	}
	var panelled []string
	for _, t := range s.Tickets {
		if t.Verify == tickets.Panel && c.Verify != tickets.Panel {
			panelled = append(panelled, t.ID)
		}
	}
	if len(panelled) > 0 {
		panel := sched.Allowed(c.SeatsFor(tickets.RoleReviewer), terms, repo)
		s.fact("Panel", cmp.Or(seatList(panel), "none")+"   (for "+strings.Join(panelled, ", ")+")")
	}
	if c.Review == config.ReviewCodex {
		s.fact("Landing", "Codex reviews the run branch first")
	}
	s.fact("Crew", fmt.Sprintf("%d at once", c.Crew))
}

// verifiers returns every seat that could be a blind verifier: the role's, and those that would stand in for one of its families.
func verifiers(terms *ledger.Terms, repo *ledger.Repo) []tickets.Seat {
	all := sched.Verifiers(terms, repo, func(tickets.Seat) bool { return false })
	for _, writer := range slices.Clone(all) {
		for _, seat := range sched.Verifiers(terms, repo, func(s tickets.Seat) bool { return sched.Kin(terms, s.Agent, writer.Agent) }) {
			if !slices.Contains(all, seat) {
				all = append(all, seat)
			}
		}
	}
	return all
}

// describeAgents lists each agent that has a seat anywhere: any class may be reached by escalation.
func (s *Sheet) describeAgents(c config.Config, repo *ledger.Repo) {
	seats := slices.Concat(c.Seats.Fast, c.Seats.Workhorse, c.Seats.Frontier, c.Roles.Lead, c.Roles.Verifier, c.Roles.Author)
	panel := c.Verify == tickets.Panel || len(s.Tickets) == 0
	for _, t := range s.Tickets {
		seats, panel = append(seats, t.Seat), panel || t.Verify == tickets.Panel
	}
	if panel {
		seats = append(seats, c.Roles.Reviewer...)
	} else if len(c.Roles.Verifier) == 0 { // one of them verifies a diff that all the other families had a hand in
		seats = append(seats, sched.Allowed(c.Roles.Reviewer, &s.survey.Terms, repo)...)
	}
	if c.Review == config.ReviewCodex {
		seats = append(seats, tickets.Seat{Agent: string(c.Review)})
	}
	var lines, unmetered []string
	for _, a := range s.survey.Terms.Agents {
		if !a.Custom && !slices.ContainsFunc(seats, func(seat tickets.Seat) bool { return seat.Agent == a.Name }) {
			continue
		}
		if !repo.May(a) {
			s.Consent = append(s.Consent, a)
			lines = append(lines, fmt.Sprintf("%s: stays out without consent (--consent %s); %s", a.Name, a.Name, billing(a)))
			continue
		}
		line := a.Name + ": " + billing(a) + "; " + agent.Confinement(a, c.Shell, c.Network)
		if a.Custom {
			line = a.Name + ": runs " + exactArgv(a.Command) + "; " + agent.Confinement(a, c.Shell, c.Network)
		}
		if lines = append(lines, line); !a.Metered {
			unmetered = append(unmetered, a.Name)
		}
	}
	s.fact("Agents", lines...)
	var bounds []string
	if c.Budget.USD > 0 {
		if bounds = append(bounds, text.Dollars(c.Budget.USD)); len(unmetered) > 0 {
			bounds[0] += ", which cannot meter " + strings.Join(unmetered, ", ")
		}
	}
	if c.Budget.Tokens > 0 {
		bounds = append(bounds, fmt.Sprintf("%d tokens", c.Budget.Tokens))
	}
	s.fact("Budget", cmp.Or(strings.Join(bounds, "; "), "none"))
}

func billing(a ledger.Agent) string {
	switch a.Billing {
	case ledger.Subscription:
		return "bills a subscription, so dollars are API-equivalent"
	case ledger.APIKey:
		return "bills an API key"
	}
	return "billing unknown"
}

// exact shows a command so that nothing in it is hidden or can pass for another line.
func exact(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

func exactArgv(argv []string) string {
	words := make([]string, len(argv))
	for i, w := range argv {
		if words[i] = exact(w); w == "" || words[i] == w && strings.ContainsAny(w, ` "'`) {
			words[i] = strconv.Quote(w)
		}
	}
	return strings.Join(words, " ")
}

func seatList(seats []tickets.Seat) string { return text.Line(tickets.JoinSeats(seats, ", ")) }

func some(items []string) string { return text.List(items, 6) }
