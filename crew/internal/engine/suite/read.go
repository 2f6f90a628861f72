package suite

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/foreman/foreman/tickets/text"
)

// What is read was written by a worker's code, so all of it has a limit.
const (
	maxTests      = 200_000
	maxNames      = 64 << 20 // bytes, of all tests together
	maxName       = 1000
	maxOutput     = 4 << 10
	maxAllOutput  = 1 << 20
	maxLine       = 128 << 10
	maxReportSize = 64 << 20
)

// Run is a gate that has ended.
type Run struct {
	Command string
	Failed  bool     // it exited with an error, or was stopped
	Scratch fs.FS    // only options.json and the folder "out" are read
	Tree    fs.FS    // the worktree, whose files must keep their times
	Reports []string // paths or patterns in Tree, of JUnit XML or coverage; files older than the run are ignored
}

// Results reads what the run left. What cannot be read is a Gap.
func (r Run) Results() Results {
	c := &collector{index: map[string]int{}}
	entries, _ := fs.ReadDir(r.Scratch, "out") // with none, nothing is counted
	runs := 0
	for _, entry := range entries {
		switch name := path.Join("out", entry.Name()); path.Ext(name) {
		case ".jsonl":
			c.file(r.Scratch, name, c.records)
			runs++
		case ".cargo":
			c.file(r.Scratch, name, func(in *bufio.Reader) error { return c.cargo(in, r.Tree) })
			runs++
		}
	}
	reports := r.reports()
	for _, name := range reports {
		c.file(r.Tree, name, func(in *bufio.Reader) error {
			if f := formatOf(in); f == unknownFormat && path.Ext(name) == ".xml" {
				return errors.New("neither JUnit nor Cobertura")
			} else if f != junitFormat {
				return nil
			}
			runs++
			return c.junit(in, r.Tree)
		})
	}
	// Reports serves all gates, so an absent one matters only to a red gate that writes such reports.
	absent := func(pattern string) bool {
		return path.Ext(pattern) == ".xml" && !slices.ContainsFunc(reports, func(name string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern), name) })
	}
	if r.Failed && slices.Contains(c.Runners, JUnit) && slices.ContainsFunc(r.Reports, absent) {
		c.gap(Unreadable)
	}
	var options Options
	if data, err := fs.ReadFile(r.Scratch, optionsFile); err == nil && json.Unmarshal(data, &options) == nil && options.Only != nil {
		c.gap(Narrowed)
	}
	if r.Failed && len(c.Failures()) == 0 {
		c.gap(Unexplained)
	} else if r.Failed && mayHaveStopped(r.Command, runs) {
		c.gap(Stopped)
	}
	if len(c.Runners) == 0 && !slices.Contains(c.Gaps, Unreadable) {
		return Results{}
	}
	slices.SortFunc(c.Tests, func(a, b Test) int { return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name)) })
	slices.Sort(c.Runners)
	c.Runs = runs
	return c.Results
}

// mayHaveStopped reports whether a red "a && b" may have ended before its last step.
func mayHaveStopped(command string, runs int) bool {
	steps, runsTests := strings.Split(command, "&&"), regexp.MustCompile(`\b(?:test|pytest|vitest|jest)\b`)
	if len(steps) == 1 {
		return false
	}
	last := steps[len(steps)-1]
	return !runsTests.MatchString(last) || runs < len(slices.DeleteFunc(steps, func(s string) bool { return !runsTests.MatchString(s) }))
}

