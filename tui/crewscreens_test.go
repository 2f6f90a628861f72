package tui

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/theme"
)

func TestGoldenScreensOfABigRun(t *testing.T) {
	t.Parallel()
	s := newBigRun(t)
	var all strings.Builder
	for _, size := range bigSizes {
		for _, scene := range []string{"board", "crew", "return", "fan-out"} {
			st := s.open(theme.New(theme.TrueColor, true), size[0], size[1])
			switch scene {
			case "crew":
				st.keys("0")
			case "return":
				st.table.Select("docs-exit-codes")
				st.catchUpSince(opened.Add(15 * time.Minute))
			case "fan-out":
				st.open(&fanout{sheet: s.bigSheet()})
			}
			st.feed(struct{}{})
			fmt.Fprintf(&all, "== %s at %dx%d\n%s\n", scene, size[0], size[1], st.screen())
		}
	}
	golden(t, "testdata/big.golden", all.String())
}

func bigStage(t *testing.T, width, height int) (*story, *stage) {
	t.Parallel()
	s := newBigRun(t)
	return s, s.open(theme.New(theme.Mono, true), width, height)
}

func (st *stage) expectWorkers(t *testing.T) {
	t.Helper()
	for _, r := range st.table.All() {
		if r.State == string(ledger.Dispatched) {
			st.expect(t, "● "+r.ID)
		}
	}
}

func TestEveryWorkerStaysInSightAt80x24(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	st.expectWorkers(t)
	st.expect(t, "5 waiting · 10 done")
	st.table.Select("status-hide-declined")
	s.move("status-hide-declined", ledger.Integrated) // the cursor follows it, but the board does not scroll
	st.update(s)
	st.expect(t, "▌✓ status-hide-declined")
	st.expectWorkers(t)
	st.keys("k")
	st.expect(t, "booking-list-by-building") // the user's own move opens the fold
	st.keys("g0")
	st.expectWorkers(t)
}

func TestTheRowThatKeysActOnIsAlwaysOnScreen(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	keys, random := []string{"j", "j", "k", "J", "K", "g", "G", "l", "n", "0", "z", "\t", "\x1b", "\x04", "\x15", "/-needs\r"}, rand.New(rand.NewPCG(3, 4))
	states := []ledger.State{ledger.Failed, ledger.Dispatched, ledger.Verifying, ledger.Pending, ledger.Integrated}
	for i := range 200 {
		if st.keys(keys[random.IntN(len(keys))]); i%10 == 0 {
			s.move(bigChanges[random.IntN(len(bigChanges))].id, states[random.IntN(len(states))])
			st.feed(tea.WindowSizeMsg{Width: 80 + random.IntN(141), Height: 24 + random.IntN(37)})
			st.update(s)
		}
		screen := st.screen()
		selected := regexp.MustCompile(`(▌|┏━ ). ` + st.row().ID)
		if strings.Count(screen, "\n")+1 != st.height || (st.frame.board.h > 0 || st.crewShown()) && !selected.MatchString(screen) {
			t.Fatalf("after %d keys, %s is selected on:\n%s", i, st.row().ID, screen)
		}
	}
}

func TestFilters(t *testing.T) {
	_, st := bigStage(t, 120, 35)
	st.catchUpSince(opened.Add(25 * time.Minute))
	for filter, want := range map[string]int{
		"running": 8, "needs": 2, "waiting": 5, "done": 10, "-done": 15, "!running -NEEDS": 15, "running booking": 1, "auth -failed": 2, "-": 25, "changed -running": 2,
	} {
		st.keys("/" + filter + "\r")
		st.expect(t, fmt.Sprintf(" of %d, %d hidden", want, 25-want))
	}
}

func TestATileOpensItsPaneAndTakesTheMouse(t *testing.T) {
	_, st := bigStage(t, 120, 35)
	st.keys("0")
	for y, line := range strings.Split(st.screen(), "\n") {
		if before, _, found := strings.Cut(line, "status-hide-declined"); found {
			st.feed(tea.MouseMsg{X: theme.Width(before), Y: y, Button: tea.MouseButtonLeft, Action: tea.MouseActionPress})
		}
	}
	st.keys("2")
	st.expect(t, `opts.Add("status.go", 0)`)
	st.keys("\x1bh")
	st.expect(t, "┏━ ● search-rooms-by-capacity")
	st.keys("\x1b")
	st.expect(t, "Board")
}

