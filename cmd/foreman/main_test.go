package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/foreman/foreman/crew"
)

var update = flag.Bool("update", false, "rewrite the expected files in the scripts, and the generated docs")

func TestMain(m *testing.M) {
	crew.Serve() // the scheduler and the supervisors are this binary too
	// Scripts spend half their time waiting, so by default two run on each core.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		log.Fatal(err)
	}
	testscript.Main(m, map[string]func(){"attend": attend, "foreman": main})
}

// TestScripts runs testdata/script against real repositories and processes. Its README explains the commands.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams(t, "testdata/script"))
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	tools := toolbox(t)
	return testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireUniqueNames: true, Cmds: scriptCommands(),
		Setup: func(env *testscript.Env) error { return setUp(env, tools) },
		Condition: func(name string) (bool, error) {
			if name == "tmpfs" {
				return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", tools).Run() == nil, nil
			}
			tool, ok := strings.CutPrefix(name, "has:")
			if !ok {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := os.Stat(filepath.Join(tools, tool))
			return err == nil, nil
		},
	}
}

// toolbox returns a folder with the only programs that scripts can find, so that no real agent is among them.
func toolbox(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name := range strings.FieldsSeq(`foreman git git-lfs sh bash env cat cp mv rm ln ls mkdir rmdir touch chmod grep sed awk tr cut
		head tail wc sort uniq cmp diff sleep kill true false test printf echo dirname basename mkfifo seq date setsid nohup find xargs
		tee uname mktemp readlink expr dd ps attend unshare mount`) {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	script, err := os.ReadFile("testdata/agent.sh")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "agent"), script, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

const userConfig = `agents:
  alpha: {command: [agent, alpha], family: a}
  beta: {command: [agent, beta], family: b}
seats:
  fast: alpha:small
  workhorse: alpha
  frontier: [alpha:large, beta]
`

func setUp(env *testscript.Env, tools string) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("HOME", home)
	env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+string(os.PathListSeparator)+tools)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GIT_TEST_FSYNC", "0")
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	env.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(env.WorkDir, "race"))
	env.Defer(func() { tearDown(env) })
	var errs []error
	for path, content := range map[string]string{
		".gitconfig":                  "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n[maintenance]\n\tauto = false\n",
		".config/foreman/config.yaml": userConfig,
	} {
		path = filepath.Join(home, path)
		if _, err := os.Stat(path); err != nil { // a script may bring its own
			errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return errors.Join(errs...)
}

// tearDown stops what a script left running, and fails it if any of its processes raced or panicked.
func tearDown(env *testscript.Env) {
	stores, _ := filepath.Glob(filepath.Join(env.WorkDir, "*", ".git", "foreman"))
	for _, store := range stores {
		runs, _ := os.ReadDir(filepath.Join(store, "runs"))
		for _, run := range runs {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			cmd := exec.CommandContext(ctx, "foreman", "close", "--yes", "--run", run.Name())
			cmd.Dir, cmd.Env = filepath.Dir(filepath.Dir(store)), env.Vars
			_ = cmd.Run() // some scripts end with a journal that cannot be read
			cancel()
		}
		if !eventually(func() bool { return !locked(filepath.Join(store, "scheduler.lock")) }) {
			env.T().Log("the scheduler did not leave")
			defer env.T().FailNow()
		}
		if log, _ := os.ReadFile(filepath.Join(store, "scheduler.log")); len(log) > 0 {
			env.T().Log("scheduler.log:\n" + string(log))
			if strings.Contains(string(log), "goroutine ") {
				defer env.T().FailNow()
			}
		}
	}
	races, _ := filepath.Glob(filepath.Join(env.WorkDir, "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		env.T().Log(string(report))
		defer env.T().FailNow()
	}
}

// patience is how long a condition may take on a very busy machine.
const patience = 2 * time.Minute

func eventually(holds func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
