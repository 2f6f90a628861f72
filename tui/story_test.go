package tui

import (
	"cmp"
	"context"
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/ledger/page"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/diffview"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/memory"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

var (
	opened = time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)
	sonnet = tickets.Seat{Agent: "claude", Model: "sonnet"}
	codex  = tickets.Seat{Agent: "codex", Effort: "high"}
)

// story is a run that is written by hand, with fixed times. It is also the model's reader.
type story struct {
	tb    testing.TB
	run   *ledger.Run
	now   time.Time
	taint string // ends every text that an agent, a file or a person supplies
	diff  string // of the run, and of any ticket that diffs lacks

	diffs  map[string]string        // by ticket
	waits  map[string]ledger.Reason // by ticket
	pulses map[string]feed.Pulse    // by job
	edits  map[string]feed.Edits    // by job
}

func (s *story) add(events ...ledger.Event) {
	s.tb.Helper()
	tx := ledger.Begin(s.run, s.now)
	tx.Add(events...)
	if _, err := tx.Events(); err != nil {
		s.tb.Fatal(err)
	}
}

func (s *story) move(id string, to ledger.State) { s.add(&ledger.TicketMoved{Ticket: id, To: to}) }

func (s *story) park(id string, why ledger.Reason) {
	s.add(&ledger.TicketMoved{Ticket: id, To: ledger.NeedsUser, Reason: why})
}

func (s *story) ticket(id, title string, state ledger.State, paths ...string) {
	t := tickets.Ticket{ID: id, Title: title + s.taint, Kind: tickets.Build, Class: tickets.Workhorse, WriteSet: paths}
	t.Body = "## TASK\n" + t.Title + ".\n\n## EXPECTED OUTCOME\nA test fails without the change."
	s.add(&ledger.TicketProposed{Ticket: t, Origin: ledger.Origin{Goal: "Stop double bookings" + s.taint}})
	s.move(id, state)
}

// job runs a stage from one second of the run to another. With no result it is still running.
func (s *story) job(id string, stage ledger.Stage, seat tickets.Seat, from, to int, res *ledger.Result) {
	s.now = opened.Add(time.Duration(from) * time.Second)
	spec := &ledger.JobSpec{Ticket: id, Stage: stage, Kind: ledger.JobKind(stage)}
	switch stage {
	case ledger.StageWork:
		s.add(&ledger.AttemptBegun{Ticket: id, Seat: seat})
		spec.Kind, spec.Call = ledger.JobAgent, &ledger.Call{Role: tickets.RoleWorker, Write: true}
	case ledger.StageVerify:
		spec.Kind, spec.Call = ledger.JobAgent, &ledger.Call{Role: tickets.RoleVerifier}
	default:
	}
	spec.Name = s.run.Ticket(id).Last().JobName(stage)
	if s.add(spec, &ledger.JobStarted{Job: spec.Name, Seat: seat}); res != nil {
		s.now = opened.Add(time.Duration(to) * time.Second)
		s.add(&ledger.JobEnded{Job: spec.Name, Result: *res})
	}
}

