package proc

import (
	"fmt"
	"testing"
)

func TestParseStat(t *testing.T) {
	const format = "42 (a) Z 9 (b\n) %s 7 42 5 0 -1 %d 0 0 0 0 0 0 0 0 20 0 %d 0 1234 0 0 0 %d 0 0"
	for name, c := range map[string]struct {
		state                string
		flags, threads, code int
		dead, loading        bool
	}{
		"running":           {"S", 0, 1, 4096, false, false},
		"in exec":           {"R", 0, 1, 0, false, true},
		"kernel thread":     {"S", 0x200000, 1, 0, false, false},
		"zombie":            {"Z", 4, 1, 0, true, false},
		"first thread gone": {"Z", 4, 3, 0, false, false},
	} {
		got, err := parseStat(42, fmt.Appendf(nil, format, c.state, c.flags, c.threads, c.code))
		want := process{ID{42, 1234, bootID()}, 7, 5, c.dead, false, c.loading}
		if err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
	if _, err := parseStat(42, []byte("42 (a) S 1")); err == nil {
		t.Error("a cut line was accepted")
	}
}
