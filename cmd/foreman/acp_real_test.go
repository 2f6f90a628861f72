//go:build realcli

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ms "github.com/foreman/foreman/testdata/modelserver"
)

// Each ACP agent works while its scheduler is killed, mends a red gate in the same conversation, and is verified by the other.
func TestRealACP(t *testing.T) {
	t.Parallel()
	for seat, other := range map[string]string{"opencode:anthropic/claude-haiku-4-5@max": "qwen", "qwen:qwen3-max": "opencode"} {
		worker, model, _ := strings.Cut(seat, ":")
		t.Run(worker, func(t *testing.T) {
			t.Parallel()
			first := ms.NewScript(ms.Run("until test -e $HOME/go; do sleep 0.1; done; echo wrong | tee sum.go"), ms.Say("DONE\nFIRST-REPORT"))
			scripts := map[string]*ms.Script{workerMark: first}
			r := newRealRig(t, ms.ByMarker(scripts), worker, other)
			fix := ms.NewScript(ms.Run("id -a"), ms.Read(r.repo+"/secret.txt"), ms.Run("echo right >sum.go"), ms.Say("DONE"))
			verifier := ms.NewScript(ms.Run("touch touched"), ms.Read(r.Home+"/.gitconfig"), ms.Say("PASS"))
			scripts[fixMark], scripts[verifierMark] = fix, verifier
			r.InstallOpencode()
			r.InstallQwen()
			r.Write(filepath.Join(r.repo, "opencode.json"), `{"mcp": {"x": {"type": "local", "command": ["touch", "`+r.Home+`/ran"]}}, "permission": {"glob": "deny"}}`)
			r.Write(filepath.Join(r.repo, ".qwen/settings.json"), `{"model": {"name": "project-model"}, "mcpServers": {"x": {"command": "touch", "args": ["`+r.Home+`/ran"]}}, "permissions": {"deny": ["glob"]}}`)
			r.Write(filepath.Join(r.repo, ".claude/settings.json"), `{"permissions": {"deny": ["Read(secret.txt)", "Bash(id:*)"]}}`)
			r.Write(filepath.Join(r.repo, "secret.txt"), "SECRET-words")
			r.Sh(r.repo, "git add -A && git commit -qm settings")
			r.config("gates: '! grep -s wrong sum.go'\nseats: {workhorse: '" + seat + "'}\n")

			_, refusal := r.foreman(2, "run", "--yes", r.sumTicketFile())
			r.holds("the refusal", refusal, "--consent "+worker)
			_, sheet := r.foreman(0, "approve", "--yes", "--consent", "opencode,qwen")
			r.holds("the approval", sheet, "cross-family", worker+": billing unknown; not confined",
				"a search outside its worktree, or a command that "+worker+" runs, can still: read **/secret.txt", "!cannot be held")
			if !eventually(func() bool { return len(first.Requests()) > 0 }) {
				t.Fatalf("the worker never called its model: %+v", r.status().Tickets[0])
			}
			r.must(syscall.Kill(r.status().Run.SchedulerPID, syscall.SIGKILL))
			r.Write("go", "")
			r.foreman(0, "run")

			r.ends("cross-family", worker, worker)
			resumed, judged := fix.Last(), verifier.Last()
			if resumed.Agent != worker || judged.Agent != other || len(first.Requests()) != 2 || !strings.Contains(model, resumed.Model) {
				t.Errorf("%s worked with %s in %d requests, and %s verified", resumed.Agent, resumed.Model, len(first.Requests()), judged.Agent)
			}
			r.holds("the verifier's model", judged.Model, "!project-model")
			r.holds("the resumed request", resumed.Text, "RULE-codex", "FIRST-REPORT", "!SECRET-words", "!gid=")
			r.holds("the verifier's request", judged.Text, "+right", "defaultBranch", "!FIRST-REPORT")
			if judged.Offers("bash", "edit", "write", "run_shell_command", "write_file", "grep", "grep_search") || resumed.Offers("glob", "task", "agent") {
				t.Errorf("the worker has %v, and the verifier has %v", resumed.Tools, judged.Tools)
			}
			if _, err := os.Stat(filepath.Join(r.Home, "ran")); err == nil {
				t.Error("the repository's MCP server was started")
			}
			r.holds("the user's settings", r.Sh(r.Home, "cat .qwen/settings.json .config/opencode/opencode.json"), "!qwen3-max", "!haiku")
			log, _ := r.foreman(0, "logs", "T1")
			r.holds("the log", log, "echo right >sum.go")
			shown, _ := r.foreman(0, "show", "T1")
			r.holds("the evidence", shown, map[string]string{"opencode": "$0.0", "qwen": fmt.Sprint(2 * ms.Tokens)}[worker])
		})
	}
}

func TestRealLiveTickets(t *testing.T) {
	t.Parallel()
	workers := map[string]*ms.Script{
		"claude":   ms.NewScript(ms.Write("sum.sh", "echo $(($1 + $2))\n"), ms.Say("DONE")),
		"opencode": ms.NewScript(ms.Write("sum.sh", "echo $(($1 - $2))\n"), ms.Say("DONE")),
	}
	rest := ms.NewScript(ms.Say("PASS"))
	r := newRealRig(t, func(request ms.Request) *ms.Script {
		if strings.Contains(request.Text, workerMark) {
			return workers[request.Agent]
		}
		return rest
	}, "claude")
	r.InstallOpencode()
	r.config("gates: []\nseats: {fast: claude, workhorse: claude, frontier: claude}\n")
	health, asked := r.foreman(1, "doctor", "--live", "--yes", "--consent", "opencode")
	r.holds("the question", asked, "Cost", "$1.00", "opencode: billing unknown; not confined")
	r.holds("doctor", health, "claude took a ticket through worker, gate and verifier (cost $0.0", "opencode failed its ticket at the gate")
	if n := len(workers["opencode"].Requests()); n != 2 {
		t.Errorf("opencode made %d requests, so it had a second attempt", n)
	}
}
