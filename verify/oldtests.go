package verify

import (
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// TestEdits is what a change does to the tests that its base had.
type TestEdits struct {
	// Changed has the files in which existing tests, their data or what defines a gate are changed.
	// A file that only gains tests is not among them. With none, the old tests need no run of their own.
	Changed []string
	// Restore has the paths to put back as they were on the base, for such a run.
	Restore []string
	// Spliced has, for each source file whose own tests are changed, its new code with its old tests.
	Spliced map[string][]byte
}

type editPatterns struct{ hook, runnerConfig, rustTests, imports, closer *regexp.Regexp }

var edits = sync.OnceValue(func() editPatterns {
	return editPatterns{
		hook:         regexp.MustCompile(`(?m)^func (?:init|TestMain)\(`),
		runnerConfig: regexp.MustCompile(`(?:^|/)(?:conftest\.py|\.?pytest\.\w+|(?:jest|vitest)\.[\w.]+|(?:vite|babel)\.config\.\w+|\.babelrc[\w.]*|__mocks__/.+)$`),
		rustTests:    regexp.MustCompile(`(?ms)^#\[cfg\(test\)\]\s*(?:#\[[^\n]*\s*)*(?:pub )?mod \w+ \{(?:r#".*?"#|.)*?^\}`),
		imports:      regexp.MustCompile(`^(?:import|from|use) |^(?:[a-z]\w* )?"[\w./-]+"$|^\)$`),
		closer:       regexp.MustCompile(`^[\])}]`),
	}
})

// EditedTests reads a diff as Inspect does. Read returns a file as it was on the base or as it is now, or nil if there is none.
func EditedTests(diff io.Reader, gates []string, read func(file string, onBase bool) ([]byte, error)) (TestEdits, error) {
	type file struct {
		fileDiff
		defines bool // a changed line of a manifest defines a gate
	}
	var files []file
	var table string
	err := walkDiff(diff, func(f fileDiff) { files = append(files, file{fileDiff: f}) }, func(l diffLine) {
		f := &files[len(files)-1]
		if l.opens {
			table = ""
		}
		if m := manifestOf(f.to); m != nil {
			var defines bool
			table, defines = m.read(strings.TrimSpace(l.text), table)
			f.defines = f.defines || defines && l.op != ' '
		}
	})
	if err != nil {
		return TestEdits{}, err
	}
	e := TestEdits{Spliced: map[string][]byte{}}
	for _, f := range files {
		isTest := IsTest(f.from) || IsTest(f.to)
		isGate := f.defines || slices.ContainsFunc([]string{f.from, f.to}, func(p string) bool {
			return runsScript(gates, p) || gateFile().MatchString(p) && !ciFile().MatchString(p)
		})
		var before, after []byte
		if !f.created && dialectOf(f.from) != nil {
			if before, err = read(f.from, true); err != nil {
				return e, err
			}
		}
		if !f.deleted && dialectOf(f.to) != nil {
			if after, err = read(f.to, false); err != nil {
				return e, err
			}
		}
		var changed bool
		switch {
		case f.created: // a new file matters if it has a say in how the others run
			changed = edits().runnerConfig.MatchString(f.to) || strings.HasSuffix(f.to, "_test.go") && edits().hook.Match(after)
		case isGate:
			changed = true
		case isTest:
			changed = f.from != f.to || f.deleted || !onlyAddsTests(dialectOf(f.to), before, after)
		case !f.deleted:
			if spliced := withOldRustTests(before, after); spliced != nil {
				e.Changed, e.Spliced[f.to] = append(e.Changed, f.to), spliced
			}
		}
		if changed {
			e.Changed = append(e.Changed, f.from)
		}
		if changed || isTest {
			e.Restore = append(e.Restore, f.from)
		}
		if f.to != f.from && (isGate || IsTest(f.to)) {
			e.Restore = append(e.Restore, f.to)
		}
	}
	return e, nil
}

// withOldRustTests returns a source file with its module of tests as it was, or nil if no test in that module changed.
func withOldRustTests(before, after []byte) []byte {
	old := edits().rustTests.Find(before)
	if old == nil {
		return nil
	}
	at := edits().rustTests.FindIndex(after)
	if at == nil {
		return slices.Concat(after, []byte("\n"), old, []byte("\n"))
	}
	if onlyAddsTests(rustTests(), old, after[at[0]:at[1]]) {
		return nil
	}
	return slices.Concat(after[:at[0]], old, after[at[1]:])
}

// onlyAddsTests reports whether a file of tests is as it was, but for whole tests under new names and more imports.
// In doubt it says no, which only costs a run.
func onlyAddsTests(d *dialect, before, after []byte) bool {
	if d == nil {
		return false
	}
	old, now := codeLines(before), codeLines(after)
	names := map[string]bool{}
	for i := range old {
		name, _ := d.testAt(old[i:])
		names[name] = true
	}
	for len(now) > 0 {
		name, length := d.testAt(now)
		switch line := strings.TrimSpace(now[0]); {
		case name != "" && !names[name]:
			now = now[length:]
		case len(old) > 0 && (old[0] == now[0] || importsMore(old[0], now[0])):
			old, now = old[1:], now[1:]
		case edits().imports.MatchString(line) && (d == goTests() || !reimports(line, before)):
			now = now[1:]
		case d == goTests() && len(old) > 0 && strings.HasPrefix(old[0], `import "`) && strings.Contains(string(after), "\t"+old[0][len("import "):]):
			old = old[1:] // a single import became a list
		default:
			return false
		}
	}
	return len(old) == 0
}

// codeLines returns the lines that are not blank or a plain comment.
func codeLines(content []byte) (lines []string) {
	for line := range strings.Lines(string(content)) {
		line = strings.TrimRight(line, " \t\r\n")
		if code := strings.TrimSpace(line); code != "" && (line != code || !strings.HasPrefix(code, "// ") && !strings.HasPrefix(code, "# ")) {
			lines = append(lines, line)
		}
	}
	return lines
}

// testAt returns the name of the test that the lines open with, and how many of them it takes, by their indentation.
func (d *dialect) testAt(lines []string) (name string, length int) {
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	const mostDecorators = 50
	at, lead := 0, ""
	for decorated := false; at < min(len(lines)-1, mostDecorators); at++ {
		code := strings.TrimSpace(lines[at])
		continues := decorated && (depth(lines[at]) > depth(lines[0]) || edits().closer.MatchString(code))
		if decorated = continues || strings.HasPrefix(code, "@") || strings.HasPrefix(code, "#["); !decorated {
			break
		}
		if code[0] == '#' {
			lead += code + " "
		}
	}
	match := d.test.FindStringSubmatch(lead + strings.TrimSpace(lines[at]))
	if match == nil || strings.HasPrefix(match[0], "func TestMain(") {
		return "", 0
	}
	for length = at + 1; length < len(lines); length++ {
		line := lines[length]
		if depth(line) < depth(lines[0]) || depth(line) == depth(lines[0]) && !edits().closer.MatchString(strings.TrimSpace(line)) {
			break
		}
	}
	return match[len(match)-1], length
}

func identifiers(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,;{}()", r) })
}

// importsMore reports whether an import is the old one with further names.
func importsMore(old, now string) bool {
	has := identifiers(now)
	return edits().imports.MatchString(strings.TrimSpace(old)) && edits().imports.MatchString(strings.TrimSpace(now)) &&
		!slices.Contains(has, "as") && !slices.ContainsFunc(identifiers(old), func(name string) bool { return !slices.Contains(has, name) })
}

// reimports reports whether an import could give a new meaning to a name that the old tests use.
func reimports(line string, before []byte) bool {
	if _, names, ok := strings.Cut(line, " import "); ok {
		line = names
	}
	line, _, _ = strings.Cut(line, " from ")
	return slices.ContainsFunc(identifiers(line), func(name string) bool {
		name = path.Base(strings.ReplaceAll(name, "::", "/"))
		return name == "*" || !isOneOf(name, "import use as type") && strings.Contains(string(before), name)
	})
}
