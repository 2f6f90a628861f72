package diffview

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

var sampleNotes = []Note{
	{Kind: Fault, Path: "store/booking.go", Line: 22, Label: "high · codex", Text: "The check and the append are not under one lock, so two requests for the same hour can both pass.\nFix: hold s.mu across both."},
	{Kind: Comment, Path: "store/booking.go", Line: 35, Old: true, Text: "Why not one day?"},
	{Kind: Remark, Path: "./store/errors.go", Line: 90, Text: "No test \x1b[2Jcovers this."},
	{Kind: Remark, Path: "README.md", Text: "The manual still allows clashes."},
}

func sampleText(t testing.TB) string {
	data, err := os.ReadFile("testdata/sample.diff")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func open(diff string, w, h int) *View {
	v := New(theme.New(theme.TrueColor, true))
	v.SetSize(w, h)
	v.SetDiff(Parse([]byte(diff)))
	return v
}

func sample(t *testing.T, w, h int) *View {
	v := open(sampleText(t), w, h)
	v.SetNotes(sampleNotes)
	v.SetOutside(func(path string) bool { return strings.HasPrefix(path, "web/") || path == "docs/old.md" })
	return v
}

// oneFile returns a diff of one hunk, from line 1, of lines that have their signs.
func oneFile(name string, lines ...string) string {
	body := "\n" + strings.Join(lines, "\n")
	same := strings.Count(body, "\n ")
	return fmt.Sprintf("diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1,%d +1,%d @@%s\n",
		name, same+strings.Count(body, "\n-"), same+strings.Count(body, "\n+"), body)
}

func screen(v *View) string { return ansi.Strip(strings.Join(v.Lines(), "\n")) }

func shows(t *testing.T, v *View, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(screen(v), want) {
			t.Errorf("no %q on\n%s", want, screen(v))
		}
	}
}

