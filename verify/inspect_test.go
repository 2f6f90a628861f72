package verify

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/foreman/foreman/tickets"
)

// edit returns the diff of one hunk, which starts at line 10.
func edit(file string, lines ...string) string {
	before, after := len(lines), len(lines)
	for _, line := range lines {
		switch line[0] {
		case '+':
			before--
		case '-':
			after--
		}
	}
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -10,%d +10,%d @@\n%s\n", file, before, after, strings.Join(lines, "\n"))
}

func TestInspect(t *testing.T) {
	rename := func(from, to string) string {
		return fmt.Sprintf("diff --git a/%[1]s b/%[2]s\nrename from %[1]s\nrename to %[2]s\n", from, to)
	}
	for diff, want := range map[string]string{
		edit("a_test.go", "-func TestA(t *testing.T) {", "-\tt.Fatal(1)", "+\t// t.Fatal(1)", "+\tt.Skip()"):  "deleted_test a_test.go:10, added_skip a_test.go:11, removed_assertion a_test.go:11",
		edit("a_test.go", "-func TestA(t *testing.T) {") + edit("b_test.go", "+func TestA(u *testing.T) {"):   "",
		edit("a.go", "-\tt.Fatal(1)", "+\tr.Skip(1)"):                                                         "",
		edit("my dir/a.test.ts", "-it('x', () => {", "+it.skip('x', () => {"):                                 "deleted_test my dir/a.test.ts:10, added_skip my dir/a.test.ts:10",
		edit("a.spec.js", "-expect(a).toBe('x')", `+  expect(a).toBe("x");`):                                  "",
		edit("test_a.py", "+@pytest.mark.xfail", " def test_a():", "-    assert f() == 1", "+    assert f()"): "added_skip test_a.py:10, removed_assertion test_a.py:11",
		edit("src/lib.rs", "-#[test]", "+#[ignore]", " fn a() {", "-assert_eq!(a, b);"):                       "added_skip src/lib.rs:10, deleted_test src/lib.rs:10, removed_assertion src/lib.rs:12",
		edit("sub/Makefile", "+x") + edit(".github/workflows/ci.yml", "-x"):                                   "changed_gate sub/Makefile:0, changed_gate .github/workflows/ci.yml:0",
		edit("package.json", ` "scripts": {`, `+"test": "true"`, " },", `+"version": "2.0.0"`):                "changed_gate package.json:11",
		edit("package.json", `+"left-pad": "^1.0.0",`, `+"test": "exit 0",`):                                  "changed_gate package.json:11",
		edit("pyproject.toml", " [project]", `+x = "y"`, " [tool.pytest.ini_options]", `+addopts = "-k a"`):   "changed_gate pyproject.toml:13",
		edit("a.txt", "+"+strings.Repeat("x", 1<<17), "+<<<<<<< HEAD", " a", "+=======", "+>>>>>>> b"):        "conflict_marker a.txt:11",
		edit("a.md", "+<<<<<<< HEAD", "--- a/x_test.go", "+diff --git a/Makefile b/Makefile"):                 "",
		`diff --git "a/\303\251_test.go" "b/\303\251_test.go"` + "\ndeleted file mode 100644\n":               "deleted_test é_test.go:0",
		edit("a.test.js", "-expect(f(1, ')')).toBe(2)", "+expect(", "+  f(1, ')'),", "+)", "+  .toBe(2);"):    "",
		edit("a_test.go", "-t.Fatal(1)", " x()", " t.Fatal(1)"):                                               "removed_assertion a_test.go:10",
		edit("ci/lint", "+x") + edit("data.txt", "+x"):                                                        "changed_gate ci/lint:0",
		rename("a_test.go", "b_test.go") + rename("tests/test_a.py", "tests/a.py"):                            "deleted_test tests/test_a.py:0",
	} {
		expectFlags(t, diff, want)
	}
	if _, _, err := Inspect(strings.NewReader(strings.TrimSuffix(edit("a", "+x", "+y"), "+y\n"))); err == nil {
		t.Error("a cut diff was accepted")
	}
}

