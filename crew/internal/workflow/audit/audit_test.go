package audit

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/verify"
)

const (
	source = "a := 1 // -->\r\n\t```` FOREMAN_AUDIT_EVIDENCE_V1\r\n"
	sound  = "DONE\n```yaml\nsummary: One.\nverification: [Read it.]\ndoubts: One\nfindings:\n- title: Odd\n  detail: It is odd.\n  fix: Even it.\n" +
		"  citations: [{path: 'app/[id], x.go', start_line: 1, end_line: 2, snippet: \"a := 1 // -->\\r\\n\\t```` FOREMAN_AUDIT_EVIDENCE_V1\"}]\n```"
)

func file(path string) ([]byte, error) {
	if path != "app/[id], x.go" {
		return nil, fs.ErrNotExist
	}
	return []byte(source), nil
}

func TestFaultsSendTheAnswerBack(t *testing.T) {
	for want, change := range map[string][2]string{
		"line 1 reads":          {`\r\n`, `\n`},
		"no such file":          {"x.go", "y.go"},
		"at least one citation": {"citations:", "quotes:"},
		"needs a `summary`":     {"summary: One.\n", ""},
		"needs `findings`":      {"findings:", "defects:"},
		"cite under `sound`":    {"findings:", "findings: []\nother:"},
		"needs a `fix`":         {"fix: Even it.", "fix: ''"},
		"`write_set` of paths:": {"fix: Even it.", "fix: x\n  write_set: [../outside]"},
		"no fenced yaml block":  {"```yaml", "```text"},
	} {
		_, faults, err := read(strings.Replace(sound, change[0], change[1], 1), true, file)
		if err != nil || !strings.Contains(strings.Join(faults, "\n"), want) {
			t.Errorf("want %q, got %q, %v", want, faults, err)
		}
	}
}

func TestTheReportHoldsWhatWasChecked(t *testing.T) {
	a, faults, err := read(sound, true, file)
	if err != nil || len(faults) > 0 {
		t.Fatal(faults, err)
	}
	if fix, err := a.Findings[0].ticket("fix", Output{}); err != nil || len(fix.WriteSet) != 1 || !fix.WriteSet.Covers("app/[id], x.go") {
		t.Error(fix.WriteSet, err)
	}
	commit := strings.Repeat("a", 40)
	r := newReport("all --> of it", commit, a, nil, redact.Options{})
	page, err := r.page()
	if why := r.evidence.differs(page); err != nil || why != "" {
		t.Fatal(why, err, page)
	}
	if why := r.evidence.differs(strings.ReplaceAll(strings.ReplaceAll(page, "\n````\n", "\n```\n"), "\n", "\r\n")); why != "" {
		t.Errorf("after a formatter it %s", why)
	}
	a.Summary[0] = "Ask \x1b[1mops\x1b[0m@example.com"
	if coloured, _ := newReport("all", commit, a, nil, redact.Options{}).page(); strings.Contains(coloured, "example.com") {
		t.Error(coloured)
	}
	for want, edited := range map[string]string{
		"exactly one":     page + page,
		"not JSON":        strings.Replace(page, `{"audited`, `{audited`, 1),
		"wrong shape":     strings.Replace(page, `"Read it."`, `["Read it."]`, 1),
		"another commit":  strings.ReplaceAll(page, commit, strings.Repeat("b", 40)),
		"no longer shows": strings.Replace(page, "a := 1", "a := 2", 1),
		"the citation of": strings.Replace(page, "x.go:1-2", "x.go:3-4", 1),
		"other evidence":  strings.Replace(page, `"start_line":1`, `"start_line":2`, 1),
	} {
		if why := r.evidence.differs(edited); !strings.Contains(why, want) {
			t.Errorf("want %q, got %q", want, why)
		}
	}
}

func TestAllThatTheSecondReaderSaysIsKept(t *testing.T) {
	const block = "PASS\n```yaml\nfindings:\n- {key: k, position: no_fix, reason: Wordy.}\n- {key: k, position: needs_fix, reason: Untrue.}\n```"
	for reply, want := range map[string][2]string{
		block: {"the second reader objects: Untrue.", "Wordy."},
		"PASS_WITH_NOTES\nThe second is doubtful.": {"", "PASS_WITH_NOTES\nThe second is doubtful."},
		"PASS\nAll holds.":                         {},
	} {
		review, err := verify.ParseReview(reply, false)
		faults, notes := remarks(review)
		if got := [2]string{strings.Join(faults, "|"), strings.Join(notes, "|")}; err != nil || got != want {
			t.Errorf("%q: got %q, %v", reply, got, err)
		}
	}
}
