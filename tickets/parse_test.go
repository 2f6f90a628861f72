package tickets

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

func mustParse(t *testing.T, name, src string) Ticket {
	t.Helper()
	ticket, err := Parse(name, []byte(src))
	if err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	return ticket
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSamples(t *testing.T) {
	for name, want := range map[string][3]string{
		"01-labels.md": {
			"Stop Kilnbook from accepting two bookings for one shelf at the same time",
			"store/booking.go, store/overlap.go, store/testdata/**, store/overlap_test.go",
			"start other agents; edit the web pages; make a commit.",
		},
		"02-headings.md": {
			"Ticket LBL-FIX1 — repairs after the label review",
			"print/sheet.go, print/sheet_test.go, print/label.go",
			"Add dependencies. Change the barcode code.",
		},
	} {
		src := sample(t, name)
		got := mustParse(t, name, src)
		if have := [3]string{got.Title, got.WriteSet.String(), got.Section("MUST NOT")}; have != want || got.Body != src {
			t.Errorf("%s: got %q", name, have)
		}
		if !got.Equal(mustParse(t, name, "\uFEFF"+strings.ReplaceAll(src, "\n", "\r\n"))) {
			t.Errorf("%s reads differently with a BOM and CRLF", name)
		}
		for _, w := range []WriteSet{got.WriteSet, append(WriteSet{"wider"}, got.WriteSet...), nil} {
			if got.WriteSet = w; w == nil {
				got.Kind = Scout
			}
			if !got.Equal(mustParse(t, name, got.Markdown())) {
				t.Errorf("does not read back:\n%s", got.Markdown())
			}
		}
	}
	_, err := Parse("03.md", []byte(sample(t, "03-terse.md")))
	wantError(t, err, `03.md:6: write set: "link/ramp/{parse.go,run.go} + tests"`)
}

func TestFrontMatter(t *testing.T) {
	got := mustParse(t, "dir/T2.md", `
---  
Title: Refuse clashes   # a comment
CLASS: Frontier
seat: Codex@High
after: T1, t1, 007
write-set: [store/booking.go, "store/**/*_test.go", docs/my notes.md]
gates: true
attach: /logs/crash.txt
commit: "fix(store): refuse #12"
network: No
shell: Open
verify: Panel
revise:
---
Do it.
`)
	want := Ticket{
		ID: "T2", Title: "Refuse clashes", Kind: Build, Class: Frontier, Seat: Seat{Agent: "codex", Effort: "high"},
		After: []string{"T1", "007"}, WriteSet: WriteSet{"store/booking.go", "store/**/*_test.go", "docs/my notes.md"},
		Gates: []string{"true"}, Attach: []string{"/logs/crash.txt"}, Commit: "fix(store): refuse #12",
		Network: new(false), Shell: shellOpen, Verify: Panel, Body: "Do it.\n",
	}
	if !got.Equal(want) || got.Message() != want.Commit {
		t.Errorf("got %+v", got)
	}
	var stored Ticket
	if data, err := json.Marshal(got); err != nil || json.Unmarshal(data, &stored) != nil || !stored.Equal(want) {
		t.Errorf("stored as %s, %v", data, err)
	}
}

func TestSectionSpellings(t *testing.T) {
	for _, src := range []string{
		"Fix it\nwrite set: a.go",
		"##\u00a0TASK\nFix it\n\x1b[1mWRITE\u00a0SET:\x1b[0m\n-\u00a0a.go",
		"**Task:** Fix it\n\n**Write set**: **a.go**.",
		"  TASK : Fix it  \n  WRITE_SET :\n  1. a.go\nNOTES: be brief",
		"## 1. Task ##\nFix it\n## Write Set (exclusive):\n```\na.go\n```\n## Notes\nb.go",
		"Task\n----\nFix it\n\nWrite set\n---------\n* [ ] `a.go` (new)",
		"## Task: Fix it\n## Context\n```\nWRITE SET: b.go\n```\n## WRITE SET\na.go",
		"---\nwrite_set: a.go\n---\nTASK: Fix it\nWRITE SET: ./a.go",
	} {
		got := mustParse(t, "T.md", src)
		if got.Section("TASK") != "Fix it" || got.Title != "Fix it" || got.WriteSet.String() != "a.go" {
			t.Errorf("%q: task %q, title %q, write set %q", src, got.Section("TASK"), got.Title, got.WriteSet)
		}
	}
}

func TestRefusals(t *testing.T) {
	front := func(s string) string { return "---\ntitle: x\n" + s + "\n---\nTask text\nWRITE SET: a.go\n" }
	for src, want := range map[string]string{
		"":                              "T.md:1: task: there is no TASK",
		"Do it":                         "T.md:1: write_set: a build ticket needs",
		"---\ntitle: x\nDo it":          "T.md:1: the front matter",
		"x\n## WRITE SET\na\n../b":      "T.md:4: write set: \"../b\" leaves",
		"x\nWRITE SET: the store files": "T.md:2: write set: \"the store files\" is not a path",
		front("klass: fast"):            `T.md:3: unknown key "klass"; did you mean "class"?`,
		front("class: best"):            "T.md:3: class: \"best\" is not one of",
		front("Title: y"):               "T.md:3: title: already set on line 2",
		front("kind: scout"):            "T.md:6: write_set: a scout",
		front("write_set: b.go"):        "T.md:6: this WRITE SET differs from write_set on line 3",
		front("write_set: **/*.go"):     "T.md:3: not valid YAML",
		front("commit: fix: it"):        "T.md:3: not valid YAML",
		front("commit: Close #12"):      "T.md:3: commit: YAML reads \"#12\" as a comment",
		front("gates: ! grep x y"):      "T.md:3: gates: YAML drops a leading !",
		front("after: [-x]"):            "T.md:3: after: \"-x\" is not an id",
		front("attach: ['']"):           "T.md:3: attach",
		front("seat: claude:--help"):    "T.md:3: seat",
		front("gates: npm\u00a0test"):   "no-break space",
		"x\nWRITE SET:\n" + strings.Repeat(strings.Repeat("{a,b}", 9)+"\n", 20000): "limit of 1,000",
		front("id: U"):               "T.md:3: id",
		strings.Repeat("x", 1<<20+1): "1 MiB",
	} {
		_, err := Parse("T.md", []byte(src))
		wantError(t, err, want)
	}
	for _, name := range []string{"-T.md", "my ticket.md", "a.b.md"} {
		_, err := Parse(name, []byte("x\nWRITE SET: a"))
		wantError(t, err, "rename the file")
	}
}

func TestDraftForms(t *testing.T) {
	var fromYAML, fromJSON Draft
	if err := yaml.Unmarshal([]byte("id: 7\nwrite_set: a.go\nTask: Fix it\nmust_do:\n- one\n- Note: two\n"), &fromYAML); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(`{"id":7,"write_set":"a.go","task":"Fix it","seat":null,"must_do":["one","Note: two"]}`), &fromJSON); err != nil {
		t.Fatal(err)
	}
	for _, d := range []Draft{fromYAML, fromJSON} {
		got, err := d.Ticket()
		if err != nil || got.ID != "7" || got.Body != "## TASK\n\nFix it\n\n## MUST DO\n\n- one\n- Note: two\n" {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	wantError(t, json.Unmarshal([]byte(`{"tsak":"x"}`), &fromJSON), `did you mean "task"`)
	_, err := Draft{ID: "T", Context: "x", WriteSet: []string{"a"}}.Ticket()
	wantError(t, err, "ticket T: task")
}

func TestDraftStaysVerbatimAndReadsBack(t *testing.T) {
	pieces := []string{"fix", " ", "\n", "\n", "WRITE SET: x", "---", "## TASK", "# Head", "```", "~~~~", "~~~~verbatim", "Context:", ": ", "#1", "'", `"`, "! ", "é", "- ", "null", ",", "[", "\t"}
	prose := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		d := Draft{
			ID: "T", WriteSet: []string{"*.go", "`a, b (c)`", "my docs"},
			Task: prose.Draw(t, "before") + "x" + prose.Draw(t, "after"), Context: prose.Draw(t, "context"),
			Title: prose.Draw(t, "title"), Commit: prose.Draw(t, "commit"), Gates: []string{"g" + prose.Draw(t, "gate")},
		}
		got, err := d.Ticket()
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{"task": d.Task, "context": d.Context} {
			if have := got.Section(name); have != strings.TrimSpace(want) {
				t.Fatalf("%s is %q in %q", name, have, got.Body)
			}
		}
		if back, err := Parse("T.md", []byte(got.Markdown())); err != nil || !back.Equal(got) {
			t.Fatalf("%s\nreads back as %+v, %v", got.Markdown(), back, err)
		}
	})
}

