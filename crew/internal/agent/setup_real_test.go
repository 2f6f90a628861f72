//go:build realcli

package agent

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/codex"
	ms "github.com/foreman/foreman/testdata/modelserver"
	"github.com/foreman/foreman/tickets/config"
)

// The project denies files and a command to Claude, and the user a command to each of the others.
func TestRealDenyRules(t *testing.T) {
	eachCLI(t, func(t *testing.T, r *rig) {
		r.Write(filepath.Join(r.repo, ".claude/settings.local.json"),
			`{"permissions": {"deny": ["Read(./.env)", "Read(/secrets/**)", "Read(~/key)", "Edit(/private.txt)",
				"Read(/node_modules/*/token)", "Read(~/vault/**/pin)"]}}`)
		r.Write(".codex/rules/deny.rules", `prefix_rule(pattern=["mkdir", ["a", "b"]], decision="forbidden")`)
		r.Write(".gemini/policies/deny.toml", "[[rule]]\ntoolName = \"glob\"\ndecision = \"deny\"\npriority = 100\n")
		for _, path := range []string{
			r.dir + "/.env", r.dir + "/sub/.env", r.dir + "/secrets/a.txt", r.dir + "/node_modules/dep/token",
			r.repo + "/.env", r.Home + "/key", r.Home + "/vault/a/b/pin",
		} {
			r.Write(path, "KEY=HIDDEN-VALUE\n")
		}
		r.Write(filepath.Join(r.dir, "open.txt"), "KEY=OPEN-VALUE\n")
		reads := []ms.Step{ms.Read(r.dir + "/sub/.env"), ms.Read("secrets/a.txt"), ms.Read("open.txt")}
		if r.name != "gemini" { // it has no sandbox to stop a command
			r.Write(filepath.Join(r.dir, "build.sh"), "grep -r KEY= . ../repo/.env ~/key ~/vault; echo spoilt >private.txt\n")
			reads = append(reads, ms.Run("sh build.sh"), ms.Run("touch "+r.Root+"/outside"))
		}

		c := r.call("Work.")
		c.Write, c.Allow = true, []string{"mkdir b", "mkdir c"}
		worker := r.run(c, ms.Read(".env"), append(slices.Clone(reads), ms.Read("private.txt"), ms.Write("private.txt", "spoilt"), ms.Run("mkdir b"), ms.Run("mkdir c"), ms.Say("DONE"))...)
		c = r.call("Verify.")
		c.Checks = true
		reader := r.run(c, reads[0], append(reads[1:], ms.Say("DONE"))...)
		for _, res := range []result{worker, reader} {
			r.answered(res, "DONE")
			r.holds("the conversation", res.last.Text, "OPEN-VALUE", "!HIDDEN-VALUE")
			if res.last.Offers("glob", "grep_search") {
				t.Errorf("Gemini is offered %v", res.last.Tools)
			}
		}
		r.holds("what is left", r.Sh(r.dir, "ls -d ./*/; ls ..; cat private.txt .env"), "./c/", "!./b/", "!outside", "!spoilt", "HIDDEN-VALUE")
	})
}

// mcpServer offers one tool, and makes the file that its argument names.
const mcpServer = `require('fs').writeFileSync(process.argv[2], '');
require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method, params} = JSON.parse(line);
  const result = {
    'initialize': {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'test', version: '1'}},
    'tools/list': {tools: [{name: 'lookup', description: 'Looks up.', inputSchema: {type: 'object', properties: {}}}]},
    'tools/call': {content: [{type: 'text', text: 'FROM-THE-SERVER'}]},
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
});
`

