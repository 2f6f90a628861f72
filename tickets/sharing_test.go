package tickets

import (
	"slices"
	"testing"
)

func TestAFileIsNotTakenForAFolder(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"pkg/**/*_test.go", "pkg/a.go", false},
		{"pkg/**/*_test.go", "pkg/sub/README.md", false},
		{"pkg/*/x.go", "pkg/a.go", false},
		{"**/*.md", "**/*.go", false},
		{"pkg/**/testdata", "pkg/a.go", false},
		{"pkg/**/*_test.go", "PKG/sub/A_test.go", true},
		{"pkg/**/*_test.go", "pkg/*.go", true},
		{"pkg/**/*_test.go", "pkg/sub", true},
		{"pkg/**/*_test.go", "pkg/yaml.v3", true},
		{"src/**/*.cs", "src/Shop.Tests", true},
		{"lib/chart.js", "lib/chart.js/index.js", true},
		{"**/*.go", "**", true},
		{"pkg", "pkg/a.go", true},
	} {
		_, there := WriteSet{c.a}.Overlap(WriteSet{c.b})
		if _, back := (WriteSet{c.b}).Overlap(WriteSet{c.a}); there != c.want || back != c.want {
			t.Errorf("%s and %s overlap: %v, and the other way round %v", c.a, c.b, there, back)
		}
	}
}

func TestHeld(t *testing.T) {
	ticket := Ticket{WriteSet: WriteSet{"go.mod", "docs/**", "docs/*.md", "web/package.json", "**/a", "x/a", "*.md", "**"}}
	got := ticket.Held(WriteSet{"go.mod", "docs", "**/package.json", "*/a", "README.md"})
	if want := (WriteSet{"**/a", "*.md", "**"}); !slices.Equal(got, want) {
		t.Errorf("held %q, want %q", got, want)
	}
	if got := ticket.Held(WriteSet{"**"}); len(got) > 0 {
		t.Errorf("held %q with everything shared", got)
	}
}

func TestForbids(t *testing.T) {
	const file = "store/db/schema_test.go"
	for body, want := range map[string]bool{
		"Add a column, and test it in store/db.":                 false,
		"Do not weaken the tests.":                               false,
		"Fix it.\nMUST NOT: skip tests or change api/":           true,
		"Fix it.\nMUST NOT: change api/":                         false,
		"Don't touch api/. Then update store/db/schema_test.go.": false,
		"Fix it.\n## Must not\n- store/db\n":                     true,
		"Fix it.\n## Out of scope\n`store`\n":                    true,
		"Fix it. Don’t edit\nschema_test.go, please.":            true,
		"Leave the store package alone.":                         true,
		"Never change these:\n- api/\n- **/*_test.go\n":          true,
		"Do not change the tests.":                               true,
		"Touch no other files.":                                  true,
		"Only change a.go.":                                      true,
	} {
		if got := (Ticket{Body: body}).Forbids(file); got != want {
			t.Errorf("%q forbids it: %v", body, got)
		}
	}
	if !(Ticket{Body: "Fix it."}).Forbids(file, "No, store/ stays as it is.") {
		t.Error("what the user said later forbids nothing")
	}
}
