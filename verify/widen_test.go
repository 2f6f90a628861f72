package verify

import (
	"slices"
	"strings"
	"testing"

	"github.com/foreman/foreman/tickets"
)

func TestGuarded(t *testing.T) {
	commands := []string{"env CI=1 bash ./tools/check.sh && go test ./..."}
	for file := range strings.FieldsSeq("tools/check.sh Makefile web/package.json tests/conftest.py .github/workflows/a.yml .github/CODEOWNERS " +
		".husky/pre-push tools/pre-commit sub/AGENTS.md .claude/settings.json .cursorrules .gitattributes scripts/test.sh pom.xml") {
		if !Guarded(file, commands) {
			t.Errorf("%s is not guarded", file)
		}
	}
	for file := range strings.FieldsSeq("a_test.go b src/hooks/useRoom.ts docs/a.md go.sum .changeset/a.md") {
		if Guarded(file, commands) {
			t.Errorf("%s is guarded", file)
		}
	}
}

func TestRenumbered(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		want          bool
	}{
		{"db/0007_rooms.up.sql", "db/0008_rooms.up.sql", true},
		{"db/0007_*.py", "db/0010_rooms.py", true},
		{"db/V9__rooms.sql", "db/V10__rooms.sql", true},
		{"prisma/20300101_rooms", "prisma/20300102_rooms/migration.sql", true},
		{"migrations/7.sql", "migrations/8.sql", true},
		{"data/7.txt", "data/8.txt", false},
		{"db/0007_rooms.sql", "db/0008_guests.sql", false},
		{"db/0007_rooms.sql", "other/0008_rooms.sql", false},
	} {
		if got := Renumbered(tickets.WriteSet{c.pattern}, c.file, []Change{{Kind: Added, Path: c.file}}); got != c.want {
			t.Errorf("%s as %s: %v", c.pattern, c.file, got)
		}
		if Renumbered(tickets.WriteSet{c.pattern}, c.file, []Change{{Kind: Modified, Path: c.file}}) {
			t.Errorf("%s was there before, so it is someone else's", c.file)
		}
	}
}

func TestPathsAsked(t *testing.T) {
	for _, reply := range []string{
		"BLOCKED\nPATHS: a.go, b/c.go\nThey hold the type.", "BLOCKED\r\n**Paths:** `a.go`, `b/c.go`\r\n", "BLOCKED\n`PATHS: a.go, b/c.go`",
		"BLOCKED\nPATHS:\n- a.go (the type)\n- b/c.go\n\nWhy.",
	} {
		if got := PathsAsked(reply); !slices.Equal(got, []string{"a.go", "b/c.go"}) {
			t.Errorf("%q asks for %q", reply, got)
		}
	}
	if got := PathsAsked("BLOCKED\nPATH: /usr/bin\nThe paths: none work"); got != nil {
		t.Errorf("prose asks for %q", got)
	}
}
