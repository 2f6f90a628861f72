package tui

import (
	"strings"
	"testing"
)

func (s *site) expectOnMain(files string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.run("git ls-tree --name-only main")), " "); got != files {
		s.t.Errorf("main has %s, want %s", got, files)
	}
}

// prompt starts a command in a terminal, and waits for words on its screen.
func (s *site) prompt(command string, words ...string) *console {
	s.t.Helper()
	c := startConsole(s.t, s.command(command+`; echo "exit $?"; read -r _`))
	c.see(words...)
	return c
}

func TestLandAsksAgainIfMoreWasIntegrated(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	s.run("foreman run --yes")
	s.add("T2", "T3")
	c := s.prompt("foreman land", "Left behind", "Land on main?")
	s.run("foreman run --yes ../tickets/T2.md")
	c.press("y\n", "Here it is again")
	c.await("a second question", func() bool { return strings.Count(c.output(), "Land on main?") == 2 })
	s.expectOnMain("README")

	// The user's own commit is merged in and gated, which needs no new question.
	s.run(": >mine && git add mine && git commit -qm mine")
	c.press("y\n", "Landed on main", "exit 0")
	s.expectOnMain("README T1.txt T2.txt mine")
}

func TestTheLandingSheetLandsOnlyWhatItShowed(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	s.run("foreman run --yes")
	c := s.dashboard("ready for main")
	c.press("L", "1 commit to main")
	s.add("T2")
	s.run("foreman run --yes")
	c.press("y", changed, "2 commits to main")
	s.expectOnMain("README")
	c.press("y", "landed: main")
	s.expectOnMain("README T1.txt T2.txt")
	c.quit()
}

func TestApprovalRecordsWhatItsPromptShowed(t *testing.T) {
	s := newSite(t)
	s.write("repo/.foreman/config.yaml", "budget: {usd: 5}")
	s.add("T1")
	c := s.prompt("foreman approve", "$5.00", "Approve?")
	s.run("echo 'And more' >>../tickets/T1.md && foreman add ../tickets/T1.md")
	c.press("y\n", "T1 "+changed, "exit 2")
	s.expectStatus("T1 PROPOSED")

	c = s.prompt("foreman run", "$5.00", "Approve?")
	s.write("repo/.foreman/config.yaml", "budget: {usd: 500}")
	s.run("foreman resume --budget-usd 50")
	s.add("T2")
	c.press("y\n", "exit 0")
	s.expectStatus("T1 INTEGRATED", "T2 PROPOSED")
	s.run(`foreman status --json | grep '"budget_usd": *5,'`)
}
