package suite

import (
	"slices"
	"testing"
	"testing/fstest"
)

// Whatever a red gate leaves behind, it has a failing test or a gap, and only changed lines are called uncovered.
func FuzzReports(f *testing.F) {
	f.Add(`{"runner":"go"}` + "\n" + `{"name":"TestA","status":"failed"}` + "\n" + `{"end":true}`)
	f.Add("test\n     Running unittests src/lib.rs (target/debug/deps/a-0f)\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;\n")
	f.Add(`<testsuite name="s"><testcase name="a"><failure>no</failure></testcase></testsuite>`)
	f.Add(`<coverage><class filename="a.go"><line number="2" hits="0"/></class></coverage>`)
	f.Add("mode: set\na.go:1.1,9.1 1 0\n")
	f.Add("SF:a.go\nDA:2,0\nend_of_record\n")
	f.Fuzz(func(t *testing.T, report string) {
		for _, name := range []string{"out/a.jsonl", "out/a.cargo", "out/a.cover", "report.xml"} {
			files := fstest.MapFS{"out/started": {}, "a.go": {}, name: {Data: []byte(report)}}
			run := Run{Failed: true, Scratch: files, Tree: files, Reports: []string{"*.xml"}}
			if r := run.Results(); len(r.Runners) > 0 && len(r.Failures())+len(r.Gaps) == 0 {
				t.Errorf("%s makes a red gate look green: %+v", name, r)
			}
			for file, lines := range run.Uncovered(map[string][]int{"a.go": {2}}) {
				if file != "a.go" || slices.ContainsFunc(lines, func(n int) bool { return n != 2 }) {
					t.Errorf("%s leaves %s:%v uncovered", name, file, lines)
				}
			}
		}
	})
}
