package perform

import (
	"strings"
	"testing"
)

func TestAFollowUpHasItsOwnSubject(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ first, asked, want string }{
		{"Cap the retries", "also log each retry. Use slog.", "Also log each retry"},
		{"fix(http)!: cap the retries", "Log each retry.\nUse slog.", "fix(http)!: log each retry"},
		{"[ABC-1] Cap the retries", "maxRetries should be 5", "[ABC-1] maxRetries should be 5"},
		{"Cap the retries", "", "Cap the retries (follow-up 2)"},
		{"Cap the retries", "cap the retries", "Cap the retries (follow-up 2)"},
		{"Cap the retries", "Change these:\n- a", "Cap the retries (follow-up 2)"},
		{"Cap the retries", strings.Repeat("long ", 20), "Cap the retries (follow-up 2)"},
	} {
		if got := followUp(c.first, c.asked, 2); got != c.want {
			t.Errorf("followUp(%q, %q) = %q, want %q", c.first, c.asked, got, c.want)
		}
	}
}
