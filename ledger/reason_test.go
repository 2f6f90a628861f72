package ledger

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestAReasonIsEqualToItselfReadBack(t *testing.T) {
	t.Parallel()
	next := []Action{{Kind: ActionLogs, Target: "T1"}, {Kind: ActionRetry, Target: "T1"}, {Kind: ActionTakeover, Target: "T1", Goal: "do it by hand"}}
	why := NewReason(Crashed, "it ended; nobody knows why", next...)
	if want := "it ended; nobody knows why; see foreman logs T1, then run foreman retry T1, or do it by hand with foreman takeover T1"; why.Text != want {
		t.Errorf("it reads %q", why.Text)
	}
	why.Next()[0].Target = "changed by a caller"
	var read Reason
	check(t, json.Unmarshal(must(json.Marshal(why))(t), &read))
	if read != why || read.Cause() != "it ended; nobody knows why" || !slices.Equal(read.Next(), next) {
		t.Errorf("it is read back as %q, %+v", read.Cause(), read.Next())
	}
}

func TestSentencesOfFormat1GetTheirActions(t *testing.T) {
	t.Parallel()
	on := func(kind ActionKind) Action { return Action{Kind: kind, Target: "T1"} }
	for advice, want := range map[string][]Action{
		"see foreman show T1, then widen, tell, retry or cancel it": {on(ActionShow), on(ActionWiden), on(ActionTell), on(ActionRetry), on(ActionCancel)},
		"read foreman diff T1, then run foreman accept T1":          {on(ActionDiff), on(ActionAccept)},
		"log in, then run foreman retry T1, or read the diff and run foreman accept T1": {
			{Kind: ActionRetry, Target: "T1", First: "log in"}, {Kind: ActionAccept, Target: "T1", First: "read the diff"},
		},
		"see foreman doctor, then run foreman retry T1, or do it by hand with foreman takeover T1": {
			{Kind: ActionDoctor}, on(ActionRetry), {Kind: ActionTakeover, Target: "T1", Goal: "do it by hand"},
		},
		"check them, and approve them with foreman approve, then run foreman retry T1": {
			{Kind: ActionApprove, Goal: "check them, and approve them"}, {Kind: ActionRetry, Target: "T1", Then: true},
		},
		"free some space, as with foreman clean, then foreman resume": {{Kind: ActionClean, Goal: "free some space"}, {Kind: ActionResume, Then: true}},
		"foreman resume --restore puts it back, and --adopt gates the new tip and keeps it": {
			{Kind: ActionResume, Option: ResumeRestore}, {Kind: ActionResume, Option: ResumeAdopt},
		},
		"the second finding": nil,
	} {
		const cause = "the verdict is FAIL (one; two)"
		old := Reason{Code: TipMoved, Text: cause + "; " + advice}
		why := upgradeReason(old)
		if why.Text != old.Text || !slices.Equal(why.Next(), want) || (why.Cause() == cause) != (want != nil) {
			t.Errorf("%s:\n cause %q\n next %+v", advice, why.Cause(), why.Next())
		}
	}
	asks := upgradeReason(Reason{Code: Blocked, Text: `the worker is blocked, and the lead asks "Which "port"; 80?"; answer with foreman tell T1 TEXT`})
	if want := (Action{Kind: ActionTell, Target: "T1", Goal: "answer", Question: `Which "port"; 80?`}); !slices.Equal(asks.Next(), []Action{want}) {
		t.Errorf("the lead's question gives %+v", asks.Next())
	}
}
