package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
)

const maxOutput = 8 << 10

// event is a line of "go test -json".
type event struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
}

// transcript turns events into records, and back into the log.
type transcript struct {
	command      *command
	dirs         map[string]string
	write        func(record)
	hideCoverage bool // the command as typed did not ask for it
	packages     map[string]*testedPackage
	queue        []*testedPackage // not yet printed, in the order that go prints them
	buildErrors  map[string]string
	failed       bool
}

type testedPackage struct {
	name     string
	files    map[string]string
	running  map[string]*test
	log      strings.Builder
	summary  string // go's own last line
	stray    string // the start of what was printed outside any test
	finished bool   // the test binary came to its own end
	failures bool
	ran      bool
	ended    bool
}

type test struct {
	header   string          // its "--- FAIL" line
	logged   strings.Builder // what only a failure shows: t.Log's lines, and failed subtests
	trailing strings.Builder // what follows the header, as a panic does
	output   string
}

var (
	progress  = regexp.MustCompile(`^=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) `)
	verdict   = regexp.MustCompile(`^ *--- (PASS|FAIL|SKIP): `)
	coverage  = regexp.MustCompile(`\t?coverage: (?:[\d.]+% of statements|\[no statements\])`)
	unbuilt   = regexp.MustCompile(`^FAIL\t(\S+) \[(?:build|setup) failed\]`)
	lineStart = regexp.MustCompile(`(?m)^(.)`)
)

func (t *transcript) read(line string) {
	var e event
	if json.Unmarshal([]byte(line), &e) != nil {
		fmt.Print(line)
		if match := unbuilt.FindStringSubmatch(line); match != nil { // before Go 1.24
			t.write(record{Suite: match[1], Status: "broken", Output: line})
		}
		return
	}
	if t.command.has("json") {
		fmt.Print(line)
	} else if e.Action == "build-output" {
		fmt.Fprint(os.Stderr, e.Output)
	}
	if e.Package == "" {
		if t.buildErrors == nil {
			t.buildErrors = map[string]string{}
		}
		t.buildErrors[e.ImportPath] = extend(t.buildErrors[e.ImportPath], e.Output)
		return
	}
	p := t.packages[e.Package]
	if p == nil {
		p = &testedPackage{name: e.Package, files: testFiles(t.dirs[e.Package]), running: map[string]*test{}}
		t.packages[e.Package], t.queue = p, append(t.queue, p)
	}
	if e.Test != "" {
		t.testEvent(p, e)
	} else {
		t.packageEvent(p, e)
	}
	t.print()
}

func extend(output, more string) string {
	if len(output) > maxOutput {
		return output
	}
	return output + more
}

func (t *transcript) testEvent(p *testedPackage, e event) {
	if e.Action == "run" {
		p.running[e.Test], p.ran = &test{}, true
	}
	current := p.running[e.Test]
	switch {
	case current == nil:
		p.log.WriteString(e.Output)
	case e.Action == "output":
		if !progress.MatchString(e.Output) {
			current.output = extend(current.output, e.Output)
		}
		switch {
		case t.command.has("v"):
			p.log.WriteString(indentVerdict(e))
		case progress.MatchString(e.Output):
		case verdict.MatchString(e.Output) && strings.Contains(e.Output, ": "+e.Test+" ("):
			current.header = strings.TrimLeft(e.Output, " ")
		case current.header != "":
			current.trailing.WriteString(e.Output)
		case strings.HasPrefix(e.Output, "    "):
			current.logged.WriteString(e.Output)
		default:
			p.log.WriteString(e.Output)
		}
	case e.Action == "pass":
		t.finish(p, e.Test, "passed")
	case e.Action == "skip":
		t.finish(p, e.Test, "skipped")
	case e.Action == "fail":
		t.finish(p, e.Test, "failed")
	}
}

// indentVerdict gives a subtest's result the indentation that -json takes away.
func indentVerdict(e event) string {
	if strings.HasPrefix(e.Output, "--- ") && verdict.MatchString(e.Output) {
		return strings.Repeat("    ", strings.Count(e.Test, "/")) + e.Output
	}
	return e.Output
}

