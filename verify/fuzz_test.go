package verify

import (
	"strings"
	"testing"
)

// No reply makes a reader panic, and none passes without the word for it.
func FuzzReplies(f *testing.F) {
	f.Add("PASS\n```yaml\nfindings: []\n```\n")
	f.Add("**FAIL**\n```yaml\nfindings:\n  - {key: a, file: a.go, lines: 3-4, position: needs_fix, reason: b}\n```")
	f.Add("DONE\n```yaml\nfindings: &a [*a]\n```")
	f.Add("Review comment:\n\n- [P1] A crash — /r/a.go:3-4\n  It is nil.")
	f.Fuzz(func(t *testing.T, reply string) {
		_, _ = ParseStatus(reply)
		_, _ = ParseCodexReview(reply, "/r")
		review, err := ParseReview(reply, false)
		if err == nil && review.Verdict == Pass && !strings.Contains(strings.ToUpper(reply), "PASS") {
			t.Errorf("%q passed", reply)
		}
	})
}
