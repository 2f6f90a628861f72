package claude

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/ledger"
)

func TestEveryCaptureIsClassified(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckFaults(t, map[ledger.Code]string{
		ledger.NoLogin:     `error_401 error_401_one_retry not_logged_in`,
		ledger.UsageLimit:  `error_429 error_429_retry_after_long usage_limit_subscription`,
		ledger.NoCredit:    `error_credit_balance`,
		ledger.Outage:      `error_529 error_connection_refused hang`,
		ledger.BadModel:    `unknown_model`,
		ledger.Refused:     `refusal`,
		ledger.SessionLost: `session_resume_unknown`,
		ledger.Misconfigured: `missing_verbose permission_bypass_as_root sandbox_fail_if_unavailable session_id_invalid
			session_id_reused unknown_flag variadic_swallows_prompt sigint_waiting_for_model`,
		ledger.EmptyReply:  `empty_reply slash_prompt_builtin`,
		ledger.Crashed:     `json_schema_invalid max_budget max_turns sigint_during_bash sigkill_during_bash sigterm_during_bash`,
		ledger.ContextFull: `error_prompt_too_long`,
	})
}

func TestAnswers(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckAnswers(t, map[string]adaptertest.Answer{
		"success_text":             {Reply: "Hello.", Model: "claude-opus-5-5", Tokens: 1100, USD: 0.006},
		"success_tools":            {Reply: "All done.", Model: "claude-opus-5-5", Tokens: 12900, USD: 0.044, Acted: true},
		"background_bash":          {Reply: "Saw it end.", Model: "claude-opus-5-5", Tokens: 3300, USD: 0.018, Acted: true},
		"error_529_fallback_model": {Reply: "Recovered.", Model: "claude-sonnet-5-5", Tokens: 1100, USD: 0.003},
		"reviewer_tries_write":     {Reply: "done", Model: "claude-opus-5-5", Tokens: 3300, USD: 0.018},
		"sigkill_during_bash":      {Model: "claude-opus-5-5", Tokens: -1, USD: -1},
		"not_logged_in":            {},
	})
}

func TestResets(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckReset(t, "usage_limit_subscription", time.UTC, "2026-12-25 13:37:47")
	all.CheckReset(t, "usage_warning_subscription", time.UTC, "0001-01-01 00:00:00")
}

func TestCutStreamIsNeverAnAnswer(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckCuts(t, "success_text")
}

func TestActivities(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckActivities(t, "success_tools",
		"thought Plan first.", "said Running tests.", "running sh test.sh", "ran sh test.sh > tests ok (0)",
		"edited /repo/new.txt", "edited /repo/a.txt", "looked /repo/a.txt", "edited /repo/a.txt",
		`running sh -c "echo boom; exit 3"`, `ran sh -c "echo boom; exit 3" > boom (3)`, "said All done.",
	)
}

func TestWatch(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckBusy(t, "success_tools", "....b.........b...")
	all.CheckBusy(t, "sigterm_during_bash", ".b.")
	all.CheckAborts(t, `{"type":"result","subtype":"error_during_execution","is_error":true}`, "error_401")
}

func TestLongLines(t *testing.T) {
	adaptertest.CheckLongLine(t, Adapter{}, `{"subtype":"success","result":"PASS","type":"result"}
		{"subtype":"success","result":"FAIL %","type":"result"}`, adapter.MaxLine, ledger.Malformed)
	adaptertest.CheckLongLine(t, Adapter{}, `{"subtype":"success","result":"PASS %","stop_reason":"max_tokens","type":"result"}`, 1, ledger.Malformed)
}

func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) { adaptertest.CheckDecode[event](t) }

func TestUsageIsTheIncrement(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	first := all["session_first"].Read(nil)
	second := all["session_resume"].Read(first.Session)
	if u := second.Usage; u.Tokens != 1100 || math.Abs(u.USD-0.003) > 1e-9 || math.Abs(second.Session.Total.USD-0.009) > 1e-9 {
		t.Errorf("%+v, %+v", u, second.Session)
	}
}

func TestSweepTakesOnlyStandIns(t *testing.T) {
	dir := t.TempDir()
	files := []struct {
		name, content string
		mode          os.FileMode
		kept          bool
	}{
		{".bashrc", "", 0o444, false},
		{".claude/agents", "", 0o444, false},
		{".gitkeep", "", 0o644, true},
		{".env", "A=1", 0o444, true},
		{"empty", "", 0o444, true},
	}
	for _, f := range files {
		adaptertest.WriteFile(t, filepath.Join(dir, f.name), f.content, f.mode)
	}
	if err := (Adapter{}).Sweep(dir); err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(dir, f.name)); (err == nil) != f.kept {
			t.Errorf("%s: %v", f.name, err)
		}
	}
}

func BenchmarkWatch(b *testing.B) {
	stream := adaptertest.Load(b, Adapter{})["success_tools"].Stdout
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		w := adapter.NewWatch(Adapter{})
		for line := range bytes.Lines(stream) {
			w.Line(line)
		}
	}
}

func TestCertificateServiceOpensOnlyWithTheNetwork(t *testing.T) {
	for _, network := range []bool{false, true} {
		c := adapter.Call{
			Machine: adapter.Local, Agent: ledger.Agent{Sandbox: true}, Write: true, Network: network, Prompt: "Do it.",
			Dir: t.TempDir(), Scratch: t.TempDir(), Cache: t.TempDir(),
		}
		var p adapter.Process
		if err := (Adapter{}).Prepare(c, &p); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(p.Argv[slices.Index(p.Argv, "--settings")+1])
		if err != nil || bytes.Contains(data, []byte(`"enableWeakerNetworkIsolation":true`)) != network {
			t.Errorf("with network %t: %s, %v", network, data, err)
		}
	}
}
