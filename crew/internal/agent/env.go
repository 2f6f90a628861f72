package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
)

// WithoutGitHub returns env without GitHub tokens, known by their names or by
// the prefix that GitHub gives their values. The result is never nil, which to
// os/exec would mean the whole of this process's environment.
func WithoutGitHub(env []string) []string {
	return dropEnv(env, func(name, value string) bool {
		words := strings.Split(strings.ToUpper(name), "_")
		has := func(word string) bool { return slices.Contains(words, word) }
		return (has("GITHUB") || has("GH")) && (has("TOKEN") || has("PAT")) ||
			hasPrefix(value, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_")
	})
}

// owner returns the built-in agent whose family a variable belongs to, if any.
// Cloud credentials belong to none: Claude and Codex can both be served from a cloud.
func owner(name string) Protocol {
	switch {
	case hasPrefix(name, "ANTHROPIC_", "CLAUDE_", "CLAUDECODE"):
		return Claude
	case hasPrefix(name, "OPENAI_", "AZURE_OPENAI_", "CODEX_"):
		return Codex
	case hasPrefix(name, "GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_GENERATIVE_AI_"):
		return Gemini
	}
	return ""
}

// inherited are the marks of an enclosing agent, which foreman has when one started it.
var inherited = []string{
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT",
	"CODEX_THREAD_ID", "GEMINI_CLI", "GEMINI_CLI_IDE_SERVER_PORT", "GEMINI_CLI_IDE_WORKSPACE_PATH",
}

// envFor returns what an agent may see of env.
func envFor(f Protocol, env []string) []string {
	return dropEnv(WithoutGitHub(env), func(name, _ string) bool {
		family := owner(name)
		return f != Plain && (family != "" && family != f || slices.Contains(inherited, name))
	})
}

// sandboxDirs makes the folders that sandboxed commands may write, and returns
// the variables that send build tools there. The user's own caches stay
// read-only, so an agent cannot plant a result for the gates to find.
func (c Call) sandboxDirs() (vars []string, err error) {
	at := func(name, dir string) string { return name + "=" + filepath.Join(c.cache(), dir) }
	vars = []string{
		at("GOCACHE", "go-build"), at("GOLANGCI_LINT_CACHE", "golangci-lint"), at("STATICCHECK_CACHE", "staticcheck"),
		at("npm_config_cache", "npm"), at("PIP_CACHE_DIR", "pip"), at("UV_CACHE_DIR", "uv"), at("CCACHE_DIR", "ccache"),
	}
	vars = append(vars, "npm_config_update_notifier=false") // a blocked request can end the command
	if c.Write && c.Network {
		// Downloads need somewhere to go. Without a network, what setup fetched is read where it lies.
		vars = append(vars, at("GOMODCACHE", "go-mod"), "GOFLAGS="+strings.TrimSpace(environ.Get(c.Env, "GOFLAGS")+" -modcacherw"))
	}
	if !c.Write {
		// These are otherwise written into the tree.
		vars = append(vars, at("CARGO_TARGET_DIR", "cargo-target"), at("RUFF_CACHE_DIR", "ruff"),
			at("MYPY_CACHE_DIR", "mypy"), "PYTHONDONTWRITEBYTECODE=1")
	}
	return vars, os.MkdirAll(c.cache(), 0o700)
}

func dropEnv(env []string, drop func(name, value string) bool) []string {
	kept := make([]string, 0, len(env))
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); !drop(name, value) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// setEnv returns env with each NAME=value set. An empty value removes the name.
func setEnv(env []string, vars ...string) []string {
	for _, entry := range vars {
		name, value, _ := strings.Cut(entry, "=")
		env = dropEnv(env, func(other, _ string) bool { return other == name })
		if value != "" {
			env = append(env, entry)
		}
	}
	return env
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
