package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestCodexClassesTakeTheModelsThatTheAccountLists(t *testing.T) {
	for listed, want := range map[string]string{
		"gpt-6.3-astra gpt-6.2-sol gpt-6.2-astra gpt-6-luna gpt-5.6-luna": "gpt-6-luna gpt-6.2-sol gpt-6.3-astra",
		"gpt-5.5 gpt-5.4-mini":  "gpt-5.4-mini  ",
		"gpt-7-sol gpt-6.2-sol": " gpt-6.2-sol ",
		"":                      "  ",
	} {
		s := DefaultSeats([]Found{{Agent: ledger.Agent{Name: "codex"}, Models: strings.Fields(listed), Hidden: []string{"gpt-7-sol"}}})
		if got := fmt.Sprintf("%s %s %s", s.Fast[0].Model, s.Workhorse[0].Model, s.Frontier[0].Model); got != want {
			t.Errorf("with %q: got %q, want %q", listed, got, want)
		}
	}
}
