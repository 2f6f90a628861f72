package tui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foreman/foreman/testdata/githubserver"
)

func TestAPullRequestHoldsOnlyWhatItsSheetShowed(t *testing.T) {
	s, hub := newSite(t), githubserver.New(t, githubserver.Options{})
	s.run(fmt.Sprintf("git remote add origin %q && git push -q origin main", hub.Remote))
	s.add("T1")
	s.run("foreman run --yes")
	c := s.dashboard("ready for main")
	c.press("O", "✗ blocked (github_unconfigured)") // the notice: the board says it sooner, and a failure would cancel a quit
	c.quit()

	c = startConsole(t, s.command(strings.Join(hub.Env(), " ")+" exec foreman"))
	c.see("ready for main")
	c.press("O", "Send this to GitHub?", "To push")
	c.press("e", "Make it one for the whole run")
	c.press("e", "Make it one for each ticket")
	s.add("T2")
	s.run("foreman run --yes")
	c.press("y", "complete: https://github.com/acme/shop/pull/1")
	if pulls := hub.Pulls(); len(pulls) != 1 || hub.Show(pulls[0].Head, "T1.txt") == "" || hub.Show(pulls[0].Head, "T2.txt") != "" {
		t.Errorf("got %+v, want one pull request with T1 alone", pulls)
	}
	c.quit()
}
