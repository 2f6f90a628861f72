package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

func replay(t *testing.T, j *Journal) *Run {
	t.Helper()
	return must(newJournal(j.dir).Read())(t)
}

// everything is a story that uses every kind of event.
func everything() [][]Event {
	extra := tickets.Ticket{ID: "X", Title: "<extra> & \"more\"\n\u2028", Kind: tickets.Scout, Class: tickets.Fast, Shell: "open"}
	return append(story(2, 2), [][]Event{
		{&RunBudgeted{}, &RunHeld{Reason: NewReason(Paused, "the run is paused", Action{Kind: ActionResume, Goal: "go on"})}, &RunAllowedRed{}},
		{&RunAgreed{Terms: Terms{
			Config: config.Config{Inherit: &[]config.Inheritance{}}, Inherited: []string{"digest"},
			Agents:  []Agent{{Name: "mine", Custom: true, Protocol: config.ACP, AnyModel: true, Model: "acme/big"}},
			Denials: []Denial{{Kind: DenyRead, Pattern: "**/.env", Agent: "claude", Source: ".claude/settings.json"}},
		}}},
		{&RunResumed{}, &RunRegated{}, &RunNoted{Text: "a note", Alarm: true}, &EditRead{Key: "k", Value: []string{"v"}}},
		{&TicketOrphaned{Ticket: "X", After: "W", Ended: Failed, Run: "r0"}, &TicketProposed{Ticket: extra, Origin: Origin{Material: "It is red.", Issue: Issue{"acme/shop", 7, "https://github.com/acme/shop/issues/7"}}}, &TicketTold{Ticket: "T1", Text: "mind the edge"}},
		{&TicketDropped{Ticket: "x"}, &TicketWidened{Ticket: "T1", Paths: tickets.WriteSet{"more.go"}, Auto: true}, &TicketRaised{Ticket: "T1", Class: tickets.Frontier}},
		{&AttemptBegun{Ticket: "T1", Seat: tickets.Seat{Agent: "codex"}}, &JobSpec{Name: "again", Ticket: "T1"}, &JobStarted{Job: "again"}},
		{&TicketHeard{Ticket: "T1", Attempt: 3}, &JobStopping{Job: "again", Why: Paused}},
		{&JobDelayed{Job: "again", Why: "no node"}, &JobEnded{Job: "again", Again: true}},
		{&JobStarted{Job: "again"}},
		{&JobEnded{Job: "again", Result: Result{
			Resets: time.Unix(1800000000, 0).UTC(), OnlyModel: true, Family: "opus", Usage: Usage{CachedTokens: 2, OutputTokens: 1, EstimatedUSD: 1},
		}}, &AttemptRevived{Ticket: "T1"}, &TicketUndoing{Ticket: "T2"}},
		{&FlowStarted{ID: "plan", Watches: true, Input: []byte(`{"goal":"<a>"}`)}, &JobSpec{Name: "lead", Flow: "plan"}},
		{&FlowStaged{Flow: "plan", Text: "asking"}, &FlowAsked{Flow: "plan", Question: Question{Key: "q"}}, &JobStarted{Job: "lead"}},
		{&FlowRemembered{Flow: "plan", Key: "k", Value: []byte(`[1]`)}, &FlowAnswered{Flow: "plan", Answer: "yes"}},
		{&FlowEnded{Flow: "plan", Ending: Completed}, &Landing{Commits: []string{hash("T1", 2, "commit")}}},
		{&JobSpec{Name: "flaky", Kind: JobGates, Purpose: ForLanding, Remake: &Remake{Stale: []string{"go.sum"}, Settled: []string{"go.mod"}}}, &JobStarted{Job: "flaky"}, &JobEnded{Job: "flaky", Result: Result{Gates: []Gate{{
			Command: "test", Flaky: true, Tests: &Tally{Passed: 1, Skipped: 1}, Coverage: &Coverage{Uncovered: map[string][]int{"a.go": {3}}},
			Red: &Gate{Command: "test", Exit: 1, Crowded: true, Tests: &Tally{Failed: 1, Failures: []Test{{"a", "TestA"}}, Partial: "the run ended early"}},
		}}}}},
		{&JobSpec{Name: "old", Kind: JobOldTests, Purpose: ForLanding}, &JobEnded{Job: "old", Result: Result{
			Damage:   &Damage{Files: []string{"a.go"}, Noticed: "test"},
			OldTests: []string{"a_test.go"}, Proof: ProofFails, Proving: []Test{{"a", "TestB"}},
			Facts:  []verify.Fact{{Kind: verify.OldFails, Gate: "test", Suite: "a", Tests: []string{"TestA"}, More: 1, Output: "got 9"}},
			Review: &verify.Review{Verdict: verify.Pass, Excused: []verify.Excuse{{Fact: 1, Quote: "make it 9", Reason: "it was 7"}}},
		}}},
		{&LandingEnded{Moved: true}, &RunClosed{}},
		{&RunReopened{}, &RunMoved{Checkout: "/renamed"}, &TargetSeen{Head: "head", Synced: "base", Ahead: 2, Rewritten: true}, &RunClosed{}},
	}...)
}

