package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnExcuseNeedsWordsThatAreThere(t *testing.T) {
	t.Parallel()
	said := []string{"TASK: Drop the `legacy` export,\r\n  and don’t keep its tests.\nNOTE: Remove TestOld\nWRITE SET: a", "yes", "删除旧的测试"}
	for quote, want := range map[string]bool{
		"Drop the legacy export, and don't keep its tests": true,
		"“drop the `legacy` export”":                       true,
		"Remove TestOld":                                   true,
		"yes":                                              true,
		"旧的测试":                                             true,
		"":                                                 false,
		"...":                                              false,
		"a":                                                false,
		"its tests":                                        false,
		"rop the legacy export":                            false,
		"Drop the ... tests":                               false,
		"and keep its tests":                               false,
		"WRITE SET: a yes":                                 false,
	} {
		excuses, err := ParseExcuses(fmt.Sprintf("PASS\n```yaml\nexcused:\n- {fact: 1, quote: %q}\n```", quote), 1, said)
		if (len(excuses) == 1) != want || (err == nil) != want {
			t.Errorf("%q: got %v, %v", quote, excuses, err)
		}
	}
}

func TestAPassMustAnswerEachFact(t *testing.T) {
	t.Parallel()
	facts := []Fact{{Kind: TestMissing, Tests: []string{"TestA"}}, {Kind: OldFails, Tests: []string{"TestB"}}, {Kind: OldGateRed, Gate: "make"}}
	for numbers, want := range map[string]string{
		"[1, 2, 3]": "", "1-999999999999": "", `"#1, #2 and #3"`: "", "[1, 3]": "fact 2 is not answered (the old version fails on the new code: TestB)",
		"[0, 4]": "fact 1", "all": "fact 1",
	} {
		r := Review{Verdict: PassWithNotes}
		r.Excused, _ = ParseExcuses("PASS\n```yaml\nexcused:\n- quote: drop it all\n  facts: "+numbers+"\n```", len(facts), []string{"Drop it all."})
		if err := r.Unanswered(facts); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", numbers, err, want)
		}
	}
	if err := (&Review{Verdict: Fail}).Unanswered(facts); err != nil {
		t.Errorf("a FAIL answers all: %v", err)
	}
	panel := Deliberate([][]Reading{{{"a", Review{Verdict: Pass}}, {"b", Review{Verdict: Pass, Excused: []Excuse{{Fact: 1}}}}}})
	if err := panel.Review.Unanswered(facts[:1]); err != nil {
		t.Errorf("a panel's verdict lost its excuse: %v", err)
	}
}

func TestLineRanges(t *testing.T) {
	t.Parallel()
	if got := strings.Join(LineRanges(map[string][]int{"b": {7}, "a": {1, 2, 3, 5, 8, 9}}), "; "); got != "a: 1-3, 5, 8-9; b: 7" {
		t.Error(got)
	}
}
