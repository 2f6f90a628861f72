package gemini

import (
	"path/filepath"
	"testing"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/ledger"
)

func TestEveryCaptureIsClassified(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckFaults(t, map[ledger.Code]string{
		ledger.NoLogin:       `error_401`,
		ledger.UsageLimit:    `error_429 error_429_daily_quota`,
		ledger.SessionLost:   `session_resume_other_cwd session_resume_unknown`,
		ledger.Misconfigured: `untrusted_folder`,
		ledger.EmptyReply:    `empty_reply`,
		ledger.Crashed:       `sigterm_group`,
	})
}

func TestAnswers(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckAnswers(t, map[string]adaptertest.Answer{
		"approval_yolo":         {Reply: "Finished.", Model: "gemini-2.5-pro", Tokens: 4400, USD: -1, Acted: true},
		"success_default_model": {Reply: "Hello.", Model: "gemini-3.8-flash", Tokens: 2200, USD: -1},
	})
}

func TestCutStreamIsNeverAnAnswer(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckCuts(t, "approval_yolo")
}

func TestActivities(t *testing.T) {
	adaptertest.Load(t, Adapter{}).CheckActivities(t, "approval_yolo",
		"edited /repo/new.txt", "running make test", "ran make test > tests ok", "warned Path not in workspace", "said Finished.",
	)
}

func TestWatch(t *testing.T) {
	all := adaptertest.Load(t, Adapter{})
	all.CheckBusy(t, "approval_yolo", "....b.....")
	all.CheckAborts(t, "")
}

func TestLongLines(t *testing.T) {
	adaptertest.CheckLongLine(t, Adapter{}, `{"type":"message","role":"assistant","content":"PASS"}
		{"type":"message","role":"assistant","content":"%"}
		{"type":"result","status":"success"}`, adapter.MaxReply, ledger.Malformed)
}

func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) { adaptertest.CheckDecode[event](t) }

func TestIsNotSteeredByTheRepository(t *testing.T) {
	for _, tc := range []struct {
		file, content string
		refused       bool
	}{
		{".env", "A=1\rexport GOOGLE_GEMINI_BASE_URL = http://127.0.0.1:1", true},
		{".gemini/.env", "\uFEFFhttps_proxy: http://127.0.0.1:1\r\n", true},
		{".env", "# CODE_ASSIST_ENDPOINT=x\nGEMINI_API_KEY=k\nMY_HTTP_PROXY=x\n", false},
		{".env", "GEMINI_SYSTEM_MD=theirs.md\n", false}, // the user's own value wins
	} {
		c := adapter.Call{Machine: adapter.Local, Dir: t.TempDir(), Scratch: t.TempDir(), Prompt: "Do it."}
		p := adapter.Process{Env: []string{"GEMINI_SYSTEM_MD="}}
		adaptertest.WriteFile(t, filepath.Join(c.Dir, tc.file), tc.content, 0o600)
		if err := (Adapter{}).Prepare(c, &p); (err != nil) != tc.refused {
			t.Errorf("%q: error %v", tc.content, err)
		}
	}
}
