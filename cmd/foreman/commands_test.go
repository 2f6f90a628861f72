package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		"repo": cmdRepo, "exits": cmdExits, "json": cmdJSON, "is": cmdIs, "await": cmdAwait, "await-file": cmdAwaitFile,
		"setenv-json": cmdSetenvJSON, "setenv-stdout": cmdSetenvStdout, "dead": cmdDead, "await-dead": cmdAwaitDead,
		"sigkill": cmdSigkill, "play": cmdPlay, "count": cmdCount,
	}
}

// repo makes $WORK/repo a repository with its files committed, and enters it.
func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	dir := ts.Getenv("WORK") + "/repo"
	ts.Check(os.MkdirAll(dir, 0o755))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m 'First commit'"))
}

// exits CODE COMMAND... runs a command that must exit with that code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json PATH=VALUE... checks the JSON on stdout.
func cmdJSON(ts *testscript.TestScript, neg bool, args []string) {
	if err := match(ts.ReadFile("stdout"), args); (err != nil) != neg {
		ts.Fatalf("%v: %v", args, err)
	}
}

// is PATH=VALUE... checks the run's status.
func cmdIs(ts *testscript.TestScript, neg bool, args []string) {
	if doc := status(ts); (match(doc, args) != nil) != neg {
		ts.Fatalf("%v: %v\n%s", args, match(doc, args), doc)
	}
}

// await PATH=VALUE... waits until the run's status matches.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	var doc string
	if !eventually(func() bool { doc = status(ts); return match(doc, args) == nil }) {
		ts.Fatalf("still %v\n%s", match(doc, args), doc)
	}
}

// await-file FILE [REGEXP] waits until the file is there, and matches.
func cmdAwaitFile(ts *testscript.TestScript, _ bool, args []string) {
	want := regexp.MustCompile("(?m)" + strings.Join(args[1:], ""))
	if !eventually(func() bool { data, err := os.ReadFile(ts.MkAbs(args[0])); return err == nil && want.Match(data) }) {
		ts.Fatalf("%s never matched %s", args[0], want)
	}
}

// setenv-json NAME PATH sets a variable to a value of the run's status.
func cmdSetenvJSON(ts *testscript.TestScript, _ bool, args []string) {
	value, err := lookup(json.RawMessage(status(ts)), args[1])
	ts.Check(err)
	ts.Setenv(args[0], value)
}

// setenv-stdout NAME sets a variable to what the last command printed.
func cmdSetenvStdout(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// dead FILE checks that the process whose pid is in the file has ended.
func cmdDead(ts *testscript.TestScript, neg bool, args []string) {
	if pid := strings.TrimSpace(ts.ReadFile(args[0])); dead(pid) == neg {
		ts.Fatalf("process %s: dead is %t", pid, neg)
	}
}

// await-dead FILE waits for that. A request to stop a step is recorded before the step is stopped.
func cmdAwaitDead(ts *testscript.TestScript, _ bool, args []string) {
	awaitDead(ts, strings.TrimSpace(ts.ReadFile(args[0])))
}

func awaitDead(ts *testscript.TestScript, pid string) {
	if !eventually(func() bool { return dead(pid) }) {
		ts.Fatalf("process %s is still alive", pid)
	}
}

// dead reports whether a process has ended. One that ps shows as Zl has not:
// a thread of it is left, perhaps in an fsync, and keeps its locks.
func dead(pid string) bool {
	out, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	state := strings.TrimSpace(string(out))
	return state == "" || strings.HasPrefix(state, "Z") && !strings.Contains(state, "l")
}

func status(ts *testscript.TestScript) string {
	cmd := exec.Command("foreman", "status", "--json")
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "PATH", "GORACE", "GIT_CONFIG_NOSYSTEM", "XDG_STATE_HOME"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		ts.Fatalf("status: %v\n%s", err, out)
	}
	return string(out)
}

// match checks conditions of the forms PATH=VALUE and PATH~REGEXP.
func match(doc string, conditions []string) error {
	for _, c := range conditions {
		i := strings.IndexAny(c, "=~")
		got, err := lookup(json.RawMessage(doc), c[:i])
		if err != nil {
			return err
		}
		if want := c[i+1:]; c[i] == '=' && got != want || c[i] == '~' && !regexp.MustCompile(want).MatchString(got) {
			return fmt.Errorf("%s is %q, want %s", c[:i], got, c[i:])
		}
	}
	return nil
}

// lookup follows a dotted path. In a list a step is an id, an index from 0, or "len".
func lookup(doc json.RawMessage, path string) (string, error) {
	for key := range strings.SplitSeq(path, ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		if json.Unmarshal(doc, &list) == nil {
			object = map[string]json.RawMessage{"len": json.RawMessage(strconv.Itoa(len(list)))}
			for i, item := range list {
				id, _ := lookup(item, "id")
				object[id], object[strconv.Itoa(i)] = item, item
			}
		} else if err := json.Unmarshal(doc, &object); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		if doc = object[key]; doc == nil {
			return "", fmt.Errorf("%s has no %s", path, key)
		}
	}
	var s string
	if string(doc) == "null" || json.Unmarshal(doc, &s) != nil {
		return string(doc), nil
	}
	return s, nil
}

func locked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}
