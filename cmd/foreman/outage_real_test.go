//go:build realcli

package main

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/foreman/foreman/ledger"
	ms "github.com/foreman/foreman/testdata/modelserver"
)

// The provider is overloaded for longer than the CLI retries, and later the conversation fills up. Nobody is called.
func TestRealOutageAndFullConversation(t *testing.T) {
	t.Parallel()
	session := regexp.MustCompile(`session_id\W+[0-9a-f-]{36}`)
	overloaded := ms.Fail(529, "Overloaded").As("overloaded_error")
	full := ms.Fail(400, "prompt is too long: 1200000 tokens > 1000000 maximum").As("invalid_request_error")
	down := ms.NewScript(overloaded)
	filling := ms.NewScript(ms.Write("sum.go", fmt.Sprintf(sumCode, "+")), full)
	anew, verifier := ms.NewScript(ms.Run("cat sum.go"), ms.Say("DONE")), ms.NewScript(ms.Say("PASS"))
	var r *realRig
	r = newRealRig(t, func(req ms.Request) *ms.Script {
		switch {
		case req.Agent == "codex":
			return verifier
		case len(r.status().Tickets[0].Attempts) == 1:
			return down
		case len(filling.Requests()) > 0 && session.FindString(req.Text) != session.FindString(filling.Last().Text):
			if !eventually(func() bool { return len(r.status().Agents) == 0 }) {
				t.Error("the model has answered, but the rest of the crew would wait for the whole call")
			}
			return anew
		}
		return filling
	}, "claude", "codex")
	r.Env = append(r.Env, "CLAUDE_CODE_MAX_RETRIES=1")
	r.config(quickGate + "seats: {workhorse: claude}\nprices: {codex: {input: 1000, output: 10000}}\n")

	_, told := r.foreman(0, "run", "--yes", "--consent", "codex", r.sumTicketFile())
	r.ends("cross-family", "claude", "claude")
	r.holds("the narration", told, "foreman tries again at", "s to go)")
	r.holds("the new conversation", fmt.Sprint(anew.Last().Results), "return a + b")
	r.holds("its prompt", anew.Last().Text, "The worktree holds the edits", "Add Sum")
	s := r.status()
	if first := s.Tickets[0].Attempts[0]; first.ReasonCode != ledger.Outage || first.Counted || len(s.Agents) > 0 {
		t.Errorf("the first attempt is %+v, and %+v are down", first, s.Agents)
	}
	if u := s.Run.Usage; !u.Estimated || *u.USD < 2 || *u.USD > 2.1 { // Codex's one answer is priced at $2
		t.Errorf("the run cost $%v, estimated %t", *u.USD, u.Estimated)
	}
}
