package tui

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

func plainStage(t *testing.T) (*story, *stage) {
	t.Parallel()
	s := newStory(t, "")
	return s, s.open(theme.New(theme.Mono, true), 120, 35)
}

func (st *stage) expect(t *testing.T, words string) {
	t.Helper()
	if !strings.Contains(st.screen(), words) {
		t.Fatalf("no %q on:\n%s", words, st.screen())
	}
}

func (st *stage) update(s *story) { st.feed(change{st.ctx, func(m *model) { m.show(s.view()) }}) }

func TestTheSelectionStaysOnItsRowAsTheBoardReorders(t *testing.T) {
	s, st := plainStage(t)
	st.keys("jjj")
	s.move("T4", ledger.Pending)
	s.move("T2", ledger.Failed)
	if st.update(s); st.row().ID != "T3" {
		t.Errorf("the cursor went to %s", st.row().ID)
	}
}

func TestEveryFactOfTheSelectedTicketShowsAtEverySize(t *testing.T) {
	s, st := plainStage(t)
	for _, few := range []bool{false, true} {
		r := s.view()
		r.rows = slices.DeleteFunc(r.rows, func(r board.Row) bool { return few && r.Ticket == nil })
		st.show(r)
		st.table.Select("T1")
		for width := 80; width <= 250; width += 10 {
			st.feed(tea.WindowSizeMsg{Width: width, Height: 24 + (width-80)/4})
			lines := strings.Split(st.screen(), "\n")[st.frame.board.y:][:st.frame.board.h]
			own := strings.Join(slices.DeleteFunc(lines, func(l string) bool { return !strings.ContainsAny(l, "▌┗") }), "\n")
			for _, fact := range []string{"INTEGRATED", "CONCERNS", "NOTES", "cross-family", "claude", " 2 ", "4m50s", "+4 -1", "$0.62+", "booking.go"} {
				if !strings.Contains(strings.ReplaceAll(own, "#", ""), fact) {
					t.Errorf("no %q in:\n%s", fact, own)
				}
			}
		}
	}
}

func TestNGoesRoundTheRowsThatNeedTheUser(t *testing.T) {
	_, st := plainStage(t)
	st.keys("/T2\r5")
	for _, want := range []string{"spec-1", "T4", "spec-1"} {
		if st.keys("n"); st.row().ID != want || st.tab.ofRun() {
			t.Fatalf("it did not go to %s:\n%s", want, st.screen())
		}
	}
}

func TestAKeyWithNothingToDoSaysWhy(t *testing.T) {
	_, st := plainStage(t)
	for _, c := range [][2]string{{"jj]", "which 2 opens"}, {"2i", "no earlier attempt"}, {"}", "no file that way"}, {")", "no finding or comment"}} {
		st.keys(c[0])
		st.expect(t, c[1])
	}
}

func TestTheDashboardNamesKeysWhereACommandNamesCommands(t *testing.T) {
	s, st := plainStage(t)
	s.park("T4", ledger.NewReason(ledger.NoLogin, "claude is not logged in; it says run foreman doctor",
		ledger.Action{Kind: ledger.ActionRetry, Target: "T4", First: "log in"}, ledger.Action{Kind: ledger.ActionTakeover, Target: "T4"}))
	st.update(s)
	st.keys("j")
	st.expect(t, "claude is not logged in; it says run foreman doctor; log in  ") // a cause is never cut, whatever it says
	st.expect(t, "r retry  T take over")
	for _, c := range [][2]string{
		{"A", "the last attempt at T4 left no change to accept"},
		{"Gkr", "T1 is INTEGRATED; change it with t"},
		{"kkt", "T5 is not approved; approve with a"},
	} {
		if st.keys(c[0]); st.dialog() != nil {
			t.Fatalf("%s opened a dialog that could only end in a refusal", c[0])
		}
		st.expect(t, c[1])
	}
}

func TestPastedTextIsNeverACommand(t *testing.T) {
	_, st := plainStage(t)
	for _, pasted := range []string{"q", "jjXy", "enter"} {
		st.feed(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(pasted), Paste: true})
	}
	if st.dialog() != nil || st.row().ID != "spec-1" || st.inPane {
		t.Fatalf("a paste acted:\n%s", st.screen())
	}
	if st.feed(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("jt")}); st.dialog() == nil {
		t.Fatal("two keys in one read were not taken in turn")
	}
	st.feed(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("q\n" + strings.Repeat("line\n", 9) + "the last"), Paste: true})
	st.expect(t, "the last")
	st.keys("\x1bt")
	st.expect(t, "the last") // esc kept the draft
}

