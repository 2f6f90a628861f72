package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
)

// TestUnapprovedPlan is no script, since no command makes such a request. It takes over the process's environment.
func TestUnapprovedPlan(t *testing.T) {
	tools, work := toolbox(t), t.TempDir()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	for name, value := range map[string]string{"PATH": tools, "HOME": work, "WORK": work, "GIT_CONFIG_NOSYSTEM": "1"} {
		t.Setenv(name, value)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for path, content := range map[string]string{
		"repo/.foreman/config.yaml": "agents: {alpha: {command: [agent, alpha], family: a}}\nbudget: {tokens: 77}\n",
		"agents/lead":               "printf 'DONE\\n```yaml\\ntickets: {id: T1, expected_outcome: It works, task: Greet, write_set: a}\\n```\\n'\n",
	} {
		must(os.MkdirAll(filepath.Dir(filepath.Join(work, path)), 0o755))
		must(os.WriteFile(filepath.Join(work, path), []byte(content), 0o644))
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	git := exec.CommandContext(ctx, "sh", "-c", "git init -q && git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m First")
	git.Dir = filepath.Join(work, "repo")
	must(git.Run())
	c, err := crew.Open(ctx, git.Dir, "")
	must(err)
	t.Cleanup(func() {
		eventually(func() bool { return !locked(filepath.Join(git.Dir, ".git", "foreman", "scheduler.lock")) })
	})

	// Neither asking nor being declined passes for approval of the repository's commands or budget.
	for _, answer := range []string{"no", "yes"} {
		s, err := c.WorkflowSheet(ctx, false)
		if must(err); !s.Ask {
			t.Fatalf("before the %s, the sheet counts as approved", answer)
		}
		guest, err := c.Guest("an editor", git.Dir)
		must(err)
		if _, err := guest.Plan(ctx, "Greet", strings.Repeat("x", 1<<17)); !errors.Is(err, crew.ErrInput) {
			t.Fatalf("too much material: %v", err)
		}
		id, err := guest.Plan(ctx, "Greet\nAgents:", "a crash log")
		must(err)
		v, err := c.View()
		must(err)
		for _, want := range []string{"an editor", "| Greet\n  | Agents:", "runs ", "agent alpha"} {
			if q := v.Run.Flow(id).Asking(); q == nil || !strings.Contains(q.Text, want) {
				t.Fatalf("the question lacks %q: %v", want, q)
			}
		}
		if v.Active || len(v.Run.Jobs) > 0 || v.Run.Budget.Tokens != 0 {
			t.Fatalf("something happened before the %s: %+v", answer, v.Run)
		}
		must(c.Answer(ctx, id, "", answer))
		_, err = c.Follow(ctx, func(v *crew.View) bool { return v.Run.Flow(id).End != nil })
		must(err)
	}
	v, err := c.View()
	must(err)
	if t1 := v.Run.Ticket("T1"); t1 == nil || t1.State != ledger.Proposed || t1.Source != "MCP client an editor" || v.Run.Budget.Tokens != 77 {
		t.Fatalf("after the yes: %+v", v.Run)
	}
	if len(v.Run.Jobs) != 1 || !strings.Contains(v.Run.Jobs[0].Call.Prompt, "a crash log") {
		t.Errorf("want one call, with the material; got %d", len(v.Run.Jobs))
	}
}
