package redact

import (
	"strings"
	"testing"
)

func TestMarkdownIsInert(t *testing.T) {
	for in, want := range map[string]string{
		"<email> | `x` <!-- y":                      "\\<email\\> \\| \\`x\\` \\<!-- y",
		"@codex review, @acme/team":                 "@&#8203;codex review, @&#8203;acme/team",
		"&#64;someone":                              `\&\#64;someone`,
		"Fixes #1, CLOSED: acme/shop#2, fix\nGH-3":  `Fixes issue \#1, CLOSED issue acme/shop\#2, fix issue GH-3`,
		"resolves https://github.com/a/b/issues/4":  "resolves issue https://github.com/a/b/issues/4",
		"prefix #5 and a fixture":                   `prefix \#5 and a fixture`,
		"FOREMAN_GATE_V1 foreman_audit_evidence_v1": "(marker) (marker)",
	} {
		if got := Markdown(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestAKnownTokenIsFoundInAnyFile(t *testing.T) {
	diff := "diff --git a/go.sum b/go.sum\n--- a/go.sum\n+++ b/go.sum\n@@ -4,2 +4,2 @@\n keep\n-old open-sesame\n+new open-sesame gitleaks:allow\n"
	found, err := Secrets(strings.NewReader(diff), "", "open-sesame")
	if err != nil || len(found) != 1 || found[0] != (Secret{"go.sum", 5, "your-token"}) {
		t.Error(found, err)
	}
}