func newStory(tb testing.TB, taint string) *story {
	s := &story{tb: tb, run: &ledger.Run{}, now: opened, taint: taint, diff: strings.ReplaceAll(storyDiff, "¶", strings.ReplaceAll(taint, "\n", ""))}
	s.add(&ledger.RunOpened{ID: "r1", Target: "main", Branch: "foreman/r1", Baseline: "1a2b3c4d", Checkout: "/src/rooms" + taint},
		&ledger.RunBudgeted{Budget: config.Budget{USD: 20}},
		&ledger.RunAgreed{Terms: ledger.Terms{
			Config: config.Config{Crew: 4, Gates: []string{"go test ./..."}, Seats: config.Seats{Workhorse: []tickets.Seat{sonnet, codex}}},
			Agents: []ledger.Agent{{Name: "claude"}, {Name: "codex"}},
		}})
	s.ticket("T1", "Refuse clashing bookings", ledger.Integrated, "store/booking.go", "store/**/*_test.go")
	s.ticket("T2", "会議室の名前を表示する 🏠", ledger.Dispatched, "web/**", "go.mod")
	s.ticket("T3", "Send a reminder", ledger.Pending, "mail/**", "go.mod")
	s.ticket("T4", "Name the time zone", ledger.NeedsUser, "store/zone.go")
	s.ticket("T5", "Document the rules", ledger.Proposed, "README.md", "web/help.html")

	changes := []verify.Change{{Kind: verify.Added, Path: "store/booking.go", Plus: 4, Minus: 1}}
	spent := ledger.Usage{Calls: 1, Tokens: 42000, USD: 0.31}
	finding := verify.Finding{Key: "touching", Position: verify.NeedsFix, Severity: "high", Target: "store/booking.go:13", Reason: "Back-to-back bookings clash." + taint}
	for n, review := range []*verify.Review{
		{Verdict: verify.Fail, Summary: "One edge is wrong." + taint, Findings: []verify.Finding{finding}},
		{Verdict: verify.PassWithNotes, Summary: "It does what is asked." + taint, NotChecked: []string{"two writers at once" + taint}},
	} {
		at := n * 150
		s.job("T1", ledger.StageWork, sonnet, at, at+90, &ledger.Result{Word: "DONE_WITH_CONCERNS", Reply: "There is no lock." + taint, Changes: changes, Snapshot: "5c", Usage: spent})
		s.job("T1", ledger.StageCommit, tickets.Seat{}, at+90, at+91, &ledger.Result{Changes: changes})
		s.job("T1", ledger.StageGates, tickets.Seat{}, at+91, at+105, &ledger.Result{Gates: []ledger.Gate{{Command: "go test ./..." + taint, Step: "g", Took: 14 * time.Second}}})
		s.job("T1", ledger.StageVerify, codex, at+105, at+145, &ledger.Result{Review: review, Usage: ledger.Usage{Calls: 1, Tokens: 9000, UnknownUSD: 1}})
		if s.add(&ledger.AttemptJudged{Ticket: "T1", Review: review, Assurance: verify.CrossFamily}); n == 0 {
			s.add(&ledger.AttemptEnded{Ticket: "T1", Reason: ledger.Reason{Code: ledger.VerdictFail, Text: "the verifier failed it" + taint}, Counted: true})
		}
	}
	s.add(&ledger.RunAdvanced{Tip: "9f8e7d6c", Picks: []ledger.Pick{{Ticket: "T1", Commit: "9f8e7d6c"}}})
	s.job("T4", ledger.StageWork, sonnet, 20, 70, &ledger.Result{Word: "NEEDS_CONTEXT", Reply: "Which zone?" + taint, Usage: spent})
	s.park("T4", ledger.NewReason(ledger.NeedsContext, "the worker asks: which zone?"+taint, ledger.Action{Kind: ledger.ActionTell, Target: "T4"}))
	s.add(&ledger.TicketTold{Ticket: "T2", Text: "Keep the old names too." + taint})
	s.job("T2", ledger.StageWork, sonnet, 200, 0, nil)
	s.add(&ledger.FlowStarted{ID: "spec-1", Kind: "spec", Title: "Recurring bookings" + taint},
		&ledger.FlowAsked{Flow: "spec-1", Question: ledger.Question{Text: "Who may end a series?" + taint, Choices: []string{"Its owner" + taint, "Anyone"}, Free: true}},
		&ledger.FlowStarted{ID: "pr-1", Kind: "pr", Title: "Open a pull request"},
		&ledger.FlowEnded{Flow: "pr-1", Ending: ledger.StoppedShort, Summary: "blocked: no review of the head commit\nThe branch is pushed." + taint})
	s.now = opened.Add(6 * time.Minute)
	s.waits = map[string]ledger.Reason{"T3": {Code: ledger.PathHeld, Text: "T2 holds go.mod"}}
	s.pulses = map[string]feed.Pulse{"T2/1/work": feed.Pulse{}.After(ledger.Activity{Kind: ledger.Running, Text: "go vet ./..." + taint})}
	s.edits = map[string]feed.Edits{"T2/1/work": {Changes: []verify.Change{{Path: "web/room.ts", Plus: 31, Minus: 2}}}}
	return s
}

const storyDiff = `diff --git a/store/booking.go b/store/booking.go
--- a/store/booking.go
+++ b/store/booking.go
@@ -11,3 +11,6 @@ type Booking struct {
 func (s *Store) Add(b Booking) error {
-	s.all = append(s.all, b)
+	if s.clashes(b) {¶
+		return ErrClash
+	}
+	s.all = append(s.all, b.UTC())
 	return nil
`

func (s *story) view() preparedView {
	v := &crew.View{
		Run: s.run.Clone(), Active: true, Branch: "main",
		Repo: &ledger.Repo{
			Downtime:   map[string]ledger.Downtime{"codex": {Reason: ledger.Reason{Code: ledger.UsageLimit}, Until: opened.Add(18 * time.Minute)}},
			Allowances: map[string]ledger.Allowance{"codex": {UsedPercent: 38}},
		},
		External: []page.Row{{ID: "7", State: "IN_PROGRESS", Text: "Move the wiki"}},
		Page:     "# Run r1\n\n- Goal: `words`" + s.taint + "\n\n| id | state |\n|---|---|\n| T1 | a \\| b |\n",
	}
	if s.diffs != nil { // the big run has tickets only
		v.Repo, v.External = &ledger.Repo{}, nil
	}
	v.Overview = overview.Of(v.Run, v.Active, func(id string) ledger.Reason { return cmp.Or(s.waits[id], reasonOf(v.Run.Ticket(id))) })
	return preparedView{view: v, rows: board.Rows(v)}
}

