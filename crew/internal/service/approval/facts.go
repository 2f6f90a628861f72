package approval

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

// Fact is one part of a sheet. Its lines are safe for a terminal.
type Fact struct {
	Kind  Kind
	Lines []string
}

// Kind says what a fact is about. Its value is the fact's label.
type Kind string

// The kinds of fact on every sheet. A workflow may declare more.
const (
	Lead        Kind = "Lead"
	Environment Kind = "Environment"
	Notify      Kind = "Notify"
	Uncommitted Kind = "Uncommitted"
	Setup       Kind = "Setup"
	Teardown    Kind = "Teardown"
	Gates       Kind = "Gates"
	FinalGates  Kind = "Final gates"
	AlsoAllowed Kind = "Also allowed"
	CommitHooks Kind = "Commit hooks"
	CopiedIn    Kind = "Copied in"
	LinkedIn    Kind = "Linked in"
	Attached    Kind = "Attached"
	Network     Kind = "Network"
	Services    Kind = "Services"
	Verifier    Kind = "Verifier"
	LostTests   Kind = "Lost tests"
	Panel       Kind = "Panel"
	Landing     Kind = "Landing"
	Crew        Kind = "Crew"
	Agents      Kind = "Agents"
	Budget      Kind = "Budget"
	RedGates    Kind = "Red gates"
	Estimate    Kind = "Estimate"
)

const redGatesLine = "one that is red on the baseline becomes advisory"

// FactsUnder returns the facts as they will hold if the sheet is approved with those options.
func (s *Sheet) FactsUnder(how Options) []Fact {
	facts := slices.Clone(s.Facts)
	if how.ShareAll || how.AutoWiden {
		facts = append(slices.DeleteFunc(facts, isPathFact), s.pathFacts(how)...)
	}
	for i, f := range facts {
		switch {
		case f.Kind == Crew && how.OneAtATime:
			facts[i].Lines = []string{"one at a time, which is cheaper"}
		case f.Kind == Estimate && (how.OneAtATime || how.ShareAll):
			facts[i].Lines = s.estimate(how)
		}
	}
	if how.AllowRed && !s.redAllowed {
		facts = append(facts, Fact{RedGates, []string{redGatesLine}})
	}
	return facts
}

// Describe writes the sheet's facts: every command that could run, and who would be paid.
func (s *Sheet) Describe(repo *ledger.Repo, dirty []string) {
	c := s.Survey.Terms.Config
	s.describePlace(c)
	if s.Builds {
		s.describeCommands(c)
		s.Facts = append(s.Facts, s.pathFacts(Options{})...)
		s.describeChecks(c, repo)
	}
	if len(c.Roles.Lead) > 0 { // an MCP client may have chosen it
		s.AddFact(Lead, SeatList(c.Roles.Lead))
	}
	s.describeVariables(c)
	if c.Notify != "" {
		s.AddFact(Notify, Exact(c.Notify))
	}
	s.describeAgents(c, repo)
	if dirty = unseen(dirty); len(dirty) > 0 {
		s.AddFact(Uncommitted, text.List(dirty, 6)+" (agents will not see these)")
	}
	for i, w := range s.Warnings {
		s.Warnings[i] = text.Line(w)
	}
	for i, p := range s.Problems {
		s.Problems[i] = text.Plain(p)
	}
}

// AddFact adds a fact, unless it has no lines.
func (s *Sheet) AddFact(kind Kind, lines ...string) {
	if len(lines) > 0 {
		s.Facts = append(s.Facts, Fact{kind, lines})
	}
}

func (s *Sheet) describeCommands(c config.Config) {
	list := func(key string, items []string) (lines []string) {
		for _, item := range items {
			if item = Exact(item); slices.Contains(s.Survey.Proposed, key) {
				item += "   (proposed)"
			}
			lines = append(lines, item)
		}
		return lines
	}
	gates := list("gates", c.Gates)
	var attached []string
	for _, t := range s.Tickets {
		for _, g := range t.Gates {
			gates = append(gates, Exact(g)+"   (for "+t.ID+")")
		}
		for _, name := range t.Attach {
			attached = append(attached, Exact(name)+"   (for "+t.ID+")")
		}
	}
	if len(gates) == 0 {
		gates = []string{"no gates"}
	}
	s.AddFact(Setup, list("setup", c.Setup)...)
	s.AddFact(Gates, gates...)
	if s.redAllowed {
		s.AddFact(RedGates, redGatesLine)
	}
	s.AddFact(FinalGates, list("final_gates", c.FinalGates)...)
	s.AddFact(Teardown, list("teardown", c.Teardown)...)
	s.AddFact(AlsoAllowed, list("allow", c.Allow)...)
	if len(s.Survey.Hooks) > 0 {
		s.AddFact(CommitHooks, text.Line(strings.Join(s.Survey.Hooks, ", ")))
	}
	s.AddFact(CopiedIn, list("copy", c.Copy)...)
	if len(c.Services) > 0 && !c.Runner.Remote() {
		s.AddFact(Services, append([]string{"the gates may use ports " + strings.Trim(fmt.Sprint(c.Services), "[]")}, s.serviceReach(c)...)...)
	}
	s.AddFact(LinkedIn, list("", s.Survey.Linked)...)
	s.AddFact(Attached, attached...)
	s.describeOpenings(c)
}

