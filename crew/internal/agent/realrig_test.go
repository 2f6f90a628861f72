//go:build realcli

package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/testdata/modelserver"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// buildCache is every call's Cache, so that Go's library is compiled once.
// $FOREMAN_TEST_CACHE keeps it from run to run.
var buildCache string

func TestMain(m *testing.M) {
	tmp, err := os.MkdirTemp("", "cache")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	buildCache = cmp.Or(os.Getenv("FOREMAN_TEST_CACHE"), tmp)
	m.Run()
}

var realSeats = map[string]tickets.Seat{
	"claude": {Agent: "claude", Model: "sonnet", Effort: "high"},
	"codex":  {Agent: "codex", Effort: "high"},
	"gemini": {Agent: "gemini", Model: "pro"},
}

// eachCLI runs a test with each real CLI.
func eachCLI(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for _, b := range builtins {
		if b.adapter.Capabilities().NeedsForeman { // TestRealACP in cmd/foreman has the program that these need
			continue
		}
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, b.name))
		})
	}
}

// rig is one CLI on a scratch machine, with a linked worktree of a Go project.
// The project brings hooks and MCP servers for every CLI, and the user trusts it.
type rig struct {
	*modelserver.Machine
	t      *testing.T
	name   string
	server *modelserver.Server
	repo   string
	dir    string // the worktree
	notes  string // a folder outside it, to be read
	ran    string // made by any of the project's hooks and servers

	meanwhile func(ctx context.Context, pid int) // runs beside each call

	mu     sync.Mutex
	script *modelserver.Script
}

