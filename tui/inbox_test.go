package tui

import "testing"

func TestTheInboxOpensARunAndAKeyLeadsBack(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	c := startConsole(t, s.command("cd .. && exec foreman"))
	c.see("Inbox", "to approve", "Write the file of T1")
	s.run("foreman run --yes")
	c.see("to land", "1/1 done")
	c.press("\r", "ready for main")
	c.press("I", "Inbox", "to land")
	c.quit()
}
