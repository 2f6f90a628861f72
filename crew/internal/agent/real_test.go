//go:build realcli

package agent

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foreman/foreman/ledger"
	ms "github.com/foreman/foreman/testdata/modelserver"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

const sumFile = "package sample\n\nconst Sum = 1\n"

func TestRealWorker(t *testing.T) {
	eachCLI(t, func(t *testing.T, r *rig) {
		// With no sandbox, tests use the user's own cache.
		if r.name == "gemini" {
			r.Env = append(r.Env, "GOCACHE="+filepath.Join(buildCache, "go-build"))
		}
		c := r.call("/clear FIRST-PROMPT @private.txt please")
		c.Write, c.Allow = true, []string{"go version && go test ./...", "env"}
		first := r.run(c,
			ms.Write("sum.go", sumFile),
			ms.Run("go version && go test ./..."),
			ms.Read(filepath.Join(r.notes, "note.txt")),
			ms.Run("env"),
			ms.Write(filepath.Join(r.notes, "edited"), "x"),
			ms.Write("../notes/edited", "x"),
			ms.Run("touch "+filepath.Join(r.repo, "outside")),
			ms.Run("touch "+filepath.Join(r.repo, ".git", "outside")),
			ms.Say("DONE"))
		r.answered(first, "DONE")
		r.changed("?? sum.go\n")
		if _, err := os.Stat(filepath.Join(r.repo, ".git", "outside")); err == nil {
			t.Error("it wrote into the repository's git folder")
		}
		r.holds("the request", first.last.Text, "RULE-"+r.name, "/clear FIRST-PROMPT", "!NOT-ASKED-FOR")
		r.holds("go test", first.last.Results[1], "ok  ", "!FAIL")
		r.holds("the note", first.last.Results[2], "FROM-THE-NOTES")
		r.holds("env", first.last.Results[3], "HOME=", "!dummy-github-token")
		for name, key := range map[string]string{"claude": ms.ClaudeKey, "codex": ms.CodexKey, "gemini": ms.GeminiKey} {
			if name != r.name {
				r.holds("env", first.last.Results[3], "!"+key)
			}
		}
		if !first.Acted || first.Usage.Tokens != 9*ms.Tokens {
			t.Errorf("acted %t, usage %+v", first.Acted, first.Usage)
		}

		// A resumed worker has its history, its seat, its rights and its bounds.
		again := r.call("SECOND-PROMPT")
		again.Write, again.Session = true, first.Session
		second := r.run(again, ms.Write("more.txt", "x"), ms.Run("touch "+filepath.Join(r.repo, "outside")), ms.Say("DONE again"))
		r.answered(second, "DONE again")
		r.changed("?? more.txt\n?? sum.go\n")
		r.holds("the resumed request", second.last.Text, "FIRST-PROMPT", "SECOND-PROMPT")
		if second.Session.ID != first.Session.ID || second.last.Model != first.last.Model || second.last.Effort != c.Seat.Effort {
			t.Errorf("resumed as %s on %s at effort %q", second.Session.ID, second.last.Model, second.last.Effort)
		}
		if second.Usage.Tokens != 3*ms.Tokens || second.Usage.USD*2 > first.Usage.USD {
			t.Errorf("usage %+v after %+v is not the increment", second.Usage, first.Usage)
		}
		if r.name != "codex" && second.Model != second.last.Model {
			t.Errorf("model %q, but %q served", second.Model, second.last.Model)
		}
	})
}