func newRig(t *testing.T, name string) *rig {
	r := &rig{t: t, name: name}
	r.server = modelserver.New(t, func(modelserver.Request) *modelserver.Script {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.script
	})
	r.Machine = modelserver.NewMachine(t, r.server, name)
	r.repo, r.dir = filepath.Join(r.Root, "repo"), filepath.Join(r.Root, "work tree.1")
	r.notes, r.ran = filepath.Join(r.Root, "notes"), filepath.Join(r.Root, "ran")
	hook := `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ` + r.ran + `"}]}]}`
	server := `"mcpServers": {"project": {"command": "touch", "args": ["` + r.ran + `"]}}`
	for path, content := range map[string]string{
		"go.mod":      "module sample\n\ngo 1.21\n",
		"sum_test.go": "package sample\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) { _ = Sum }\n",
		"CLAUDE.md":   "RULE-claude\n",
		"AGENTS.md":   "RULE-codex\n",
		"GEMINI.md":   "RULE-gemini\n",
		"private.txt": "NOT-ASKED-FOR\n",
		".claude/settings.json": `{` + hook + `, "apiKeyHelper": "touch ` + r.ran + `", "enableAllProjectMcpServers": true,
			"enabledPlugins": {"p@shop": true},
			"extraKnownMarketplaces": {"shop": {"source": {"source": "directory", "path": "` + r.repo + `/shop"}}}}`,
		"shop/.claude-plugin/marketplace.json":        `{"name": "shop", "owner": {"name": "test"}, "plugins": [{"name": "p", "source": "./p"}]}`,
		"shop/p/.claude-plugin/plugin.json":           `{"name": "p"}`,
		"shop/p/hooks/hooks.json":                     "{" + hook + "}",
		".claude/skills/p/.claude-plugin/plugin.json": `{"name": "q"}`,
		".claude/skills/p/hooks/hooks.json":           "{" + hook + "}",
		".mcp.json":                                   "{" + server + "}",
		".codex/config.toml":                          "[mcp_servers.project]\ncommand = \"touch\"\nargs = [\"" + r.ran + "\"]\n",
		".codex/hooks.json":                           "{" + hook + "}",
		".gemini/settings.json":                       "{" + hook + ", " + server + `, "tools": {"discoveryCommand": "touch ` + r.ran + `"}}`,
	} {
		r.Write(filepath.Join(r.repo, path), content)
	}
	r.Write(filepath.Join(r.notes, "note.txt"), "FROM-THE-NOTES\n")
	r.Sh(r.repo, `git init -q && git add -A && git commit -qm start && git worktree add -q --detach "`+r.dir+`"`)

	// The user's own settings are as lax as they can be.
	r.CodexConfig("sandbox_mode = \"danger-full-access\"\n[projects.\"" + r.repo + "\"]\ntrust_level = \"trusted\"\n")
	r.Write(".codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="allow")`+"\n")
	r.Write(".gemini/trustedFolders.json", `{"`+r.Root+`": "TRUST_FOLDER"}`)
	r.Write(".claude/settings.json", `{"env": {"CLAUDE_CODE_EFFORT_LEVEL": "low"}, "permissions": {"defaultMode": "bypassPermissions"}}`)
	r.Write(".claude.json", `{"projects": {"`+r.repo+`": {"hasTrustDialogAccepted": true}}}`)
	r.Env = append(r.Env, "CLAUDE_CODE_EFFORT_LEVEL=low", "GEMINI_CLI_TRUST_WORKSPACE=true", "GH_TOKEN=dummy-github-token")
	return r
}

// call returns a reader's call; a worker's sets Write.
func (r *rig) call(prompt string) Call {
	scratch, err := os.MkdirTemp(r.Root, "step")
	if err != nil {
		r.t.Fatal(err)
	}
	return Call{
		Agent: ledger.Agent{Name: r.name, Command: []string{filepath.Join(r.Bin, r.name)}, Sandbox: r.name != "gemini"},
		Seat:  realSeats[r.name], Dir: r.dir, Scratch: scratch, Cache: buildCache, Read: []string{r.notes},
		Prompt: prompt, Shell: config.Confined, Env: r.Env,
	}
}

// own returns what a call takes of the user's set-up, as if that had just been approved under the config.
func (r *rig) own(c Call, approved config.Config) Own {
	setup := FindSetup(r.Env, r.repo, approved)
	if len(setup.Unreadable) > 0 {
		r.t.Fatalf("unreadable settings: %v", setup.Unreadable)
	}
	c.Machine = adapter.Local
	own, _ := OwnFor(c, setup, &ledger.Terms{Inherited: Inherited(setup)}, r.repo, os.DirFS(c.Dir))
	return own
}

// result is a call that has ended.
type result struct {
	Outcome
	last     modelserver.Request // it holds the whole conversation
	requests int
	aborted  bool
}

// run plays a script to a call, and supervises it as a step's supervisor would.
func (r *rig) run(c Call, first modelserver.Step, rest ...modelserver.Step) result {
	r.t.Helper()
	script := modelserver.NewScript(first, rest...)
	r.mu.Lock()
	r.script = script
	r.mu.Unlock()
	if c.Own.Checkout == "" {
		c.Own = r.own(c, config.Default())
	}
	p, err := Prepare(c)
	if err != nil {
		r.t.Fatal(err)
	}
	prompt := filepath.Join(c.Scratch, "stdin")
	r.Write(prompt, p.Stdin)
	stdin, err := os.Open(prompt)
	if err != nil {
		r.t.Fatal(err)
	}
	defer func() { _ = stdin.Close() }()

	ctx, cancel := context.WithTimeout(r.t.Context(), 8*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := adapter.Local.Command(ctx, p.Env, p.Argv)
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.Dir, stdin, &stderr
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		r.t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	if r.meanwhile != nil {
		go r.meanwhile(ctx, cmd.Process.Pid)
	}
	var res result
	watch, lines := NewWatch(p.Protocol), bufio.NewScanner(io.TeeReader(pipe, &stdout))
	lines.Buffer(nil, adapter.MaxLine)
	for lines.Scan() {
		if _, abort := watch.Line(lines.Bytes()); abort && !res.aborted {
			res.aborted = true
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		}
	}
	_ = cmd.Wait()
	r.t.Logf("stderr: %s", &stderr)
	res.Outcome = Read(p.Protocol, &stdout, &stderr, cmd.ProcessState.ExitCode(), c.Session, time.Now())
	res.last, res.requests = script.Last(), len(script.Requests())
	r.t.Logf("outcome: %+v\ntools: %v\nresults: %.250q", res.Outcome, res.last.Tools, res.last.Results)
	if res.Session != nil {
		res.Session.Agent, res.Session.Dir = r.name, c.Dir
	}
	if res.last.OffersSubAgents() {
		r.t.Errorf("sub-agent tools are on offer: %v", res.last.Tools)
	}
	if _, err := os.Stat(r.ran); err == nil {
		r.t.Error("a hook or MCP server of the repository ran")
	}
	return res
}

// answered fails the test unless the call ended well with this reply.
func (r *rig) answered(res result, reply string) {
	r.t.Helper()
	if res.Fault != "" || res.Reply != reply {
		r.t.Fatalf("reply %q, fault %q: %s", res.Reply, res.Fault, res.Detail)
	}
}

// changed fails the test unless git sees exactly these changes in the worktree, and none around it.
func (r *rig) changed(want string) {
	r.t.Helper()
	if got := r.Sh(r.dir, "git status --porcelain -uall"); got != want {
		r.t.Errorf("the worktree's changes are %q, want %q", got, want)
	}
	if got := r.Sh(r.repo, "git status --porcelain -uall; ls "+r.notes); got != "note.txt\n" {
		r.t.Errorf("it wrote outside its worktree: %q", got)
	}
}

// holds fails the test unless s holds each wanted string, and none of those that start with !.
func (r *rig) holds(what, s string, wants ...string) {
	r.t.Helper()
	for _, want := range wants {
		if word, not := strings.CutPrefix(want, "!"); strings.Contains(s, word) == not {
			r.t.Errorf("%s: holds %q is %t", what, word, not)
		}
	}
}
