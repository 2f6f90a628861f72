package suite

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// project is a repository unpacked from testdata, with the environment to run its gates in.
type project struct {
	t   *testing.T
	dir string
	env []string
}

func unpack(t *testing.T, name string, env ...string) project {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	p := project{t, t.TempDir(), append([]string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "NO_COLOR=1"}, env...)}
	if err := txtar.Write(archive, p.dir); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p project) exec(argv ...string) (log string, code int) {
	cmd := exec.CommandContext(p.t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (p project) run(command string, o Options) (run Run, log string, code int) {
	p.t.Helper()
	scratch := filepath.Join(p.t.TempDir(), "a folder")
	archive := &txtar.Archive{}
	for _, f := range Files(o) {
		archive.Files = append(archive.Files, txtar.File{Name: f.Path, Data: f.Data})
	}
	if err := txtar.Write(archive, scratch); err != nil {
		p.t.Fatal(err)
	}
	log, code = p.exec(Argv(scratch, command)...)
	return Run{Command: command, Failed: code != 0, Scratch: os.DirFS(scratch), Tree: os.DirFS(p.dir)}, log, code
}

// varying matches what differs between two runs of one command: times, addresses and process ids.
var varying = regexp.MustCompile(`(?m)\(cached\)| ?\(?\b[\d.]+ ?m?s\b\)?|duration_ms.*|Start at.*|^Time:.*|Duration.*|0x[0-9a-f]+\??|goroutine \d+|' \(\d+\)`)

// expect runs a command with the helpers and without, and compares the logs, the exit codes and the results.
func (p project) expect(command string, o Options, want string) Run {
	p.t.Helper()
	run, log, code := p.run(command, o)
	if got := describe(run.Results()); got != want {
		p.t.Errorf("%s:\n got %s\nwant %s\n%s", command, got, want, log)
	}
	if o.Only != nil {
		return run
	}
	plain, plainCode := p.exec("/bin/sh", "-c", command)
	lines := func(log string) []string { // runners work in parallel
		all := strings.Split(varying.ReplaceAllString(log, ""), "\n")
		for i := range all {
			all[i] = strings.TrimSpace(all[i])
		}
		return slices.Sorted(slices.Values(all))
	}
	if code != plainCode || !slices.Equal(lines(log), lines(plain)) {
		p.t.Errorf("%s exited with %d:\n%s\nbut on its own with %d:\n%s", command, code, log, plainCode, plain)
	}
	return run
}

func describe(r Results) string {
	var tests []string
	for _, t := range r.Tests {
		tests = append(tests, fmt.Sprintf("%s %s", t.ID(), t.Status))
	}
	return strings.Join(tests, "; ") + fmt.Sprint(" ", r.Gaps)
}

// expectFailure checks the file and the output of a run's first red test with that name.
func expectFailure(t *testing.T, run Run, name, file, output string) Test {
	t.Helper()
	for _, test := range run.Results().Failures() {
		if test.Name == name {
			if test.File != file || !strings.Contains(test.Output, output) {
				t.Errorf("got %+v, want it in %q with %q", test, file, output)
			}
			return test
		}
	}
	t.Fatalf("%q did not fail", name)
	return Test{}
}

func goProject(t *testing.T) project {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOFLAGS").Output()
	var env struct{ GOCACHE, GOFLAGS string }
	if err != nil || json.Unmarshal(out, &env) != nil {
		t.Fatalf("go env: %v: %s", err, out)
	}
	return unpack(t, "go", "GOCACHE="+env.GOCACHE, "GOFLAGS="+env.GOFLAGS, "GOPROXY=off", "GOTOOLCHAIN=local")
}

const goSums = "m/sum TestAdd passed; m/sum TestLater skipped; m/sum TestTable failed; m/sum TestTable/one passed; m/sum TestTable/two failed"

func TestGo(t *testing.T) {
	run := goProject(t).expect("go test ./sum", Options{}, goSums+" []")
	expectFailure(t, run, "TestTable/two", "sum/sum_test.go", "got 3")
}

func TestUnknownRunner(t *testing.T) {
	run := unpack(t, "go").expect(`echo "ok $0 $#"; command -v no-such-tool; exit 3`, Options{}, " []")
	if r := run.Results(); r.Counted() || r.Whole() || r.Summary() != "tests not counted" {
		t.Errorf("got %+v", r)
	}
}
