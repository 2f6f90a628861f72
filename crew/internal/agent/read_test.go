package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/foreman/foreman/ledger"
)

// capture is the output of a real CLI, talking to a scripted model.
type capture struct {
	format         Protocol
	stdout, stderr []byte
	exit           int
}

var captureTime = time.Date(2026, 12, 25, 11, 35, 0, 0, time.UTC)

func (c capture) read(prior *ledger.Session) Outcome {
	return Read(c.format, bytes.NewReader(c.stdout), bytes.NewReader(c.stderr), c.exit, prior, captureTime)
}

func captures(t testing.TB) map[string]capture {
	index, err := os.ReadFile("testdata/exits.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]capture{}
	for line := range strings.Lines(string(index)) {
		name, exit, _ := strings.Cut(strings.TrimSpace(line), " ")
		c := capture{format: Protocol(path.Dir(name))}
		c.stdout, _ = os.ReadFile("testdata/" + name + ".jsonl")
		c.stderr, _ = os.ReadFile("testdata/" + name + ".stderr")
		if c.exit, err = strconv.Atoi(exit); err != nil || c.stdout == nil && c.stderr == nil {
			t.Fatalf("bad capture %q", line)
		}
		all[name] = c
	}
	return all
}

// faults lists the captures that are no answer. Every other one must be one.
var faults = map[ledger.Code]string{
	ledger.NoLogin: `claude/error_401 claude/error_401_one_retry claude/not_logged_in
		codex/error_401 codex/error_401_not_logged_in codex/error_missing_env_key gemini/error_401`,
	ledger.UsageLimit: `claude/error_429 claude/error_429_retry_after_long claude/usage_limit_subscription
		codex/error_429_rate_limit codex/error_429_retry_after codex/error_review_usage_limit
		codex/error_usage_limit_later_day codex/error_usage_limit_no_reset codex/error_usage_limit_today
		codex/error_usage_limit_today_tz_tokyo gemini/error_429 gemini/error_429_daily_quota`,
	ledger.NoCredit: `claude/error_credit_balance codex/error_quota`,
	ledger.Outage: `claude/error_529 claude/error_connection_refused claude/hang codex/error_500 codex/error_503_overloaded
		codex/error_connection_refused codex/error_connection_refused_bounded codex/error_stream_idle`,
	ledger.BadModel: `claude/unknown_model codex/error_400_unsupported_model`,
	ledger.Refused:  `claude/refusal`,
	ledger.SessionLost: `claude/session_resume_unknown codex/error_resume_ephemeral codex/error_resume_unknown_id
		codex/error_resume_while_running gemini/session_resume_other_cwd gemini/session_resume_unknown`,
	ledger.Misconfigured: `claude/missing_verbose claude/permission_bypass_as_root claude/sandbox_fail_if_unavailable
		claude/session_id_invalid claude/session_id_reused claude/unknown_flag claude/variadic_swallows_prompt
		codex/error_bad_config codex/error_bad_config_value codex/error_bad_cwd codex/error_empty_prompt
		codex/error_flag_full_auto codex/error_not_git_repo codex/error_resume_flag_order
		codex/error_review_base_and_prompt codex/error_review_no_target codex/error_strict_config gemini/untrusted_folder`,
	ledger.EmptyReply: `claude/empty_reply claude/slash_prompt_builtin codex/empty_reply codex/empty_reply_after_commentary
		codex/review_empty_reply codex/review_blank_explanation gemini/empty_reply`,
	ledger.Crashed: `claude/error_prompt_too_long claude/json_schema_invalid claude/max_budget claude/max_turns
		claude/sigint_during_bash claude/sigint_waiting_for_model claude/sigkill_during_bash claude/sigterm_during_bash
		codex/error_context_window codex/error_prompt_too_long codex/sigint_sandboxed codex/sigint_unsandboxed
		codex/sigint_waiting_for_model codex/sigkill_group_sandboxed codex/sigkill_group_unsandboxed
		codex/sigkill_wrapper_only codex/sigterm_sandboxed codex/sigterm_unsandboxed codex/stdin_left_open gemini/sigterm_group`,
}

func TestEveryCaptureIsClassified(t *testing.T) {
	all, want := captures(t), map[string]ledger.Code{}
	for code, names := range faults {
		for name := range strings.FieldsSeq(names) {
			if want[name] = code; all[name].format == "" {
				t.Errorf("no capture %s", name)
			}
		}
	}
	for name, c := range all {
		out := c.read(nil)
		if out.Fault != want[name] || (out.Reply == "") != (out.Fault != "") || (out.Detail == "") != (out.Fault == "") {
			t.Errorf("%s: fault %q (%s) and reply %q, want fault %q", name, out.Fault, out.Detail, out.Reply, want[name])
		}
		named := bytes.Contains(c.stdout, []byte(`"session_id"`)) || bytes.Contains(c.stdout, []byte(`"thread_id"`))
		if (out.Session != nil) != (named && out.Fault != ledger.SessionLost) || out.Usage.Calls != 1 {
			t.Errorf("%s: session %+v, usage %+v", name, out.Session, out.Usage)
		}
	}
}

func TestAnswers(t *testing.T) {
	all := captures(t)
	for _, tc := range []struct {
		name, reply, model string
		tokens             int64   // -1 for unknown
		usd                float64 // likewise
		acted              bool
	}{
		{"claude/success_text", "Hello.", "claude-opus-5-5", 1100, 0.006, false},
		{"claude/success_tools", "All done.", "claude-opus-5-5", 12900, 0.044, true},
		{"claude/background_bash", "Saw it end.", "claude-opus-5-5", 3300, 0.018, true},
		{"claude/error_529_fallback_model", "Recovered.", "claude-sonnet-5-5", 1100, 0.003, false},
		{"claude/reviewer_tries_write", "done", "claude-opus-5-5", 3300, 0.018, false},
		{"claude/sigkill_during_bash", "", "claude-opus-5-5", -1, -1, false},
		{"claude/not_logged_in", "", "", 0, 0, false},
		{"codex/success_command_and_edit", "Done.", "", 480, -1, true},
		{"codex/ask_user", "Done.", "", 360, -1, false},
		{"codex/review_base_no_findings", "No problems found.", "", -1, -1, true},
		{"gemini/approval_yolo", "Finished.", "gemini-2.5-pro", 4400, -1, true},
		{"gemini/success_default_model", "Hello.", "gemini-3.8-flash", 2200, -1, false},
	} {
		out := all[tc.name].read(nil)
		tokens, usd := out.Usage.Tokens-int64(out.Usage.UnknownTokens), out.Usage.USD-float64(out.Usage.UnknownUSD)
		if out.Reply != tc.reply || out.Model != tc.model || tokens != tc.tokens || math.Abs(usd-tc.usd) > 1e-9 || out.Acted != tc.acted {
			t.Errorf("%s: got %+v, want %+v", tc.name, out, tc)
		}
	}
}

func TestUsageIsTheIncrement(t *testing.T) {
	all := captures(t)
	first := all["claude/session_first"].read(nil)
	second := all["claude/session_resume"].read(first.Session)
	if u := second.Usage; u.Tokens != 1100 || math.Abs(u.USD-0.003) > 1e-9 || math.Abs(second.Session.Total.USD-0.009) > 1e-9 {
		t.Errorf("claude: %+v, %+v", u, second.Session)
	}

	resumed := all["codex/resume_with_flags"]
	prior := &ledger.Session{ID: resumed.read(nil).Session.ID, Total: ledger.Usage{Tokens: 120}}
	if out := resumed.read(prior); out.Usage.Tokens != 240 || out.Session.Total.Tokens != 360 {
		t.Errorf("codex: %+v, %+v", out.Usage, out.Session)
	}
	if out := all["codex/success_text"].read(prior); out.Usage.Tokens != 120 {
		t.Errorf("another conversation's total was taken off: %+v", out.Usage)
	}
	resumed.stdout, _, _ = bytes.Cut(resumed.stdout, []byte(`{"type":"turn.completed"`))
	if out := resumed.read(prior); out.Usage.UnknownTokens != 1 || out.Session.Total != prior.Total {
		t.Errorf("a killed call lost the total: %+v, %+v", out.Usage, out.Session)
	}
}

func TestResets(t *testing.T) {
	all := captures(t)
	for name, want := range map[string]string{
		"claude/usage_limit_subscription":        "2026-12-25 13:37:47",
		"claude/usage_warning_subscription":      "0001-01-01 00:00:00",
		"codex/error_usage_limit_today":          "2026-12-25 13:35:00",
		"codex/error_usage_limit_today_tz_tokyo": "2026-12-25 12:05:00",
		"codex/error_usage_limit_later_day":      "2026-12-28 11:35:00",
		"codex/error_usage_limit_no_reset":       "0001-01-01 00:00:00",
	} {
		c, now := all[name], captureTime
		if strings.HasSuffix(name, "tokyo") {
			now = now.In(time.FixedZone("JST", 9*60*60))
		}
		if got := Read(c.format, bytes.NewReader(c.stdout), nil, c.exit, nil, now).Resets.UTC().Format(time.DateTime); got != want {
			t.Errorf("%s: resets %s, want %s", name, got, want)
		}
	}
	if got := resetTime("Your quota will reset after 1h2m3s.", captureTime).Sub(captureTime); got != 3723*time.Second {
		t.Errorf("gemini: resets after %s", got)
	}
}

func TestProviderFault(t *testing.T) {
	for message, want := range map[string]ledger.Code{
		"The model response was blocked due to safety settings.":                            ledger.Refused,
		"Invalid prompt: your prompt was flagged as potentially violating our usage policy": ledger.Refused,
		"stream disconnected before completion: unexpected status 401 Unauthorized":         ledger.NoLogin,
		`[API Error: {"error":{"code":400,"message":"API key not valid."}}]`:                ledger.NoLogin,
		`[API Error: {"error":{"code":503,"message":"Unavailable"}}]`:                       ledger.Outage,
		"unexpected status 404 Not Found: no such model":                                    ledger.BadModel,
		"something new, at http://127.0.0.1:401/v1":                                         "",
	} {
		if got := providerFault(message); got != want {
			t.Errorf("%s: %q, want %q", message, got, want)
		}
	}
}

// However a stream is cut before its end, and whatever the exit code says, it is no answer.
func TestCutStreamIsNeverAnAnswer(t *testing.T) {
	all := captures(t)
	for _, name := range []string{"claude/success_text", "codex/success_command_and_edit", "gemini/approval_yolo"} {
		c := all[name]
		whole := bytes.TrimSpace(c.stdout)
		for n := len(whole) - 1; n >= 0; n -= 1 + (len(whole)-n)/50 {
			if c.stdout = whole[:n]; c.read(nil).Fault == "" {
				t.Fatalf("%s cut at byte %d of %d is an answer", name, n, len(whole))
			}
		}
		if c.stdout, c.exit = whole, 1; c.read(nil).Fault != ledger.Crashed {
			t.Errorf("%s with exit 1 is not lost", name)
		}
	}
}

type filler struct{}

func (filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

// padded is a stream with n bytes in the place of its one %.
func padded(stream string, n int64) io.Reader {
	before, after, _ := strings.Cut(stream, "%")
	return io.MultiReader(strings.NewReader(before), io.LimitReader(filler{}, n), strings.NewReader(after))
}

const (
	codexLongOutput = `{"type":"item.completed","item":{"type":"command_execution","command":"x","aggregated_output":"%"}}
		{"type":"item.completed","item":{"type":"agent_message","text":"PASS"}}` + codexEnd
	codexEnd = "\n" + `{"type":"turn.completed"}`
)

func TestLongLines(t *testing.T) {
	for i, tc := range []struct {
		format Protocol
		stream string
		size   int64
		fault  ledger.Code
	}{
		{Codex, codexLongOutput, maxLine, ""},
		{Codex, `{"type":"item.completed","item":{"type":"agent_message","text":"PASS %"}}` + codexEnd, 3 << 20, ""},
		{Codex, `{"type":"item.completed","item":{"type":"agent_message","text":"PASS %"}}` + codexEnd, maxReply, ledger.Malformed},
		{Codex, `{"type":"item.completed","item":{"type":"agent_message","text":"PASS"}}
			{"type":"item.completed","item":{"type":"agent_message","text":"FAIL %"}}` + codexEnd, maxLine, ledger.Malformed},
		{Claude, `{"subtype":"success","result":"PASS","type":"result"}
			{"subtype":"success","result":"FAIL %","type":"result"}`, maxLine, ledger.Malformed},
		{Claude, `{"subtype":"success","result":"PASS %","stop_reason":"max_tokens","type":"result"}`, 1, ledger.Malformed},
		{Gemini, `{"type":"message","role":"assistant","content":"PASS"}
			{"type":"message","role":"assistant","content":"%"}
			{"type":"result","status":"success"}`, maxReply, ledger.Malformed},
	} {
		t.Run(fmt.Sprint(tc.format, i), func(t *testing.T) {
			t.Parallel()
			stdout := padded(strings.ReplaceAll(tc.stream, "\t", ""), tc.size)
			if out := Read(tc.format, stdout, padded("%", 1<<20), 0, nil, captureTime); out.Fault != tc.fault {
				t.Errorf("fault %q (%.80s), want %q", out.Fault, out.Detail, tc.fault)
			}
		})
	}
}

func TestPlain(t *testing.T) {
	read := func(stdout io.Reader, exit int) Outcome {
		return Read(Plain, stdout, padded("% \x1b[31mit broke\x1b[0m\n", 1<<20), exit, nil, captureTime)
	}
	if out := read(strings.NewReader("DONE\n"), 0); out != (Outcome{Reply: "DONE\n", Usage: ledger.Usage{Calls: 1, UnknownTokens: 1, UnknownUSD: 1}}) {
		t.Errorf("success: %+v", out)
	}
	for _, exit := range []int{1, 2, 127, -1} {
		out := read(strings.NewReader("DONE"), exit)
		if out.Fault != ledger.Crashed || out.Reply != "" || !strings.HasSuffix(out.Detail, "x it broke") || len(out.Detail) > 2*maxOutput {
			t.Errorf("exit %d: fault %q, reply %q, %d bytes of detail", exit, out.Fault, out.Reply, len(out.Detail))
		}
	}
	if out := read(strings.NewReader(" \n"), 0); out.Fault != ledger.EmptyReply {
		t.Errorf("silence: %q", out.Fault)
	}
	if out := read(io.MultiReader(strings.NewReader("DONE"), iotest.ErrReader(errors.New("disk"))), 0); out.Fault != ledger.Broken {
		t.Errorf("unreadable output: %q", out.Fault)
	}
}

func TestHugePlainReplyKeepsItsEnds(t *testing.T) {
	noise := strings.Repeat("noise\n", maxReply/6+1)
	for i, tc := range []struct {
		stdout, opens, ends string
		partial             bool
	}{
		{"DONE\n" + noise + noise + noise, "DONE\nnoise\n", "]\n" + noise[:keptEnd/6*6], false},
		{noise + "PASS\n", "noise\n", "\nnoise\nPASS\n", false},
		{"PASS " + strings.Repeat("x", maxReply), "PASS xx", "in the log]", false},
		{"PASS\n" + noise + "Fail\n" + noise, "PASS\n", "noise\n", true},
		{"PASS\n" + strings.Repeat("x", maxReply-keptEnd-6) + "FAIL" + noise, "PASS\n", "noise\n", true}, // across two reads
		{noise + "it would not PASS" + strings.Repeat(" ", keptEnd-5) + "\n", "noise\n", "in the log]\n", true},
	} {
		out := Read(Plain, strings.NewReader(tc.stdout), nil, 0, nil, captureTime)
		if !strings.HasPrefix(out.Reply, tc.opens) || !strings.HasSuffix(out.Reply, tc.ends) || len(out.Reply) > 3*keptEnd || out.Partial != tc.partial {
			t.Errorf("%d: fault %q, partial %t, %d bytes that end %q", i, out.Fault, out.Partial, len(out.Reply), out.Reply[max(len(out.Reply)-40, 0):])
		}
	}
}

// Memory stays level as the line grows.
func BenchmarkReadLongLine(b *testing.B) {
	for _, size := range []int64{16 << 20, 256 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Read(Codex, padded(strings.ReplaceAll(codexLongOutput, "\t", ""), size), nil, 0, nil, captureTime)
			}
		})
	}
}
