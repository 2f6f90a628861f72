package page

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

var update = flag.Bool("update", false, "rewrite the golden page")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// sample returns a run of n tickets, with says wherever a person's or an agent's words go.
func sample(n int, says string) *ledger.Run {
	tx := ledger.Begin(&ledger.Run{}, time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC))
	seat, c := tickets.Seat{Agent: "claude", Model: "sonnet"}, config.Default()
	c.Gates, c.Seats.Workhorse = []string{"go test ./..."}, []tickets.Seat{seat}
	tx.Add(&ledger.RunOpened{ID: "r1", Target: "main", Baseline: strings.Repeat("1a2b", 10), Branch: "foreman/r1"},
		&ledger.RunAgreed{Terms: ledger.Terms{Config: c}}, &ledger.RunNoted{Text: says})
	for i := 1; i <= n; i++ {
		t := tickets.Ticket{ID: fmt.Sprint("T", i), Title: says, WriteSet: tickets.WriteSet{"store/**", says}}
		if i > 1 {
			t.After = []string{"T1"}
		}
		tx.Add(&ledger.TicketProposed{Ticket: t, Origin: ledger.Origin{Goal: says}})
		if i%2 == 1 {
			why := ledger.Reason{Code: ledger.VerdictFail, Text: says}
			tx.Add(&ledger.AttemptBegun{Ticket: t.ID, Seat: seat}, &ledger.JobSpec{Name: t.ID, Ticket: t.ID},
				&ledger.JobEnded{Job: t.ID, Result: ledger.Result{Word: "DONE", Snapshot: strings.Repeat("5c6d", 10)}},
				&ledger.AttemptJudged{Ticket: t.ID, Review: &verify.Review{Verdict: verify.Fail}, Assurance: verify.CrossFamily},
				&ledger.AttemptEnded{Ticket: t.ID, Reason: why}, &ledger.TicketMoved{Ticket: t.ID, To: ledger.Failed, Reason: why})
		}
	}
	return tx.Run
}

func only(t rapid.TB, data []byte) *Block {
	t.Helper()
	blocks, err := Blocks(data)
	if err != nil || len(blocks) != 1 {
		t.Fatalf("%d blocks, %v in:\n%s", len(blocks), err, data)
	}
	return &blocks[0]
}