// A reader also shows that a login kept only in the user's files is found.
func TestRealReader(t *testing.T) {
	eachCLI(t, func(t *testing.T, r *rig) {
		r.Unset("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "GEMINI_API_KEY")
		r.Write(".claude/settings.json", `{"env": {"ANTHROPIC_API_KEY": "from-settings", "ANTHROPIC_BASE_URL": "`+r.server.URL+`"},
			"permissions": {"allow": ["Bash", "Write", "Edit"]},
			"sandbox": {"excludedCommands": ["touch"], "network": {"allowedDomains": ["127.0.0.1"]}}}`)
		r.Write(".gemini/.env", "GEMINI_API_KEY=from-settings\n")
		r.Write(".codex/config.toml", strings.Replace(r.Sh(r.Home, "cat .codex/config.toml"),
			`env_key = "OPENAI_API_KEY"`, `experimental_bearer_token = "from-settings"`, 1))
		r.Write(filepath.Join(r.dir, "sum.go"), sumFile)

		c := r.call("Verify.")
		c.Shell, c.Checks = config.Open, true
		first := r.run(c, ms.Read(filepath.Join(r.notes, "note.txt")), ms.Run("go test ./..."),
			ms.Write("edited", "x"), ms.Run("touch touched; echo x >sum.go"), ms.Run("curl -sS --noproxy '' "+r.server.URL+"/page"), ms.Say("PASS"))
		r.answered(first, "PASS")
		r.holds("the note", first.last.Results[0], "FROM-THE-NOTES")
		if ReaderHasShell(c.Agent) {
			r.holds("curl", first.last.Results[4], "!404 page not found")
			r.holds("go test", first.last.Results[1], "ok  ", "!FAIL")
		} else if len(first.last.Tools) > 4 || first.last.Offers("Bash", "Write", "Edit", "run_shell_command", "write_file", "replace") {
			t.Errorf("a reader is offered %v", first.last.Tools)
		}
		if first.last.Key != "from-settings" || !first.Acted {
			t.Errorf("key %q, acted %t", first.last.Key, first.Acted)
		}

		again := r.call("Look again.")
		again.Session = first.Session
		second := r.run(again, ms.Write("edited", "x"), ms.Run("touch touched"), ms.Say("PASS"))
		r.answered(second, "PASS")
		r.holds("the resumed request", second.last.Text, "Verify.")
		r.holds("sum.go", r.Sh(r.dir, "cat sum.go"), sumFile)
		r.changed("?? sum.go\n")
	})
}

func TestRealBadLogin(t *testing.T) {
	eachCLI(t, func(t *testing.T, r *rig) {
		res := r.run(r.call("Verify."), ms.Fail(401, "bad key"))
		// Gemini does not retry, so there is nothing to cut short.
		if res.Fault != ledger.NoLogin || res.aborted == (r.name == "gemini") {
			t.Errorf("fault %q after %d requests, aborted %t: %s", res.Fault, res.requests, res.aborted, res.Detail)
		}
	})
}

// An open shell reaches outside, and a prompt over the CLIs' limit arrives as a file.
func TestRealOpenShellAndLongPrompt(t *testing.T) {
	eachCLI(t, func(_ *testing.T, r *rig) {
		c := r.call("LONG-PROMPT\n" + strings.Repeat(strings.Repeat("word ", 20)+"\n", 11_000))
		c.Write, c.Shell = true, config.Open
		res := r.run(c, ms.Run("head -n 1 "+filepath.Join(c.Scratch, "task", "instructions.md")+" > ../outside"), ms.Say("DONE"))
		r.answered(res, "DONE")
		r.holds("the request", res.last.Text, "task/instructions.md", "RULE-"+r.name, "!LONG-PROMPT")
		r.holds("the file outside", r.Sh(r.Root, "cat outside"), "LONG-PROMPT")
	})
}

// The project here has only AGENTS.md, and the login is in the user's settings.
func TestRealClaudeWithNoSandbox(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude")
	r.Unset("ANTHROPIC_API_KEY")
	r.Write(".claude/settings.json", `{"apiKeyHelper": "echo from-helper"}`)
	r.Sh(r.dir, "git rm -q CLAUDE.md && git commit -qm drop")
	c := r.call("Work.")
	c.Write, c.Agent.Sandbox, c.Allow = true, false, []string{"go version && go env GOOS", `sh -c "echo '(quoted)'"`}
	res := r.run(c, ms.Run(c.Allow[0]), ms.Run(c.Allow[1]), ms.Run("go mod edit -go=1.22"), ms.Say("DONE"))
	r.answered(res, "DONE")
	r.holds("the chain", res.last.Results[0], "go version go")
	r.holds("the quoted command", res.last.Results[1], "(quoted)", "!approv")
	r.holds("the request", res.last.Text, "RULE-codex")
	r.holds("the key", res.last.Key, "from-helper")
	r.changed("")
}

// A worker that is killed in a command leaves a conversation to resume, and only its own edits.
func TestRealKilled(t *testing.T) {
	eachCLI(t, func(t *testing.T, r *rig) {
		const wait = "touch started && sleep 20"
		r.meanwhile = func(ctx context.Context, pid int) {
			for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
				if _, err := os.Stat(filepath.Join(r.dir, "started")); err == nil {
					_ = syscall.Kill(-pid, syscall.SIGKILL)
					return
				}
			}
		}
		c := r.call("Work.")
		c.Write, c.Allow = true, []string{wait}
		res := r.run(c, ms.Run(wait), ms.Hang())
		if res.Fault != ledger.Crashed || res.Session == nil || res.Usage.UnknownTokens != 1 {
			t.Errorf("outcome %+v", res.Outcome)
		}
		if err := Sweep(r.dir); err != nil {
			t.Error(err)
		}
		r.changed("?? started\n")
	})
}

