package adapter

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Own is what a call takes from the user's own agent set-up.
type Own struct {
	Checkout string // the user's, where the rules for the project's files hold too
	Denials  []ledger.Denial
	Extras   []Extra // all of this agent's; those that are not Given must be turned off

	// For a sandbox, the paths that exist and that commands may not read, or not write.
	Hidden, Frozen []string

	Instructions []Instruction // for a worker, most important first
}

// Instruction is a nested or local file of instructions for agents.
type Instruction struct {
	Path  string // from the top of the project
	Text  string // empty for one that the worker is to read when it needs it
	Local bool   // it is not committed, so no worktree has it
}

// Given returns the extras of that part that the agent gets.
func (o Own) Given(part config.Inheritance) []Extra {
	return slices.DeleteFunc(slices.Clone(o.Extras), func(e Extra) bool { return !e.Given || e.Part != part })
}

// GetsHooks reports whether the agent gets hooks. The CLIs have one switch for them, so it is all or none.
func (o Own) GetsHooks() bool {
	return len(o.Given(config.InheritHooks)) > 0
}

// Scripts returns the project's scripts that the agent's hooks and servers run. They run outside any sandbox, so it must not edit them.
func (c Call) Scripts() (paths []string) {
	for _, e := range c.Own.Extras {
		for _, path := range slices.Sorted(maps.Keys(e.Scripts)) {
			if e.Given {
				paths = append(paths, filepath.Join(c.Dir, path))
			}
		}
	}
	return paths
}

// Denied returns the patterns of that kind.
func (o Own) Denied(kind ledger.DenialKind) (patterns []string) {
	for _, d := range o.Denials {
		if d.Kind == kind && !slices.Contains(patterns, d.Pattern) {
			patterns = append(patterns, d.Pattern)
		}
	}
	return patterns
}

// SearchLeaks reports whether a search of the worktree could quote a denied file. A rule sees a tool's arguments, and not what it finds.
func (c Call) SearchLeaks() bool {
	return c.Agent.Contained && len(c.Own.Denied(ledger.DenyRead)) > 0 || // a container's files are not searched for them
		slices.ContainsFunc(c.Own.Hidden, func(path string) bool { return strings.HasPrefix(path, c.Dir+"/") })
}

// Online reports whether the call may reach beyond this machine.
func (c Call) Online() bool { return c.Write && (c.Network || !c.Confined()) }
