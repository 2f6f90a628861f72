package approval

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Shell is the fact that names the tickets with an open shell of their own.
const Shell Kind = "Shell"

// bound is how far some of the sheet's tickets are confined.
type bound struct {
	shell   config.Shell
	network bool
	ids     []string
}

// bounds groups the tickets that write by their shell and network. With no such ticket it has the config's.
func (s *Sheet) bounds(c config.Config) (all []bound) {
	for _, t := range s.Tickets {
		if t.Kind == tickets.Scout {
			continue
		}
		own := c.For(t.Ticket)
		i := slices.IndexFunc(all, func(b bound) bool { return b.shell == own.Shell && b.network == own.Network })
		if i < 0 {
			i, all = len(all), append(all, bound{shell: own.Shell, network: own.Network})
		}
		all[i].ids = append(all[i].ids, t.ID)
	}
	if len(all) == 0 {
		return []bound{{shell: c.Shell, network: c.Network}}
	}
	return all
}

// confinement says what an agent's workers can reach. Where that differs between tickets, it names them.
func (s *Sheet) confinement(a ledger.Agent, c config.Config) string {
	var phrases []string
	ids := map[string][]string{}
	for _, b := range s.bounds(c) {
		phrase := agent.Confinement(a, b.shell, b.network)
		if !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
		ids[phrase] = append(ids[phrase], b.ids...)
	}
	for i, phrase := range phrases {
		if len(phrases) > 1 {
			phrases[i] = "for " + text.List(ids[phrase], 6) + ", " + phrase
		}
	}
	if s.Builds && slices.ContainsFunc(s.Survey.Setup.Extras, func(e agent.Extra) bool {
		return e.Agent == a.Name && !a.Custom && e.Given && e.Part != config.InheritSkills
	}) {
		phrases = append(phrases, "what it inherits is not confined")
	}
	return strings.Join(phrases, "; ")
}

// describeOpenings names the tickets that ask for more than the config gives.
func (s *Sheet) describeOpenings(c config.Config) {
	if c.Runner.Remote() { // a container is the same for all
		return
	}
	var online, open []string
	for _, b := range s.bounds(c) {
		if b.network && !c.Network {
			online = append(online, b.ids...)
		}
		if b.shell == config.Open && c.Shell != config.Open {
			open = append(open, b.ids...)
		}
	}
	if len(online) > 0 {
		s.AddFact(Network, "on for "+strings.Join(online, ", "))
	}
	if len(open) > 0 {
		s.AddFact(Shell, "open for "+strings.Join(open, ", ")+": any command, with your rights and your network")
	}
}

// serviceReach says which agents' sandboxes can reach the config's services.
func (s *Sheet) serviceReach(c config.Config) (lines []string) {
	offline := slices.ContainsFunc(s.bounds(c), func(b bound) bool { return b.shell != config.Open && !b.network })
	for _, a := range s.Survey.Terms.Agents {
		switch {
		case !a.Sandbox:
		case agent.CapabilitiesOf(a).ReachesServices || !offline:
			lines = append(lines, "so may "+a.Name+"'s sandbox")
		default:
			lines = append(lines, a.Name+"'s sandbox reaches them only for a ticket with `network: true` or `shell: open`")
		}
	}
	return lines
}
