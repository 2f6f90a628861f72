package tui

import (
	"strings"
	"testing"
)

const changed = "has changed since it was shown"

func (s *site) expectStatus(words ...string) {
	s.t.Helper()
	status := strings.Join(strings.Fields(s.run("foreman status")), " ")
	for _, w := range words {
		if !strings.Contains(status, w) {
			s.t.Errorf("no %q in: %s", w, status)
		}
	}
}

// Each question is open while another client has the ticket make a new attempt, which stops just as the last did.
func TestAYesNeverActsOnAnAttemptThatWasNotShown(t *testing.T) {
	s := newSite(t)
	s.write("verifier", "echo 'no verdict here'")
	s.add("T1")
	s.run("foreman run --yes || :")
	c := s.dashboard("NEEDS_USER")
	for _, q := range []struct{ key, question, yes string }{
		{"A", "Accept T1 without a verdict?", "y"},
		{"x", "Cancel T1?", "y"},
		{"R", "Retry T1 one class up?", "y"},
		{"T", "Take over T1", "s"},
		{"t", "Tell T1", "Stale\r"},
	} {
		c.press(q.key, q.question, "no:"+changed)
		s.run("foreman tell T1 again && foreman run || :")
		c.press(q.yes, "T1 "+changed, "NEEDS_USER")
	}
	s.expectStatus("T1 NEEDS_USER DONE alpha 6")
	c.quit()
}

func TestAYesNeverActsOnARunThatWasNotShown(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	s.run("foreman run --yes")
	c := s.dashboard("ready for main")
	c.press("X", "Close this run?")
	s.add("T2")
	s.run("foreman run --yes")
	c.press("y", "the run "+changed, "2 tickets checked")

	const move = `b=$(git for-each-ref --format='%(refname)' refs/heads/foreman) && git update-ref $b $(git commit-tree -p $b -m moved $b^{tree})`
	s.run(move + " && foreman resume || :")
	c.see("p decide")
	c.press("p", "The run branch was moved")
	s.run(move)
	c.press("a", "the run "+changed, "p decide")
	s.expectStatus("but foreman left it at")
	c.quit()
}

func TestACommandsYesNeverActsOnWhatWasNotShown(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	s.run("foreman run --yes")
	ask := func(command, question, meanwhile, outcome string) {
		t.Helper()
		c := startConsole(t, s.command(command+`; echo "exit $?"; read -r _`))
		c.sent(" " + question + " [y/N]")
		s.run(meanwhile)
		c.press("y\n")
		c.sent(outcome)
		c.press("\n")
	}
	const refused = " " + changed + ", so nothing was done; look again, then decide\r\nexit 3"
	ask("foreman cancel T1", "Revert it?", "foreman tell T1 more && foreman run", refused)
	ask("foreman close", "Close it?", "foreman tell T1 more && foreman run", refused)
	s.expectStatus("T1 INTEGRATED DONE alpha 3", ": idle")

	s.run("foreman close --yes")
	ask("foreman clean", "it for good?", "foreman run --yes ../tickets/T1.md && foreman close --yes", " MB.\r\nexit 0")
	if kept := s.run("git for-each-ref refs/heads/foreman"); strings.Count(kept, "\n") != 1 {
		t.Errorf("clean should keep the one branch that it did not list, but there are:\n%s", kept)
	}

	s.run("echo broken >README && git commit -qam break")
	ask("foreman run ../tickets/T1.md --yes; foreman run", "gates advisory?", "echo still broken >README && git commit -qam again && foreman run || :", refused)
}
