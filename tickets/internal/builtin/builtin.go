// Package builtin names the agents that need no entry in the config. All else about them is in
// crew/internal/agent, which this layer cannot import; a test there keeps the two lists the same.
package builtin

import (
	"maps"
	"slices"
)

// TopEffort holds each agent's highest effort, or "" if it has no such setting.
var TopEffort = map[string]string{"claude": "max", "codex": "xhigh", "gemini": "", "opencode": "", "qwen": ""}

// Reserved reports whether no configured agent may take a name. One named opencode or qwen
// replaces the built-in one, since configs had such agents before those were built in.
func Reserved(name string) bool { return name == "claude" || name == "codex" || name == "gemini" }

// Names returns the agents' names, sorted.
func Names() []string { return slices.Sorted(maps.Keys(TopEffort)) }