func (t *transcript) finish(p *testedPackage, name, status string) {
	done := p.running[name]
	delete(p.running, name)
	top, _, _ := strings.Cut(name, "/")
	r := record{Suite: p.name, Name: strings.ReplaceAll(name, root, "."), File: p.files[top], Status: status}
	if status == "failed" {
		r.Output, p.failures, t.failed = done.output, true, true
		report := done.header + done.logged.String()
		parent := path.Dir(name)
		for p.running[parent] == nil && strings.Contains(parent, "/") {
			parent = path.Dir(parent)
		}
		if outer := p.running[parent]; outer != nil {
			outer.logged.WriteString(lineStart.ReplaceAllString(report, "    $1"))
			outer.trailing.WriteString(done.trailing.String())
		} else {
			p.log.WriteString(report + done.trailing.String())
		}
	}
	t.write(r)
}

func (t *transcript) packageEvent(p *testedPackage, e event) {
	switch e.Action {
	case "output":
		line := e.Output
		if t.hideCoverage {
			if line = coverage.ReplaceAllString(line, ""); line == "\n" && e.Output != "\n" {
				return
			}
			if strings.HasPrefix(line, "\t"+p.name+"\t") {
				line = "?   \t" + p.name + "\t[no test files]\n"
			}
		}
		if kind, rest, _ := strings.Cut(line, "\t"); (kind == "ok  " || kind == "FAIL" || kind == "?   ") && strings.HasPrefix(rest, p.name) {
			p.summary = line
			return
		}
		p.finished = p.finished || line == "PASS\n" || line == "FAIL\n"
		p.stray = extend(p.stray, line)
		p.log.WriteString(line)
	case "pass", "skip", "fail":
		p.ended = true
		if e.Action == "fail" {
			t.packageFailed(p, e)
		} else if t.command.to > 0 && !t.command.has("v") {
			p.log.Reset()
		}
		p.log.WriteString(p.summary)
	}
}

func (t *transcript) packageFailed(p *testedPackage, e event) {
	t.failed = true
	if e.FailedBuild != "" || unbuilt.MatchString(p.summary) {
		t.write(record{Suite: p.name, Status: "broken", Output: t.buildErrors[e.FailedBuild] + p.summary})
		return
	}
	for len(p.running) > 0 { // a crash or a timeout ended them; subtests go first
		longest := ""
		for name := range p.running {
			if len(name) > len(longest) {
				longest = name
			}
		}
		t.finish(p, longest, "failed")
	}
	if !p.failures {
		t.write(record{Suite: p.name, Status: "failed", Output: p.stray})
	}
	if !p.finished || t.command.has("failfast") {
		t.write(record{Gap: "stopped"})
	}
}

// print writes what is ready. Output is held back while a pass would hide it.
func (t *transcript) print() {
	for len(t.queue) > 0 {
		p := t.queue[0]
		if !p.ended && t.command.to > 0 && !t.command.has("v") {
			return
		}
		if !t.command.has("json") {
			fmt.Print(p.log.String())
		}
		p.log.Reset()
		if !p.ended {
			return
		}
		t.queue = t.queue[1:]
	}
}

func (t *transcript) end(code int) {
	whole := len(t.queue) == 0 && (code == 0 || code == 1 && t.failed)
	for _, p := range t.queue {
		p.ended = true
	}
	t.print()
	if t.failed && t.command.to > 0 && !t.command.has("json") {
		fmt.Println("FAIL")
	}
	t.write(record{End: whole})
}

// keepProfile copies a coverage profile, with paths from the repository's root. It leaves out
// packages that ran no test: the tests of another may well run their code.
func (t *transcript) keepProfile(from, to string) error {
	profile, err := os.Open(from)
	if err != nil {
		return err
	}
	kept, err := os.Create(to)
	if err != nil {
		return err
	}
	in, out := bufio.NewScanner(profile), bufio.NewWriter(kept)
	fmt.Fprintln(out, "mode: set")
	for in.Scan() {
		name := path.Dir(in.Text())
		if p := t.packages[name]; p != nil && (p.ran || t.command.has("coverpkg")) && t.dirs[name] != "" {
			fmt.Fprintln(out, path.Join(t.dirs[name], path.Base(in.Text())))
		}
	}
	return out.Flush()
}
