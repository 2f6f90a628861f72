package codex

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/ledger"
)

const (
	longOutput = `{"type":"item.completed","item":{"type":"command_execution","command":"x","aggregated_output":"%"}}
		{"type":"item.completed","item":{"type":"agent_message","text":"PASS"}}` + turnEnd
	turnEnd = "\n" + `{"type":"turn.completed"}`
)

func TestEveryCaptureIsClassified(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckFaults(t, map[ledger.Code]string{
		ledger.NoLogin: `error_401 error_401_not_logged_in error_missing_env_key`,
		ledger.UsageLimit: `error_429_rate_limit error_429_retry_after error_review_usage_limit error_usage_limit_later_day
			error_usage_limit_no_reset error_usage_limit_today error_usage_limit_today_tz_tokyo`,
		ledger.NoCredit: `error_quota`,
		ledger.Outage: `error_500 error_503_overloaded error_connection_refused error_connection_refused_bounded
			error_stream_idle`,
		ledger.BadModel:    `error_400_unsupported_model`,
		ledger.SessionLost: `error_resume_ephemeral error_resume_unknown_id error_resume_while_running`,
		ledger.Misconfigured: `error_bad_config error_bad_config_value error_bad_cwd error_empty_prompt error_flag_full_auto
			error_not_git_repo error_resume_flag_order error_review_base_and_prompt error_review_no_target
			error_strict_config sigint_waiting_for_model`,
		ledger.ContextFull: `error_context_window error_prompt_too_long`,
		ledger.EmptyReply:  `empty_reply empty_reply_after_commentary review_empty_reply review_blank_explanation`,
		ledger.Crashed: `sigint_sandboxed sigint_unsandboxed
			sigkill_group_sandboxed sigkill_group_unsandboxed sigkill_wrapper_only sigterm_sandboxed
			sigterm_unsandboxed stdin_left_open`,
	})
}

func TestAnswers(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckAnswers(t, map[string]adaptertest.Answer{
		"success_command_and_edit": {Reply: "Done.", Tokens: 480, USD: -1, Acted: true},
		"ask_user":                 {Reply: "Done.", Tokens: 360, USD: -1},
		"review_base_no_findings":  {Reply: "No problems found.", Tokens: -1, USD: -1, Acted: true},
	})
}

func TestResets(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckReset(t, "error_usage_limit_today", time.UTC, "2026-12-25 13:35:00")
	all.CheckReset(t, "error_usage_limit_today_tz_tokyo", time.FixedZone("JST", 9*60*60), "2026-12-25 12:05:00")
	all.CheckReset(t, "error_usage_limit_later_day", time.UTC, "2026-12-28 11:35:00")
	all.CheckReset(t, "error_usage_limit_no_reset", time.UTC, "0001-01-01 00:00:00")
}

func TestCutStreamIsNeverAnAnswer(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckCuts(t, "success_command_and_edit")
}

func TestActivities(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckActivities(t, "success_command_and_edit",
		"said Looking.", "running cat a.txt", "ran cat a.txt > hello (0)", "running echo oops >&2; exit 3",
		"ran echo oops >&2; exit 3 > oops (3)", "edited /repo/a.txt", "edited /repo/b.txt", "said Done.",
	)
}

func TestWatch(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckBusy(t, "success_command_and_edit", "...b.b.....")
	all.CheckAborts(t, `{"type":"result","subtype":"error_during_execution","is_error":true}`, "error_401", "error_401_not_logged_in")
}

func TestLongLines(t *testing.T) {
	adaptertest.CheckLongLine(t, Adapter{}, longOutput, adapter.MaxLine, "")
	adaptertest.CheckLongLine(t, Adapter{}, `{"type":"item.completed","item":{"type":"agent_message","text":"PASS %"}}`+turnEnd, 3<<20, "")
	adaptertest.CheckLongLine(t, Adapter{}, `{"type":"item.completed","item":{"type":"agent_message","text":"PASS %"}}`+turnEnd, adapter.MaxReply, ledger.Malformed)
	adaptertest.CheckLongLine(t, Adapter{}, `{"type":"item.completed","item":{"type":"agent_message","text":"PASS"}}
		{"type":"item.completed","item":{"type":"agent_message","text":"FAIL %"}}`+turnEnd, adapter.MaxLine, ledger.Malformed)
}

func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) { adaptertest.CheckDecode[event](t) }

func TestUsageIsTheIncrement(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	resumed := all["resume_with_flags"]
	prior := &ledger.Session{ID: resumed.Read(nil).Session.ID, Total: ledger.Usage{Tokens: 120}}
	if out := resumed.Read(prior); out.Usage.Tokens != 240 || out.Session.Total.Tokens != 360 {
		t.Errorf("%+v, %+v", out.Usage, out.Session)
	}
	if out := all["success_text"].Read(prior); out.Usage.Tokens != 120 {
		t.Errorf("another conversation's total was taken off: %+v", out.Usage)
	}
	resumed.Stdout, _, _ = bytes.Cut(resumed.Stdout, []byte(`{"type":"turn.completed"`))
	if out := resumed.Read(prior); out.Usage.UnknownTokens != 1 || out.Session.Total != prior.Total {
		t.Errorf("a killed call lost the total: %+v, %+v", out.Usage, out.Session)
	}
}

func TestActivitiesAreBoundedText(t *testing.T) {
	adaptertest.CheckBounded(t, Adapter{}, `{"type":"item.completed","item":{"type":"agent_message","text":"\u001b[2Ja%"}}`)
}

// Memory stays level as the line grows.
func BenchmarkReadLongLine(b *testing.B) {
	for _, size := range []int64{16 << 20, 256 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				adapter.Read(Adapter{}, adaptertest.Padded(strings.ReplaceAll(longOutput, "\t", ""), size), nil, 0, nil, adaptertest.Now)
			}
		})
	}
}

// A home or a cache folder is often a link, as under OneDrive or a dotfile manager.
func TestWritableFoldersHaveNoLinkAbove(t *testing.T) {
	target, err := filepath.EvalSymlinks(t.TempDir())
	link := filepath.Join(t.TempDir(), "link")
	if err := errors.Join(err, os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	for _, write := range []bool{false, true} {
		c := adapter.Call{
			Machine: adapter.Local, Agent: ledger.Agent{Sandbox: true}, Write: write, Prompt: "Do it.",
			Dir: link + "/tree", Scratch: link + "/scratch", Cache: link + "/new/build",
		}
		var p adapter.Process
		if err := (Adapter{}).Prepare(c, &p); err != nil {
			t.Fatal(err)
		}
		args := strings.Join(slices.DeleteFunc(p.Argv, func(arg string) bool { return strings.HasPrefix(arg, "projects=") }), " ")
		for _, want := range []string{"-C " + target + "/tree ", `"` + target + `/scratch/tmp"`, `"` + target + `/new/build"`} {
			if !strings.Contains(args, want) || strings.Contains(args, link) {
				t.Errorf("want %s and no link in %s", want, args)
			}
		}
	}
}
