package diffview

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/foreman/foreman/tui/internal/theme"
)

func TestFiles(t *testing.T) {
	for diff, want := range map[string]string{
		"diff --git a/x b/y b/x b/y\nold mode 100644\nnew mode 100755\n":                                          `M "x b/y" +0 -0 mode 100644 → 100755|`,
		`diff --git "a/\346\227\245\t" "b/\346\227\245\t"` + "\nBinary files a and b differ\n":                    `M "日\t" +0 -0 binary|`,
		"diff --git a/a b/long\nsimilarity index 100%\ncopy from a\ncopy to long\n":                               `C "long" +0 -0 copied from a|`,
		"diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/etc\n\\ No newline\n": `A "l" +1 -0 symlink · new|`,
		oneFile("a", "--- a/b", "+++ b/c", "+diff --git a/d b/d"):                                                 `M "a" +2 -1 |`,
		oneFile("a", "-x", `\ No newline`, "+x\r", "+y\r", "+z\r"):                                                `M "a" +3 -1 CRLF|`,
		"--- a\t2020\n+++ a\t2021\n@@ -1,2 +1 @@\n\n-x\n--- b\n+++ /dev/null\n@@ -1 +0,0 @@\n-x":                  `M "a" +0 -1 |D "b" +0 -1 deleted|`,
	} {
		got := ""
		for _, f := range Parse([]byte(diff)).files {
			got += fmt.Sprintf("%c %q +%d -%d %s|", f.status, f.path, f.added, f.removed, f.describe())
		}
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", diff, got, want)
		}
	}
	shows(t, open(oneFile("a", "+x")+"+beyond the hunk\n", 80, 9), "+beyond the hunk")
}

func TestChangedWords(t *testing.T) {
	mark := func(s string, changed []bool) string {
		out := ""
		for i, r := range s {
			if changed != nil && changed[i] {
				r = '#'
			}
			out += string(r)
		}
		return out
	}
	for _, c := range [][3]string{
		{"f(a, 24, b)", "g(a, 48, b)", "#(a, ##, b)"},
		{"the next day.", "the next two weeks.", "the next #########."},
		{"会议室名称", "会议室的名称", "会议室#名称"},
		{"x = 1", "x = 1 ", "x = 1#"},
		{"return nil", "for range all {", "for range all {"},
	} {
		if _, after := changedWords(c[0], c[1]); mark(c[1], after) != c[2] {
			t.Errorf("%q to %q: got %q", c[0], c[1], mark(c[1], after))
		}
	}
}

// Whatever the diff holds and the reader does, the view fills its size exactly,
// sends the terminal nothing but colours, and has the cursor in sight.
func TestAnyDiffAnyKeys(t *testing.T) {
	t.Parallel()
	text, colour := sampleText(t), regexp.MustCompile(`\x1b\[[0-9;]*m`)
	scraps := []string{
		"\x1b[2J", "\x1b]52;c;x\a", "\r", "\t", "\u202e", "\x9b", "\xe6", "日本語", "👩‍💻", "e\u0301", "\n", "\n+", "\n-", "\n\\", `"`, "`", "/*",
		"\n@@ -1,3 +1,3 @@", "\ndiff --git ", "\n--- ", strings.Repeat("long 語 ", 150),
	}
	for seed := range uint64(48) {
		r := rand.New(rand.NewPCG(seed, 0))
		damaged := func() string {
			s := text[r.IntN(2)*r.IntN(len(text)):]
			for range r.IntN(30) {
				at := r.IntN(len(s))
				s = s[:at] + scraps[r.IntN(len(scraps))] + s[at:]
			}
			return s
		}
		v := open(damaged(), 30+r.IntN(200), 1+r.IntN(40))
		v.SetTheme(theme.New(theme.Depth(seed%4), true))
		v.SetOutside(func(path string) bool { return len(path)%2 == 0 })
		dir := func() int { return r.IntN(2)*2 - 1 }
		acts := []func(){
			v.Top, v.Bottom, v.ToggleSplit, v.ToggleWrap, v.ToggleList, v.SwitchSide, v.ToggleFold,
			func() { v.ToggleSeen() }, func() { v.Expand() }, func() { v.ToggleWhole() }, func() { v.ToggleSelect() },
			func() { v.Selection() }, func() { v.Restore(v.Bookmark()) }, func() { supply(v, damaged()) },
			func() { v.Move(dir()) }, func() { v.Move(9 * dir()) }, func() { v.Page(dir()) }, func() { v.HalfPage(dir()) },
			func() { v.Pan(7 * dir()) }, func() { v.NextHunk(dir()) }, func() { v.NextFile(dir()) },
			func() { v.NextNote(dir()) }, func() { v.NextMatch(dir()) }, func() { v.Search(scraps[r.IntN(len(scraps))]) },
			func() { v.Click(r.IntN(200), r.IntN(40)) }, func() { v.Wheel(r.IntN(200), dir()) },
			func() { v.SetSize(r.IntN(250), r.IntN(40)) }, func() { v.SetDiff(Parse([]byte(damaged()))) },
			func() {
				s := strings.Join(scraps[r.IntN(len(scraps)):], "")
				v.SetNotes(append(slices.Clone(sampleNotes), Note{Path: s, Label: s, Text: s}))
			},
		}
		type drawn struct {
			line  string
			width int
		}
		checked := map[drawn]bool{}
		for range 40 {
			act := r.IntN(len(acts))
			acts[act]()
			lines := v.Lines()
			if len(lines) != v.height {
				t.Fatalf("seed %d: %d lines, want %d", seed, len(lines), v.height)
			}
			for _, line := range lines {
				if checked[drawn{line, v.width}] {
					continue
				}
				checked[drawn{line, v.width}] = true
				unsafe := strings.ContainsFunc(colour.ReplaceAllString(line, ""), func(r rune) bool { return unicode.IsControl(r) || r > 0xff && unicode.Is(unicode.Bidi_Control, r) })
				if unsafe || !utf8.ValidString(line) || theme.Width(line) != v.width {
					t.Fatalf("seed %d: %q is unsafe or not %d cells", seed, line, v.width)
				}
			}
			body := strings.Join(lines, "\n")
			if v.width >= minWidth && v.height > 0 && v.rowHeight(v.cursor) == 1 && strings.Count(body, "▌") <= min(v.layout.x, 1) {
				t.Fatalf("seed %d, act %d: no cursor on\n%s", seed, act, body)
			}
		}
	}
}

