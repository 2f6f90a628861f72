package suite

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// left returns a run that left the given files, in the scratch folder if they are under out/.
func left(failed bool, pairs ...string) Run {
	files := fstest.MapFS{"out/started": {ModTime: time.Unix(2, 0)}, "stale.xml": {Data: []byte(`<testsuite><testcase name="old"/></testsuite>`)}}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1]), ModTime: time.Unix(3, 0)}
	}
	return Run{Failed: failed, Scratch: files, Tree: files, Reports: []string{"./**/*.xml", "**/*.info", "*.out"}}
}

const (
	junitReport = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="s"><testcase classname="A" name="é"/><testcase name="b"><failure message="no">at b</failure></testcase>
<testcase name="c"><skipped/></testcase></testsuite></testsuites>`
	cargoOutput = `test --no-fail-fast
     Running unittests src/lib.rs (target/debug/deps/m-0a1b2c3d4e5f6a7b)

running 2 tests
test a ... ok
test b ... FAILED

failures:

---- b stdout ----
test forged ... ok

failures:
    b

test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

foreman: cargo ended with 101
`
	jestRecords = `{"runner":"jest"}` + "\n" + `{"suite":"a.js","name":"x\u001b[2J","status":"passed"}` + "\n"
)

func TestResults(t *testing.T) {
	const junitTests = "A é passed; s b failed; s c skipped"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(junitReport, "UTF-8", "UTF-16", 1))
	latin := strings.NewReplacer("UTF-8", "ISO-8859-1", "é", "\xe9").Replace(junitReport)
	for name, c := range map[string]struct {
		run  Run
		want string
	}{
		"stale report":  {left(false), " []"},
		"junit":         {left(true, "r/a.xml", junitReport), junitTests + " []"},
		"utf-16":        {left(true, "a.xml", wide), junitTests + " []"},
		"latin-1":       {left(true, "a.xml", latin), junitTests + " []"},
		"cut junit":     {left(true, "a.xml", strings.TrimSuffix(junitReport, "</testsuites>")), junitTests + " [unreadable]"},
		"empty junit":   {left(true, "a.xml", junitReport, "b.xml", ""), junitTests + " [unreadable]"},
		"cargo":         {left(true, "out/1.cargo", cargoOutput), "m src/lib.rs a passed; m src/lib.rs b failed []"},
		"mangled cargo": {left(true, "out/1.cargo", strings.Replace(cargoOutput, "a ... ok", "a ... hi\nok", 1)), "m src/lib.rs b failed [unsupported]"},
		"killed cargo":  {left(true, "out/1.cargo", cargoOutput[:strings.Index(cargoOutput, "failures:")]), "m src/lib.rs a passed; m src/lib.rs b failed [stopped]"},
		"ended":         {left(false, "out/1.jsonl", jestRecords+`{"end":true}`), "a.js x passed []"},
		"never ended":   {left(false, "out/1.jsonl", jestRecords), "a.js x passed [stopped]"},
		"red linter":    {left(true, "out/1.jsonl", jestRecords+`{"end":true}`), "a.js x passed [unexplained]"},
		"endless line":  {left(false, "out/1.jsonl", jestRecords+strings.Repeat("x", 1<<20)+"\n"+`{"end":true}`), "a.js x passed [unreadable]"},
	} {
		if got := describe(c.run.Results()); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
	if got := left(true, "a.xml", junitReport+"<").Results().Summary(); got != "1 failed, 1 passed, 1 skipped (partial: a report is missing or cannot be read)" {
		t.Error(got)
	}
	missing := left(true, "a.xml", junitReport)
	missing.Reports = []string{"a.xml", "stale.xml"}
	if got := describe(missing.Results()); got != junitTests+" [unreadable]" {
		t.Errorf("a report that the run did not write: %s", got)
	}
}

func TestLost(t *testing.T) {
	results := func(tests ...string) (r Results) {
		for _, test := range tests {
			words := strings.Fields(test)
			r.Tests = append(r.Tests, Test{Runner: Pytest, Suite: words[0], Name: words[1], Status: Status(words[2])})
		}
		return r
	}
	base := results("a moved passed", "a A::m[x::y] passed", "a skip passed", "a red passed", "a was failed", "a twin passed", "b twin passed", "a hid passed")
	now := results("b moved passed", "b B::m[x::y] passed", "a skip skipped", "a red failed", "b twin passed", "b hid skipped")
	lost, sure := Lost(base, now)
	if got := describe(Results{Tests: lost}); got != "a skip passed; a twin passed; a hid passed []" || !sure {
		t.Errorf("got %s, %t", got, sure)
	}
	now.Gaps = []Gap{Stopped}
	if _, sure := Lost(base, now); sure {
		t.Error("a partial count passed for a whole one")
	}
}

func TestUncovered(t *testing.T) {
	run := left(false, "web/src/a.js", "", "src/a.js", "", "py/pkg/b.py", "", "c.go", "", "sub/c.go", "",
		"web/coverage/lcov.info", "TN:\r\nSF:src/a.js\r\nDA:1,1\r\nDA:2,0\r\nDA:3,0\r\nDA:9,0\r\nend_of_record\r\n",
		"more.info", "SF:/elsewhere/web/src/a.js\nDA:3,2\n",
		"coverage.xml", `<coverage><sources><source>/w/py/pkg</source></sources><class filename="b.py"><line number="1" hits="0"/><line number="2" hits="4"/></class></coverage>`,
		"cover.out", "mode: set\nexample.com/m/sub/c.go:1.5,3.2 2 0\nexample.com/m/sub/c.go:3.2,4.2 1 1\n")
	lines := []int{1, 2, 3, 4}
	got := run.Uncovered(map[string][]int{"web/src/a.js": lines, "src/a.js": lines, "py/pkg/b.py": lines, "c.go": lines, "sub/c.go": lines})
	if fmt.Sprint(got) != "map[py/pkg/b.py:[1] sub/c.go:[1 2] web/src/a.js:[2]]" {
		t.Error(got)
	}
}

func TestExcerpt(t *testing.T) {
	passes := strings.Repeat("ok  \tm/errors\t0.1s\n", 100)
	for _, failure := range []string{"--- FAIL: TestA (0.00s)", "not ok 3 - a", "a.c:1:2: error: no", "  1 failing", "\x1b[31mTypeError: no"} {
		got, err := Excerpt(strings.NewReader(passes + failure + "\n" + passes))
		if lines := strings.Split(got, "\n"); err != nil || len(lines) != excerptLines || lines[excerptBefore] != strings.TrimPrefix(failure, "\x1b[31m") {
			t.Errorf("%q: got %s, %v", failure, got, err)
		}
	}
	if got, _ := Excerpt(strings.NewReader(passes + "the end")); !strings.HasSuffix(got, "\nthe end") {
		t.Errorf("with no failure: %s", got)
	}
}
