package verify

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestParseStatus(t *testing.T) {
	for reply, want := range map[string]Status{
		"DONE":                                 Done,
		"\n**DONE**\r\nAdded it.":              Done,
		"Status: DONE - added the check":       Done,
		"## ✅ **Status:** `DONE`":              Done,
		"Done.\n\n## Blocked\nnothing":         Done,
		"DONE WITH CONCERNS: slow":             DoneWithConcerns,
		`DONE\_WITH\_CONCERNS`:                 DoneWithConcerns,
		"BLOCKED on a missing key":             Blocked,
		"I looked.\n\n__NEEDS_CONTEXT__\nWhy?": NeedsContext,
		"DONE\n```\nBLOCKED\n```\n> BLOCKED":   Done,
		"DONE\nmore\nStatus: DONE":             Done,
		"":                                     "",
		"I am DONE":                            "",
		"Done reading; now I will edit":        "",
		"DONE is what I would like to say":     "",
		"DONE?":                                "",
		"DONE or BLOCKED":                      "",
		"DONE/BLOCKED":                         "",
		"DONE_WITH_CONC":                       "",
		"DONE.md was updated":                  "",
		"NOT DONE":                             "",
		"> DONE":                               "",
		`"DONE"`:                               "",
		"```\nDONE\n```":                       "",
		"Output:\n    DONE":                    "",
		"Well.\nDONE - added it":               "",
		"DONE\nBLOCKED":                        "",
		"DONE\nStatus: BLOCKED - no key":       "",
		"LOST":                                 "",
	} {
		if got, err := ParseStatus(reply); got != want || (err == nil) != (want != "") {
			t.Errorf("%q = %q, %v; want %q", reply, got, err, want)
		}
	}
}

func fenced(word, block string) string { return word + "\n```yaml\n" + block + "\n```\n" }

func TestBlock(t *testing.T) {
	type data struct {
		Note string `yaml:"note"`
	}
	got, err := Block[data](fenced("It has", "image: x") + fenced("so", "Note: |\n  ```\n  code\n  ```"))
	if err != nil || got.Note != "```\ncode\n```\n" {
		t.Errorf("got %q, %v", got.Note, err)
	}
	if node, err := Block[yaml.Node](fenced("DONE", "any: 1")); err != nil || node.Kind != yaml.MappingNode {
		t.Errorf("as a node: %v, %v", node.Kind, err)
	}
	if _, err := Block[data]("```go\nnote: x\n```"); !errors.Is(err, ErrNoBlock) {
		t.Errorf("got %v", err)
	}
	for reply, want := range map[string]string{
		"```yaml\nnote: x": "never closed",
		fenced("", "note: x") + fenced("", "note: y"): "more than one",
		fenced("", "note: x\n---\nnote: y"):           "first document",
		fenced("", "note: a: b"):                      "not valid",
		fenced("", "note: [a]"):                       "wrong shape",
		fenced("", "other: x"):                        "none of the keys note",
		fenced("", ""):                                "empty",
	} {
		if _, err := Block[data](reply); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", reply, err, want)
		}
	}
}

func TestParseReview(t *testing.T) {
	got, err := ParseReview(fenced("PASS", "verification_summary:\n- go test: ok\nnot_checked: speed\nfindings:\n- {key: k, position: Needs-Fix, by: me}"), true)
	want := Review{Verdict: Fail, Summary: "go test: ok", NotChecked: []string{"speed"}, Findings: []Finding{{Key: "k", Position: NeedsFix}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := ParseReview("Verdict: PASS with notes\nSlow.\n", false); err != nil || got.Verdict != PassWithNotes || !strings.HasSuffix(got.Summary, "Slow.") {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, c := range []struct {
		reply     string
		needBlock bool
		want      string
	}{
		{"PASS", true, "no fenced yaml block"},
		{fenced("PASS", "findings: []"), true, "no verification_summary"},
		{fenced("PASS", "verification_summary: x"), true, "no findings"},
		{fenced("PASS", ": ["), false, "not valid"},
		{fenced("PASS", "findings:\n- key: k"), false, "finding 1 has the position"},
		{fenced("PASS", "verification_summary: x\nfinding:\n- position: needs_fix"), false, "outside the findings"},
		{"PASS\n```json\n{\"findings\": [{\"position\": \"needs_fix\"}]}\n```", false, "outside the findings"},
	} {
		if _, err := ParseReview(c.reply, c.needBlock); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.reply, err, c.want)
		}
	}
}

func TestPlace(t *testing.T) {
	for target, want := range map[string]Flag{
		"a/b.go": {Path: "a/b.go"}, "`./a.go:12-14`": {Path: "a.go", Line: 12}, "a.go:3:7": {Path: "a.go", Line: 3},
		"a.go#L9": {Path: "a.go", Line: 9}, "a.go (line 4)": {Path: "a.go", Line: 4}, "a.go:Parse": {Path: "a.go"},
		"my dir/a.go:2": {Path: "my dir/a.go", Line: 2}, "a.go: 5": {Path: "a.go", Line: 5}, "the error handling": {}, "": {},
	} {
		if path, line := (Finding{Target: target}).Place(); path != want.Path || line != want.Line {
			t.Errorf("%q = %q, %d", target, path, line)
		}
	}
}