func hugeDiff(files, hunkLines int) []byte {
	var b strings.Builder
	for f := range files {
		lines := make([]string, hunkLines)
		for i := range lines {
			lines[i] = fmt.Sprintf("%c\tif err := store.Add(ctx, \"room %d\", %d); err != nil { // keep going", "  --+++ "[i%8], f, i)
		}
		b.WriteString(oneFile(fmt.Sprintf("pkg/file%d.go", f), lines...))
	}
	return []byte(b.String())
}

func TestOnlyTheScreenIsPrepared(t *testing.T) {
	t.Parallel()
	v := open(string(hugeDiff(1, 30_000)), 250, 70)
	v.ToggleWrap()
	if v.Bottom(); len(v.Lines()) != 70 || len(v.cache.lines) > 400 {
		t.Errorf("%d lines were prepared", len(v.cache.lines))
	}
	v.Top()
	for page, before := 0, 0; v.cache.bytes >= before; page++ { // until it has been emptied once
		before = v.cache.bytes
		if v.Page(1); v.cache.bytes > maxCache+64<<10 || page == 300 {
			t.Fatalf("after %d pages the cache holds %d bytes", page, v.cache.bytes)
		}
	}
}

func BenchmarkFirstScreen(b *testing.B) {
	for name, data := range map[string][]byte{
		"100k lines":     hugeDiff(200, 500),
		"100k in a hunk": hugeDiff(1, 100_000),
		"10k files":      hugeDiff(10_000, 8),
		"10 MB line":     []byte(oneFile("a.js", "-a", "+"+strings.Repeat("f(1);", 2<<20))),
		"minified":       []byte(oneFile("a.js", slices.Repeat([]string{"-" + strings.Repeat("f(1);", 999), "+" + strings.Repeat("f(2);", 999)}, 70)...)),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				v := open("", 250, 70)
				v.SetDiff(Parse(data))
				v.Lines()
			}
		})
	}
}

func BenchmarkKey(b *testing.B) {
	d := Parse(hugeDiff(200, 500))
	for name, act := range map[string]func(*View){
		"line":   func(v *View) { v.Move(1) },
		"page":   func(v *View) { v.Page(1) },
		"search": func(v *View) { v.Search("room 19") },
		"reload": func(v *View) { again := *d; v.SetDiff(&again) },
	} {
		b.Run(name, func(b *testing.B) {
			v := open("", 250, 70)
			v.SetDiff(d)
			v.Page(500)
			for b.Loop() {
				if act(v); v.cursor == len(v.rows)-1 {
					v.Top()
				}
				v.Lines()
			}
		})
	}
}
