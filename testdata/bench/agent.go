package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// agentName is the name under which this program is the scripted agent. It answers in
// Claude Code's format, because foreman does more with that than with plain text.
const agentName = "claude"

// part is what the scripted agents of a row do.
type part string

const (
	quick    part = "quick"    // work for a second
	steady   part = "steady"   // work for workTime
	replay   part = "replay"   // make a real commit's change, in workTime
	silent   part = "silent"   // wait
	chatty   part = "chatty"   // write 100 events a second
	flood    part = "flood"    // write floodBytes, then wait
	sprawl   part = "sprawl"   // add diffLines lines
	together part = "together" // as verifiers, wait
	stubborn part = "stubborn" // as verifiers, fail the first attempt
)

const (
	partVariable = "BENCH_PART"
	holdFile     = "hold"

	workTime   = 5 * time.Second
	floodBytes = 50e6
	diffLines  = 100_000
)

// markPath is the file in which an agent notes when it got somewhere.
func markPath(home, ticket, kind string) string { return filepath.Join(home, ticket+"."+kind+".mark") }

func mark(kind string, at time.Time) error {
	return os.WriteFile(markPath(os.Getenv("HOME"), os.Getenv("FOREMAN_TICKET"), kind), []byte(at.Format(time.RFC3339Nano)), 0o600)
}

// play is the scripted agent's main.
func play(args []string) error {
	began := time.Now()
	switch {
	case slices.Contains(args, "--version"):
		fmt.Println("2.1.0 (scripted)")
		return nil
	case slices.Contains(args, "--help"):
		fmt.Println("--print --output-format --verbose --setting-sources --strict-mcp-config --disable-slash-commands",
			"--model --effort --tools --permission-mode --add-dir --safe-mode --settings --resume")
		return nil
	case slices.Contains(args, "auth"):
		fmt.Println(`{"loggedIn":true,"authMethod":"api_key"}`)
		return nil
	}
	role, part := os.Getenv("FOREMAN_ROLE"), part(os.Getenv(partVariable))
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	fmt.Printf(`{"type":"system","subtype":"init","session_id":"00000000-0000-4000-8000-%012d"}`+"\n", os.Getpid())
	command(0, prose(1))
	err, reply := mark(role, began), "PASS\n"+prose(4)
	switch {
	case role == "worker":
		err, reply = errors.Join(err, work(part, began)), "DONE\n"+prose(6)
	case part == together:
		err = errors.Join(err, wait())
	case part == stubborn && os.Getenv("FOREMAN_ATTEMPT") == "1":
		reply = "FAIL\n```yaml\nverification_summary: Read the change and its tests.\nfindings:\n" +
			"- {key: edge, position: needs_fix, severity: high, target: 'overlap.go:40', reason: Stays that touch count as a clash., fix: Compare strictly.}\n```\n"
	}
	fmt.Printf(`{"type":"result","subtype":"success","result":%s,"total_cost_usd":0.42,"usage":{"input_tokens":180000,"output_tokens":3211}}`+"\n", strconv.Quote(reply))
	return err
}

func work(part part, began time.Time) error {
	if part == replay {
		err := replayCommit()
		time.Sleep(time.Until(began.Add(workTime)))
		return err
	}
	dir, files, lines := filepath.Join("work", os.Getenv("FOREMAN_TICKET")), 1, 50
	if part == sprawl {
		files, lines = 100, diffLines/100
	}
	err := os.MkdirAll(dir, 0o755)
	random := rand.New(rand.NewPCG(3, uint64(os.Getpid())))
	for n := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("part%03d.go", n)), code(random, lines), 0o644))
	}
	switch part {
	case quick:
		time.Sleep(time.Second)
	case steady:
		time.Sleep(time.Until(began.Add(workTime)))
	case silent:
		err = errors.Join(err, wait())
	case chatty:
		for n, tick := 1, time.Tick(20*time.Millisecond); time.Since(began) < patience; n++ {
			<-tick
			command(n, prose(5))
		}
	case flood:
		for n, written, output := 1, 0, prose(120); written < floodBytes; n++ {
			written += command(n, output)
		}
		err = errors.Join(err, mark("flooded", time.Now()), wait())
	default:
	}
	return err
}

// command writes the two events of a shell command, and returns their size.
func command(n int, output string) int {
	size, _ := fmt.Printf(`{"type":"assistant","message":{"id":"m%d","model":"scripted","content":[`+
		`{"type":"tool_use","id":"c%[1]d","name":"Bash","input":{"command":"go test ./store -run Case%[1]d"}}]}}`+"\n"+
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c%[1]d","content":%s}]}}`+"\n", n, strconv.Quote(output))
	return size
}

// wait sleeps in the kernel until the row releases its agents.
func wait() error {
	f, err := os.Open(filepath.Join(os.Getenv("HOME"), holdFile))
	if err != nil {
		return err
	}
	return errors.Join(syscall.Flock(int(f.Fd()), syscall.LOCK_SH), f.Close())
}
