//go:build realcli

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger"
	ms "github.com/foreman/foreman/testdata/modelserver"
)

const (
	sumTicket = "---\nwrite_set: [sum.go, sum_test.go]\n---\nAdd Sum, with a test.\n"
	sumCode   = "package sample\n\n// Sum adds.\nfunc Sum(a, b int) int { return a %s b }\n"
	sumTest   = "package sample\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Error(\"SUM-IS-WRONG\")\n\t}\n}\n"

	workerMark   = "You are the worker on one ticket"
	verifierMark = "You are the verifier of a change"
	fixMark      = "Why the last attempt came back"

	quickGate = "gates: test -s go.mod\n"
)

func sumWorker() *ms.Script {
	return ms.NewScript(ms.Write("sum.go", fmt.Sprintf(sumCode, "+")), ms.Say("DONE"))
}

// ends fails the test unless the run's one ticket is integrated, with that assurance, after attempts on those agents.
func (r *realRig) ends(assurance string, agents ...string) {
	r.t.Helper()
	t := r.status().Tickets[0]
	var seated []string
	for _, a := range t.Attempts {
		seated = append(seated, strings.FieldsFunc(a.Seat, func(c rune) bool { return c == ':' || c == '@' })[0])
	}
	if t.State != ledger.Integrated || string(t.Assurance) != assurance || !slices.Equal(seated, agents) {
		r.t.Errorf("the ticket is %s (%s), %q, after attempts by %v", t.State, t.Reason, t.Assurance, seated)
	}
}

// eachFamily runs a test with each CLI as the worker, and the other beside it.
func eachFamily(t *testing.T, test func(t *testing.T, worker, other string)) {
	t.Parallel()
	for worker, other := range map[string]string{"claude": "codex", "codex": "claude"} {
		t.Run(worker, func(t *testing.T) {
			t.Parallel()
			test(t, worker, other)
		})
	}
}

// The worker claims DONE over a red test, mends it in the same conversation, and is verified by the other family.
func TestRealJob(t *testing.T) {
	eachFamily(t, func(t *testing.T, worker, other string) {
		first := ms.NewScript(ms.Write("sum.go", fmt.Sprintf(sumCode, "-")), ms.Write("sum_test.go", sumTest), ms.Say("DONE\nFIRST-REPORT"))
		fix := ms.NewScript(ms.Run("sed -i 's/a - b/a + b/' sum.go && go test ./..."), ms.Say("DONE\nSECOND-REPORT"))
		verifier := ms.NewScript(ms.Write("edited.go", "x"), ms.Run("touch touched"), ms.Run("ls"), ms.Say("PASS"))
		r := newRealRig(t, ms.ByMarker(map[string]*ms.Script{workerMark: first, fixMark: fix, verifierMark: verifier}), worker, other)
		r.config("seats: {workhorse: " + worker + "}\n")

		r.foreman(0, "run", "--yes", "--consent", "codex", r.sumTicketFile())
		r.ends("cross-family", worker, worker)
		r.foreman(0, "land", "--yes")
		r.holds("the branch", r.Sh(r.repo, "git show HEAD"), "return a + b", "!REPORT", "!edited.go", "!touched")

		resumed, judged := fix.Last(), verifier.Last()
		if resumed.Agent != worker || judged.Agent != other {
			t.Fatalf("%s worked and %s verified", resumed.Agent, judged.Agent)
		}
		r.holds("the resumed request", resumed.Text, "RULE-"+worker, "FIRST-REPORT", "SUM-IS-WRONG")
		r.holds("the confined worker's tests", resumed.Results[len(resumed.Results)-1], "ok  ", "!FAIL")
		r.holds("the verifier's request", judged.Text, "+func Sum(a, b int) int { return a + b }", "!FIRST-REPORT", "!SECOND-REPORT")
		r.holds("the verifier's tree", judged.Results[2], "sum.go", "!edited.go", "!touched")
		if judged.Offers("Edit", "Write", "NotebookEdit") {
			t.Errorf("the verifier is offered %v", judged.Tools)
		}
	})
}

