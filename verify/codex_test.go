package verify_test

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/foreman/foreman/verify"
)

func TestParseCodexReview(t *testing.T) {
	captured := func(name string) string {
		data, err := os.ReadFile("testdata/codex/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const (
		body  = "\n\nBody line one.\nBody line two."
		fence = "```"
		done  = "\nREVIEW_COMPLETE"
		down  = verify.Verdict("")
	)
	for _, c := range []struct {
		name, message string
		verdict       verify.Verdict
		summary       string
		findings      []string // severity|target|reason
	}{
		{"four priorities", captured("findings_p0_p3"), verify.Fail, "Overall explanation.", []string{
			"P0|a.txt:1|Title 0" + body, "P1|a.txt:1-2|Title 1" + body, "P2|a.txt:1-3|Title 2" + body, "P3|a.txt:1-4|Title 3" + body,
		}},
		{"one", captured("uncommitted_one_finding"), verify.Fail, "Overall explanation.", []string{"P1|a.txt:1-2|Title 1" + body}},
		{"untagged", captured("commit_untagged_title"), verify.Fail, "Overall explanation.", []string{"|a.txt:1|No tag here" + body}},
		{"raw JSON", captured("malformed_finding"), verify.Fail, "Overall explanation.", []string{"P1|a.txt:1-2|Title 1" + body}},
		{"interrupted", captured("empty_reply"), down, captured("empty_reply"), nil},
		{"blank explanation", captured("blank_explanation"), down, captured("blank_explanation"), nil},
		{"empty", " \n", down, "", nil},

		{"empty list alone", fence + "json\n[]\n" + fence, verify.Pass, "", nil},
		{"empty list, bare", "[]", verify.Pass, "", nil},
		{"clean", "Fine." + done, verify.Pass, "Fine.", nil},
		{"clean, in words that are near an objection's", "Rows do not merge twice on localhost:80." + done, verify.Pass, "Rows do not merge twice on localhost:80.", nil},
		{"clean, decorated, CRLF", "\uFEFFFine.\r\n\r\n**REVIEW_COMPLETE** \r\n", verify.Pass, "Fine.", nil},
		{"clean with an empty list", "Fine." + done + "\n" + fence + "json\n[]\n" + fence, verify.Pass, "Fine.", nil},
		{"clean JSON", `{"findings":[],"overall_explanation":"Fine.\nREVIEW_COMPLETE"}`, verify.Pass, "Fine.", nil},

		{
			"marker before findings", "Bad." + done + "\n\nReview comment:\n\n- [P2] A — b — /repo/my dir/a.go:3-4\n  - nested\n\n  more\nLoose end.",
			verify.Fail, "Bad.\n\nLoose end.",
			[]string{"P2|my dir/a.go:3-4|A — b\n\n- nested\n\nmore"},
		},
		{"bare bullet before the marker", "Problems:\n- The lock leaks" + done, verify.Fail, "Problems:", []string{"||The lock leaks"}},
		{"a list in the explanation", "Read:\n- a.go" + done + "\nReview comment:\n- Leak", verify.Fail, "Read:\n- a.go", []string{"||Leak"}},
		{"bare bullet", "- The lock leaks", verify.Fail, "", []string{"||The lock leaks"}},
		{"tag before the marker", "* **[p4]** Odd" + done, verify.Fail, "", []string{"P4||Odd"}},
		{"another root", "- X — /repository/a.go:1-1", verify.Fail, "", []string{"|/repository/a.go:1|X"}},
		{
			"fenced JSON", "Two.\n" + fence + "json\n" + `[{"title":"A","priority":"P1","file":"/repo/a.go","line_range":"3-5","body":"B","hint":"H"},` +
				`{"priority":2,"file":"b.go","line_range":[7,7]}]` + "\n" + fence + done,
			verify.Fail, "Two.",
			[]string{"P1|a.go:3-5|A\n\nB\nhint: H", "P2|b.go:7|Finding 2"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			review, err := verify.ParseCodexReview(c.message, "/elsewhere", "/repo/")
			var findings []string
			for _, f := range review.Findings {
				if f.Position != verify.NeedsFix || f.Key == "" {
					t.Errorf("finding %+v needs a key and needs_fix", f)
				}
				findings = append(findings, f.Severity+"|"+f.Target+"|"+f.Reason)
			}
			if review.Verdict != c.verdict || (err != nil) != (c.verdict == down) || review.Summary != c.summary ||
				!reflect.DeepEqual(findings, c.findings) {
				t.Errorf("got %q, %v, summary %q, findings %q", review.Verdict, err, review.Summary, findings)
			}
		})
	}
}

func TestCodexTextThatMayBeAFindingIsOne(t *testing.T) {
	for _, message := range []string{
		"The lock in store.go:12 is never released.",
		"Do not merge: the change drops the nil check",
		"It crashes at store.go:12.\nREVIEW_COMPLETE",
		"It crashes in `store.go`, line 12.\nREVIEW_COMPLETE",
		"Line 12 of pkg/store.go crashes.\nREVIEW_COMPLETE",
		"In store.go, Get crashes on line 12.\nREVIEW_COMPLETE",
		"It crashes at store.go (L12).\nREVIEW_COMPLETE",
		"It crashes at Makefile:12.\nREVIEW_COMPLETE",
		"It crashes at bin/deploy:12.\nREVIEW_COMPLETE",
		"Do not merge: the change drops the nil check.\nREVIEW_COMPLETE",
		"This shouldn't be merged\nREVIEW_COMPLETE",
		`{"findings":[],"overall_correctness":"Incorrect","overall_explanation":"REVIEW_COMPLETE"}`,
		"No problems found.",
		"I could not review this.",
		"I cannot say REVIEW_COMPLETE",
		"> REVIEW_COMPLETE",
		"```\nREVIEW_COMPLETE\n```",
		`{"findings":[],"overall_explanation":"The base is unknown."}`,
		"There is a [P1] race.\nREVIEW_COMPLETE",
		"REVIEW_COMPLETE\nExcept that the lock leaks.",
		"REVIEW_COMPLETE\n\nFull review comments:",
		"```json\n[{\"title\": \"cut\n```\nREVIEW_COMPLETE",
		`{"findings":[],"overall_correctness":"patch is incorrect","overall_explanation":"REVIEW_COMPLETE"}`,
	} {
		review, err := verify.ParseCodexReview(message)
		if err != nil || review.Verdict != verify.Fail || len(review.Findings) != 1 || review.Findings[0].Reason != message {
			t.Errorf("%q: got %+v, %v", message, review, err)
		}
	}
}

func TestCodexReviewDropsNoText(t *testing.T) {
	shapes := []string{"", "%", "  %", "- %", "- [P1] % — /repo/a.go:1-2", "```", "Review comment:", "REVIEW_COMPLETE", `[{"x":"%"}]`}
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a number always parses
	}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom(shapes), 0, 12).Draw(t, "lines")
		var words []string
		for i, line := range lines {
			if word := "word" + string(rune('a'+i)); strings.Contains(line, "%") {
				lines[i], words = strings.Replace(line, "%", word, 1), append(words, word)
			}
		}
		message := strings.Join(lines, "\n")
		review, _ := verify.ParseCodexReview(message)
		kept := review.Summary
		for _, f := range review.Findings {
			kept += f.Reason
		}
		for _, word := range words {
			if !strings.Contains(kept, word) {
				t.Fatalf("%s is missing from %+v", word, review)
			}
		}
		if review.Verdict == verify.Pass && (!strings.Contains(message, verify.CodexComplete) || strings.Contains(message, "[P1]")) {
			t.Fatal("passed")
		}
	})
}