func TestLongTitles(t *testing.T) {
	for line, want := range map[string]string{
		"Refuse clashing bookings. " + strings.Repeat("More ", 20): "Refuse clashing bookings",
		strings.Repeat("word ", 20):                                strings.Repeat("word ", 13) + "word…",
		strings.Repeat("語", 80):                                    strings.Repeat("語", 71) + "…",
	} {
		if got := subject(line); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSeats(t *testing.T) {
	for in, want := range map[string]Seat{
		"codex":                   {"codex", "", ""},
		" Claude:Opus@HIGH ":      {"claude", "Opus", "high"},
		"claude:arn:a:b@2025@low": {"claude", "arn:a:b@2025", "low"},
	} {
		if got, err := ParseSeat(in); err != nil || got != want {
			t.Errorf("%q = %+v, %v", in, got, err)
		}
	}
	for _, in := range []string{"", "-x", "claude:", "claude:-m", "codex@most", "a b", ":m", "claude:a b"} {
		_, err := ParseSeat(in)
		wantError(t, err, "is not agent[:model][@effort]")
	}
	for agent, want := range map[string][]string{"claude": {"high", "xhigh", "max"}, "codex": {"high", "xhigh"}, "gemini": nil} {
		var got []string
		for s, ok := (Seat{Agent: agent}).MoreEffort(); ok; s, ok = s.MoreEffort() {
			got = append(got, s.Effort)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s climbs %v", agent, got)
		}
	}
	up, _ := Fast.Up()
	if _, more := Frontier.Up(); up != Workhorse || more || !Fast.Below(Frontier) || Fast.Below(Fast) {
		t.Error("the classes are out of order")
	}
}
