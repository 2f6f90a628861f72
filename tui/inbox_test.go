package tui

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/inbox"
	"github.com/foreman/foreman/tui/internal/theme"
)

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

func TestTheInboxSaysWhatIsGoneOrDamaged(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	s.run(`for name in damaged deleted; do git clone -q . ../$name && foreman -C ../$name add --yes "$WORK/tickets/T1.md" || exit; done
for journal in ../damaged/.git/foreman/runs/*/journal.jsonl; do printf 'bad\nlines\n' >"$journal"; done
mv ../deleted ../elsewhere`)
	c := s.dashboard("to approve")
	c.press("I", "▌ to approve", "waited <1m", "unreadable  damaged", "gone        deleted", "no:restore it")
	c.press("j\r", "cannot be opened", "restore")
	c.press("j", "x forget it")
	c.press("x", "2 of 2", "no:deleted")
	c.quit()
}

func TestTheInboxCountsDownAnOutage(t *testing.T) {
	t.Parallel()
	s := newBigRun(t)
	for _, id := range []string{"auth-refresh-expired-token", "booking-cancel-confirm"} {
		s.move(id, ledger.Pending)
		why := ledger.Reason{Code: ledger.UsageLimit, Text: "codex is at its limit"}
		why.Wait.Until = time.Now().Add(2*time.Hour + 59*time.Second)
		s.waits[id] = why
	}
	v := s.view().view
	m := &inbox.Model{Theme: theme.New(theme.Mono, true)}
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	m.Update(inbox.Runs{overview.Summarize(v.Run, v.Overview)})
	for _, want := range []string{v.Run.Goal, "m to go: codex is at its limit"} {
		if !strings.Contains(m.View(), want) {
			t.Errorf("no %q on:\n%s", want, m.View())
		}
	}
}
