package verify

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// round makes readings of "+key" for needs_fix, "-key" for no_fix and "!" for a bare FAIL.
func round(readers ...string) []Reading {
	var readings []Reading
	for i, votes := range readers {
		r := Reading{Reader: string(rune('a' + i)), Review: Review{Verdict: Pass}}
		for vote := range strings.FieldsSeq(votes) {
			position := NoFix
			if vote[0] != '-' {
				r.Review.Verdict, position = Fail, NeedsFix
			}
			if vote != "!" {
				r.Review.Findings = append(r.Review.Findings, Finding{Key: vote[1:], Position: position})
			}
		}
		readings = append(readings, r)
	}
	return readings
}

func TestDeliberate(t *testing.T) {
	split, tie := round("+x", "-x", "-x"), round("+x", "-x", "")
	for name, c := range map[string]struct {
		rounds [][]Reading
		want   string
	}{
		"nobody read":            {nil, "stuck"},
		"all pass":               {[][]Reading{round("", "")}, "PASS"},
		"silence agrees":         {[][]Reading{round("+x", "", "-y")}, "FAIL x=needs_fix y=no_fix"},
		"a bare FAIL":            {[][]Reading{round("", "! -x")}, "FAIL x=no_fix failed-by-b=needs_fix"},
		"no early majority":      {[][]Reading{split, split, split}, "again x="},
		"a majority at last":     {[][]Reading{split, split, split, split}, "PASS_WITH_NOTES x=no_fix"},
		"no majority":            {[][]Reading{tie, tie, tie, tie}, "stuck x="},
		"convinced":              {[][]Reading{tie, round("", "+X", "")}, "FAIL x=needs_fix"},
		"a silent one decides":   {[][]Reading{tie, tie, tie, round("", "", "+x")}, "FAIL x=needs_fix"},
		"settled stays":          {[][]Reading{round("+x +y", "-x"), round("-x -y", "")}, "FAIL x=no_fix y=needs_fix"},
		"a late objection":       {[][]Reading{tie, round("-x +z", "", "")}, "FAIL x=no_fix z=needs_fix"},
		"dismissed, then raised": {[][]Reading{round("+x", "-x -y"), round("+x +y", "-x")}, "again x= y="},
		"a late bare FAIL":       {[][]Reading{tie, round("-x !", "", "")}, "FAIL x=no_fix failed-by-a=needs_fix"},
		"one vote a reader":      {[][]Reading{round("+x -x")}, "FAIL x=needs_fix"},
	} {
		out := Deliberate(c.rounds)
		got := string(out.Review.Verdict)
		if out.Again {
			got += "again"
		}
		if out.Stuck {
			got += "stuck"
		}
		for _, item := range out.Items {
			got += fmt.Sprintf(" %s=%s", item.Key, item.Position)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPanelOfOne(t *testing.T) {
	review := Review{Verdict: Fail, Summary: "no", NotChecked: []string{"speed"}, Findings: []Finding{{Key: "k", Position: NoFix}}}
	got := Deliberate([][]Reading{{{"a", review}}}).Review
	if want := (Review{Verdict: Fail, Summary: "no", NotChecked: []string{"speed"}, Findings: []Finding{{Key: "k", Position: NoFix, By: "a"}}}); !reflect.DeepEqual(got, want) || review.Findings[0].By != "" {
		t.Errorf("got %+v", got)
	}
}

func TestMergeKeepsEveryWording(t *testing.T) {
	read := func(reader, key, target, reason string) Reading {
		return Reading{reader, Review{Verdict: Fail, Findings: []Finding{{Key: key, Position: NeedsFix, Target: target, Reason: reason}}}}
	}
	items := Merge([]Reading{
		read("a", "leak", "a.go", "Never closed."), read("b", "fd", "b.go", "other words"), read("c", "fd", "a.go", "never  closed"),
		read("d", "", "a.go", "racy"), read("e", "", "", "racy"),
	})
	if len(items) != 3 || len(items[0].Findings) != 3 || items[0].Findings[1].By != "b" || items[1].Key == items[2].Key {
		t.Errorf("got %+v", items)
	}
}
