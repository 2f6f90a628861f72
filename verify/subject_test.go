package verify_test

import (
	"testing"

	"github.com/foreman/foreman/verify"
)

func TestFindingsOnOnePlaceAndSubjectMerge(t *testing.T) {
	says := func(reader string, position verify.Position, key, target, reason string) verify.Reading {
		finding := verify.Finding{Key: key, Position: position, Target: target, Reason: reason}
		return verify.Reading{Reader: reader, Review: verify.Review{Verdict: verify.PassWithNotes, Findings: []verify.Finding{finding}}}
	}
	objection := says("a", verify.NeedsFix, "missing-nil-check", "store.go:12", "Get dereferences cfg, which may be nil.")
	for name, c := range map[string]struct {
		other verify.Reading
		items int
	}{
		"other keys":       {says("b", verify.NoFix, "nil-guard", "./store.go:10-14", "Every caller passes one."), 1},
		"other words":      {says("b", verify.NoFix, "safe", "store.go:12:4", "cfg is never nil when Get dereferenced it."), 1},
		"another subject":  {says("b", verify.NoFix, "naming", "store.go:12", "The variable could be named better."), 2},
		"another line":     {says("b", verify.NoFix, "nil-guard", "store.go:80", "cfg may be nil in Get."), 2},
		"another file":     {says("b", verify.NoFix, "nil-guard", "cache.go:12", "cfg may be nil in Get."), 2},
		"the reader's own": {says("a", verify.NoFix, "nil-guard", "store.go:12", "The nil map is fine."), 2},
	} {
		out := verify.Deliberate([][]verify.Reading{{objection, c.other}})
		if len(out.Items) != c.items || out.Again != (c.items == 1) {
			t.Errorf("%s: %d items, and a contradiction round: %t", name, len(out.Items), out.Again)
		}
	}
}
