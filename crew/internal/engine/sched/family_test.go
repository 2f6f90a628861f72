package sched_test

import (
	"fmt"
	"testing"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

func TestFamilyOfAModel(t *testing.T) {
	terms := &ledger.Terms{Agents: []ledger.Agent{
		{Name: "claude", Family: "anthropic"}, {Name: "qwen", AnyModel: true}, {Name: "opencode", AnyModel: true, Model: "openai/gpt-5"},
	}}
	claude := tickets.Seat{Agent: "claude", Model: "qwen"}
	for model, want := range map[string]string{
		"": "openai", "github-copilot/Claude-Sonnet-4.5": "anthropic", "openrouter/qwen/qwen3-coder": "qwen", "us.anthropic.claude-opus-4:0": "anthropic",
		"qwen/big-pickle": "", "deepseek-r1-distill-llama": "",
	} {
		seat := tickets.Seat{Agent: "opencode", Model: model}
		second := want != "" && want != "anthropic"
		if got := sched.Family(terms, seat); got != want || sched.SameFamily(terms, seat, claude) == second || sched.SameFamily(terms, claude, seat) == second {
			t.Errorf("%q is of family %q", model, got)
		}
	}
	seats := []tickets.Seat{{Agent: "qwen"}, claude, {Agent: "opencode"}, {Agent: "opencode", Model: "kimi-k2"}}
	if got := fmt.Sprint(sched.OnePerFamily(terms, seats), sched.OnePerFamily(terms, seats[:1])); got != "[claude:qwen opencode] [qwen]" {
		t.Errorf("the panels are %s", got)
	}
}