// reports returns the files named in Reports that this run wrote.
func (r Run) reports() []string {
	started, err := fs.Stat(r.Scratch, "out/started")
	if err != nil {
		return nil
	}
	var names []string
	for _, pattern := range r.Reports {
		matches, _ := doublestar.Glob(r.Tree, path.Clean(pattern), doublestar.WithNoFollow()) // a bad pattern matches nothing
		for _, name := range matches {
			if info, err := fs.Lstat(r.Tree, name); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(started.ModTime()) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readFile hands a regular file to read, as UTF-8.
func readFile(fsys fs.FS, name string, read func(*bufio.Reader) error) error {
	if info, err := fs.Lstat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	f, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer io.Closer(f).Close()
	return read(bufio.NewReaderSize(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxLine))
}

// eachLine calls f with each line, or with the start of one that is too long for the buffer.
func eachLine(in *bufio.Reader, f func(string)) error {
	for skipping := false; ; {
		line, more, err := in.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !skipping {
			f(string(line))
		}
		skipping = more
	}
}

// collector gathers the results of a gate's runners.
type collector struct {
	Results
	index         map[string]int // into Tests, by ID
	repeats       map[string]int // of each ID, in the file being read
	names, output int            // bytes held
}

func (c *collector) file(fsys fs.FS, name string, read func(*bufio.Reader) error) {
	c.repeats = map[string]int{}
	if readFile(fsys, name, read) != nil {
		c.gap(Unreadable)
	}
}

func (c *collector) gap(g Gap) {
	if !slices.Contains(c.Gaps, g) {
		c.Gaps = append(c.Gaps, g)
	}
}

func (c *collector) saw(r Runner) {
	if !slices.Contains(c.Runners, r) {
		c.Runners = append(c.Runners, r)
	}
}

func (c *collector) add(t Test) {
	if len(c.Tests) >= maxTests || c.names > maxNames || !slices.Contains(precedence, t.Status) {
		c.gap(Unreadable)
		return
	}
	clean := func(s string) string { return strings.Clone(text.Clip(text.Line(s), maxName)) }
	t.Suite, t.Name = clean(t.Suite), clean(t.Name)
	if !fs.ValidPath(t.File) || clean(t.File) != t.File {
		t.File = ""
	}
	c.repeats[t.ID()]++
	if n := c.repeats[t.ID()]; n > 1 && t.Name != "" {
		t.Name += fmt.Sprintf(" #%d", n)
	}
	if !t.Red() || c.output > maxAllOutput {
		t.Output = ""
	}
	t.Output = strings.TrimSpace(text.Plain(t.Output))
	if len(t.Output) > maxOutput { // runners differ in which end has the cause
		t.Output = text.Clip(t.Output, maxOutput/2) + "\n" + text.Tail(t.Output, maxOutput/2)
	}
	t.Output = strings.Clone(t.Output)
	c.names, c.output = c.names+len(t.Suite)+len(t.Name)+len(t.File), c.output+len(t.Output)
	if t.Status == Broken {
		c.gap(Unbuilt)
	}
	if i, seen := c.index[t.ID()]; !seen {
		c.index[t.ID()] = len(c.Tests)
		c.Tests = append(c.Tests, t)
	} else if slices.Index(precedence, t.Status) > slices.Index(precedence, c.Tests[i].Status) {
		c.Tests[i] = t
	}
}

// record is a line that a helper wrote. The first names the runner, and the last is an end or a gap.
type record struct {
	Test
	Gap Gap  `json:"gap"`
	End bool `json:"end"`
}

func (c *collector) records(in *bufio.Reader) error {
	var runner Runner
	var ended bool
	err := eachLine(in, func(line string) {
		var r record
		if json.Unmarshal([]byte(line), &r) != nil {
			c.gap(Unreadable)
			return
		}
		if slices.Contains([]Runner{Go, Pytest, Vitest, Jest, Node, Cargo}, r.Runner) {
			runner = r.Runner
			c.saw(runner)
		}
		ended = r.End || r.Gap != ""
		switch r.Runner = runner; {
		case r.Gap == Unsupported || r.Gap == Unexplained:
			c.gap(r.Gap)
		case r.Gap != "":
			c.gap(Stopped)
		case r.Status != "":
			c.add(r.Test)
		}
	})
	if !ended {
		c.gap(Stopped)
	}
	return err
}
