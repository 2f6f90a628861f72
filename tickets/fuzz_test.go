package tickets

import (
	"strings"
	"testing"
)

func TestAliasesCountTowardsTheSizeLimit(t *testing.T) {
	gates := func(anchor string, aliases int) string {
		return "---\nwrite_set: a.go\ngates: [&g " + anchor + strings.Repeat(", *g", aliases) + "]\n---\nDo it.\n"
	}
	for _, file := range []string{gates(strings.Repeat("x", 30_000), 10_000), gates("[*g]", 1)} {
		if _, err := Parse("T1.md", []byte(file)); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
			t.Errorf("%.50s: %.200v", file, err)
		}
	}
	if _, err := Parse("T1.md", []byte(gates("make", 2))); err != nil {
		t.Error(err)
	}
}

// A ticket that was read is written as a file that reads the same.
func FuzzParse(f *testing.F) {
	f.Add("TASK: Add a cap\nWRITE SET: a.go, b/{c,d}/**\n")
	f.Add("---\ntitle: 'A: b'\nwrite_set: [a.go]\nafter: T0\ngates: [&g make, *g]\n---\n## Task\nDo it.\n")
	f.Add("\uFEFF---\r\nkind: scout\r\n---\r\nLook.\r\n")
	f.Fuzz(func(t *testing.T, file string) {
		ticket, err := Parse("T1.md", []byte(file))
		if err != nil {
			return
		}
		if again, err := Parse("T1.md", []byte(ticket.Markdown())); err != nil || !again.Equal(ticket) {
			t.Errorf("%+v\nwas read back as\n%+v, %v", ticket, again, err)
		}
	})
}

// No write set that is accepted reaches outside the project or into git's own folder.
func FuzzParseWriteSet(f *testing.F) {
	for _, seed := range []string{"a.go, b/", "src/{a,b}/**/*.go", `.\a\b`, "../a", "{.git,a}/config", "[a-z]*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		set, err := ParseWriteSet(typed)
		for _, pattern := range set {
			if err == nil && (strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "../") || strings.HasPrefix(pattern, ".git/")) {
				t.Errorf("%q gave %q", typed, pattern)
			}
		}
	})
}
