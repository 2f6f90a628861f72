package tui

import (
	"strings"
	"syscall"
	"testing"
)

const esc = "\x1b"

func TestFromAnEmptyRepositoryToLandedWork(t *testing.T) {
	s := newSite(t)
	s.write("editor", `echo editing; read -r _
if grep -q greeting "$1"; then sed 's/\[\]/[T1.txt]/' "$1" | grep -v ^after >"$1.new"; mv "$1.new" "$1"; else echo 'Write a greeting' >>"$1"; fi`)
	c := s.dashboard("Give the crew something to do")
	c.press("+", "editing")
	c.press("\n", "The ticket is not proposed", "write set")
	c.press("e", "editing")
	c.press("\n", "proposed T1", "T1 PROPOSED", "Write a greeting") // the faulty text was kept, and mended
	c.press("a", "Wave 1", "T1.txt", "alpha", "echo all is well")
	c.press("y", "approved 1 ticket", "INTEGRATED", "DONE PASS cross-family", "ready for main")
	c.sent("\x1b]9;foreman: the work is done")
	c.sent("\x1b]2;foreman: done")
	c.press("3", "│ all is well", "PASS from beta")
	c.press("2", "+ attempt 1")
	c.press("]c", "Comment on T1.txt:1")
	c.press("Say hello too\r", "your comment")
	c.quit()

	c = s.dashboard("Say hello too", "+ attempt 1") // the pane and the comment are as they were left
	c.press("C", "Send 1 comment to T1?")
	c.press("y", "recorded your message", "attempt 2 of 2", "+ attempt 2", "ready for main", "no:your comment")
	s.holds("prompt.T1.worker.2", "T1.txt:1\n> attempt 1\nSay hello too")
	c.press("!", "This is the run branch")
	c.press("cat T1.txt >$WORK/tried; exit\n", "gave the worktree back")
	s.holds("tried", "attempt 2")
	c.press("L", "2 commits to main, by fast-forward", "cross-family")
	c.press("s", "squashed")
	c.press("y", "landed: main is at", "LANDED", "landed on main")
	s.holds("repo/T1.txt", "attempt 2")
	if n := strings.TrimSpace(s.run("git rev-list --count main")); n != "2" {
		t.Errorf("main has %s commits after a squash", n)
	}

	s.add("T9")
	c.see("T9 PROPOSED")
	c.press("S", "landed 1/1")
	c.press("2", "T1 LANDED", "no:Runs")
	c.quit()
}

func TestSteeringALiveWorker(t *testing.T) {
	s := newSite(t)
	s.write("T1.worker", `echo "attempt $FOREMAN_ATTEMPT" >T1.txt
printf '\033]0;owned\007\033[2J' >stray.txt
printf 'busy \033]0;owned\007with it\n' 
hold go; echo DONE`)
	s.add("T1")
	s.run("foreman approve --yes")
	c := s.dashboard("DISPATCHED", "outside  stray.txt", "busy with it", "no:GATING")
	c.press("2", "outside the write set", "+ attempt 1")
	c.press("w", "T1 may now change stray.txt", "no:outside")
	c.press("1t", "Tell T1")
	c.press("Use tabs\r", "recorded your message", "attempt 2 of 2", "you: Use tabs", "busy with it")
	s.holds("prompt.T1.worker.2", "Use tabs")
	c.press("q", "The crew is still working")
	c.press("p")
	c.ended()
	if strings.Contains(c.output(), "\x1b]0;owned") {
		t.Error("an agent's escape sequence reached the terminal")
	}

	c = s.dashboard("paused: all work is saved")
	s.write("go", "")
	c.press("p", "✓ resumed", "ready for main", "message delivered")
	c.press("\x03")
	c.ended()
}

func TestFromAGoalThroughTheFanOutToAQuestion(t *testing.T) {
	s := newSite(t)
	s.write("lead", "cat <<'END'\nDONE\n```yaml\ntickets:\n"+
		"- {id: T1, expected_outcome: It works, task: Write one, write_set: [T1.txt]}\n- {id: T2, expected_outcome: It works, task: Write two, write_set: [T2.txt]}\n```\nEND\n")
	s.write("T1.lead", "printf 'DONE\\n```yaml\\ncause: outside\\nquestion: Which colour?\\n```\\n'")
	s.write("T1.worker", `if [ $FOREMAN_ATTEMPT = 1 ]; then echo 'BLOCKED: no colour is named'; else echo blue >T1.txt; echo DONE; fi`)
	s.write("editor", `printf ' two files\r\n' >>"$1"`)
	c := s.dashboard()
	c.press("P", "What should the crew do?")
	c.press("Write\x0f", "Write two files", "no:reading the text")
	c.press("\r", "sent to the lead", "COMPLETED", "2 tickets to approve", "write set         T2.txt", "no:```")
	c.press("P", "What should the crew do?")
	c.press("Write two files\r", "plan-1 has planned this already")
	c.press("a", "Fan-out: 2 tickets", "y approve")
	c.press("s", "Who takes T1?")
	c.press("1", "alpha:small", "fast class", "y approve")
	c.press("j ", "Fan-out: 1 ticket", "Left out", "y approve")
	c.press("y", "approved 1 ticket", "NEEDS_USER", "Which colour?", "t answer", "PROPOSED")
	c.sent("\x1b]9;foreman: T1 needs you")
	c.press("nt", "Tell T1")
	c.press("Blue\r", "recorded your message", "ready for main")
	s.holds("prompt.T1.worker.2", "Blue")
	c.press("/T2\r", "1 of 1")
	c.press("x", "Cancel T2?")
	c.press("y", "cancelled T2", "CANCELLED", "ready for main")
	c.quit()
}

