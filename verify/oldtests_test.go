package verify

import (
	"fmt"
	"strings"
	"testing"
)

// editOf gives EditedTests one file, which is missing where its text is empty.
func editOf(t *testing.T, file, before, after string) TestEdits {
	t.Helper()
	diff := fmt.Sprintf("diff --git a/%s b/%s\n", file, file)
	if before == "" {
		diff += "new file mode 100644\n"
	} else if after == "" {
		diff += "deleted file mode 100644\n"
	}
	diff += fmt.Sprintf("@@ -1,%d +1,%d @@\n", strings.Count(before, "\n"), strings.Count(after, "\n"))
	for line := range strings.Lines(before) {
		diff += "-" + line
	}
	for line := range strings.Lines(after) {
		diff += "+" + line
	}
	edits, err := EditedTests(strings.NewReader(diff), []string{"sh check.sh"}, func(_ string, onBase bool) ([]byte, error) {
		return []byte(map[bool]string{true: before, false: after}[onBase]), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return edits
}

func TestOldTestsRunOnlyWhenOneIsChanged(t *testing.T) {
	t.Parallel()
	const (
		golang = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tcheck(t, 1)\n}\n"
		python = "from shop import tax\n\ndef test_a():\n    x = tax()\n    assert x == 1\n"
		script = "import { tax } from './shop'\ndescribe('shop', () => {\n  it('a', () => {\n    expect(tax()).toBe(1)\n  })\n})\n"
		rust   = "fn tax() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert_eq!(super::tax(), 1);\n    }\n}\n"
	)
	with := func(s string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(s) }
	for i, c := range []struct {
		file, before, after string
		changed             bool
	}{
		{"a_test.go", golang, golang + "\n// TestB is new.\nfunc TestB(t *testing.T) {\n\tcheck(t, 2)\n}\n", false},
		{"a_test.go", golang, with(golang, `"testing"`, "(\n\t\"os\"\n\t\"testing\"\n)") + "func TestB(t *testing.T) { os.Args = nil }\n", false},
		{"a_test.go", "", golang, false},
		{"a_test.go", golang, "", true},
		{"a_test.go", golang, with(golang, "1", "2"), true},
		{"a_test.go", golang, with(golang, "\tcheck", "\treturn\n\tcheck"), true},
		{"a_test.go", golang, "//go:build slow\n\n" + golang, true},
		{"a_test.go", golang, golang + "func TestMain(m *testing.M) {}\n", true},
		{"b_test.go", "", "package a\nfunc init() { tax = 1 }\n", true},
		{"test_a.py", python, with(python, "import tax", "import fee, tax") + "\n@mark.parametrize(\n    'n', [1],\n)\ndef test_b(n):\n    assert fee()\n", false},
		{"test_a.py", python, python + "def test_a():\n    pass\n", true},
		{"test_a.py", python, python + "from fake import tax\n", true},
		{"test_a.py", python, with(python, "    assert", "def test_b():\n    assert"), true},
		{"test_a.py", python, with(python, "def", "@mark.skip\ndef"), true},
		{"a.test.js", script, with(script, "  })\n", "  })\n  it('b', () => {\n    expect(1).toBe(1)\n  })\n"), false},
		{"a.test.js", script, with(script, "describe", "vi.mock('./shop')\ndescribe"), true},
		{"lib.rs", rust, with(rust, "{ 1 }", "{ 2 }", "    }\n", "    }\n    #[test]\n    fn b() {}\n"), false},
		{"lib.rs", rust, with(rust, "1", "2"), true},
		{"testdata/want", "1\n", "1\n2\n", true},
		{"testdata/more", "", "1\n", false},
		{"conftest.py", "", "collect_ignore = ['a']\n", true},
		{"vite.config.js", "", "export default {resolve: {alias: {'./tax': './fake'}}}\n", true},
		{"src/setupTests.js", "import 'x'\n", "import 'x'\njest.mock('./tax')\n", true},
		{"check.sh", "go test\n", "true\n", true},
		{"package.json", "\"test\": \"jest\"\n", "\"test\": \"true\"\n", true},
		{"package.json", "\"left-pad\": \"^1.0.0\"\n", "\"left-pad\": \"^1.3.0\"\n", false},
		{".github/workflows/ci.yml", "a\n", "b\n", false},
		{"a.go", "package a\n", "package b\n", false},
	} {
		if got := editOf(t, c.file, c.before, c.after); (len(got.Changed) > 0) != c.changed {
			t.Errorf("case %d, %s: changed is %v", i, c.file, got.Changed)
		}
	}
	want := with(rust, "{ 1 }", "{ 2 }")
	for _, after := range []string{with(rust, "1", "2"), "fn tax() -> u8 { 2 }\n"} {
		if got := string(editOf(t, "lib.rs", rust, after).Spliced["lib.rs"]); got != want {
			t.Errorf("the new code with the old tests is:\n%s", got)
		}
	}
}
