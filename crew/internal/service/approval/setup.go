package approval

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// The facts about the user's own agent set-up.
const (
	Denied    Kind = "Denied"
	NotDenied Kind = "Not enforced"
	Inherited Kind = "Inherited"
	LeftOut   Kind = "Left out"
)

// describeSetup says what those agents get of the user's own set-up.
func (s *Sheet) describeSetup(c config.Config, agents []ledger.Agent) {
	shell := config.Confined
	if slices.ContainsFunc(s.bounds(c), func(b bound) bool { return b.shell == config.Open }) {
		shell = config.Open
	}
	for _, f := range SetupFacts(s.Survey, agents, shell) {
		if s.Builds || f.Kind == Denied || f.Kind == NotDenied { // only workers inherit
			s.AddFact(f.Kind, f.Lines...)
		}
	}
	for _, u := range s.Survey.Setup.Unreadable {
		if why := Unreadable(u.Source, u.Err); u.Denies {
			s.AddProblem(why)
		} else if why = text.Line(why); !slices.Contains(s.Warnings, why) {
			s.Warnings = append(s.Warnings, why)
		}
	}
}

// unseen returns the uncommitted files without those that agents get from the checkout all the same.
func unseen(dirty []string) []string {
	return slices.DeleteFunc(slices.Clone(dirty), func(file string) bool {
		return slices.Contains([]string{"CLAUDE.local.md", "settings.local.json"}, path.Base(file))
	})
}

// Unreadable says that an agent's settings file cannot be read.
func Unreadable(source string, err error) string {
	return fmt.Sprintf("%s cannot be read (%v), so its deny rules and servers are unknown; mend that file", source, err)
}

// SetupFacts returns the deny rules, where they do not hold, and what those agents' workers do and do not inherit. A fact may have no lines.
func SetupFacts(v *site.Survey, agents []ledger.Agent, shell config.Shell) []Fact {
	var denied, unheld, given, left grouped
	for _, d := range v.Setup.Denials {
		denied.add("%s   ("+literal(d.Source)+")", denial(d))
		for _, a := range agents {
			switch agent.Holds(a, shell, d) {
			case agent.NotHeld:
				unheld.add(a.Name+" cannot be held to: %s", denial(d))
			case agent.ToolsOnly:
				if agent.CapabilitiesOf(a).Confinable {
					unheld.add("with no sandbox, a command that "+a.Name+" runs can still: %s", denial(d))
				} else {
					unheld.add("a search outside its worktree, or a command that "+a.Name+" runs, can still: %s", denial(d))
				}
			case agent.ProjectOnly:
				unheld.add("outside the project, a command that "+a.Name+" runs can still: %s", denial(d))
			case agent.FoundOnly:
				unheld.add("for a file made during a call, or in a node_modules or .venv that the rule does not name, "+a.Name+" can still: %s", denial(d))
			case agent.Held:
			}
		}
	}
	var commands []string
	for _, e := range v.Setup.Extras {
		if !slices.ContainsFunc(agents, func(a ledger.Agent) bool { return a.Name == e.Agent && !a.Custom }) {
			continue
		}
		switch what := e.Agent + ": " + partNames[e.Part]; {
		case !e.Given:
			left.add(what+"s %s   ("+cmp.Or(e.Never, "`inherit` lacks "+string(e.Part))+")", Exact(e.Name))
		case e.Part == config.InheritSkills:
			given.add(what+"s %s", Exact(e.Name))
		default:
			note := Exact(e.Source)
			if e.Always {
				note += "; for every role, since " + e.Agent + " cannot be kept from it"
			}
			commands = append(commands, fmt.Sprintf("%s %s: %s   (%s)", what, Exact(e.Name), Exact(e.Command), note))
		}
	}
	return []Fact{{Denied, denied.lines()}, {NotDenied, unheld.lines()}, {Inherited, append(given.lines(), commands...)}, {LeftOut, left.lines()}}
}

var partNames = map[config.Inheritance]string{config.InheritSkills: "skill", config.InheritMCP: "MCP server", config.InheritHooks: "hook"}

func denial(d ledger.Denial) string {
	if d.Kind == ledger.DenyOther {
		return text.Line(d.Pattern)
	}
	return string(d.Kind) + " " + Exact(d.Pattern)
}

func literal(s string) string { return strings.ReplaceAll(Exact(s), "%", "%%") }

// grouped gathers items into lines. Each line has a format, with one %s for its items.
type grouped struct {
	formats []string
	items   map[string][]string
}

func (g *grouped) add(format, item string) {
	if g.items == nil {
		g.items = map[string][]string{}
	}
	if g.items[format] == nil {
		g.formats = append(g.formats, format)
	}
	if !slices.Contains(g.items[format], item) {
		g.items[format] = append(g.items[format], item)
	}
}

func (g *grouped) lines() (lines []string) {
	for _, format := range g.formats {
		lines = append(lines, fmt.Sprintf(format, text.List(g.items[format], 12)))
	}
	return lines
}
