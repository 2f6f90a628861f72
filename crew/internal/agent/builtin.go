package agent

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/agent/acp"
	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/claude"
	"github.com/foreman/foreman/crew/internal/agent/codex"
	"github.com/foreman/foreman/crew/internal/agent/gemini"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// builtin is an agent that needs no entry in the config. Its name is also that of its program and its protocol.
type builtin struct {
	name     string
	adapter  adapter.Prober
	family   string // empty for one that serves the models of any family
	npm      string
	tested   [2]string       // the oldest and the newest version that the real-CLI tests have passed on
	consent  bool            // it bills another account
	fallback bool            // by default it takes tickets only if no earlier agent is installed
	seats    [3]tickets.Seat // fast, workhorse, frontier
	tiers    [3][]string     // for those classes, words in the names of models that fit; it needs the account's list
	models   []string        // how the names of its models begin
	vars     []string        // how the names of its family's variables begin
	marks    []string        // variables that it sets for the commands that it runs
}

// builtins has one row for each agent. Cloud credentials are in no row's vars,
// since several agents can be served from one cloud.
var builtins = []builtin{
	{
		name: "claude", adapter: claude.Adapter{}, family: "anthropic", npm: "@anthropic-ai/claude-code",
		seats: [3]tickets.Seat{
			{Agent: "claude", Model: "haiku", Effort: "low"},
			{Agent: "claude", Model: "sonnet"},
			{Agent: "claude", Model: "opus", Effort: "high"},
		},
		tested: [2]string{"2.1.328", "2.1.358"},
		models: []string{"claude", "opus", "sonnet", "haiku"},
		vars:   []string{"ANTHROPIC_", "CLAUDE_", "CLAUDECODE"},
		marks:  []string{"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT"},
	},
	{
		name: "codex", adapter: codex.Adapter{}, family: "openai", npm: "@openai/codex", consent: true,
		seats:  [3]tickets.Seat{{Agent: "codex", Effort: "low"}, {Agent: "codex"}, {Agent: "codex", Effort: "high"}},
		tiers:  [3][]string{{"luna", "mini"}, {"sol"}, {"astra"}},
		tested: [2]string{"0.169.0", "0.177.3"},
		models: []string{"gpt", "codex", "o1", "o3", "o4"},
		vars:   []string{"OPENAI_", "AZURE_OPENAI_", "CODEX_"},
		marks:  []string{"CODEX_THREAD_ID"},
	},
	{
		name: "gemini", adapter: gemini.Adapter{}, family: "google", npm: "@google/gemini-cli", consent: true, fallback: true,
		seats:  [3]tickets.Seat{{Agent: "gemini", Model: "flash"}, {Agent: "gemini"}, {Agent: "gemini", Model: "pro"}},
		tested: [2]string{"0.61.0", "0.72.0"},
		models: []string{"gemini", "flash"},
		vars:   []string{"GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_GENERATIVE_AI_"},
		marks:  []string{"GEMINI_CLI", "GEMINI_CLI_IDE_SERVER_PORT", "GEMINI_CLI_IDE_WORKSPACE_PATH"},
	},
	{
		name: "opencode", adapter: acp.Opencode{}, npm: "opencode-ai", consent: true,
		tested: [2]string{"1.19.5", "1.19.5"},
	},
	{
		name: "qwen", adapter: acp.Qwen{}, npm: "@qwen-code/qwen-code", consent: true,
		tested: [2]string{"0.24.4", "0.24.4"},
	},
}

// builtinNamed returns the row of that name, or nil.
func builtinNamed(name string) *builtin {
	if i := slices.IndexFunc(builtins, func(b builtin) bool { return b.name == name }); i >= 0 {
		return &builtins[i]
	}
	return nil
}

func allNames() (names []string) {
	for _, b := range builtins {
		names = append(names, b.name)
	}
	return names
}

// IsBuiltIn reports whether name is an agent that needs no entry in the config.
func IsBuiltIn(name string) bool { return builtinNamed(name) != nil }

// NeedConsent names the agents that are not called until the user has consented.
func NeedConsent() []string {
	return slices.DeleteFunc(allNames(), func(name string) bool { return !builtinNamed(name).consent })
}

// ForModel names the built-in agent that serves a model, going by the model's name, or returns "".
func ForModel(model string) string {
	for _, b := range builtins {
		if hasPrefix(model, b.models...) {
			return b.name
		}
	}
	return ""
}

func (b builtin) anyModel() bool { return b.family == "" }

func (b builtin) install() string { return "npm install -g " + b.npm }

// Untested returns the command that installs the newest tested version of an agent whose own is outside those tested, or else "".
func Untested(a ledger.Agent) string {
	b := builtinNamed(a.Name)
	if b == nil || a.Custom || a.Version == "" {
		return ""
	}
	parse := func(version string) []int {
		n := make([]int, 3)
		_, _ = fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2]) // a probe finds versions by this form
		return n
	}
	if have := parse(a.Version); slices.Compare(have, parse(b.tested[0])) >= 0 && slices.Compare(have, parse(b.tested[1])) <= 0 {
		return ""
	}
	return b.install() + "@" + b.tested[1]
}
