package perform

import (
	"strings"
	"testing"
)

func TestWrapKeepsWordsWhole(t *testing.T) {
	t.Parallel()
	start, path := strings.Repeat("x", 64), strings.Repeat("a-b/", 30)
	if got, want := wrap(start+" cross-family.\n\nadded "+path), start+"\ncross-family.\n\nadded\n"+path; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
