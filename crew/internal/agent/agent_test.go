package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

const sessionID = "11111111-2222-4333-8444-555555555555"

func newCall(t *testing.T, name string) Call {
	return Call{
		Agent: ledger.Agent{Name: name, Command: []string{"/bin/" + name}, Sandbox: name != "gemini"},
		Seat:  tickets.Seat{Agent: name, Model: "m", Effort: "high"},
		Dir:   t.TempDir(), Scratch: t.TempDir(), Cache: t.TempDir(), Prompt: "Do it.", Shell: config.Confined,
	}
}

// withFlags names the agents that take a call as flags. The others are tested in package acp.
var withFlags = []string{"claude", "codex", "gemini"}

func prepare(t *testing.T, c Call) Process {
	t.Helper()
	p, err := Prepare(c)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestResumeRepeatsEveryFlag(t *testing.T) {
	for _, name := range withFlags {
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
	for _, name := range withFlags {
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
		adaptertest.WriteFile(t, filepath.Join(c.Dir, "a.txt"), "", 0o600)
		if p := prepare(t, c); !strings.HasPrefix(p.Stdin, tc.start) || !strings.HasSuffix(p.Stdin, tc.end) || slices.Contains(p.Argv, tc.prompt) {
			t.Errorf("%s given %q: %q", tc.agent, tc.prompt, p.Stdin)
		}
	}
}

func TestLongPromptGoesToAFile(t *testing.T) {
	for _, name := range withFlags {
		c := newCall(t, name)
		c.Prompt = strings.Repeat("a", adapter.MaxPrompt+1)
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
			adaptertest.WriteFile(t, filepath.Join(c.Dir, file), "from "+file, 0o600)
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
	adaptertest.WriteFile(t, filepath.Join(c.Scratch, "key"), "secret", 0o600)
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

func TestCustomAgent(t *testing.T) {
	c := newCall(t, "claude")
	c.Agent.Custom, c.Agent.Command = true, []string{"/bin/mine", "--headless"}
	c.Session = &ledger.Session{Agent: "claude", ID: sessionID}
	p := prepare(t, c)
	if p.Protocol != plainProtocol || p.Resumed || !slices.Equal(p.Argv, c.Agent.Command) || environ.Get(p.Env, "FOREMAN_MODEL") != "m" {
		t.Errorf("%+v", p)
	}
	if argv, _ := Interactive(c.Agent, c.Seat, nil, c.Dir, nil); argv != nil {
		t.Errorf("interactive: %q", argv)
	}
	if got := Confinement(c.Agent, config.Confined, false); !strings.HasPrefix(got, "not confined") {
		t.Errorf("confinement: %s", got)
	}
}

// A step with no watcher cannot stall, and a configured agent may be silent until its reply.
func TestOutputWithNoEventsIsNotWatched(t *testing.T) {
	if NewWatch(plainProtocol) != nil || NewWatch("") != nil {
		t.Error("plain output has a watcher")
	}
}

// The config's reader cannot import this package, so it has a list of its own.
func TestTheConfigKnowsTheSameAgents(t *testing.T) {
	_, _, err := config.Parse("config.yaml", []byte("seats: {fast: nosuch}"), config.Default())
	if want := " is " + strings.Join(allNames(), ", ") + " or "; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want %q in it; see tickets/internal/builtin", err, want)
	}
}

// elsewhere is a machine whose files are not on this one.
type elsewhere struct {
	adapter.Machine
	files fstest.MapFS
}

func (m elsewhere) Lstat(path string) (fs.FileInfo, error) {
	return m.files.Lstat(strings.TrimPrefix(path, "/"))
}
func (m elsewhere) ReadFile(path string) ([]byte, error)   { return m.files.ReadFile(path[1:]) }
func (elsewhere) EvalSymlinks(path string) (string, error) { return path, nil }
func (elsewhere) MkdirAll(string) error                    { return nil }
func (m elsewhere) WriteFile(path string, data []byte) error {
	m.files[path[1:]] = &fstest.MapFile{Data: data}
	return nil
}

func TestCallOnAnotherMachine(t *testing.T) {
	for _, name := range withFlags {
		c, root := newCall(t, name), t.TempDir()
		c.Write, c.Prompt = true, strings.Repeat("a", adapter.MaxPrompt+1)
		c.Dir, c.Scratch, c.Cache = root+"/work", root+"/scratch", root+"/cache"
		files := fstest.MapFS{c.Dir[1:] + "/AGENTS.md": {Data: []byte("from there")}}
		c.Machine = elsewhere{files: files}
		p := prepare(t, c)
		here, _ := os.ReadDir(root)
		if !strings.Contains(p.Stdin, "from there") || files[c.Scratch[1:]+"/task/instructions.md"] == nil || len(here) > 0 {
			t.Errorf("%s is told %q, and on this machine wrote %v", name, p.Stdin, here)
		}
	}
}