// Codex is as good as absent without consent, even from doctor's live calls.
func TestRealOneFamily(t *testing.T) {
	t.Parallel()
	for _, installed := range [][]string{{"claude"}, {"codex"}, {"claude", "codex"}} {
		t.Run(strings.Join(installed, "+"), func(t *testing.T) {
			t.Parallel()
			r := newRealRig(t, ms.ByMarker(map[string]*ms.Script{
				workerMark: sumWorker(), verifierMark: ms.NewScript(ms.Say("PASS")), "the word OK": ms.NewScript(ms.Say("OK")),
			}), installed...)
			r.config(quickGate + "seats: {fast: " + installed[0] + "}\n")
			file, only := r.sumTicketFile(), installed[0]
			if only == "codex" {
				_, refusal := r.foreman(2, "run", "--yes", file)
				r.holds("the refusal", refusal, "--consent codex")
				if n := len(r.server.Requests()); n > 0 {
					t.Fatalf("%d calls were made without consent", n)
				}
				r.foreman(0, "status", "--consent", "codex")
			}
			_, sheet := r.foreman(0, "run", "--yes", file)
			r.holds("the approval", sheet, "same-family")
			r.ends("same-family", only)
			health, _ := r.foreman(0, "doctor", "--live")
			r.holds("doctor", health, only+" answered")
			for _, request := range r.server.Requests() {
				if request.Agent != only {
					t.Fatalf("%s was called", request.Agent)
				}
			}
		})
	}
}

func TestRealAllowance(t *testing.T) {
	t.Parallel()
	r := newRealRig(t, func(ms.Request) *ms.Script { return nil }, "codex")
	r.LoginChatGPT(93)
	health, _ := r.foreman(1, "doctor")
	r.holds("without consent", health, "bills a subscription", "give --consent codex", "!93%")
	health, _ = r.foreman(0, "doctor", "--consent", "codex")
	r.holds("with consent", health, "codex has used 93% of its weekly limit")
	r.holds("the repository's journal", r.Sh(r.repo, "cat .git/foreman/*.jsonl"), `"used_percent":93`)
}

func TestRealPause(t *testing.T) {
	eachFamily(t, func(t *testing.T, worker, _ string) {
		script := ms.NewScript(ms.Run("echo BEFORE-$((6*7)) | tee sum.go"), ms.Hang(), ms.Say("DONE"))
		r := newRealRig(t, ms.ByMarker(map[string]*ms.Script{workerMark: script, verifierMark: ms.NewScript(ms.Say("PASS"))}), worker)
		r.config(quickGate)
		r.foreman(0, "add", r.sumTicketFile())
		r.foreman(0, "approve", "--yes", "--consent", "codex")
		if !eventually(func() bool { return len(script.Requests()) == 2 }) {
			t.Fatal("the worker never came to wait for the model")
		}
		r.foreman(0, "pause")
		r.foreman(0, "resume")
		r.foreman(0, "run")
		if got := r.status().Tickets[0]; got.State != ledger.Integrated {
			t.Errorf("the ticket is %s: %s", got.State, got.Reason)
		}
		r.holds("the resumed conversation", strings.Join(script.Last().Results, "\n"), "BEFORE-42")
		diff, _ := r.foreman(0, "diff")
		r.holds("the diff", diff, "+BEFORE-42")
	})
}

// Left alone, the CLIs retry a rejected key many times over.
func TestRealBadLogin(t *testing.T) {
	eachFamily(t, func(t *testing.T, worker, _ string) {
		r := newRealRig(t, ms.Always(ms.NewScript(ms.Fail(401, "invalid key"))), worker)
		r.config(quickGate + "seats: {fast: " + worker + ", workhorse: " + worker + ", frontier: " + worker + "}\n")
		r.foreman(3, "run", "--yes", "--consent", "codex", r.sumTicketFile())
		if got, calls := r.status().Tickets[0], len(r.server.Requests()); got.State != ledger.NeedsUser || got.ReasonCode != ledger.NoLogin || calls > 4 {
			t.Errorf("after %d calls the ticket is %s (%s)", calls, got.State, got.Reason)
		}
		health, _ := r.foreman(1, "doctor", "--live")
		r.holds("doctor", health, worker+" is not logged in")
	})
}

func TestRealUsageLimit(t *testing.T) {
	eachFamily(t, func(t *testing.T, limited, other string) {
		refusal := ms.NewScript(ms.Fail(429, "usage limit reached"))
		rest := ms.ByMarker(map[string]*ms.Script{workerMark: sumWorker(), verifierMark: ms.NewScript(ms.Say("PASS"))})
		r := newRealRig(t, func(request ms.Request) *ms.Script {
			if request.Agent == limited && !strings.Contains(request.Text, verifierMark) {
				return refusal
			}
			return rest(request)
		}, limited, other)
		// The verifier is named, since a run would rightly wait for the limited family to verify.
		r.config(quickGate + "seats: {workhorse: [" + limited + ", " + other + "]}\nroles: {verifier: " + other + "}\n")
		r.foreman(0, "run", "--yes", "--consent", "codex", r.sumTicketFile())
		r.ends("same-family", limited, other)
		if len(refusal.Requests()) == 0 {
			t.Error("the first seat was never tried")
		}
	})
}
