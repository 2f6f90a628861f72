package config

import (
	"fmt"
	"strings"

	"github.com/foreman/foreman/tickets/internal/form"
)

// settings describes each key, in the order of the template. An example is
// valid YAML, and is the default where the key has one.
var settings = []struct{ key, about, example string }{
	{"gates", "Shell commands that every attempt must pass. They run the worker's code with your rights.", "[go vet ./..., go test ./...]"},
	{"final_gates", "Slow gates, run when a ticket is integrated or edits their tests.", "[make e2e]"},
	{"gate_jobs", "How many gates run at once. Set 1 if they share a database. The default depends on the cores.", "1"},
	{"gate_retries", "How often a red gate runs again, alone, before a worker is blamed. Red and then green passes, marked flaky.", "1"},
	{"reports", "JUnit XML and coverage files that the gates write, for test runners that foreman does not know.", "[junit.xml, coverage.out]"},
	{"setup", "Commands that prepare a new worktree.", "[npm ci]"},
	{"teardown", "Commands that stop what the setup, gates or a worker started, before a worktree is given up.", "[docker compose down]"},
	{"notify", "A command that is given one JSON event on stdin when you are needed, a ticket fails, the run is held or the work is done.", "./tell-me.sh"},
	{"copy", "Ignored files that a worktree needs. They are never committed.", "[.env]"},
	{"env", "Variables for agents, setup and gates. Each worktree has its own FOREMAN_SLOT, and ten ports from FOREMAN_PORT.", "{DB_NAME: app_$FOREMAN_SLOT}"},
	{"crew", "How many workers run at once.", "4"},
	{"timeout", "The longest that one step may take.", "45m"},
	{"stall", "The longest that a streaming agent may be silent with no command running.", "10m"},
	{"outages", "wait keeps trying a provider that is down, for about a day; stop hands the work to you at once.", "wait"},
	{"budget", "The most that a run may spend, over all roles. There is no bound by default.", "{usd: 20, tokens: 5000000}"},
	{"prices", "Dollars a million tokens, so that the budget can estimate an agent that reports only tokens.", "{codex: {input: 1.25, cached: 0.125, output: 10}}"},
	{"shell", "confined keeps an agent's commands in its sandbox, or to the gates and allow; open does not.", "confined"},
	{"allow", "Further commands for a confined worker that has no sandbox.", "[make generate]"},
	{"network", "Whether commands in the sandbox may use the network.", "false"},
	{"services", "Ports of servers on this machine that gates and confined workers may use, such as a database.", "[5432]"},
	{"inherit", "What workers get of your own agent set-up: any of skills, mcp and hooks. Deny rules and instructions always hold.", "[skills]"},
	{"verify", "Who reads each diff: one blind verifier, or a panel.", "blind"},
	{"red_proof", "Whether to run changed tests over the old code, to show that they fail without the change.", "true"},
	{"compare_tests", "Whether a verifier must quote the ticket for each test that a change loses or makes fail in its old version.", "true"},
	{"revise", "Whether the lead asks for a second version before the checks: never or once.", "never"},
	{"review", "A last reader before landing: none or codex.", "none"},
	{"seats", "Who takes each class of ticket, as agent[:model][@effort]. The default depends on the installed CLIs.", `
  fast: [claude:haiku@low, codex@low]
  workhorse: [claude:sonnet, codex]
  frontier: [claude:opus@high, codex@high]`},
	{"roles", "Who is lead, verifier, reviewer and author; by default the frontier seats. A worker replaces the fast and workhorse seats.", `
  lead: claude:opus@high
  verifier: [codex@high, claude:opus@high]`},
	{"agents", "Any other CLI that takes a prompt on stdin and replies on stdout, or with protocol: acp, speaks the Agent Client Protocol.", `
  mine: {command: [my-agent, --headless], family: acme}`},
	{"runner", "Where setup, gates and agents run: local, container or kubernetes.", "local"},
	{"image", "The image for those two runners. The default is the one in devcontainer.json.", "registry.example.com/dev:1"},
	{
		"kubernetes", "Where on a cluster the work runs, the Secret that holds the agents' keys, and a file that describes the pods.",
		"{context: work, namespace: crew, secret: agent-keys, template: pod.yaml}",
	},
	{"widen", "When a ticket needs a path outside its write set: ask you, take it if nobody holds it (auto), or fail (never).", "ask"},
	{"shared", "Paths that tickets need not take turns on; their changes are merged. \"**\" is every path.", "[CHANGELOG.md, go.mod, go.sum]"},
	{"regenerate", "Generated files, each with the command that remakes it in place of a merge. It runs with your rights.", "{go.sum: go mod tidy}"},
}

// Template returns a commented config file. The gates, setup, copy, shared and regenerate
// of c are set in it, and every other key is shown commented out.
func Template(c Config) string {
	live := map[string][]string{"gates": c.Gates, "setup": c.Setup, "copy": c.Copy, "shared": c.Shared}
	var b strings.Builder
	b.WriteString("# foreman's settings for this repository. Every key is optional.\n")
	b.WriteString("# For an editor, foreman's docs/config.schema.json is this file's JSON Schema; see docs/config.md.\n")
	for _, s := range settings {
		fmt.Fprintf(&b, "\n# %s\n", s.about)
		if s.key == "regenerate" && len(c.Regenerate) > 0 {
			b.WriteString("regenerate:\n")
			for _, g := range c.Regenerate {
				fmt.Fprintf(&b, "  %s: %s\n", form.Scalar(g.Files.String()), form.Scalar(g.Command))
			}
			continue
		}
		if len(live[s.key]) == 0 {
			example := strings.Replace(s.key+": "+s.example, ": \n", ":\n", 1)
			fmt.Fprintf(&b, "# %s\n", strings.ReplaceAll(example, "\n", "\n# "))
			continue
		}
		fmt.Fprintf(&b, "%s:\n", s.key)
		for _, value := range live[s.key] {
			fmt.Fprintf(&b, "  - %s\n", form.Scalar(value))
		}
	}
	return b.String()
}
