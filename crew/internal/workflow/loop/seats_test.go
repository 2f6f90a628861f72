package loop

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

func TestSpell(t *testing.T) {
	t.Parallel()
	found := []agent.Found{{Agent: ledger.Agent{Name: "claude"}}, {Agent: ledger.Agent{Name: "gptlocal", Custom: true}}}
	frontier := []tickets.Seat{{Agent: "claude", Model: "mine", Effort: "low"}, {Agent: "claude", Model: "opus"}}
	for name, want := range map[string]string{
		"claude-ultra":      "claude:mine@high",
		"Codex-Ultra":       "codex@high",
		"gpt-5":             "codex:gpt-5",
		"GPT-5.1-codex@low": "codex:gpt-5.1-codex@low",
		"o3":                "codex:o3",
		"codex-mini":        "codex:codex-mini",
		"codex@xhigh":       "codex@xhigh",
		"sonnet":            "claude:sonnet",
		"claude-opus-4":     "claude:claude-opus-4",
		"gemini-2.5-pro":    "gemini:gemini-2.5-pro",
		"gemini:pro":        "gemini:pro",
		"gptlocal":          "gptlocal",
		"codex:":            "",
		"claude@hard":       "",
		"llama-3":           "",
		"--model":           "",
	} {
		if got, err := spell(name, found, frontier); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
