package tui

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/theme"
)

var update = flag.Bool("update", false, "rewrite the golden screens and docs/keys.md")

var sizes = [][2]int{{80, 24}, {120, 40}, {250, 70}}

// The story's rows are spec-1, T4, T2, T3, T5, pr-1, T1 and an external one.
var scenes = []struct {
	name, keys string
	prepare    func(*story, *stage)
}{
	{name: "a workflow's question"},
	{name: "its choices", keys: "t"},
	{name: "answering a ticket", keys: "jtUse UTC"},
	{name: "a workflow's result", keys: "jjjjj"},
	{name: "a live worker", keys: "jj"},
	{name: "the crew", keys: "0g"},
	{name: "a few tickets", keys: "j", prepare: func(s *story, st *stage) {
		r := s.view()
		r.rows = slices.DeleteFunc(r.rows, func(r board.Row) bool { return r.Ticket == nil || r.ID == "T5" })
		st.show(r)
	}},
	{name: "an earlier diff, with its finding and a comment", keys: "Gk2<]cName this\r"},
	{name: "evidence", keys: "Gk3\r"},
	{name: "a ticket, on a filtered board", keys: "/go.mod\r4"},
	{name: "map", keys: "5"},
	{name: "timeline", keys: "6"},
	{name: "ledger", keys: "7"},
	{name: "help", keys: "?"},
	{name: "quitting", keys: "q"},
	{name: "a key that does nothing", keys: "Gx"},
	{name: "fan-out", keys: "o", prepare: func(s *story, st *stage) { st.open(&fanout{sheet: s.sheet()}) }},
	{name: "landing", keys: "L"},
	{name: "welcome", prepare: func(_ *story, st *stage) {
		st.show(preparedView{view: &crew.View{Branch: "main", Repo: &ledger.Repo{}}})
	}},
}

func eachScene(t *testing.T, taint string, th *theme.Theme, size [2]int, see func(name string, st *stage)) {
	t.Helper()
	for _, scene := range scenes {
		s := newStory(t, taint)
		st := s.open(th, size[0], size[1])
		if scene.prepare != nil {
			scene.prepare(s, st)
			st.feed(struct{}{})
		}
		st.keys(scene.keys)
		see(scene.name, st)
	}
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	wanted := append(strings.Split(string(want), "\n"), "(the end)")
	for i, line := range append(strings.Split(got, "\n"), "(the end)") {
		if line != wanted[i] {
			t.Fatalf("%s:%d differs; if that is meant, run go test ./tui -update\n got: %s\nwant: %s", path, i+1, line, wanted[i])
		}
	}
}

func TestGoldenScreens(t *testing.T) {
	t.Parallel()
	for _, size := range sizes {
		var all strings.Builder
		eachScene(t, "", theme.New(theme.TrueColor, true), size, func(name string, st *stage) {
			fmt.Fprintf(&all, "== %s\n", name)
			last, repeats := "", 0
			for line := range strings.SplitSeq(st.screen(), "\n") {
				if line = strings.TrimRight(line, " "); line == last {
					repeats++
					continue
				}
				if repeats > 0 {
					fmt.Fprintf(&all, "(%d more of that line)\n", repeats)
				}
				last, repeats = line, 0
				fmt.Fprintln(&all, line)
			}
		})
		golden(t, fmt.Sprintf("testdata/%dx%d.golden", size[0], size[1]), all.String())
	}
}

func TestEveryScreenFitsAndHoldsOnlyItsOwnSequences(t *testing.T) {
	t.Parallel()
	taint := " \x1b[2J\x1b]0;owned\a\x1b[5m\x9b1m\r\n\t\b\u202e 界🏠" + strings.Repeat("長い", 70)
	own, colour := regexp.MustCompile("\x1b\\[[0-9;]*m"), regexp.MustCompile("\x1b\\[([0-9]*;)*([349][0-9]|5)(;[0-9]*)*m")
	for i, size := range [][2]int{{80, 24}, {81, 25}, {117, 31}, {200, 24}, {250, 70}} {
		depth := theme.Depth(i % 4)
		eachScene(t, taint, theme.New(depth, i%2 == 0), size, func(name string, st *stage) {
			view := st.View()
			lines := strings.Split(own.ReplaceAllString(view, ""), "\n")
			if len(lines) != size[1] {
				t.Errorf("%s at %v: %d lines", name, size, len(lines))
			}
			for _, line := range lines {
				if theme.Width(line) > size[0] || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
					t.Errorf("%s at %v: %q", name, size, line)
				}
			}
			if depth == theme.Mono && colour.MatchString(view) || strings.Contains(view, "\x1b[5m") {
				t.Errorf("%s at %v holds a style that it should not", name, size)
			}
		})
	}
}

func TestASmallTerminalGetsANoticeAndTakesOnlyQuit(t *testing.T) {
	t.Parallel()
	st := newStory(t, "").open(theme.New(theme.Mono, true), 120, 35)
	st.keys("t")
	st.feed(tea.WindowSizeMsg{Width: 79, Height: 24})
	if st.keys("1"); !strings.Contains(st.screen(), "needs 80x24") || st.dialog() == nil {
		t.Fatalf("an unseen menu took a key, or there is no notice:\n%s", st.screen())
	}
	if st.keys("q"); !st.quit {
		t.Error("q did not quit")
	}
}

func TestKeysPage(t *testing.T) {
	t.Parallel()
	var b strings.Builder
	b.WriteString("# Keys\n\n<!-- Generated from tui/keys.go by `go test ./tui -update`. -->\n\n" +
		"`?` lists these in the [dashboard](dashboard.md), and its footer shows those that are of use at the moment.\n" +
		"Where a row has several keys, they are in the order of its words.\n")
	for _, g := range keyGroups(bindings()) {
		fmt.Fprintf(&b, "\n## %s\n\n| Key | Does |\n|---|---|\n", g.Name)
		for _, k := range g.Keys {
			fmt.Fprintf(&b, "| `%s` | %s |\n", strings.NewReplacer(" ", "` `", "|", `\|`).Replace(k[0]), k[1])
		}
	}
	golden(t, "../docs/keys.md", b.String())
}
