package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/foreman/foreman/crew"
)

// attend is the part of a dashboard that keeps a scheduler alive.
func attend() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	c, err := crew.Open(ctx, ".", "")
	if err == nil {
		err = c.Attend(ctx)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// sigkill FILE... kills the processes whose pids are in the files, and waits for their end.
// The word "scheduler" means the one of the script's repository.
func cmdSigkill(ts *testscript.TestScript, _ bool, args []string) {
	var pids []string
	for _, arg := range args {
		if arg != "scheduler" {
			pids = append(pids, strings.Fields(ts.ReadFile(arg))...)
			continue
		}
		pid, err := lookup(json.RawMessage(status(ts)), "run.scheduler_pid")
		ts.Check(err)
		pids = append(pids, pid)
	}
	for _, word := range pids {
		pid, _ := strconv.Atoi(word)
		if pid <= 1 {
			ts.Fatalf("%q is no process of this script", word)
		}
		ts.Check(syscall.Kill(pid, syscall.SIGKILL))
	}
	for _, pid := range pids {
		awaitDead(ts, pid)
	}
}

// play CLI... puts scripted stand-ins for built-in agents on the PATH.
func cmdPlay(ts *testscript.TestScript, _ bool, args []string) {
	streams, err := filepath.Abs("../../crew/internal/agent")
	ts.Check(err)
	script, err := filepath.Abs("testdata/cli.sh")
	ts.Check(err)
	ts.Setenv("STREAMS", streams)
	bin := filepath.Join(ts.Getenv("WORK"), "bin")
	ts.Check(os.MkdirAll(bin, 0o755))
	for _, name := range args {
		ts.Check(os.Symlink(script, filepath.Join(bin, name)))
	}
}

// count N FILE REGEXP checks how many lines of a file, or of stdout, match.
func cmdCount(ts *testscript.TestScript, _ bool, args []string) {
	content, want, n := ts.ReadFile(args[1]), regexp.MustCompile(args[2]), 0
	for line := range strings.Lines(content) {
		if want.MatchString(strings.TrimSuffix(line, "\n")) {
			n++
		}
	}
	if strconv.Itoa(n) != args[0] {
		ts.Fatalf("%d lines match, want %s:\n%s", n, args[0], content)
	}
}
