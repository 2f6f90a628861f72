// Package builtin names the agents that need no entry in the config. All else about them is in
// crew/internal/agent, which this layer cannot import; a test there keeps the two lists the same.
package builtin

import (
	"maps"
	"slices"
)

// TopEffort holds each agent's highest effort, or "" if it has no such setting.
var TopEffort = map[string]string{"claude": "max", "codex": "xhigh", "gemini": ""}

// Names returns the agents' names, sorted.
func Names() []string { return slices.Sorted(maps.Keys(TopEffort)) }