func TestASheetTakesNoYesBeforeItIsShown(t *testing.T) {
	s, st := plainStage(t)
	for _, d := range []dialog{&fanout{}, &landing{}} {
		st.open(d)
		st.keys("y")
		st.expect(t, "read it first")
		st.close(d)
	}
	sheet := s.sheet()
	sheet.Problems = []string{"git has no user.name"}
	st.open(&fanout{sheet: sheet})
	if st.keys("y"); st.dialog() == nil || len(st.pending) > 0 {
		t.Error("a sheet with a problem was approved")
	}
}

func TestTheFanOutsCursorIsNeverOutOfSight(t *testing.T) {
	s, st := plainStage(t)
	sheet := s.sheet()
	for i := range 40 {
		more := sheet.Tickets[0]
		more.ID = fmt.Sprint("N", i)
		sheet.Tickets, sheet.Waves[0] = append(sheet.Tickets, more), append(sheet.Waves[0], more.ID)
	}
	st.open(&fanout{sheet: sheet})
	st.feed(struct{}{})
	for _, key := range "Gkg\x04\x04j\x15k" {
		st.keys(string(key))
		if !strings.Contains(strings.Join(st.fanout().draw(st.model), "\n"), "▌") {
			t.Fatalf("after %q the keys act on %s:\n%s", key, st.fanout().entry().ID, st.screen())
		}
	}
}

func TestAConfirmationDefaultsToNo(t *testing.T) {
	s, st := plainStage(t)
	s.job("T4", ledger.StageWork, sonnet, 80, 90, &ledger.Result{Snapshot: "6d", Wrote: true, Changes: []verify.Change{{Path: "store/zone.go"}}})
	st.update(s) // now it has a change to accept
	for _, key := range "xARXT" {
		if st.keys("gj" + string(key)); st.dialog() == nil {
			t.Fatalf("%c asked nothing", key)
		}
		if _, cmd := st.Update(tea.KeyMsg{Type: tea.KeyEnter}); cmd != nil || st.dialog() != nil {
			t.Errorf("enter after %c did more than close the question", key)
		}
	}
}

func TestAPromptThatOpensAgainKeepsItsSize(t *testing.T) {
	s, st := plainStage(t)
	st.open(&fanout{sheet: s.sheet()})
	st.keys("ssno such seat!")
	before := st.dialog().draw(st.model)
	if st.keys("\r"); st.notice.text == "" || !slices.Equal(before, st.dialog().draw(st.model)) {
		t.Errorf("after a refusal:\n%s", st.screen())
	}
}

func TestTheBoardPutsTheLeadsQuestionBeforeItsCause(t *testing.T) {
	s, st := plainStage(t)
	cause := "the worker is blocked (" + strings.Repeat("at length ", 30) + `), and the lead asks "Which colour?"`
	s.park("T4", ledger.NewReason(ledger.Blocked, cause, ledger.Action{Kind: ledger.ActionTell, Target: "T4", Question: "Which colour?"}))
	st.update(s)
	st.expect(t, "NEEDS_USER  Which colour?")
}

func TestAReviewsFindingsShowAtTheirLinesAndInTheEvidence(t *testing.T) {
	s, st := plainStage(t)
	s.add(&ledger.FlowStarted{ID: "review-1", Kind: "review", Title: "your uncommitted work"},
		&ledger.FlowEnded{Flow: "review-1", Ending: ledger.StoppedShort, Output: []byte(`{"findings": [{"target": "store/booking.go:12-13", "reason": "Off by one"}]}`)})
	st.update(s)
	st.keys("/review-1\r")
	for _, pane := range []string{"2", "3"} {
		st.keys(pane)
		st.expect(t, "Off by one")
	}
}

func TestTheMouseSelectsAndScrolls(t *testing.T) {
	_, st := plainStage(t)
	at := func(button tea.MouseButton, words string) {
		t.Helper()
		lines := strings.Split(st.screen(), "\n")
		y := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, words) })
		before, _, _ := strings.Cut(lines[y], words)
		st.feed(tea.MouseMsg{X: theme.Width(before), Y: y, Button: button, Action: tea.MouseActionPress})
	}
	if at(tea.MouseButtonLeft, "T2 holds"); st.row().ID != "T3" {
		t.Fatalf("a click selected %s", st.row().ID)
	}
	if at(tea.MouseButtonWheelUp, "T2 holds"); st.row().ID != "T2" {
		t.Fatalf("the wheel selected %s", st.row().ID)
	}
	for tab := range tab(len(tabNames)) {
		if at(tea.MouseButtonLeft, tabLabel(tab)); st.tab != tab {
			t.Errorf("a click on %s opened %s", tabNames[tab], tabNames[st.tab])
		}
	}
}

