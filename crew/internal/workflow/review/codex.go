package review

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Codex is the reviewing agent's name.
const Codex = "codex"

// Reserve is the percentage of the weekly allowance that a landing leaves to the user.
const Reserve = 10

// OptedOut returns the skip that an environment asks for, or nil. It must be a
// command's own: the scheduler has that of whichever command started it.
func OptedOut(env site.Env) *Result {
	for _, name := range []string{"FOREMAN_REVIEWS_DISABLED", "CLAUDE_REVIEWS_DISABLED"} {
		listed := strings.FieldsFunc(strings.ToLower(env.Get(name)), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		if slices.Contains(listed, Codex) {
			return new(Skip("Codex review is disabled by " + name))
		}
	}
	return nil
}

// Find returns Codex from a probe's answer, or why it is down.
func Find(found []agent.Found) (ledger.Agent, *Result) {
	if err := agent.CheckSeat(found, tickets.Seat{Agent: Codex}); err != nil {
		return ledger.Agent{}, new(down(ledger.Misconfigured, err.Error()))
	}
	codex := found[slices.IndexFunc(found, func(f agent.Found) bool { return f.Name == Codex })]
	if codex.NoReview != "" {
		return ledger.Agent{}, new(down(ledger.Misconfigured, codex.NoReview))
	}
	return codex.Agent, nil
}

// Short reads Codex's weekly allowance into the repository's journal, and returns
// the skip that it calls for before a landing, or nil if there is enough. Only a subscription has an allowance.
func Short(ctx context.Context, s *site.Site, codex ledger.Agent) (*Result, error) {
	if codex.Billing != ledger.Subscription {
		return nil, nil
	}
	week, err := agent.Allowance(ctx, codex, s.Env)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return new(Skip(fmt.Sprintf("Codex's weekly allowance is unknown (%v)", err))), nil
	case week == nil:
		return new(Skip("Codex's weekly allowance is unknown: the account reports none")), nil
	}
	err = s.Store.Record(ledger.RepoEvent{Allowance: &ledger.AgentAllowance{Agent: Codex, Allowance: *week}})
	if left := 100 - week.UsedPercent; left <= Reserve {
		return new(Skip(fmt.Sprintf("only %.0f%% of Codex's weekly allowance is left", max(left, 0)))), err
	}
	return nil, err
}