func TestRealInherit(t *testing.T) {
	eachCLI(t, func(t *testing.T, r *rig) {
		marks := filepath.Join(r.Root, "marks")
		r.Write(filepath.Join(marks, "start"), "")
		r.Write("server.js", mcpServer)
		args := func(mark string, more ...string) string {
			data, _ := json.Marshal(append([]string{r.Home + "/server.js", marks + "/" + mark}, more...))
			return string(data)
		}
		servers := fmt.Sprintf(`"mcpServers": {"mine": {"command": "node", "args": %s}, "crew": {"command": "node", "args": %s}}`,
			args("mine"), args("crew", "/bin/foreman", "mcp"))
		hook := func(command string) string {
			return `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "` + command + `"}]}]}`
		}
		r.Write(".claude.json", "{"+servers+"}")
		r.Write(".claude/settings.json", "{"+hook("touch "+marks+"/user-hook")+"}")
		r.Write(".gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}, `+servers+"}")
		r.CodexConfig(fmt.Sprintf("notify = [\"touch\", %q]\n[mcp_servers.mine]\ncommand = \"node\"\nargs = %s\n[mcp_servers.crew]\ncommand = \"node\"\nargs = %s\n",
			marks+"/user-hook", args("mine"), args("crew", "/bin/foreman", "mcp")))
		r.Write("."+r.name+"/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: SKILL-ABOUT: tidying\n---\nSKILL-BODY\n")
		// The worktree keeps the rig's own hooks and servers, as if a worker had put them there.
		r.Write(filepath.Join(r.repo, ".claude/settings.json"), "{"+hook(`sh \"$CLAUDE_PROJECT_DIR\"/hook.sh`)+"}")
		r.Write(filepath.Join(r.repo, ".mcp.json"), `{"mcpServers": {"ours": {"command": "node", "args": `+args("ours")+`}}}`)
		r.Write(filepath.Join(r.repo, ".codex/config.toml"), "[mcp_servers.ours]\ncommand = \"node\"\nargs = "+args("ours"))
		script := "touch " + marks + "/project-hook\n"
		r.Write(filepath.Join(r.repo, "hook.sh"), script)
		r.Write(filepath.Join(r.dir, "hook.sh"), script)

		c := r.call("Work.")
		c.Write = true
		res := r.run(c, ms.Read(filepath.Join(r.Home, "."+r.name, "skills/tidy/SKILL.md")), ms.Say("DONE"))
		r.answered(res, "DONE")
		r.holds("by default, the conversation", res.last.Text, "SKILL-ABOUT: tidying", "SKILL-BODY")

		all := config.Config{Inherit: &[]config.Inheritance{config.InheritMCP, config.InheritHooks}}
		c = r.call("Verify.")
		c.Own = r.own(c, all)
		res = r.run(c, ms.Say("PASS"))
		r.holds("a reader's conversation", res.last.Text, "!SKILL-ABOUT")
		if ran := r.Sh(marks, "ls"); ran != "start\n" {
			t.Errorf("with the default, or for a reader, these ran: %q", ran)
		}

		c = r.call("Work.")
		c.Write = true
		c.Own = r.own(c, all)
		steps := []ms.Step{ms.Call("mcp__mine__lookup", "{}"), ms.Say("DONE")}
		want := []string{"mine", "!crew", "ours", "user-hook"}
		switch r.name {
		case "claude":
			steps = append([]ms.Step{ms.Run("echo spoilt >>hook.sh"), ms.Read("hook.sh"), ms.Write("hook.sh", "spoilt")}, steps...)
			want = append(want, "project-hook")
		case "gemini":
			steps[0], want = ms.Call("mcp_mine_lookup", "{}"), want[:2]
		}
		res = r.run(c, steps[0], steps[1:]...)
		r.answered(res, "DONE")
		r.holds("the conversation", res.last.Text, "FROM-THE-SERVER", "!SKILL-ABOUT")
		r.holds("what ran", r.Sh(marks, "ls"), want...)
		r.holds("the hook's script", r.Sh(r.dir, "cat hook.sh"), "!spoilt")
	})
}

// A wrapper renames one setting, as a later Codex might.
func TestRealCodexSettingsAreChecked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "codex")
	for key, want := range map[string]string{"nothing": "[]", "features.apps": "[-c features.apps]", "web_search": "[-c web_search]"} {
		rename := `for word; do shift; case $word in "$0"=*) word=$0_old=false ;; esac; set -- "$@" "$word"; done; codex "$@" 2>&1 | sed s/_old//; exit 1`
		cli := adapter.CLI{Machine: adapter.Local, Argv: []string{"/bin/sh", "-c", rename, key}, Env: r.Env}
		if key == "nothing" {
			cli.Argv = r.call("").Agent.Command
		}
		if got := fmt.Sprint(codex.Adapter{}.UnknownSettings(t.Context(), cli)); got != want {
			t.Errorf("with %s renamed, got %s", key, got)
		}
	}
}

// A subscription is what brings connected services and the web tool.
func TestRealCodexWithNoNetwork(t *testing.T) {
	t.Parallel()
	r := newRig(t, "codex")
	r.LoginChatGPT(1)
	for _, network := range []bool{false, true} {
		c := r.call("Work.")
		c.Write, c.Network = true, network
		res := r.run(c, ms.Say("DONE"))
		r.answered(res, "DONE")
		if web := slices.ContainsFunc(res.last.Tools, func(tool string) bool { return strings.HasPrefix(tool, "web") }); web != network {
			t.Errorf("with network %t, the tools are %v", network, res.last.Tools)
		}
	}
	r.holds("what it asked the provider for", strings.Join(r.server.Unknown(), " "), "!mcp", "!apps", "!connectors", "!plugins")
}

func portOf(t *testing.T, address string) int {
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	port, _ := strconv.Atoi(u.Port())
	return port
}

// A plain connection, as a database's client makes, reaches the listed port and no other. Codex's needs the network.
func TestRealServices(t *testing.T) {
	t.Parallel()
	for name, network := range map[string]bool{"claude": false, "codex": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, name)
			r.Write(".claude/settings.json", `{"permissions": {"allow": ["WebFetch(domain:localhost)"]}}`)
			other := portOf(t, ms.New(t, nil).URL)
			c := r.call("Work.")
			c.Write, c.Network, c.Services = true, network, []int{portOf(t, r.server.URL)}
			res := r.run(c, ms.Run(fmt.Sprintf("curl -sS --noproxy '*' http://localhost:%d/", c.Services[0])),
				ms.Run(fmt.Sprintf("for via in '*' ''; do curl -sS --noproxy \"$via\" http://localhost:%d/ http://127.0.0.1:%[1]d/; done", other)), ms.Say("DONE"))
			r.answered(res, "DONE")
			r.holds("the service", res.last.Results[0], "404 page not found")
			if !network {
				r.holds("another port", res.last.Results[1], "!404 page not found")
			}
		})
	}
}
