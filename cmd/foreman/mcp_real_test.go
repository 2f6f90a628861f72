//go:build realcli

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/testdata/modelserver"
)

// TestRealMCP sets the server up with the manual's line, and has a scripted model use it.
func TestRealMCP(t *testing.T) {
	t.Parallel()
	const tool = "mcp__foreman__"
	script := modelserver.NewScript(
		modelserver.Call(tool+"health", `{}`),
		modelserver.Call(tool+"propose_tickets", `{"tickets": [{"id": "T1", "task": "Greet.", "acceptance": ["It says hello"], "write_set": ["a.txt"]}]}`),
		modelserver.Call(tool+"propose_goal", `{"kind": "implementation", "outcome": "Make it safe.", "acceptance": ["Each risk has a line"]}`),
		modelserver.Call(tool+"answer", `{"id": "plan-1", "attempt": 1, "text": "yes"}`),
		modelserver.Call(tool+"wait", `{"until_idle": true}`),
		modelserver.Call(tool+"result", `{"id": "T1"}`),
		modelserver.Say("Please approve it."),
	)
	m := modelserver.NewMachine(t, modelserver.New(t, modelserver.Always(script)), "claude")
	self, err := exec.LookPath("foreman")
	if err == nil {
		err = os.Symlink(self, filepath.Join(m.Bin, "foreman"))
	}
	if err != nil {
		t.Fatal(err)
	}
	repo := filepath.Join(m.Root, "repo")
	m.Write(filepath.Join(repo, "README.md"), "Hello.\n")
	m.Sh(repo, "git init -q && git add -A && git commit -qm start && claude mcp add foreman -- foreman mcp")

	if reply := m.Sh(repo, "echo 'Ask foreman.' | claude -p --allowedTools mcp__foreman"); !strings.Contains(reply, "Please approve it.") {
		t.Fatalf("claude said %q", reply)
	}
	last := script.Last()
	wants := []string{`"agents":["claude"]`, `"ids":["T1"]`, `"ids":["plan-1"]`, "has no ticket", `"needs":"approval"`, `"write_set":["a.txt"]`}
	if len(last.Results) != len(wants) {
		t.Fatalf("results: %q", last.Results)
	}
	for i, want := range wants {
		if !strings.Contains(last.Results[i], want) {
			t.Errorf("result %d lacks %s: %s", i, want, last.Results[i])
		}
	}
	if !strings.Contains(last.Text, tool+"set_role") || !strings.Contains(last.Text, "Only the user can approve work") {
		t.Errorf("the model was not given the server's tools and instructions: %v", last.Tools)
	}
	if err := match(m.Sh(repo, "foreman status --json"), []string{
		"tickets.T1.state=PROPOSED", "run.usage.calls=0", "workflows.plan-1.question.text~MCP client claude-code",
	}); err != nil {
		t.Error(err)
	}
}
