package agent

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/acp"
	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Expect returns the agents that an image is taken to hold while nobody has looked: the configured ones,
// and the built-in ones that a seat names. If that makes none, it is the first built-in one.
func Expect(c config.Config) (found []Found) {
	seats := slices.Concat(c.Seats.Fast, c.Seats.Workhorse, c.Seats.Frontier, c.Roles.Lead, c.Roles.Verifier, c.Roles.Reviewer, c.Roles.Author,
		[]tickets.Seat{{Agent: string(c.Review)}})
	for _, b := range builtins {
		if slices.ContainsFunc(seats, func(s tickets.Seat) bool { return s.Agent == b.name }) && !replaced(b, c.Agents) {
			found = append(found, b.contained())
		}
	}
	for _, a := range c.Agents {
		found = append(found, containedCustom(a))
	}
	if len(found) == 0 {
		return []Found{builtins[0].contained()}
	}
	return found
}

// ProbeImage is Probe for a container, whose commands get env.
func ProbeImage(ctx context.Context, m adapter.Machine, env []string, custom []config.Agent) (found []Found) {
	for _, b := range builtins {
		if m.LookPath(env, b.name) != "" && !replaced(b, custom) {
			found = append(found, b.probeImage(ctx, m, env))
		}
	}
	for _, a := range custom {
		f := containedCustom(a)
		if f.Problem == "" && m.LookPath(env, f.Command[0]) == "" {
			f.Problem, f.Cure = "the image has no program "+text.Line(f.Command[0]), "install it there, or mend agents."+a.Name+".command in the config"
		}
		found = append(found, f)
	}
	return found
}

func replaced(b builtin, custom []config.Agent) bool {
	return slices.ContainsFunc(custom, func(a config.Agent) bool { return a.Name == b.name })
}

func (b builtin) contained() Found {
	return checkContainable(Found{LoggedIn: true, Agent: ledger.Agent{
		Name: b.name, Family: b.family, Command: []string{b.name}, Metered: b.adapter.Capabilities().ReportsCost, Consent: b.consent, Contained: true,
	}})
}

// checkContainable gives an agent a problem if it cannot run in an image.
func checkContainable(f Found) Found {
	if CapabilitiesOf(f.Agent).NeedsForeman {
		f.Problem, f.Cure = f.Name+" cannot run in a container: "+acp.ErrContained.Error(), "seat another agent, or set `runner: local`"
	}
	return f
}

func containedCustom(a config.Agent) Found {
	f := findCustom(a, nil) // for its family; this machine's programs do not matter
	if f.Contained = true; len(a.Command) == 0 {
		return f
	}
	f.Command, f.LoggedIn, f.Problem, f.Cure = slices.Clone(a.Command), true, "", ""
	// From the workspace, a worker could rewrite its own verifier.
	if program := a.Command[0]; strings.Contains(program, "/") && !path.IsAbs(program) {
		f.Problem, f.Cure = "the program "+text.Line(program)+" is in your checkout, and not in the image", "install it there, and give its path there in agents."+a.Name+".command"
	}
	return checkContainable(f)
}

func (b builtin) probeImage(ctx context.Context, m adapter.Machine, env []string) Found {
	f := b.contained()
	if f.Problem != "" {
		return f
	}
	cli := adapter.CLI{Machine: m, Argv: f.Command, Env: envFor(f.Agent, env)}
	has, err := b.askFeatures(ctx, cli)
	if err != nil {
		f.Problem, f.Cure = fmt.Sprintf("%s does not start in the image: %v", b.name, err), "install it there again with `"+b.install()+"`"
		return f
	}
	account := b.adapter.Account(ctx, cli)
	b.describe(&f, has, adapter.Account{LoggedIn: account.LoggedIn, Billing: account.Billing, Models: account.Models, Hidden: account.Hidden}) // its own sandbox is not used
	if !f.LoggedIn {
		f.Notes = append(f.Notes, "your own login does not reach the image: name a key under `env` in the config, or put one in the cluster's Secret")
	}
	return f
}