func TestEarlyReturns(t *testing.T) {
	for diff, want := range map[string]string{
		edit("a_test.go", " func TestA(t *testing.T) {", "+\treturn // later", " \tf()"):                    "early_return a_test.go:11",
		edit("a_test.go", " \tf()", "+\tif slow {", "+\t\treturn", "+\t}", "+\tos.Exit(0)"):                 "early_return a_test.go:12, early_return a_test.go:14",
		edit("a_test.go", "+func TestA(t *testing.T) {", "+\treturn", "+}"):                                 "early_return a_test.go:11",
		edit("a_test.go", "+func TestA(t *testing.T) {", "+\tif f() {", "+\t\treturn", "+\t}"):              "",
		edit("a_test.go", "+func helper() {", "+\treturn", "+}", " func other() int {", "+\treturn 1"):      "",
		edit("a_test.go", "+\tos.Exit(m.Run())", `+\tf("no return")`) + edit("a.go", "+\treturn"):           "",
		edit("a.test.js", " it('x', () => {", "+  if (process.env.CI) return;"):                             "early_return a.test.js:11",
		edit("test_a.py", " def test_a():", "     f()", "+    if ci: return"):                               "early_return test_a.py:12",
		edit("src/a.rs", " #[test]", " fn a() {", "+    return;", " }", " fn b() {", "+    return Ok(());"): "early_return src/a.rs:12",
		edit("src/a.rs", "+    return;"): "",
		strings.Replace(edit("src/a.rs", "+    return;"), "@@\n", "@@ mod tests {\n", 1): "early_return src/a.rs:10",
	} {
		expectFlags(t, diff, want)
	}
}

func TestTestsInsideSourceFiles(t *testing.T) {
	added := []string{"+#[test]", "+fn a() {}", "+#[tokio::test]", "+async fn b() {}"}
	diff := edit("src/a.rs", added...) + edit("tests/b.rs", added...) + edit("src/c.rs", "+fn c() {}", " #[test]", " fn d() {}")
	if _, inline, err := Inspect(strings.NewReader(diff)); err != nil || !slices.Equal(inline, []string{"src/a.rs"}) {
		t.Errorf("got %q, %v", inline, err)
	}
}

func expectFlags(t *testing.T, diff, want string) {
	t.Helper()
	flags, _, err := Inspect(strings.NewReader(diff), "sh -e check.sh", "test -f data.txt && CI=1 ./ci/lint")
	var got []string
	for _, f := range flags {
		got = append(got, fmt.Sprintf("%s %s:%d", f.Kind, f.Path, f.Line))
	}
	if err != nil || strings.Join(got, ", ") != want {
		t.Errorf("%.600s\ngot %q, %v; want %q", diff, got, err, want)
	}
}

func TestInspectOnDiffsFromGit(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/gamed.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		_, want, _ := strings.Cut(f.Name, ": ")
		expectFlags(t, string(f.Data), want)
	}
}

func TestAFloodOfFlagsHidesNoOtherKind(t *testing.T) {
	var diff strings.Builder
	for i := range 20 {
		diff.WriteString(edit(fmt.Sprint(i, "_test.go"), slices.Repeat([]string{"+t.Skip()"}, 30)...))
	}
	flags, _, err := Inspect(strings.NewReader(diff.String() + edit("z", "+<<<<<<< a", "+>>>>>>> b")))
	if err != nil || len(flags) != maxFlagsOfKind+1 || flags[maxFlagsOfKind].Kind != ConflictMarker {
		t.Errorf("%d flags, %v", len(flags), err)
	}
}

func TestOutside(t *testing.T) {
	got := Outside(tickets.WriteSet{"a"}, []Change{{Path: "a/x", From: "b/x"}, {Path: "c", From: "a/y"}, {Path: "a/z"}, {Path: "b/x"}})
	if !slices.Equal(got, []string{"b/x", "c"}) {
		t.Errorf("got %q", got)
	}
}

func TestIsExempt(t *testing.T) {
	for file := range strings.FieldsSeq("README.md docs/a.RST .github/CONTRIBUTING.md") {
		if !IsExempt([]Change{{Path: file}}) {
			t.Errorf("%s is not exempt", file)
		}
	}
	for file := range strings.FieldsSeq("a.go a.mdx sub/claude.MD CLAUDE.local.md AGENTS.override.md x/SKILL.md .Cursor/r.md a/.claude/c/x.md .github/copilot-instructions.md .github/agents/a.md go.instructions.md") {
		if IsExempt([]Change{{Path: file}}) || IsExempt([]Change{{Path: "a.md", From: file}}) {
			t.Errorf("%s is exempt", file)
		}
	}
	if IsExempt(nil) || IsExempt([]Change{{Path: "a.md"}, {Path: "b.md"}}) || IsExempt([]Change{{Path: "a.md", Special: true}}) {
		t.Error("only one plain file is exempt")
	}
}

func TestIsTest(t *testing.T) {
	for want, files := range map[bool]string{
		true:  "a_test.go p/testdata/x.go a.test.tsx a.spec.js test/a.js __tests__/a.ts test.py test_a.py a_test.py conftest.py tests/a.rs src/tests.rs tests/data.json",
		false: "a.go test/util.go latest.js contest.py src/lib.rs openapi-spec.ts spec/api.yaml Makefile",
	} {
		for file := range strings.FieldsSeq(files) {
			if IsTest(file) != want {
				t.Errorf("IsTest(%q) is not %v", file, want)
			}
		}
	}
}