func isAt(t *testing.T, v *View, want string) {
	t.Helper()
	p := v.Place()
	got := fmt.Sprintf("%s:%d", p.Path, p.Line)
	if p.Old {
		got += " old"
	}
	if got != want {
		t.Errorf("the cursor is at %s, want %s\n%s", got, want, screen(v))
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	name = "testdata/" + name + ".golden"
	if *update {
		if err := os.WriteFile(name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(name); err != nil || string(want) != got {
		t.Errorf("%s differs (%v); if this is right, run with -update:\n%s", name, err, got)
	}
}

func TestGoldenScreens(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 40}, {250, 70}} {
		v, got := sample(t, size[0], size[1]), ""
		for _, act := range []func(){
			func() {},
			func() { v.NextFile(1); v.ToggleSeen(); v.Show("store/booking.go", 19) },
			func() { v.ToggleWrap(); v.ToggleSplit(); v.Bottom() },
		} {
			act()
			got += screen(v) + "\n== " + v.Status() + "\n"
		}
		golden(t, fmt.Sprintf("%dx%d", size[0], size[1]), got)
	}
}

func TestGoldenColours(t *testing.T) {
	v, got := open(oneFile("a.go", " // Wait.", "-\tsleep(24)", "+\tsleep(48)\x1b"), 40, 5), ""
	v.Move(2)
	for _, th := range []*theme.Theme{
		theme.New(theme.TrueColor, true), theme.New(theme.TrueColor, false), theme.New(theme.Colors256, true),
		theme.New(theme.Colors16, true), theme.New(theme.Mono, true),
	} {
		v.SetTheme(th)
		got += strings.Join(v.Lines(), "\n") + "\n\n"
	}
	golden(t, "colours", got)
}

func TestJumpsAndPlaces(t *testing.T) {
	v := sample(t, 100, 30)
	if v.NextFile(-1) || !v.Show("store/booking.go", 0) || v.Show("none.go", 1) {
		t.Fatal("a jump reported wrongly")
	}
	for _, want := range []string{"store/booking.go:5", "store/booking.go:15 old", "store/booking.go:33 old"} {
		v.NextHunk(1)
		isAt(t, v, want)
	}
	if p := v.Place(); p.EditLine != 40 || p.Text != "// Upcoming returns the bookings of the next day." {
		t.Errorf("got %+v", p)
	}
	v.NextNote(1)
	v.SetSize(200, 50)
	if p := v.Place(); p.Note == nil || *p.Note != sampleNotes[1] {
		t.Errorf("got %+v", p)
	}
	v.SetNotes(nil)
	isAt(t, v, "store/booking.go:35 old")
	v.SwitchSide()
	isAt(t, v, "store/booking.go:42")
	if v.Show("docs/räume plan.md", 0); v.Place().Outside != "docs/old.md" {
		t.Error("a rename from outside the write set is not flagged")
	}
	if v.SetOutside(nil); v.Place().Outside != "" {
		t.Error("the flag outlived the write set")
	}
	if v.Show("legacy.py", 2); v.Place().EditLine != 0 {
		t.Error("a deleted file can be edited")
	}
}

func TestMouse(t *testing.T) {
	v := sample(t, 200, 30)
	click := func(text string) {
		for y, line := range strings.Split(screen(v), "\n") {
			if before, _, ok := strings.Cut(line, text); ok {
				v.Click(theme.Width(before), y)
				return
			}
		}
		t.Fatalf("no %q on\n%s", text, screen(v))
	}
	click("booking.go")
	isAt(t, v, "store/booking.go:0")
	click("End.Before")
	isAt(t, v, "store/booking.go:17 old")
	v.Wheel(100, 1)
	isAt(t, v, "store/booking.go:17 old")
	click("End.After")
	isAt(t, v, "store/booking.go:19")
	v.Wheel(1, 1)
	isAt(t, v, "store/errors.go:0")
}

func TestSearch(t *testing.T) {
	v := sample(t, 80, 24)
	v.Search("errclash")
	isAt(t, v, "store/booking.go:24")
	shows(t, v, "ErrClash)")
	v.NextMatch(-1)
	isAt(t, v, "store/errors.go:6")
	if !strings.HasPrefix(v.Status(), "match 3/3 · file") {
		t.Error(v.Status())
	}
	v.NextMatch(1)
	isAt(t, v, "store/booking.go:24")
	if v.Search("ERRCLASH") || !v.Search("räume") || !open(oneFile("a", "+İ ÄRGER"), 80, 9).Search("ärger") {
		t.Error("case is handled wrongly")
	}
	isAt(t, v, "docs/räume plan.md:0")
}

func TestReloadKeepsThePlace(t *testing.T) {
	var lines []string
	for i := range 200 {
		lines = append(lines, fmt.Sprint("+line ", i+1))
	}
	v := open(oneFile("b", lines...), 120, 20)
	v.Show("b", 100)
	offset := v.cursorOffset()
	lines = append([]string{"+x", "+y"}, lines...)
	v.SetDiff(Parse([]byte(oneFile("a", "+1") + oneFile("b", lines...))))
	if isAt(t, v, "b:102"); v.cursorOffset() != offset {
		t.Errorf("the cursor moved from screen line %d to %d", offset, v.cursorOffset())
	}
	lines[101] = "+rewritten"
	v.SetDiff(Parse([]byte(oneFile("b", lines...))))
	isAt(t, v, "b:102")
	v.SetDiff(Parse(nil))
	shows(t, v, "No changes.")
}

func TestTallRowCanBeRead(t *testing.T) {
	v := open(oneFile("a", "+"+strings.Repeat("x", 2000)+"END", "+next"), 50, 10)
	v.ToggleWrap()
	for range 100 {
		if v.Move(1); v.Place().Line == 1 && strings.Contains(screen(v), "END") {
			return
		}
	}
	t.Error("the end of the line never showed")
}

func TestWhatIsHiddenShows(t *testing.T) {
	v := open(oneFile("a", "-same", "+same\r", "+\x1b]0;t\a\u202e\u200b\x9b\u0085é\U000e0041\x7f", "+a\tb\t👩‍💻", "+"+strings.Repeat("日", 1<<20)), 100, 10)
	shows(t, v, "same^M", "^[]0;t^G<U+202E><U+200B><9B><U+0085>é<U+E0041>^?", "a   b   👩‍💻")
	v.Pan(1 << 30)
	shows(t, v, "日 … 3141633 more bytes")
}

func TestFindingNote(t *testing.T) {
	for target, want := range map[string]string{
		"a/b.go": "a/b.go 0", "`a.go:12`": "a.go 12", "a.go:12-20": "a.go 12", "a.go:7:3": "a.go 7",
		"a.go:L4": "a.go 4", "tests: none": "tests: none 0",
	} {
		n := FindingNote(verify.Finding{Target: target, Position: verify.NeedsFix, Reason: "r", Fix: "f"})
		if got := fmt.Sprint(n.Path, " ", n.Line); got != want || n.Kind != Fault || n.Text != "r\nFix: f" {
			t.Errorf("%s: got %+v", target, n)
		}
	}
}

func TestTheGutterMarksLinesThatNoTestRan(t *testing.T) {
	t.Parallel()
	for _, width := range []int{60, 160} {
		v := open(oneFile("a.go", " kept", "-gone", "+missed", "+ran"), width, 10)
		v.SetUntested(map[string][]int{"a.go": {2}, "b.go": {3}})
		for line := range strings.Lines(screen(v)) {
			if strings.Contains(line, untestedMark) != strings.Contains(line, "missed") {
				t.Errorf("at %d columns: %q", width, line)
			}
		}
		if !strings.Contains(v.Status(), "no test ran") {
			t.Errorf("the status does not explain the mark: %q", v.Status())
		}
	}
}

func TestTheTreeShowsAtEveryWidth(t *testing.T) {
	t.Parallel()
	for _, width := range []int{78, 100, 139, 158, 179, 218} {
		v := sample(t, width, 24)
		if v.ListHidden() != (width < treeFrom) {
			t.Errorf("at %d columns:\n%s", width, screen(v))
		}
		if v.ListHidden() {
			v.ToggleList()
		}
		shows(t, v, "   store/  ", "M booking.go")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sampleText(f))
	f.Add(oneFile("a", "-x", "+y", `\ No newline at end of file`))
	f.Fuzz(func(t *testing.T, patch string) {
		for _, width := range []int{78, 200} {
			v := open(patch, width, 20)
			v.NextHunk(1)
			v.Bottom()
			for _, line := range v.Lines() {
				if theme.Width(line) > width {
					t.Errorf("too wide for %d columns: %q", width, line)
				}
			}
		}
	})
}
