package approval

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

func TestWhatTheSheetSaysOfConfinement(t *testing.T) {
	plain, online, open := tickets.Ticket{ID: "A"}, tickets.Ticket{ID: "B", Network: new(true)}, tickets.Ticket{ID: "C", Shell: "open"}
	setup := agent.Setup{
		Denials: []ledger.Denial{{Kind: ledger.DenyRead, Pattern: "**/.env", Agent: "claude", Source: "100%.json"}},
		Extras: []agent.Extra{
			{Agent: "codex", Part: config.InheritMCP, Name: "db", Command: "npx db\n--all", Source: "config.toml", Given: true},
			{Agent: "codex", Part: config.InheritHooks, Name: "Stop", Command: "say done"},
		},
	}
	for _, tc := range []struct {
		tickets []tickets.Ticket
		want    []string // those that start with ! must be absent
	}{
		{[]tickets.Ticket{plain}, []string{
			"no network; what it inherits is not confined", "reaches them only for a ticket with", "read **/.env   (100%.json)", "!cannot be held",
			"that the rule does not name, codex can still: read **/.env",
			`codex: MCP server db: "npx db\n--all"`, "codex: hooks Stop   (`inherit` lacks hooks)",
		}},
		{[]tickets.Ticket{online}, []string{"on for B", "network on", "!no network", "so may codex's sandbox"}},
		{[]tickets.Ticket{open}, []string{"open for C", "!no network", "codex cannot be held to: read **/.env"}},
		{[]tickets.Ticket{plain, online}, []string{"for A, sandbox: writes only its worktree and caches, no network; for B, sandbox"}},
	} {
		c := config.Default()
		c.Services, c.Seats.Fast = []int{5432}, []tickets.Seat{{Agent: "codex"}}
		s := &Sheet{Builds: true, Survey: &site.Survey{Setup: setup, Terms: ledger.Terms{Config: c, Agents: []ledger.Agent{{Name: "codex", Sandbox: true}}}}}
		for _, ticket := range tc.tickets {
			s.Tickets = append(s.Tickets, Ticket{Ticket: ticket})
		}
		s.Describe(&ledger.Repo{}, nil)
		for _, want := range tc.want {
			if word, not := strings.CutPrefix(want, "!"); strings.Contains(fmt.Sprint(s.Facts), word) == not {
				t.Errorf("want %q of %v", want, s.Facts)
			}
		}
	}
}