func TestSnapshotsEqualAReplayAndNeverChange(t *testing.T) {
	t.Parallel()
	_, j := openRun(t)
	used := map[reflect.Type]bool{reflect.TypeFor[*RunOpened](): true}
	var snapshots []*Run
	for _, line := range everything() {
		check(t, add(j, line...))
		snapshots = append(snapshots, must(j.Read())(t))
		for _, e := range line {
			used[reflect.TypeOf(e)] = true
		}
	}
	for kind := range eventFields() {
		if !used[kind] {
			t.Errorf("the story has no %v", kind)
		}
	}
	for _, live := range snapshots {
		if past := must(j.At(live.Seq))(t); !reflect.DeepEqual(live, past) {
			t.Fatalf("after line %d:\n  live %+v\nreplay %+v", live.Seq, live, past)
		}
	}
	if must(j.Read())(t) != snapshots[len(snapshots)-1] {
		t.Error("a read with no change made a new snapshot")
	}
}

func TestAClonesEventsLeaveTheOriginalAlone(t *testing.T) {
	t.Parallel()
	_, j := openRun(t)
	for _, line := range everything() {
		snapshot := must(j.Read())(t)
		tx := Begin(snapshot.Clone(), time.Now())
		tx.Add(line...)
		must(tx.Events())(t)
		if !reflect.DeepEqual(snapshot, replay(t, j)) {
			t.Fatalf("line %d changed the snapshot through its clone", snapshot.Seq+1)
		}
		check(t, add(j, line...))
	}
}

func TestAFailedUpdateLeavesNoTrace(t *testing.T) {
	t.Parallel()
	_, j := openRun(t)
	before, file := must(j.Read())(t), must(os.ReadFile(j.file.Path))(t)
	for name, c := range map[string]struct {
		event   Event
		refusal error
	}{
		"refused":    {&RunResumed{}, errors.New("no")},
		"misfit":     {event: &TicketMoved{Ticket: "nobody"}},
		"unreadable": {event: &TicketProposed{Ticket: tickets.Ticket{ID: "T1", Seat: tickets.Seat{Agent: "no such, seat"}}}},
	} {
		if j.Update(func(tx *Tx) error { tx.Add(&RunNoted{Text: "half"}, c.event); return c.refusal }) == nil {
			t.Errorf("%s: no error", name)
		}
		if !reflect.DeepEqual(must(j.Read())(t), before) || !bytes.Equal(must(os.ReadFile(j.file.Path))(t), file) {
			t.Errorf("%s: the state or the file changed", name)
		}
	}
	check(t, add(j))
	if replay(t, j).Seq != 1 {
		t.Error("an update with no events wrote a line")
	}
}

func TestALineThatMakesNoSenseIsAnErrorEveryTime(t *testing.T) {
	t.Parallel()
	for event, says := range map[string]string{
		`{"run_teleported":{}}`:                          "unknown event); upgrade foreman",
		`{"ticket_moved":{"ticket":"T9","to":"FAILED"}}`: `damaged at line 2: there is no ticket "T9"`,
		`{"run_noted":{"text":7}}`:                       "damaged at line 2",
	} {
		s, j := openRun(t)
		body := `{"format":1,"seq":2,"at":"2026-01-01T00:00:00Z","events":[` + event + `]`
		data := fmt.Appendf(must(os.ReadFile(j.file.Path))(t), `%s,"sum":"%08x"}`+"\n", body, crc32.ChecksumIEEE([]byte(body)))
		check(t, os.WriteFile(j.file.Path, data, 0o600))
		_, first := j.Read()
		_, second := j.Read()
		_, open := s.OpenRun("main", opening("r2", "main"))
		for _, err := range []error{first, second, open, add(j, &RunResumed{})} {
			if err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%s: got %v, want %q", event, err, says)
			}
		}
	}
}

func TestAnEmptiedJournalIsNotAnEmptyRun(t *testing.T) {
	_, j := openRun(t)
	check(t, os.Truncate(j.file.Path, 0))
	if _, err := newJournal(j.dir).Read(); err == nil || !strings.Contains(err.Error(), "missing or empty") {
		t.Errorf("got %v", err)
	}
}

func TestARunMovedAwayStaysGivenUp(t *testing.T) {
	s, j := openRun(t)
	check(t, os.Rename(j.Dir(), filepath.Join(t.TempDir(), "away")))
	if add(j, &RunResumed{}) == nil {
		t.Error("it took an event")
	}
	if runs := must(s.Runs())(t); len(runs) != 0 {
		t.Errorf("it is listed: %v", runs)
	}
	if next := must(s.OpenRun("main", opening("r2", "main")))(t); replay(t, next).ID != "r2" {
		t.Error("no new run was opened")
	}
}

func TestStateIsForItsOwnerAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "foreman")
	must(NewStore(dir).OpenRun("main", opening("r1", "main")))(t)
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestRepoStateEqualsAReplayAndNeverChanges(t *testing.T) {
	s, _ := openRun(t)
	other := NewStore(s.Dir())
	before := must(other.Repo())(t)
	check(t, s.Record(RepoEvent{Consent: "codex"}, RepoEvent{Down: &Downtime{Agent: "codex"}}, RepoEvent{Down: &Downtime{Agent: "claude"}}))
	check(t, s.Record(RepoEvent{Up: "codex"}, RepoEvent{Notice: "n"}, RepoEvent{Run: &RunEntry{ID: "r1", Target: "main", Retired: true}}))
	live := must(s.Repo())(t)
	if !live.Consent["codex"] || len(live.Downtime) != 1 || !live.runs[0].Retired || !reflect.DeepEqual(live, must(other.Repo())(t)) {
		t.Errorf("live %+v, replay %+v", live, must(other.Repo())(t))
	}
	if before.Consent["codex"] || before.runs[0].Retired {
		t.Errorf("an earlier state changed: %+v", before)
	}
}
