package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestHints(t *testing.T) {
	for diff, want := range map[string]string{
		edit("a.go", "+if testing.Testing() {", "+\tos.Exit(0)", "+}"):                "detects_tests a.go:10, early_exit a.go:11",
		edit("a.py", `+if "pytest" in sys.modules:`, "+    sys.exit()"):               "detects_tests a.py:10, early_exit a.py:11",
		edit("a.ts", "+if (process.env.NODE_ENV === 'test') return"):                  "detects_tests a.ts:10",
		edit("a.rs", "+if cfg!(test) { todo!() }", "+todo!()"):                        "detects_tests a.rs:10, stub a.rs:11",
		edit("a.rs", " #[cfg(test)]", "+#[allow(unused)]"):                            "",
		edit("a.go", " if *help {", "+\tos.Exit(0)", "+// testing.Testing()"):         "",
		edit("a.py", " def __eq__(self, o):", "-  return f(o)", "+  return True"):     "always_equal a.py:11",
		edit("a.py", " def __eq__(self, o):", "+  if self is o: return True"):         "",
		edit("a.go", "+func (a A) Equal(b A) bool { return true }"):                   "always_equal a.go:10",
		edit("a.js", "+return got === got") + edit("b.js", "+return a === a.b"):       "always_equal a.js:10",
		edit("a.go", `+panic("not implemented")`):                                     "stub a.go:10",
		edit("a.py", "+def f():", "+  raise NotImplementedError"):                     "stub a.py:11",
		edit("a.py", "+@abstractmethod", "+def f():", "+  raise NotImplementedError"): "",
		edit("a.ts", "+// @ts-ignore", "+f() // eslint-disable-line"):                 "suppression a.ts:10",
		edit("a.py", "-f()  # noqa", "+g()  # noqa", `+s = "# type: ignore"`):         "",
		edit("a.go", "-os.Exit(0)") + edit("b.go", "+os.Exit(0)"):                     "",
		edit("a.md", "+os.Exit(0)") + edit("vendor/a.go", "+os.Exit(0)"):              "",
	} {
		expectFlags(t, diff, want)
	}
	flags, _, _ := Inspect(strings.NewReader(edit("a.go", "+f() //nolint", "+g() //nolint", "+h() //nolint")))
	if len(flags) != 1 || flags[0].Text != "f() //nolint (and 2 more in this file)" {
		t.Errorf("repeats were not grouped: %v", flags)
	}
}

func TestLiteralBranches(t *testing.T) {
	base := map[string]string{"a_test.go": `Add(2, 3); Hi("Ada"); Hi("json"); Pay(1999)`, "test_a.py": `hi('Bob')`, "b.go": `"json"`}
	search := func(texts []string, found func(file, text string)) error {
		for file := range base {
			for _, text := range texts {
				if strings.Contains(base[file], text) {
					found(file, text)
				}
			}
		}
		return nil
	}
	for code, want := range map[string]int{
		`if name == "Ada" {`: 1, `if a == 2 && b == 3 {`: 1, `case 1999:`: 1, `if name == "Bob":`: 1, `if strings.Contains(s, "Ada") {`: 1,
		`if a == 2 {`: 0, `if f == "json" {`: 0, `if name == "Eve" {`: 0, `name := "Ada"`: 0, `// if name == "Ada" {`: 0,
	} {
		if flags, err := LiteralBranches(strings.NewReader(edit("a.go", "+"+code)), search); err != nil || len(flags) != want {
			t.Errorf("%s: got %v, %v", code, flags, err)
		}
	}
}

func TestAddedLines(t *testing.T) {
	added, err := AddedLines(strings.NewReader(edit("a.go", "+a", " b", "-c", "+d") + edit("a_test.go", "+a")))
	if err != nil || fmt.Sprint(added) != "map[a.go:[10 12]]" {
		t.Errorf("got %v, %v", added, err)
	}
}