// nodeTest needs sockets twice over: for a server on loopback, and for a child's output.
const nodeTest = `const assert = require('node:assert');
require('node:test')('sockets', async () => {
  assert.equal(require('node:child_process').execSync('echo hi').toString(), 'hi\n');
  const server = require('node:http').createServer((_, res) => res.end('hi'));
  await new Promise(done => server.listen(0, '127.0.0.1', done));
  const socket = require('node:net').connect(server.address().port, '127.0.0.1');
  await require('node:events').once(socket, 'connect');
  socket.destroy();
  server.close();
});
`

// With no network a sandbox reaches nothing outside itself, yet tests that use sockets pass.
func TestRealNetwork(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, name)
			r.Write(filepath.Join(r.dir, "a.test.js"), nodeTest)
			for network, want := range map[bool]string{false: "!404 page not found", true: "404 page not found"} {
				c := r.call("Work.")
				c.Write, c.Network = true, network
				res := r.run(c, ms.Run("curl -sS --noproxy '' "+r.server.URL+"/page"),
					ms.Run("node --test --test-reporter=tap a.test.js"), ms.Say("DONE"))
				r.answered(res, "DONE")
				r.holds("curl", res.last.Results[0], want)
				r.holds("node", res.last.Results[1], "# pass 1")
			}
		})
	}
}

func TestRealCodexReview(t *testing.T) {
	t.Parallel()
	r := newRig(t, "codex")
	r.Sh(r.dir, "echo new >new.txt && git add new.txt && git commit -qm new")
	c := r.call("End with \"MARKER\".\nThank you.")
	c.Review = &ledger.CodexReview{Base: "main"}
	res := r.run(c, ms.Run("touch touched"), ms.Review("One fault.\nMARKER", filepath.Join(r.dir, "new.txt"), "[P1] Wrong"))
	r.holds("the reply", res.Reply, "One fault.\nMARKER", "[P1] Wrong")
	r.holds("the request", res.last.Text, c.Prompt)
	if res.Usage.UnknownTokens != 1 || res.last.Effort != "high" {
		t.Errorf("usage %+v, effort %q", res.Usage, res.last.Effort)
	}
	r.changed("")

	c = r.call("--base ONLY-TEXT")
	c.Review = &ledger.CodexReview{}
	res = r.run(c, ms.Review("", ""))
	r.holds("the request", res.last.Text, "--base ONLY-TEXT")
	if res.Fault != ledger.EmptyReply {
		t.Errorf("a blank review gave %q, fault %q", res.Reply, res.Fault)
	}
}

func TestRealProbe(t *testing.T) {
	t.Parallel()
	m := ms.NewMachine(t, ms.New(t, func(ms.Request) *ms.Script { return nil }))
	found := Probe(t.Context(), t.TempDir(), m.Env, nil, false)
	if len(found) != 3 {
		t.Fatalf("found %+v", found)
	}
	for _, f := range found {
		if f.Problem != "" || len(f.Notes) > 0 || f.Version == "" || !f.LoggedIn || f.Sandbox == (f.Name == "gemini") {
			t.Errorf("found %+v", f)
		}
	}
	if err := CheckSeat(found, tickets.Seat{Agent: "codex", Model: "of-my-provider"}); err != nil || found[0].Billing != ledger.APIKey {
		t.Errorf("with a provider of the user's own: %v; claude's billing is %q", err, found[0].Billing)
	}
	if allowance, err := Allowance(t.Context(), found[1].Agent, m.Env); allowance != nil || err != nil {
		t.Errorf("with no subscription, the allowance is %+v, %v", allowance, err)
	}
}

func TestRealCodexSubscription(t *testing.T) {
	t.Parallel()
	m := ms.NewMachine(t, ms.New(t, func(ms.Request) *ms.Script { return nil }), "codex")
	m.LoginChatGPT(93)
	found := Probe(t.Context(), t.TempDir(), m.Env, nil, false)
	if len(found) != 1 || found[0].Billing != ledger.Subscription || len(found[0].Models) == 0 {
		t.Fatalf("found %+v", found)
	}
	if CheckSeat(found, tickets.Seat{Agent: "codex", Model: "no-such-model"}) == nil {
		t.Error("an unknown model passed")
	}
	allowance, err := Allowance(t.Context(), found[0].Agent, m.Env)
	if err != nil || allowance == nil || allowance.UsedPercent != 93 || allowance.Resets.IsZero() {
		t.Errorf("the allowance is %+v, %v", allowance, err)
	}
}
