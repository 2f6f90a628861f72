//go:build realcli

package suite

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tools returns a path in the folder that .ci/run installs the runners into.
func tools(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("FOREMAN_TEST_RUNNERS")
	if dir == "" {
		t.Skip("FOREMAN_TEST_RUNNERS is not set; .ci/run installs the runners and sets it")
	}
	return filepath.Join(dir, name)
}

func TestRealGo(t *testing.T) {
	p, cover := goProject(t), Options{Cover: true}
	run := p.expect("make test", cover, "m/broken broken; m/fine TestFine passed; "+goSums+" [unbuilt]")
	expectFailure(t, run, "", "", "undefined: missing")
	if got := fmt.Sprint(run.Uncovered(map[string][]int{"sum/sum.go": {1, 4, 5, 7}, "bare/bare.go": {3}})); got != "map[sum/sum.go:[5]]" {
		t.Errorf("uncovered: %s", got)
	}
	if _, log, _ := p.run("go test ./fine", cover); log != "ok  \tm/fine\t(cached)\n" {
		t.Errorf("the cache was not used: %s", log)
	}
	failed := expectFailure(t, run, "TestTable/two", "sum/sum_test.go", "got 3")
	p.expect("make test", Options{Only: []Test{failed}}, "m/sum TestTable failed; m/sum TestTable/one passed; m/sum TestTable/two failed [narrowed]")
	p.expect("make test", Options{Only: []Test{{File: "fine/testdata/a/b.txt"}}}, "m/fine TestFine passed [narrowed]")
	p.expect("go test -v -timeout 1m ./sum ./bare", cover, goSums+" []")
	p.expect("cd sum && go test", cover, goSums+" []")
	p.expect("go test ./sum && go vet ./sum", cover, goSums+" [stopped]")
	p.expect("go -C fine test . && false", cover, "m/fine TestFine passed [unexplained]")
	p.expect("go test -tags crash ./fine", Options{}, "m/fine TestCrash failed [stopped]")
	p.expect("go test -json ./fine | grep -c '\"pass\"'", cover, "m/fine TestFine passed []")
}

func TestRealPytest(t *testing.T) {
	p := unpack(t, "pytest", "PATH="+tools(t, "pytest/bin")+":"+os.Getenv("PATH"))
	const all = "tests/test_a.py TestSum::test_each[1] passed; tests/test_a.py TestSum::test_each[2] failed; " +
		"tests/test_a.py test_known skipped; tests/test_a.py test_later skipped; tests/test_a.py test_nested passed"
	failed := expectFailure(t, p.expect("pytest tests", Options{}, all+" []"), "TestSum::test_each[2]", "tests/test_a.py", "assert 2 == 1")
	p.expect("make test", Options{}, all+" []")
	p.expect("cd tests && pytest -n 2 >/dev/null", Options{}, all+" []")
	p.expect("make test", Options{Only: []Test{failed}}, "tests/test_a.py TestSum::test_each[2] failed [narrowed]")
	p.expect("pytest -xq tests", Options{}, "tests/test_a.py TestSum::test_each[1] passed; tests/test_a.py TestSum::test_each[2] failed [stopped]")
	expectFailure(t, p.expect("pytest -q", Options{}, "broken/test_b.py broken [unbuilt stopped]"), "", "broken/test_b.py", "no_such_module")
}

func TestRealJavaScript(t *testing.T) {
	for _, runner := range []string{"jest", "vitest", "node"} {
		t.Run(runner, func(t *testing.T) {
			p := unpack(t, "javascript", "npm_config_update_notifier=false")
			if err := os.Symlink(tools(t, "runners/node_modules"), filepath.Join(p.dir, "node_modules")); err != nil {
				t.Fatal(err)
			}
			const sums = "a.test.js sum > adds passed; a.test.js sum > carries failed; a.test.js sum > later skipped"
			const command = "npm run --silent "
			run := p.expect(command+runner+" a.test.js b.test.js", Options{}, sums+"; b.test.js same passed; b.test.js same #2 passed []")
			failed := expectFailure(t, run, "sum > carries", "a.test.js", "got 3")
			if _, err := os.Stat(filepath.Join(p.dir, "own-reporter")); err != nil && runner != "node" {
				t.Error("the project's own reporter did not run")
			}
			p.expect(command+runner, Options{Only: []Test{failed}}, sums+" [narrowed]")
			expectFailure(t, p.expect(command+runner+" c.test.js", Options{}, "c.test.js broken [unbuilt]"), "", "c.test.js", "no-such-module")
		})
	}
}

func TestRealCargo(t *testing.T) {
	home, _ := os.UserHomeDir()
	p := unpack(t, "cargo", "PATH="+os.Getenv("PATH"), "RUST_TEST_THREADS=1",
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")))
	if log, code := p.exec("/bin/sh", "-c", "cargo test --no-run"); code != 0 {
		t.Fatal(log)
	}
	const unit = "m src/lib.rs tests::adds passed; m src/lib.rs tests::carries failed; m src/lib.rs tests::later skipped"
	run := p.expect("cargo test --no-fail-fast", Options{}, "Doc-tests m src/lib.rs - add passed; it tests/it.rs panics passed; "+unit+" []")
	failed := expectFailure(t, run, "tests::carries", "", "left: 3")
	p.expect("cargo test", Options{}, unit+" [stopped]")
	p.expect("cargo test", Options{Only: []Test{failed}}, "m src/lib.rs tests::carries failed [stopped narrowed]")
	p.expect("cargo test -q --no-fail-fast", Options{}, "tests::carries failed [unsupported]")
	run, _, _ = p.run("echo 'fn f() { missing() }' >> src/lib.rs; cargo test", Options{})
	if got := run.Results().Failures(); len(got) != 1 || got[0].Status != Broken || !strings.Contains(got[0].Output, "`missing`") {
		t.Errorf("got %+v", got)
	}
}