func TestGoldenPage(t *testing.T) {
	got := Put(nil, nil, sample(2, "words"))
	if *update {
		if err := os.WriteFile("testdata/page.md", got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/page.md"); !bytes.Equal(got, want) {
		t.Errorf("got, where -update would rewrite it:\n%s", got)
	}
}

func TestNoTextBreaksThePage(t *testing.T) {
	pieces := []string{
		"|", `\`, "\n", "\r", "`", "```", " ", ",", "{", "(", "x", "\x1b[2J", "\x00", "\xff", "\u202e", "\u2028", "é", "-", "<script>",
		closing, "\n" + closing + "\n", "\n| T9 | RETRY | a | b | |\n", "\n## Tasks\n", "![a](http://localhost/)",
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table))
	plain := Put(nil, nil, sample(2, "x"))
	rapid.Check(t, func(t *rapid.T) {
		r := sample(2, "x"+strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "words"), ""))
		data := Put(nil, nil, r)
		var html strings.Builder
		if err := markdown.Convert(data, &html); err != nil {
			t.Fatal(err)
		}
		if s := string(data); text.Plain(s) != s || strings.Count(s, "<") != 2 || strings.Count(s, "\n") != bytes.Count(plain, []byte("\n")) ||
			strings.Contains(html.String(), "<img") || strings.Count(html.String(), "<td>cross-family</td>") != 1 {
			t.Fatalf("the page is broken:\n%s", data)
		}
		if b := only(t, data); b.Edited || b.Edits(r) != nil || External(data) != nil {
			t.Fatalf("an untouched page has edits %+v", b.Edits(r))
		}
		edits := only(t, bytes.Replace(data, []byte("`store/**`"), []byte("new.go"), 1)).Edits(r)
		if odd := r.Tickets[0].WriteSet[1]; len(edits) != 1 || !slices.Equal(edits[0].WriteSet, []string{odd, "new.go"}) {
			t.Fatalf("the path %q did not survive an edit beside it: %+v", odd, edits)
		}
	})
}

func TestEveryOtherByteIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		enc        encoding
		mark, junk string
	}{
		"UTF-8":    {junk: "\xe9\xff\x00"},
		"BOM CRLF": {enc: encoding{crlf: true}, mark: "\uFEFF", junk: "\r\r\n\n"},
		"UTF-16LE": {enc: encoding{order: binary.LittleEndian, crlf: true}, mark: "\xff\xfe", junk: "\x00\xd8"},
		"UTF-16BE": {enc: encoding{order: binary.BigEndian}, mark: "\xfe\xff", junk: "\xd8\x00"},
	} {
		one, two := sample(1, "é🔥"), sample(2, "é🔥")
		for _, head := range [][]byte{
			slices.Concat([]byte(c.mark), c.enc.encode("# Mine\nquoting `"+closing+"`"), []byte(c.junk)),
			[]byte(c.mark),
		} {
			tail := slices.Concat([]byte(c.junk), c.enc.encode("\n| id | state |\n| E1 | done |"))
			first := append(Put(head, nil, one), tail...)
			second := Put(first, only(t, first), two)
			if want := append(Put(head, nil, two), tail...); !bytes.HasPrefix(first, head) || !bytes.Equal(second, want) {
				t.Errorf("%s: got %q\nwant %q", name, second, want)
			}
			if len(head) > len(c.mark) && !bytes.Contains(second, c.enc.encode("\n## Tasks\n\n")) {
				t.Errorf("%s: the block is not in the file's own form", name)
			}
			if only(t, second).Edited || !slices.Equal(External(second), []Row{{ID: "E1", State: "DONE"}}) || !strings.Contains(Text(second), "é🔥") {
				t.Errorf("%s: read back as %q", name, Text(second))
			}
		}
	}
}

func TestBrokenMarkersNameTheirLine(t *testing.T) {
	const begin = "<!-- foreman:begin run=a rev=1 -->\n"
	for file, says := range map[string]string{
		"x\n" + begin + "text":                          "line 2: this foreman:begin marker has no foreman:end",
		begin + begin + closing:                         "line 1: this foreman:begin marker has no foreman:end",
		"\n\n" + closing:                                "line 3: this foreman:end marker has no foreman:begin",
		"<!-- foreman:begin run=a -->\n" + closing:      "line 1: this foreman marker is damaged",
		begin + "<!-- foreman:end":                      "line 2: this foreman marker is damaged",
		begin + closing + "\n" + begin + closing + "\n": "line 3: this is a second block",
		"\xff\xfea":                                     "save it as UTF-8",
	} {
		if _, err := Blocks([]byte(file)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", file, err, says)
		}
	}
	if b := only(t, []byte("  <!--FOREMAN:Begin  run=a  rev=7-->  \n\t<!-- Foreman:END  --> \n")); b.Run != "a" || b.Rev != 7 {
		t.Errorf("got %+v", b)
	}
}

func TestEdits(t *testing.T) {
	r := sample(2, "words")
	const (
		t1 = "| T1 | FAILED | words | `store/**`, `words` |  | DONE | FAIL | cross-family | words |\n"
		t2 = "| T2 | PROPOSED | words | `store/**`, `words` | T1 |  |  |  |  |\n"
	)
	was := []string{"store/**", "words"}
	for _, c := range []struct {
		old, typed string
		want       []Edit
	}{
		{"\n", "  \r\n", nil},
		{"|---", "| :---- ", nil},
		{" | ", "   |", nil},
		{t1 + t2, t2 + "\n" + t1, nil},
		{"| id | state |", "| ID | State |", nil},
		{"| T1 | FAILED", "t1|**failed**", nil},
		{"`store/**`, `words` | T1", "words,store/** | t1", nil},
		{"| FAILED |", "| retry |", []Edit{{Kind: Retry, Ticket: "T1"}}},
		{t2, "| t2 | Cancelled |\n", []Edit{{Kind: Cancel, Ticket: "T2"}}},
		{"| FAILED |", "| VERIFIED |", []Edit{{Kind: Stray, Ticket: "T1"}}},
		{"PROPOSED | words", "PROPOSED | a new title", []Edit{{Kind: Stray, Ticket: "T2"}}},
		{"`words` | T1 |", "`a.go, b/{c,d}.go` `my file` | - |", []Edit{
			{Kind: SetWriteSet, Ticket: "T2", Was: was, WriteSet: []string{"store/**", "a.go", "b/{c,d}.go", "`my file`"}},
			{Kind: SetAfter, Ticket: "T2", Was: []string{"T1"}},
		}},
		{t2, t2 + "\n| N1 | | a \\| b | n.go | T1, T2 |\n", []Edit{{Kind: Add, Ticket: "N1", Task: "a | b", WriteSet: []string{"n.go"}, After: []string{"T1", "T2"}}}},
		{t2, t2 + "| N1 | PENDING | do it |\n", []Edit{{Kind: Add, Ticket: "N1", Task: "do it"}, {Kind: Stray, Ticket: "N1"}}},
		{t1, strings.Replace(t1, "FAILED", "RETRY", 1) + t1, []Edit{{Kind: Stray}}},
		{t2, t2 + t2, []Edit{{Kind: Stray}}},
		{t2, "", []Edit{{Kind: Remove, Ticket: "T2"}}},
		{"- Crew: 4\n", "", []Edit{{Kind: Remove}}},
		{"- Crew: 4\n", "- Crew: 9\n\nand more\n", []Edit{{Kind: Stray}}},
		{closing, "| N1 | | not in Tasks | n.go | |\n" + closing, []Edit{{Kind: Stray}}},
		{"task | write set | after | status | verdict | assurance | note |\n", "write set | task | after |\n| N1 | | n.go | do it | |\n", []Edit{{Kind: Stray}}},
	} {
		page := string(Put(nil, nil, r))
		if !strings.Contains(page, c.old) {
			t.Fatalf("the page has no %q", c.old)
		}
		got := only(t, []byte(strings.ReplaceAll(page, c.old, c.typed))).Edits(r)
		for i, e := range got {
			if (e.Text == "") != (e.Kind == Remove) {
				t.Errorf("%q: the typed text is not kept in %+v", c.typed, e)
			}
			got[i].Text = ""
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q:\n got %+v\nwant %+v", c.typed, got, c.want)
		}
	}
}

func TestExternalRows(t *testing.T) {
	wants, _ := filepath.Glob("testdata/external/*.want.json")
	if len(wants) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range wants {
		var want []Row
		data, _ := os.ReadFile(path)
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		data, _ = os.ReadFile(strings.Replace(path, ".want.json", ".md", 1))
		saved := append([]byte("\uFEFF"), bytes.ReplaceAll(data, []byte("\n"), []byte(" \r\n"))...)
		for _, file := range [][]byte{data, saved, Put(data, nil, sample(2, "x")), append(Put(nil, nil, sample(2, "x")), data...)} {
			if got := External(file); !slices.EqualFunc(got, want, func(g, w Row) bool { return g.ID == w.ID && (w.State == "" || g.State == w.State) }) {
				t.Errorf("%s:\n got %+v\nwant %+v", path, got, want)
			}
		}
	}
	got := External([]byte("| Status | Task | Who |\n|---|---|---|\n| \x1b[31mneeds user | T1 wipe\x1b[2J it | ann\a |\n"))
	if want := []Row{{ID: "T1", State: "NEEDS_USER", Text: "wipe it · ann\uFFFD"}}; !slices.Equal(got, want) {
		t.Errorf("got %+q", got)
	}
}

func BenchmarkRender(b *testing.B) {
	r := sample(1000, "Refuse a booking that clashes with another")
	data := Put(nil, nil, r)
	for b.Loop() {
		Put(data, only(b, data), r)
	}
}

func TestExternalStatesAndShortRows(t *testing.T) {
	got := External([]byte(`| ID | Task | Status |
|---|---|---|
| X1 | a | verify FAIL, redone |
| X2 | b | VERDICT: PASS_WITH_NOTES |
| X3 | c | review by the team |
| X4 | done |
| X5 | e |
| X6 |
`))
	want := []Row{{"X1", "FAIL", "a"}, {"X2", "PASS_WITH_NOTES", "b"}, {"X3", "REVIEW", "c"}, {"X4", "DONE", ""}, {"X5", "", "e"}, {"X6", "", ""}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+q", got)
	}
}

// Whatever is typed in or around a block, reading it does not panic, and rendering it again leaves no edit.
func FuzzPage(f *testing.F) {
	run := sample(3, "x")
	page := Put([]byte("## Tasks\n| ID | Status |\n|---|---|\n| X1 | DONE |\n"), nil, run)
	f.Add(page)
	f.Add(bytes.ReplaceAll(page, []byte("T1"), []byte("| \\| `T9")))
	f.Add(append([]byte("\xff\xfe"), page...))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, row := range External(data) {
			if all := row.ID + row.State + row.Text; strings.ContainsAny(all, "\x1b\n") {
				t.Errorf("a row holds a control character: %q", all)
			}
		}
		if blocks, err := Blocks(data); err == nil && len(blocks) == 1 {
			blocks[0].Edits(run)
			if again := only(t, Put(data, &blocks[0], run)); again.Edited {
				t.Error("a block that was just rendered reads as edited")
			}
		}
	})
}