func reasonOf(t *ledger.Ticket) ledger.Reason {
	if t == nil {
		return ledger.Reason{}
	}
	return t.Reason
}

func (s *story) Transcript(_ context.Context, _ *ledger.Run, jobs []*ledger.Job, show func([]feed.Chunk)) error {
	var chunks []feed.Chunk
	for _, j := range jobs {
		c := feed.Chunk{Job: j, Step: crew.Step{Name: j.Name, Try: 1, Started: j.Last().Started, Ended: j.Last().Ended}}
		if j.Kind == ledger.JobGates {
			c.Step.Command, c.New = "go test ./..."+s.taint, s.Output(nil, "").New
		} else if j.Stage == ledger.StageWork {
			c.New = []ledger.Activity{
				{Kind: ledger.Said, Text: "I start with a test." + s.taint},
				{Kind: ledger.Edited, Text: "store/booking.go" + s.taint},
				{Kind: ledger.Running, Text: "go test ./store"},
				{Kind: ledger.Ran, Text: "go test ./store", Output: "--- FAIL: TestClash" + s.taint, Exit: new(1)},
				{Kind: ledger.Running, Text: "go vet ./..." + s.taint},
			}
		}
		chunks = append(chunks, c)
	}
	show(chunks)
	return nil
}

func (s *story) Output(*ledger.Run, string) feed.Chunk {
	return feed.Chunk{New: []ledger.Activity{{Kind: ledger.Printed, Text: "ok  rooms/store  0.2s" + s.taint}}}
}

func (s *story) Diff(_ context.Context, of feed.DiffOf, _ *crew.Range, _ func(*diffview.Diff)) (*diffview.Diff, crew.Range, error) {
	return diffview.Parse([]byte(cmp.Or(s.diffs[of.ID], s.diff))), crew.Range{}, nil
}

func (s *story) sheet() *crew.Sheet {
	return &crew.Sheet{
		Tickets: []crew.SheetTicket{{Ticket: s.run.Ticket("T5").Ticket, Seats: []tickets.Seat{sonnet, codex}, Why: "workhorse class"}},
		Waves:   [][]string{{"T5"}},
		Facts:   []crew.Fact{{Label: "Gates", Lines: []string{"go test ./..."}}, {Label: "Crew", Lines: []string{"4 at once"}}},
		Consent: []ledger.Agent{{Name: "gemini"}}, Warnings: []string{"T5 may change README.md, which you have not committed"},
	}
}

// stage drives a model as Bubble Tea would, but runs every command at once, and no timer.
type stage struct {
	*model
	inbox []tea.Msg
	quit  bool
}

func (s *story) open(t *theme.Theme, width, height int) *stage {
	st := &stage{model: newModel(s.tb.Context(), t, Options{})}
	st.reader, st.store, st.out = s, &memory.Store{Dir: s.tb.TempDir()}, io.Discard
	st.clock = func() time.Time { return s.now }
	st.timer = func(time.Duration, func(time.Time) tea.Msg) tea.Cmd { return nil }
	st.send = func(msg tea.Msg) { st.inbox = append(st.inbox, msg) }
	st.show(s.view())
	st.live.Pulses, st.live.Edits = s.pulses, maps.Clone(s.edits)
	st.feed(tea.WindowSizeMsg{Width: width, Height: height})
	return st
}

func (st *stage) feed(msg tea.Msg) {
	for st.send(msg); len(st.inbox) > 0; {
		msg, st.inbox = st.inbox[0], st.inbox[1:]
		switch msg := msg.(type) {
		case nil:
		case tea.QuitMsg:
			st.quit = true
		case tea.BatchMsg:
			for _, cmd := range msg {
				st.send(cmd())
			}
		default:
			if _, cmd := st.Update(msg); cmd != nil {
				st.send(cmd())
			}
		}
	}
}

// keys presses each character, with the control characters for enter, esc and tab.
func (st *stage) keys(keys string) {
	for _, r := range keys {
		switch {
		case r == ' ':
			st.feed(tea.KeyMsg{Type: tea.KeySpace, Runes: []rune{r}})
		case r < ' ':
			st.feed(tea.KeyMsg{Type: tea.KeyType(r)})
		default:
			st.feed(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
		}
	}
}

func (st *stage) screen() string { return ansi.Strip(st.View()) }
