package agent

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
)

// WithoutGitHub returns env without GitHub tokens, known by their names or by
// the prefix that GitHub gives their values. The result is never nil, which to
// os/exec would mean the whole of this process's environment.
func WithoutGitHub(env []string) []string {
	return environ.Without(env, func(name, value string) bool {
		words := strings.Split(strings.ToUpper(name), "_")
		has := func(word string) bool { return slices.Contains(words, word) }
		return (has("GITHUB") || has("GH")) && (has("TOKEN") || has("PAT")) ||
			hasPrefix(value, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_")
	})
}

// envFor returns what an agent may see of env. A built-in agent gets no other
// family's variables unless it serves them all, nor the marks of an agent that started foreman.
func envFor(a ledger.Agent, env []string) []string {
	env = WithoutGitHub(env)
	if a.Custom || !IsBuiltIn(a.Name) {
		return env
	}
	return environ.Without(env, func(name, _ string) bool {
		return slices.ContainsFunc(builtins, func(b builtin) bool {
			return b.name != a.Name && !builtinNamed(a.Name).anyModel() && hasPrefix(name, b.vars...) || slices.Contains(b.marks, name)
		})
	})
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