func TestAReturnSaysWhatHappened(t *testing.T) {
	s, st := bigStage(t, 120, 35)
	st.keepPlace()
	st.feed(tea.BlurMsg{})
	s.now = s.now.Add(time.Minute)
	s.move("status-hide-declined", ledger.Failed)
	s.now = s.now.Add(time.Hour)
	st.update(s)
	const want = "while you were away (1h01m): 1 failed  u"
	st.feed(tea.FocusMsg{})
	st.expect(t, want)
	st.expect(t, "•✗ status-hide-declined")
	if st.keys("u"); strings.Contains(st.screen(), "away") || strings.Contains(st.screen(), "•") {
		t.Errorf("it is not marked as read:\n%s", st.screen())
	}

	again, r := s.open(st.theme, 120, 35), s.view()
	r.memory, r.err = st.store.Read("r1")
	again.feed(change{again.ctx, func(m *model) { m.show(r) }})
	again.expect(t, want)
}

func TestNoKeyActsOnATicketThatIsNotShown(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	if lines := strings.Split(st.screen(), "\n"); slices.ContainsFunc(lines[:st.frame.pane.y], func(l string) bool { return strings.Contains(l, "t answer") }) {
		t.Errorf("a row that is not selected names a key:\n%s", st.screen())
	}
	st.keys("Dr")
	st.expect(t, "this is the whole run's diff")

	sheet := s.bigSheet()
	sheet.Facts[1].Lines = slices.Repeat([]string{"make check"}, 50)
	st.open(&fanout{sheet: sheet})
	st.feed(struct{}{})
	st.expect(t, "with more of the terms")
	st.keys(" ")
	st.expect(t, "j goes to them")
	st.keys("Gf")
	st.expect(t, "pkg/cmd/")
}

func TestANoticeLeavesTheBorderAloneAndGoesUnlessItIsAFailure(t *testing.T) {
	_, st := plainStage(t)
	border := strings.Split(st.screen(), "\n")[st.height-2]
	var due []tea.Msg
	st.timer = func(_ time.Duration, ring func(time.Time) tea.Msg) tea.Cmd {
		due = append(due, ring(time.Time{}))
		return nil
	}
	st.remark(strings.Repeat("many words ", 30))
	if st.feed(struct{}{}); strings.Split(st.screen(), "\n")[st.height-2] != border {
		t.Errorf("the border is covered:\n%s", st.screen())
	}
	if st.feed(due[0]); strings.Contains(st.screen(), "many words") {
		t.Error("the notice stays")
	}
	st.fail(errors.New("it broke"))
	if st.feed(struct{}{}); !regexp.MustCompile(`it broke *.\n`).MatchString(st.screen()) {
		t.Errorf("what is beneath reads as part of the notice:\n%s", st.screen())
	}
	if st.feed(due[0]); len(due) > 1 || st.notice.text == "" {
		t.Error("a failure leaves by itself")
	}
}

func TestTheGoalBoxGrowsWithItsText(t *testing.T) {
	_, st := plainStage(t)
	st.keys("Pthe first")
	st.feed(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(strings.Repeat("\nline", 15) + "\nthe last"), Paste: true})
	st.expect(t, "the first")
	st.feed(tea.KeyMsg{Type: tea.KeyLeft})
	st.keys("\n!")
	st.expect(t, "▌ !t") // the cursor keeps its place as the box grows
}

func TestWorkersThatStartAboveTheCursorStayInSight(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	r := s.view()
	r.rows = slices.DeleteFunc(r.rows, func(r board.Row) bool { return r.State != string(ledger.Pending) })
	st.show(r)
	st.table.Top() // as on opening a run that is yet to be approved
	st.update(s)
	st.expect(t, "▌○ auth-status-show-scopes")
	st.expectWorkers(t)
}

func TestFlakyIsNeverCutFromARow(t *testing.T) {
	s, _ := bigStage(t, 80, 24)
	for _, id := range []string{"docs-exit-codes", "api-retry-on-rate-limit"} {
		gate := &s.run.Ticket(id).Last().ResultOf(ledger.StageGates).Gates[0]
		gate.Red = &ledger.Gate{Exit: 1}
		for _, size := range bigSizes {
			st := s.open(theme.New(theme.Mono, true), size[0], size[1])
			if st.keys("/" + id + "\r"); !regexp.MustCompile(`▌✓ ` + id + `.* PASS\S* flaky `).MatchString(st.screen()) {
				t.Errorf("at %v:\n%s", size, st.screen())
			}
		}
	}
}

