package tickets

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Before the flags are parsed, so that the command line can still choose others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestParseWriteSet(t *testing.T) {
	for in, want := range map[string]WriteSet{
		"./a//b/":                  {"a/b"},
		".":                        {"**"},
		"{a,b{1, 2}}.go":           {"a.go", "b1.go", "b2.go"},
		"a.go, b.go; a.go":         {"a.go", "b.go"},
		"a.go (new, small)":        {"a.go"},
		"a.txt(new), T(New file)":  {"a.txt", "T"},
		"`a b`(tests), *.go(all)":  {"a b", "*.go"},
		"app/(new), f(x), a(1).md": {"app/(new)", "f(x)", "a(1).md"},
		"`a.txt(new)`":             {"a.txt(new)"},
		"app/(shop)/[id]/x.tsx":    {"app/(shop)/[id]/x.tsx"},
		"{{name}}/x":               {"{{name}}/x"},
		"my docs":                  {"my docs"},
		"`Smith, J (1)`":           {"Smith, J (1)"},
		"—":                        nil,
	} {
		got, err := ParseWriteSet(in)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q = %q, %v; want %q", in, got, err, want)
		}
		if again, err := ParseWriteSet(got.String()); err != nil || !slices.Equal(again, want) {
			t.Errorf("%q reads back as %q, %v", got.String(), again, err)
		}
	}
	for in, want := range map[string]string{
		"/etc": "leaves", "a/../../b": "leaves", "{a,..}/b": "leaves", "~/x": "leaves", `a\b`: "backslash",
		".Foreman/x": ".foreman/", "a/.git/x": ".git", "a/**.go": "ambiguous", "./...": "ambiguous", "!a": "exclusions",
		"a{b": "has no }", "a.go and tests": "not a path", "a\x1b[2J": "control", strings.Repeat("{a,b}", 60): "1,000",
	} {
		_, err := ParseWriteSet(in)
		wantError(t, err, want)
	}
	if w, err := ParseWriteSet(strings.Repeat("{0,1,2,3,4,5,6,7,8,9}", 3)); err != nil || len(w) != 1000 {
		t.Errorf("at the limit: %d patterns, %v", len(w), err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"a", "a/b/c", true},
		{"a", "ab", false},
		{"a", "A", false},
		{"a/*.go", "a/b/c.go", false},
		{"a/**/*_test.go", "a/x_test.go", true},
		{"app/[id]/p", "app/i/p", false},
		{"a?", "ab", false},
		{"**", ".foreman/config.yaml", false},
		{"**", "x/.GIT/config", false},
		{"**", ".gitignore", true},
		{"a", "a/../b", false},
		{strings.Repeat("**/*a*a/", 40) + "b", strings.Repeat("aaaa/", 200) + "c", false},
	} {
		if got := (WriteSet{c.pattern}).Covers(c.path); got != c.want {
			t.Errorf("%q covers %q = %v", c.pattern, c.path, got)
		}
	}
}

func TestOverlapIgnoresCaseAndNormalForm(t *testing.T) {
	if got, ok := (WriteSet{"x", "CAF\u00c9/*.go"}).Overlap(WriteSet{"cafe\u0301/a.GO"}); !ok || got != "CAF\u00c9/*.go" {
		t.Errorf("got %q, %v", got, ok)
	}
}

func patternGen(segments ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(segments), 1, 3), func(s []string) string { return strings.Join(s, "/") })
}

// Any two of these segments that meet do so in one of the names, and two patterns
// in a path of at most five segments, so the search below is exhaustive.
func TestOverlapAgainstBruteForce(t *testing.T) {
	names := []string{"a", "b", "ab", "ba"}
	paths := slices.Clone(names)
	for i := 0; strings.Count(paths[i], "/") < 4; i++ {
		for _, name := range names {
			paths = append(paths, paths[i]+"/"+name)
		}
	}
	gen := patternGen("a", "b", "ab", "*", "a*", "b*", "*a", "*b", "a*b", "**")
	rapid.Check(t, func(t *rapid.T) {
		a, b := gen.Draw(t, "a"), gen.Draw(t, "b")
		shared := slices.ContainsFunc(paths, func(p string) bool { return WriteSet{a}.Covers(p) && WriteSet{b}.Covers(p) })
		if _, got := (WriteSet{a}).Overlap(WriteSet{strings.ToUpper(b)}); got != shared {
			t.Fatalf("overlap = %v, but brute force says %v", got, shared)
		}
		path := rapid.SampledFrom(paths).Draw(t, "path")
		want := false
		for end := range len(path) + 1 {
			if end == len(path) || path[end] == '/' {
				want = want || doublestar.MatchUnvalidated(strings.TrimSuffix(strings.TrimSuffix(a, "/**"), "/**"), path[:end])
			}
		}
		if got := (WriteSet{a}).Covers(path); got != want {
			t.Fatalf("covers = %v, but a glob library says %v", got, want)
		}
	})
}

func TestIndexAgreesWithPairs(t *testing.T) {
	gen := patternGen("a", "b", "c", "ab", "a*", "*b", "c*c", "**", "a.go", "*.go", "*.md")
	rapid.Check(t, func(t *rapid.T) {
		w, p := WriteSet(rapid.SliceOfN(gen, 0, 5).Draw(t, "set")), gen.Draw(t, "pattern")
		var x index
		x.add(w.shapes(nil))
		if _, want := w.Overlap(WriteSet{p}); x.meets(shapeOf(p)) != want {
			t.Fatalf("the index disagrees; pairs say %v", want)
		}
	})
}

func BenchmarkOverlap(b *testing.B) {
	for _, n := range []int{3, 1000} {
		var x, y WriteSet
		for i := range n {
			x, y = append(x, fmt.Sprintf("src/a/f%d.go", i)), append(y, fmt.Sprintf("src/a/g%d.go", i))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				x.Overlap(y)
			}
		})
	}
}
