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

// TestRealPlan has each real CLI lead: it reads, is corrected, and revises, all in one conversation.
func TestRealPlan(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex", "gemini"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := func(tickets string) modelserver.Step {
				return modelserver.Say("DONE\n```yaml\ntickets: [" + tickets + "]\n```")
			}
			lead := modelserver.NewScript(
				modelserver.Read("notes.txt"),
				plan("{id: T1, expected_outcome: It works, task: Greet}"),
				plan("{id: T1, expected_outcome: It works, task: Greet, write_set: a.txt}"),
				plan("{id: T1a, expected_outcome: It works, task: Half, write_set: a.txt}, {id: T1b, expected_outcome: It works, task: Rest, write_set: b.txt}"),
			)
			m := modelserver.NewMachine(t, modelserver.New(t, modelserver.Always(lead)), name)
			self, err := exec.LookPath("foreman")
			if err == nil {
				err = os.Symlink(self, filepath.Join(m.Bin, "foreman"))
			}
			if err != nil {
				t.Fatal(err)
			}
			repo := filepath.Join(m.Root, "repo")
			t.Cleanup(func() {
				eventually(func() bool { return !locked(filepath.Join(repo, ".git", "foreman", "scheduler.lock")) })
			})
			m.Write(filepath.Join(repo, "notes.txt"), "only-in-the-repository\n")
			m.Sh(repo, "git init -q && git add -A && git commit -q -m First")
			m.Sh(repo, "foreman plan --consent "+name+" '/greet everyone' && foreman plan --revise 'split T1'")

			if err := match(m.Sh(repo, "foreman status --json"), []string{"tickets.len=2", "tickets.T1b.state=PROPOSED", "run.usage.calls=3"}); err != nil {
				t.Error(err)
			}
			last := lead.Last()
			for _, want := range []string{"/greet everyone", "only-in-the-repository", "needs a write set", "split T1"} {
				if !strings.Contains(last.Text, want) {
					t.Errorf("the conversation lacks %q", want)
				}
			}
			if last.Offers("Edit", "Write", "write_file", "replace") || last.OffersSubAgents() {
				t.Errorf("the lead is offered %v", last.Tools)
			}
		})
	}
}