func TestAStoppedRowKeepsTheStartOfAFailureAndTheEndOfAQuestion(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	filler := strings.Repeat(" and so forth", 20)
	s.add(&ledger.TicketMoved{Ticket: "status-hide-declined", To: ledger.Failed, Reason: ledger.NewReason(ledger.VerdictFail, "the verdict is FAIL (a lock is missing from the cache"+filler+")")})
	s.park("completion-room-names", ledger.NewReason(ledger.NeedsContext, "the worker asks"+filler+": which shell?", ledger.Action{Kind: ledger.ActionTell}))
	st.update(s)
	st.keys("/status-hide\r")
	st.expect(t, "missing from the cache")
	st.expect(t, "\n t tell ")
	st.keys("/completion\r")
	st.expect(t, "forth: which shell?")
	st.expect(t, "\n t answer ")
}

func TestGatesThatPassBrokenCodeAreNamedWhateverTheLatestAlarm(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	damage := &ledger.Damage{Files: []string{"a.go", "b.go"}}
	s.run.Jobs[0].Result.Damage = damage
	s.add(&ledger.RunNoted{Alarm: true, Text: damage.String()}, &ledger.RunNoted{Alarm: true, Text: "a later alarm"})
	st.update(s)
	st.expect(t, "gates pass broken code")
	st.keys("L")
	st.expect(t, "✗ the gates stayed green")
	st.expect(t, "✗ a later alarm")
	st.keys("\x1b7")
	st.expect(t, "Add a gate that runs")
}

func TestAnAlarmIsPutAwayUntilTheNextOne(t *testing.T) {
	s, st := bigStage(t, 80, 24)
	s.add(&ledger.RunNoted{Alarm: true, Text: "the first alarm"})
	st.update(s)
	st.away.summary = "while you were away"
	st.keys("u")
	st.expect(t, "» the first alarm  7 ledger  u read")
	st.keys("u")
	st.expect(t, " 1 alarm ")
	if screen := st.View(); strings.Contains(screen, "the first alarm") {
		t.Errorf("the banner stays:\n%s", screen)
	}
	if saved, err := st.store.Read("r1"); err != nil || saved.AlarmsRead != 1 {
		t.Errorf("the next dashboard gets %+v, %v", saved, err)
	}
	st.keys("L")
	st.expect(t, "✗ the first alarm")
	st.keys("\x1b")
	s.add(&ledger.RunNoted{Alarm: true, Text: "the second alarm"})
	st.update(s)
	st.expect(t, "» the second alarm")
}

func TestTheTimelineShowsIdsWhole(t *testing.T) {
	_, st := bigStage(t, 80, 24)
	st.keys("6")
	st.expect(t, " auth-refresh-expired-token ")
}

func TestTheMapShowsNoClashOnASharedPath(t *testing.T) {
	s, st := bigStage(t, 120, 60)
	st.keys("5")
	st.expect(t, "clash: ")
	s.run.Terms.Config.Shared = tickets.WriteSet{"pkg/cmd/booking/**"}
	if st.update(s); strings.Contains(st.screen(), "clash") {
		t.Errorf("a shared path makes nobody wait:\n%s", st.screen())
	}
}

func TestARowSaysWhyAVerifierSentItBack(t *testing.T) {
	const id = "status-hide-declined"
	s, st := bigStage(t, 120, 35)
	ticket := s.run.Ticket(id)
	again, why := *ticket.Last(), ledger.NewReason(ledger.VerdictFail, "the verdict is FAIL (a test was gamed)")
	again.N, ticket.Last().End, ticket.Last().Counted = 2, &why, true
	ticket.Attempts = append(ticket.Attempts, &again)
	st.update(s)
	st.keys("/" + id + "\r")
	st.expect(t, "came back: "+why.Text)
}

func TestARowCountsDownAnOutageAndShowsAnEstimateWhole(t *testing.T) {
	s, st := bigStage(t, 160, 50)
	why := ledger.Reason{Code: ledger.UsageLimit, Text: "limited"}
	why.Wait.Until = s.now.Add(250 * time.Second)
	s.waits["room-list-sort-order"] = why
	s.run.Ticket("docs-exit-codes").Last().Jobs[0].Result.Usage = ledger.Usage{Calls: 1, USD: 112.5, EstimatedUSD: 1}
	st.update(s)
	st.keys("z")
	st.expect(t, "4m10s to go: limited")
	st.expect(t, "~$112.50+")
}