func (s *Sheet) describeChecks(c config.Config, repo *ledger.Repo) {
	terms := &s.Survey.Terms
	readers := Verifiers(terms, repo)
	if c.Verify == tickets.Panel {
		readers = sched.Allowed(c.SeatsFor(tickets.RoleReviewer), terms, repo)
	}
	assurance := "cross-family"
	for _, t := range s.Tickets {
		for _, worker := range t.Seats {
			if t.Kind == tickets.Build && !slices.ContainsFunc(readers, func(r tickets.Seat) bool { return !sched.SameFamily(terms, r, worker) }) {
				assurance = "same-family: no other family can verify " + worker.Agent
			}
		}
	}
	switch {
	case len(readers) == 0:
		s.AddFact(Verifier, "none, so every ticket will wait for your accept")
	case len(s.Tickets) == 0:
		s.AddFact(Verifier, SeatList(readers))
	default:
		s.AddFact(Verifier, fmt.Sprintf("%s (%s, %s)", SeatList(readers), c.Verify, assurance))
	}
	if !c.ComparesTests() {
		s.AddFact(LostTests, "not measured (compare_tests is false)")
	}
	var panelled []string
	for _, t := range s.Tickets {
		if t.Verify == tickets.Panel && c.Verify != tickets.Panel {
			panelled = append(panelled, t.ID)
		}
	}
	if len(panelled) > 0 {
		panel := sched.Allowed(c.SeatsFor(tickets.RoleReviewer), terms, repo)
		s.AddFact(Panel, cmp.Or(SeatList(panel), "none")+"   (for "+strings.Join(panelled, ", ")+")")
	}
	if c.Review == config.ReviewCodex {
		s.AddFact(Landing, "Codex reviews the run branch first")
	}
	s.AddFact(Crew, fmt.Sprintf("%d at once", c.Crew))
}

// Verifiers returns every seat that could be a blind verifier: the role's, and those that would stand in for one of its families.
func Verifiers(terms *ledger.Terms, repo *ledger.Repo) []tickets.Seat {
	all := sched.Verifiers(terms, repo, func(tickets.Seat) bool { return false })
	for _, writer := range slices.Clone(all) {
		for _, seat := range sched.Verifiers(terms, repo, func(s tickets.Seat) bool { return sched.SameFamily(terms, s, writer) }) {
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
		seats = append(seats, sched.Allowed(c.Roles.Reviewer, &s.Survey.Terms, repo)...)
	}
	if c.Review == config.ReviewCodex {
		seats = append(seats, tickets.Seat{Agent: string(c.Review)})
	}
	var lines, unmetered []string
	var taking []ledger.Agent
	for _, a := range s.Survey.Terms.Agents {
		if !a.Custom && !slices.ContainsFunc(seats, func(seat tickets.Seat) bool { return seat.Agent == a.Name }) {
			continue
		}
		if !repo.May(a) {
			s.Consent = append(s.Consent, a)
			lines = append(lines, fmt.Sprintf("%s: stays out without consent (--consent %s); %s", a.Name, a.Name, Billing(a)))
			continue
		}
		line := a.Name + ": " + Billing(a) + "; " + s.confinement(a, c)
		if a.Custom {
			line = a.Name + ": runs " + ExactArgv(a.Command) + "; " + s.confinement(a, c)
		}
		lines, taking = append(lines, line), append(taking, a)
		if _, priced := c.PriceOf(tickets.Seat{Agent: a.Name}); !a.Metered && (!priced || !agent.CapabilitiesOf(a).ReportsActivity) {
			unmetered = append(unmetered, a.Name)
		}
	}
	s.AddFact(Agents, lines...)
	s.describeSetup(c, taking)
	s.describeBudget(unmetered)
}

func (s *Sheet) describeBudget(unmetered []string) {
	var bounds []string
	if s.Budget.USD > 0 {
		dollars := text.Dollars(s.Budget.USD)
		if len(unmetered) > 0 {
			dollars += ", which cannot meter " + strings.Join(unmetered, ", ")
		}
		for _, p := range s.Survey.Terms.Config.Prices {
			dollars += fmt.Sprintf("; %s is estimated at $%g input, $%g cached and $%g output a million tokens", p.Seat, p.Input, p.Cached, p.Output)
		}
		bounds = append(bounds, dollars)
	}
	if s.Budget.Tokens > 0 {
		bounds = append(bounds, fmt.Sprintf("%d tokens", s.Budget.Tokens))
	}
	line := cmp.Or(strings.Join(bounds, "; "), "none")
	if s.Budget != s.Survey.Terms.Config.Budget {
		line += "   (as set with foreman resume)"
	}
	s.AddFact(Budget, line)
}

// Billing says how an agent is paid for.
func Billing(a ledger.Agent) string {
	switch a.Billing {
	case ledger.Subscription:
		return "bills a subscription, so dollars are API-equivalent"
	case ledger.APIKey:
		return "bills an API key"
	}
	return "billing unknown"
}

// Exact shows a command so that nothing in it is hidden or can pass for another line.
func Exact(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

// ExactArgv is Exact for a command that is a list of words.
func ExactArgv(argv []string) string {
	words := make([]string, len(argv))
	for i, w := range argv {
		if words[i] = Exact(w); w == "" || words[i] == w && strings.ContainsAny(w, ` "'`) {
			words[i] = strconv.Quote(w)
		}
	}
	return strings.Join(words, " ")
}

// SeatList shows seats on one line.
func SeatList(seats []tickets.Seat) string { return text.Line(tickets.JoinSeats(seats, ", ")) }
