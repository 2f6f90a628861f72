package plan

import (
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

func answer(word, block string, acted bool) flow.Answer {
	return flow.Answer{Result: &ledger.Result{Word: word, Acted: acted, Reply: word + "\n```yaml\n" + block + "\n```\n"}}
}

func TestShipNeedsAnAudit(t *testing.T) {
	t.Parallel()
	for block, counts := range map[string]bool{
		"audit: read a.go, which has no store":                     true,
		"Audit: [read a.go, ran ls]":                               true,
		"audit: [{command: ls, result: empty}]":                    true,
		"audit: {commands: [{cmd: ls, summary: empty}]}":           true,
		"audit: [{file: a.go, showed: it}]\ncritique:\nquestions:": true,
		"audit: []":                          false,
		"audit:":                             false,
		"audit: None.":                       false,
		"audit: true":                        false,
		"audit: [{command: ls}]":             false,
		`audit: [{command: ls, showed: ""}]`: false,
		"critique: []":                       false,
		"audit: [unclosed":                   false,
	} {
		if v := parseVerdict(answer(Ship, block, true), false); v.Ships() != counts {
			t.Errorf("%q: counts is %t (%s)", block, v.Ships(), v.Void)
		}
		if parseVerdict(answer(Ship, block, false), false).Ships() {
			t.Errorf("%q counts though its turn did nothing", block)
		}
		if parseVerdict(answer(Ship, block, false), true).Ships() != counts {
			t.Errorf("%q: an agent with no stream is judged by more than its audit", block)
		}
	}
}

func TestCritiqueOfAnyShapeIsKept(t *testing.T) {
	t.Parallel()
	for _, block := range []string{
		"critique: too slow", "critique: [too slow]", "critique: [{key: k, text: too slow}]", "critique: {reason: too slow, fix: cache}",
		"findings: [too slow]\naudit: ls", "critique: [too slow",
	} {
		if v := parseVerdict(answer(Revise, block, false), false); len(v.Critique) != 1 || !strings.Contains(v.Position(), "too slow") {
			t.Errorf("%q: got %+v", block, v.Critique)
		}
	}
	bare := flow.Answer{Result: &ledger.Result{Word: Revise, Reply: "I read it.\nVerdict: **REVISE**\nToo slow."}}
	if got := parseVerdict(bare, false).Position(); got != "I read it.\n\nToo slow." {
		t.Errorf("got %q", got)
	}
}

func TestBelowFrontier(t *testing.T) {
	t.Parallel()
	seats := func(names string) (all []tickets.Seat) {
		for name := range strings.FieldsSeq(names) {
			s, err := tickets.ParseSeat(name)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, s)
		}
		return all
	}
	classes := config.Seats{Fast: seats("claude:haiku@low codex@low"), Workhorse: seats("claude:sonnet codex"), Frontier: seats("claude:opus@high codex@high")}
	for _, s := range seats("claude:opus claude:opus@max claude:newer codex@xhigh gemini:gemini-pro") {
		if belowFrontier(classes, s) {
			t.Errorf("%s is taken for below frontier", s)
		}
	}
	for _, s := range seats("claude:sonnet@max claude:haiku codex@low codex:gpt-mini claude:claude-sonnet-9") {
		if !belowFrontier(classes, s) {
			t.Errorf("%s is taken for frontier", s)
		}
	}
}