func TestWideningToNamesThatReadAsLists(t *testing.T) {
	s := newSite(t)
	s.write("T1.worker", `echo x >'a, b.txt'; echo y >'my notes (old)'; echo busy; hold go; echo DONE`)
	s.add("T1")
	s.run("foreman approve --yes")
	c := s.dashboard("outside", "+2 -0", "no:GATING") // it may first see one file alone
	c.press("w", "T1 may now change `a, b.txt`, `my notes (old)`")
	s.write("go", "")
	c.see("INTEGRATED", "ready for main")
	c.quit()
}

func TestRetryingAClassUpAndThenInTheHighest(t *testing.T) {
	s := newSite(t)
	s.write("T1.worker", `if [ $FOREMAN_ATTEMPT -lt 3 ]; then echo 'NEEDS_CONTEXT: which?'; else echo one >T1.txt; echo DONE; fi`)
	s.write("lead", "printf 'DONE\\n```yaml\\ncause: outside\\nquestion: Which one?\\n```\\n'")
	s.add("T1")
	s.run("foreman approve --yes")
	c := s.dashboard("NEEDS_USER", "R class up")
	c.press("R", "Retry T1 one class up?")
	c.press("y", "asked for a retry", "attempt 2 of 2", "alpha:large", "NEEDS_USER", "r retry")
	c.press("R", "which is the highest")
	c.press("r", "asked for a retry", "INTEGRATED", "ready for main")
	c.quit()
}

func TestAMovedRunBranchAsksAndARunCanBeClosed(t *testing.T) {
	s := newSite(t)
	s.add("T1")
	s.run("foreman run --yes")
	s.run(`b=$(git for-each-ref --format='%(refname)' refs/heads/foreman) && git update-ref $b $(git commit-tree -p $b -m moved $b^{tree})`)
	s.add("T2")
	c := s.dashboard("T2 PROPOSED")
	c.press("a", "y approve")
	c.press("y", "approved 1 ticket", "p decide")
	c.press("p", "The run branch was moved")
	c.press("r", "✓ resumed", "2 tickets checked and ready for main")
	c.press("X", "Close this run?")
	c.press("y", "closed the run", "this run is closed")
	c.quit()
}

func TestATicketByHandWithNoAgent(t *testing.T) {
	s := newSite(t)
	s.write(configFile, "gates: [grep hand T1.txt || grep -v broken README]\n")
	s.add("T1")
	c := s.dashboard("PROPOSED")
	c.press("a", "no seat", "T do by hand")
	c.press("T", "for you to do by hand", "NEEDS_USER", "T take over", "no:GATING")
	c.press("T", "Take over T1")
	c.press("s", "This is T1's worktree")
	c.press("echo by hand >T1.txt; exit\n", "is saved", "+1 -0", "NEEDS_USER", "A accept ┃") // beside its question: the footer has it sooner
	c.press("A", "Accept T1 without a verdict?")
	c.press("y", "accepted T1", "INTEGRATED", "self-reviewed", "ready for main")
	c.quit()
}

func TestARedBaselineAsksAndExternalRowsAreLive(t *testing.T) {
	s := newSite(t)
	s.write("repo/.foreman/ledger.md", "| id | status | task |\n|---|---|---|\n| W1 | TODO | Move the wiki |\n")
	c := s.dashboard("TODO", "Move the wiki", "external")
	s.write("repo/.foreman/ledger.md", "| id | status | task |\n|---|---|---|\n| W1 | DONE | Move the wiki |\n")
	c.see("W1 DONE")
	s.run("echo broken >README && git commit -qam break")
	s.add("T1")
	c.see("1 ticket to approve")
	c.press("a", "Wave 1")
	c.press("y", "approved 1 ticket", "RED", "p decide")
	c.press("n3", "red, exit 1", "│ broken")
	c.press("p", "The gates are red before any change")
	c.press("y", "✓ resumed", "INTEGRATED", "red allowed", "ready for main")
	c.quit()
}

func TestKeysWorkWhileGitHangs(t *testing.T) {
	s := newSite(t)
	s.add("T1", "T2")
	s.run("foreman run --yes")
	s.write("git", "#!/bin/sh\nwhile [ -e $WORK/slow ]; do sleep 0.05; done\nexec "+binDir+"/git \"$@\"\n")
	s.install("git")
	c := s.dashboard("ready for main")
	s.write("slow", "")
	c.press("2", "Reading the diff")
	c.press("j", "2 of 2")
	c.press("L", "Reading the run branch")
	c.press("y", "read it first")
	c.press(esc, "enter open")
	s.run("mv $WORK/slow $WORK/fast")
	c.see("T2.txt", "+ attempt 1")
	c.quit()
}

func TestEverySignalRestoresTheTerminal(t *testing.T) {
	s := newSite(t)
	for range 3 {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
			c := s.dashboard()
			if err := c.cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			c.ended()
		}
	}
}