func TestDeliveredIsSaidOnlyOnceItWas(t *testing.T) {
	s, st := plainStage(t)
	st.keys("jj")
	st.expect(t, "message queued")
	s.add(&ledger.TicketHeard{Ticket: "T2", Attempt: 1})
	st.update(s)
	st.expect(t, "message delivered")
}

func TestAWorkflowsLongCallShowsAsStalled(t *testing.T) {
	s, st := plainStage(t)
	s.add(&ledger.FlowAnswered{Flow: "spec-1", Answer: "Anyone"},
		&ledger.JobSpec{Name: "f", Kind: ledger.JobAgent, Flow: "spec-1", Call: &ledger.Call{Role: tickets.RoleAuthor}},
		&ledger.JobStarted{Job: "f", Seat: codex})
	s.now = s.now.Add(15 * time.Minute)
	st.update(s)
	st.expect(t, "spec-1 RUNNING")
	s.now = s.now.Add(time.Second)
	st.update(s)
	st.expect(t, "spec-1 STALLED")
}

func TestEachNewReasonToComeBackNotifiesOnce(t *testing.T) {
	s, st := plainStage(t)
	var out strings.Builder
	st.out = &out
	st.update(s)
	s.move("T2", ledger.Failed)
	st.update(s)
	st.update(s)
	if want := "\x1b]9;foreman: T2 needs you:\a\a"; out.String() != want {
		t.Errorf("the terminal got %q, want %q", out.String(), want)
	}
	if want := "foreman: needs you (3) · rooms"; st.alerted.title != want {
		t.Errorf("the title is %q, want %q", st.alerted.title, want)
	}
}

func TestNoClockRunsWhileNothingMoves(t *testing.T) {
	s, st := plainStage(t)
	s.add(&ledger.JobEnded{Job: "T2/1/work"})
	s.now = s.now.Add(time.Hour) // past the limit's end too
	st.ticking = false
	if st.update(s); st.ticking {
		t.Error("it ticks")
	}
}

func TestASlowLoadOfSomethingThatKeepsChangingStillArrives(t *testing.T) {
	t.Parallel()
	var s slot
	s.due("T1", "1")
	if s.busy = true; s.due("T1", "2") {
		t.Error("a newer version cut the load short")
	}
	if s.busy = false; !s.due("T1", "2") || s.due("T1", "2") {
		t.Error("the newer version was not loaded exactly once")
	}
	if s.busy = true; !s.due("T2", "2") {
		t.Error("another subject had to wait")
	}
}

func TestEveryKeyIsInTheHelp(t *testing.T) {
	t.Parallel()
	all := bindings()
	for _, b := range all {
		if b.help == "" && b.keys[0] != "n" && !slices.ContainsFunc(all, func(o binding) bool { return o.help != "" && o.keys[0] == b.keys[0] }) {
			t.Errorf("%q is not", b.keys[0])
		}
	}
}

// The keys that would make a request are left out, since this model has no crew.
func TestNoOrderOfKeysBreaksTheScreen(t *testing.T) {
	s, st := plainStage(t)
	keys, random := []rune("jkjkJKgGhl01234567<>[]{}()|\\fWiDzc \t\t?\x1b\x1b\x04\x15/nN"), rand.New(rand.NewPCG(1, 2))
	for i := range 800 {
		if st.keys(string(keys[random.IntN(len(keys))])); i%25 == 0 {
			st.feed(tea.WindowSizeMsg{Width: 80 + random.IntN(170), Height: 24 + random.IntN(46)})
			st.update(s)
		}
		if _, writing := st.dialog().(editor); writing && i%3 == 0 {
			st.keys("\r")
		}
		if n := strings.Count(st.View(), "\n") + 1; n != st.height {
			t.Fatalf("after %d keys there are %d lines of %d:\n%s", i, n, st.height, st.screen())
		}
	}
}

// BenchmarkKey measures a key and its frame, with 2,000 tickets and a diff of 100,000 lines.
func BenchmarkKey(b *testing.B) {
	s := newStory(b, "")
	for i := range 2000 {
		s.ticket(fmt.Sprint("N", i), "One of many", ledger.Pending, fmt.Sprint("dir", i, "/**"))
	}
	s.diff += "@@ -20,0 +23,100000 @@\n" + strings.Repeat("+\treturn fmt.Sprintf(\"%d rooms\", len(s.all))\n", 100000)
	for name, keys := range map[string]string{"board": "", "diff": "Gk2\r\x04", "crew": "0"} {
		st := s.open(theme.New(theme.TrueColor, true), 160, 45)
		st.keys(keys)
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				st.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{rune("jk"[i%2])}})
				st.View()
			}
		})
	}
}
