// Command gotest stands in for "go test" in a gate. It runs "go test -json", records each
// test's result, and prints the log that the command as it was typed would have printed.
//
// The workspace's own Go compiles it, so it keeps to the language and library of Go 1.18.
//
//	gotest SCRATCH OUT GO test ARG...
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// record is a line of the file that package suite reads.
type record struct {
	Runner string `json:"runner,omitempty"`
	Suite  string `json:"suite,omitempty"`
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	Status string `json:"status,omitempty"`
	Output string `json:"output,omitempty"`
	Gap    string `json:"gap,omitempty"`
	End    bool   `json:"end,omitempty"`
}

type options struct {
	Only  []record `json:"only"`
	Cover bool     `json:"cover"`
}

func main() {
	scratch, out, tool := os.Args[1], os.Args[2], os.Args[3]
	c := parse(tool, os.Args[5:])
	if c.has("c", "n", "list", "h", "help") {
		runAsTyped()
	}
	file, err := os.Create(out + ".jsonl")
	if err != nil {
		runAsTyped()
	}
	records, failed := json.NewEncoder(file), false
	write := func(r record) { failed = failed || records.Encode(r) != nil }
	write(record{Runner: "go"})
	var opts options
	data, err := os.ReadFile(filepath.Join(scratch, "options.json"))
	if err != nil || json.Unmarshal(data, &opts) != nil || c.has("bench", "fuzz") {
		write(record{Gap: "unsupported"})
		runAsTyped()
	}

	log := &transcript{command: c, dirs: c.list(), write: write, packages: map[string]*testedPackage{}}
	if opts.Only != nil && !c.narrow(opts.Only, log.dirs) {
		write(record{End: true})
		return
	}
	args := []string{"test", "-json"}
	if log.hideCoverage = opts.Cover && c.canCover(); log.hideCoverage {
		args = append(args, "-coverprofile="+out+".profile")
	}
	cmd := exec.Command(tool, append(args, c.args...)...)
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		runAsTyped()
	}
	for in := bufio.NewReader(events); err == nil; {
		var line string
		line, err = in.ReadString('\n')
		log.read(line)
	}
	_ = cmd.Wait() // the exit code says all that its error does
	code := cmd.ProcessState.ExitCode()
	log.end(code)
	if log.hideCoverage {
		_ = log.keepProfile(out+".profile", out+".cover") // coverage is then unknown
	} else if c.has("coverprofile") {
		_ = log.keepProfile(c.flags["coverprofile"], out+".cover")
	}
	os.Exit(code)
}

func runAsTyped() {
	fmt.Fprintln(os.Stderr, syscall.Exec(os.Args[3], os.Args[3:], os.Environ()))
	os.Exit(126)
}
