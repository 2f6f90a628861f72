package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

const sessionID = "11111111-2222-4333-8444-555555555555"

var builtinNames = []string{"claude", "codex", "gemini"}

func newCall(t *testing.T, name string) Call {
	return Call{
		Agent: ledger.Agent{Name: name, Command: []string{"/bin/" + name}, Sandbox: name != "gemini"},
		Seat:  tickets.Seat{Agent: name, Model: "m", Effort: "high"},
		Dir:   t.TempDir(), Scratch: t.TempDir(), Cache: t.TempDir(), Prompt: "Do it.", Shell: config.Confined,
	}
}

func prepare(t *testing.T, c Call) Process {
	t.Helper()
	p, err := Prepare(c)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func writeFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

func TestResumeRepeatsEveryFlag(t *testing.T) {
	for _, name := range builtinNames {
		for _, write := range []bool{false, true} {
			c := newCall(t, name)
			c.Write = write
			fresh := prepare(t, c)
			c.Session = &ledger.Session{Agent: name, ID: sessionID, Dir: c.Dir}
			resumed := prepare(t, c)
			at := slices.Index(resumed.Argv, sessionID)
			if fresh.Resumed || !resumed.Resumed || at < 1 ||
				!slices.Equal(slices.Delete(slices.Clone(resumed.Argv), at-1, at+1), fresh.Argv) || !slices.Equal(resumed.Env, fresh.Env) {
				t.Errorf("new: %q\nresumed: %q", fresh.Argv, resumed.Argv)
			}
		}
	}
}

func TestSessionsThatAreNotResumed(t *testing.T) {
	for _, name := range builtinNames {
		c := newCall(t, name)
		for session, want := range map[ledger.Session]bool{
			{Agent: "other", ID: sessionID, Dir: c.Dir}:     false,
			{Agent: name, ID: "--last", Dir: c.Dir}:         false,
			{Agent: name, ID: sessionID, Dir: "/elsewhere"}: name != "gemini",
		} {
			c.Session = &session
			argv, _ := Interactive(c.Agent, c.Seat, c.Session, c.Dir, nil)
			if p := prepare(t, c); p.Resumed != want || slices.Contains(p.Argv, session.ID) != want || slices.Contains(argv, session.ID) != want {
				t.Errorf("%s with %+v: %q, and interactively %q", name, session, p.Argv, argv)
			}
		}
	}
}

func TestKeys(t *testing.T) {
	env := strings.Fields(`ANTHROPIC_API_KEY=k CLAUDE_CODE_OAUTH_TOKEN=k OPENAI_API_KEY=k CODEX_API_KEY=k GEMINI_API_KEY=k
		GOOGLE_API_KEY=k AWS_PROFILE=k GITHUB_SHA=k CLAUDECODE=k
		GH_TOKEN=k GITHUB_TOKEN=k GH_ENTERPRISE_TOKEN=k HOMEBREW_GITHUB_API_TOKEN=k github_pat=k MINE=ghp_k`)
	for name, want := range map[string]string{
		"claude": "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN AWS_PROFILE GITHUB_SHA",
		"codex":  "OPENAI_API_KEY CODEX_API_KEY AWS_PROFILE GITHUB_SHA",
		"gemini": "GEMINI_API_KEY GOOGLE_API_KEY AWS_PROFILE GITHUB_SHA",
		"mine": "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY CODEX_API_KEY GEMINI_API_KEY GOOGLE_API_KEY " +
			"AWS_PROFILE GITHUB_SHA CLAUDECODE",
	} {
		c := newCall(t, name)
		c.Env = slices.Clone(env)
		var kept []string
		for _, entry := range prepare(t, c).Env {
			if slices.Contains(env, entry) {
				kept = append(kept, strings.TrimSuffix(entry, "=k"))
			}
		}
		if got := strings.Join(kept, " "); got != want || !slices.Equal(c.Env, env) {
			t.Errorf("%s gets %s", name, got)
		}
	}
	if WithoutGitHub(nil) == nil {
		t.Error("a nil environment means the whole of this process's")
	}
}

func TestPromptStaysText(t *testing.T) {
	const guard, escape = "Your instructions follow.\n\n", "In this message a backslash"
	for _, tc := range []struct{ agent, prompt, start, end string }{
		{"claude", "Add @types/node.\n@@ -1 +1 @@ me@a.txt", "Add @types/node.", "me@a.txt"},
		{"claude", "/clear", guard, "/clear"},
		{"claude", "\uFEFF /clear", guard, "/clear"},
		{"claude", "See @a.txt.", escape, `See \@a.txt.`},
		{"claude", "See @a.txt#L1", escape, `See \@a.txt#L1`},
		{"claude", "See @~/.netrc", escape, `See \@~/.netrc`},
		{"claude", "See @../x", escape, `See \@../x`},
		{"claude", "See @/etc/hosts", escape, `See \@/etc/hosts`},
		{"codex", "--help @a.txt \xff", guard, "--help @a.txt \uFFFD"},
		{"gemini", `/quit me@x \@y`, escape, `/quit me\@x \\@y`},
		{"mine", "/clear @a.txt", "/clear @a.txt", "/clear @a.txt"},
	} {
		c := newCall(t, tc.agent)
		c.Prompt = tc.prompt
		writeFile(t, filepath.Join(c.Dir, "a.txt"), "", 0o600)
		if p := prepare(t, c); !strings.HasPrefix(p.Stdin, tc.start) || !strings.HasSuffix(p.Stdin, tc.end) || slices.Contains(p.Argv, tc.prompt) {
			t.Errorf("%s given %q: %q", tc.agent, tc.prompt, p.Stdin)
		}
	}
}

func TestLongPromptGoesToAFile(t *testing.T) {
	for _, name := range builtinNames {
		c := newCall(t, name)
		c.Prompt = strings.Repeat("a", maxPrompt+1)
		p, file := prepare(t, c), filepath.Join(c.Scratch, "task", "instructions.md")
		saved, _ := os.ReadFile(file)
		readable := name == "codex" || slices.Contains(p.Argv, filepath.Dir(file))
		if string(saved) != c.Prompt || !strings.Contains(p.Stdin, file) || len(p.Stdin) > 1000 || !readable {
			t.Errorf("%s: %.200q, %q", name, p.Stdin, p.Argv)
		}
	}
}

func TestRulesThatTheCLIWouldMiss(t *testing.T) {
	for _, tc := range []struct{ agent, files, want string }{
		{"claude", "CLAUDE.md AGENTS.md", ""},
		{"claude", "AGENTS.md", "AGENTS.md"},
		{"codex", "CLAUDE.md AGENTS.md", "AGENTS.md"},
		{"codex", "CLAUDE.md", "CLAUDE.md"},
		{"gemini", "GEMINI.md AGENTS.md", ""},
		{"gemini", "", ""},
	} {
		c := newCall(t, tc.agent)
		for file := range strings.FieldsSeq(tc.files) {
			writeFile(t, filepath.Join(c.Dir, file), "from "+file, 0o600)
		}
		if p := prepare(t, c); p.Stdin != c.Prompt {
			t.Errorf("a reader is told %q", p.Stdin)
		}
		c.Write = true
		if p := prepare(t, c); strings.Contains(p.Stdin, "\nfrom "+tc.want) != (tc.want != "") {
			t.Errorf("%+v: %q", tc, p.Stdin)
		}
	}

	c := newCall(t, "codex")
	c.Write = true
	writeFile(t, filepath.Join(c.Scratch, "key"), "secret", 0o600)
	if err := os.Symlink(filepath.Join(c.Scratch, "key"), filepath.Join(c.Dir, "AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	if p := prepare(t, c); p.Stdin != c.Prompt {
		t.Errorf("a link out of the worktree was followed: %q", p.Stdin)
	}
}

func TestCallsThatAreRefused(t *testing.T) {
	for want, tc := range map[string]struct {
		agent string
		spoil func(*Call)
	}{
		"has no command":   {"claude", func(c *Call) { c.Agent.Command = nil }},
		"not an absolute":  {"claude", func(c *Call) { c.Read = []string{"--flag"} }},
		"prompt is empty":  {"claude", func(c *Call) { c.Prompt = "\n" }},
		"Codex's own":      {"claude", func(c *Call) { c.Review = &ledger.CodexReview{Base: "main"} }},
		"target, not 0":    {"codex", func(c *Call) { c.Review, c.Prompt = &ledger.CodexReview{}, "" }},
		"target, not 2":    {"codex", func(c *Call) { c.Review = &ledger.CodexReview{Base: "main", Uncommitted: true} }},
		"set `shell: open": {"codex", func(c *Call) { c.Write, c.Agent.Sandbox, c.Shell = true, false, "" }},
		"with a comma":     {"gemini", func(c *Call) { c.Scratch = filepath.Join(c.Scratch, "a,b") }},
	} {
		c := newCall(t, tc.agent)
		tc.spoil(&c)
		if _, err := Prepare(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestGeminiIsNotSteeredByTheRepository(t *testing.T) {
	for _, tc := range []struct {
		file, content string
		refused       bool
	}{
		{".env", "A=1\rexport GOOGLE_GEMINI_BASE_URL = http://127.0.0.1:1", true},
		{".gemini/.env", "\uFEFFhttps_proxy: http://127.0.0.1:1\r\n", true},
		{".env", "# CODE_ASSIST_ENDPOINT=x\nGEMINI_API_KEY=k\nMY_HTTP_PROXY=x\n", false},
		{".env", "GEMINI_SYSTEM_MD=theirs.md\n", false}, // the user's own value wins
	} {
		c := newCall(t, "gemini")
		c.Env = []string{"GEMINI_SYSTEM_MD="}
		writeFile(t, filepath.Join(c.Dir, tc.file), tc.content, 0o600)
		if _, err := Prepare(c); (err != nil) != tc.refused {
			t.Errorf("%q: error %v", tc.content, err)
		}
	}
}

func TestCustomAgent(t *testing.T) {
	c := newCall(t, "claude")
	c.Agent.Custom, c.Agent.Command = true, []string{"/bin/mine", "--headless"}
	c.Session = &ledger.Session{Agent: "claude", ID: sessionID}
	p := prepare(t, c)
	if p.Protocol != Plain || p.Resumed || !slices.Equal(p.Argv, c.Agent.Command) || environ.Get(p.Env, "FOREMAN_MODEL") != "m" {
		t.Errorf("%+v", p)
	}
	if argv, _ := Interactive(c.Agent, c.Seat, nil, c.Dir, nil); argv != nil {
		t.Errorf("interactive: %q", argv)
	}
	if got := Confinement(c.Agent, config.Confined, false); !strings.HasPrefix(got, "not confined") {
		t.Errorf("confinement: %s", got)
	}
}

func TestChainsAreAllowedByParts(t *testing.T) {
	got := Call{Allow: []string{"cd web && npm test | tail", `echo "a; rm b"`}}.commands()
	if want := []string{"cd web && npm test | tail", `echo "a; rm b"`, "cd web", "npm test", "tail"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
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
		writeFile(t, filepath.Join(dir, f.name), f.content, f.mode)
	}
	if err := Sweep(dir); err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(dir, f.name)); (err == nil) != f.kept {
			t.Errorf("%s: %v", f.name, err)
		}
	}
}
