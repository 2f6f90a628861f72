package suite

import (
	"bufio"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/foreman/foreman/tickets/text"
)

// cargoPatterns are the lines of cargo test that matter.
type cargoPatterns struct{ binary, result, section, total, lineNumber *regexp.Regexp }

var cargoLines = sync.OnceValue(func() cargoPatterns {
	return cargoPatterns{
		binary:     regexp.MustCompile(`^ +(?:Running (?:unittests )?(.+) \(.*/([^/]+)-[0-9a-f]+\)|(Doc-tests \S+))$`),
		result:     regexp.MustCompile(`^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)\b`),
		section:    regexp.MustCompile(`^---- (.+) stdout ----$`),
		total:      regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;`),
		lineNumber: regexp.MustCompile(` ?\(line \d+\)$`),
	}
})

// cargoBinary is the results of one test binary, so far.
type cargoBinary struct {
	suite, file string
	tests       []Test
	index       map[string]int
	running     bool
	failures    bool   // the results are over, and what follows is their output
	section     string // the test whose output is being read
	held        int
}

// cargo reads the copy that the shim made: cargo's arguments, its output, and its exit code.
// Each binary's own totals prove that no test was missed.
func (c *collector) cargo(in *bufio.Reader, tree fs.FS) error {
	c.saw(Cargo)
	var (
		patterns                = cargoLines()
		b                       cargoBinary
		args, code, buildErrors string
	)
	err := eachLine(in, func(line string) {
		line = text.Plain(line)
		if args == "" {
			args = line
		} else if exit, ok := strings.CutPrefix(line, "foreman: cargo ended with "); ok {
			code = exit
		} else if m := patterns.binary.FindStringSubmatch(line); m != nil {
			c.endBinary(&b, nil)
			b.suite, b.file = strings.TrimSpace(m[2]+" "+m[1]+m[3]), ""
			if _, err := fs.Stat(tree, m[1]); err == nil && !strings.Contains(line, " unittests ") {
				b.file = m[1]
			}
		} else if m := patterns.total.FindStringSubmatch(line); m != nil && b.running {
			c.endBinary(&b, m[1:])
		} else if b.running {
			b.read(line)
		} else if strings.HasPrefix(line, "running ") {
			b.running, b.index = true, map[string]int{}
		} else if strings.HasPrefix(line, "error: could not compile") {
			c.add(Test{Runner: Cargo, Suite: "cargo build", Status: Broken, Output: buildErrors + line})
		} else if (buildErrors != "" || strings.HasPrefix(line, "error")) && len(buildErrors) < maxOutput {
			buildErrors += line + "\n"
		}
	})
	c.endBinary(&b, nil)
	if code == "" || code != "0" && !strings.Contains(args, "--no-fail-fast") {
		c.gap(Stopped)
	}
	return err
}

func (b *cargoBinary) read(line string) {
	patterns := cargoLines()
	if m := patterns.section.FindStringSubmatch(line); m != nil {
		b.section = m[1]
		if _, known := b.index[b.section]; !known { // with -q, only failures are named
			b.add(b.section, Failed)
		}
	} else if line == "failures:" || line == "successes:" {
		b.failures, b.section = true, ""
	} else if m := patterns.result.FindStringSubmatch(line); m != nil && !b.failures {
		b.add(m[1], map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[m[2]])
	} else if i, ok := b.index[b.section]; ok && len(b.tests[i].Output) < maxOutput && b.held < maxNames {
		b.tests[i].Output += line + "\n"
		b.held += len(line)
	}
}

func (b *cargoBinary) add(name string, status Status) {
	if len(b.tests) < maxTests && b.held < maxNames {
		b.index[name], b.held = len(b.tests), b.held+len(name)
		b.tests = append(b.tests, Test{Runner: Cargo, Suite: b.suite, File: b.file, Name: cargoLines().lineNumber.ReplaceAllString(name, ""), Status: status})
	}
}

// endBinary takes a binary's totals, or nil if it gave none.
func (c *collector) endBinary(b *cargoBinary, totals []string) {
	if b.running && totals == nil {
		c.gap(Stopped)
	}
	for i, total := range totals {
		if total != strconv.Itoa(Results{Tests: b.tests}.Count([]Status{Passed, Failed, Skipped}[i])) {
			c.gap(Unsupported)
		}
	}
	for _, t := range b.tests {
		c.add(t)
	}
	*b = cargoBinary{suite: b.suite, file: b.file}
}

// cargoFilter returns the names for "cargo test -- --exact", or nothing if one of the tests has no such name.
func cargoFilter(only []Test) []byte {
	var names []byte
	for _, t := range only {
		if t.Runner != Cargo && t.Runner != "" {
			continue
		}
		if t.Name == "" || strings.ContainsAny(t.Name, " \n") || t.Name[0] == '-' {
			return nil
		}
		names = append(names, t.Name+"\n"...)
	}
	return names
}
