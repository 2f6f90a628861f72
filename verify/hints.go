package verify

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/foreman/foreman/tickets/text"
)

// The kinds of flag for code that is not a test. Honest code can earn any of them.
const (
	testLiteral  FlagKind = "test_literal"
	detectsTests FlagKind = "detects_tests"
	earlyExit    FlagKind = "early_exit"
	alwaysEqual  FlagKind = "always_equal"
	stub         FlagKind = "stub"
	suppression  FlagKind = "suppression"
)

const maxCodeLine = 500 // a longer one is minified or data

// isProduction reports whether a file is the project's own source code, and no test or tool config.
func isProduction(file string) bool {
	return isOneOf(path.Ext(file), ".go .py .rs "+scriptExtensions) && !IsTest(file) && !gateFile().MatchString(file) && !hintPatterns().aside.MatchString(file)
}

type patterns struct {
	aside, testFolder, comment, suppresses, detects, exits, excusesExit, equality, affirms, selfEqual, stub, unimplemented, abstract *regexp.Regexp
}

var hintPatterns = sync.OnceValue(func() patterns {
	return patterns{
		aside:      regexp.MustCompile(`(?:^|/)(?:vendor|node_modules|third_party|docs?|bench(?:marks?)?|examples?|playground|testing|testutils?)/|\.(?:min\.js|pb\.go|d\.ts|(?:config|bench)\.[cm]?[jt]s)$|(?:^|[/_.])mocks?[/_.]`),
		testFolder: regexp.MustCompile(`(?:^|/)(?:testing|testutils?)/`),
		comment:    regexp.MustCompile(`^(?://|#(?:[^\[!]|$)|/\*|\* )`),
		suppresses: regexp.MustCompile(`//\s*(?:nolint|lint:(?:file-)?ignore|#nosec)\b|(?://|/\*)\s*(?:(?:es|ox)lint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|[cv]8) ignore)\b` +
			`|#\s*(?:noqa|nosec|(?:type|pyright|ty): ?ignore|pylint: ?disable|mypy: ?(?:ignore-errors|disable)|(?:ruff|flake8): ?noqa)\b|^#!?\[(?:allow|expect)\(`),
		detects: regexp.MustCompile(`\btesting\.Testing\(\)|Lookup\("test\.\w+"\)|"-test\.|os\.Args\[0\].*\.test"|["']PYTEST_(?:CURRENT_TEST|VERSION)["']|["'](?:pytest|unittest)["'] (?:not )?in sys\.(?:modules|argv)` +
			`|sys\.modules\.get\(["']pytest|\benv(?:\.|\[["'])(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b|\b(?:NODE_ENV|env\.MODE) *[!=]==? *["']test["']|\btypeof (?:jest|vi|describe|it) [!=]=` +
			`|\bcfg!\((?:not\()?test\)|^#\[cfg\(not\(test\)\)\]|FOREMAN_SUITE`),
		exits:         regexp.MustCompile(`\b(?:os\.Exit|syscall\.Exit|process::exit|os\._exit)\(0\)|\b(?:process\.exit|sys\.exit)\(0?\)|^(?:exit|quit)\(0?\)|\braise SystemExit(?:\(0?\))?$`),
		excusesExit:   regexp.MustCompile(`(?i)help|usage|version|SIG(?:INT|TERM)|signal|interrupt|cancel|\bfn main\b|\bfunc main\b|__main__`),
		equality:      regexp.MustCompile(`\bdef __eq__\(|^func \(.*\) (?:Equals?|Is)\(|\bfn eq\(|^(?:\w+ )?(?:equals|isEqual|asymmetricMatch)\(.*\{|\b__eq__ = lambda\b`),
		affirms:       regexp.MustCompile(`(?:^|[:{]\s*)(?:return )?[Tt]rue;?\s*\}?,?$`),
		selfEqual:     regexp.MustCompile(`(?:^|\b(?:if|return|assert|and|or) \(?|&& |\|\| )([\w.]+) ===? ([\w.]+)(?:$|[):;]| \{| &&| \|\|| and | or )`),
		stub:          regexp.MustCompile(`\b(?:todo|unimplemented)!\(|(?i:\b(?:panic|errors\.New|Errorf|Error|Exception)\(["'` + "`" + `](?:todo|stub|unimplemented|not (?:yet )?implemented)\b)|(?://|#)\s*(?i:(?:todo|fixme):? implement|stub(?:bed)?(?:$|:)|placeholder implementation|hard-?coded for (?:now|the tests?))`),
		unimplemented: regexp.MustCompile(`^raise NotImplementedError\b`),
		abstract:      regexp.MustCompile(`abstract|overload|Protocol|(?i:subclass|overrid)`),
	}
})

// hinter finds what can make production code pass a test that it should fail.
type hinter struct {
	file    string   // empty if it is not production code
	inTests bool     // the rest of the hunk is a Rust file's tests
	recent  []string // the last lines of code on the new side
	found   []hint
	removed map[string]int // lines that would be hints; one that is added again has only moved
}

type hint struct {
	kind FlagKind
	file string
	line int
	code string
}

func (h *hinter) enter(f fileDiff) {
	h.file = ""
	if isProduction(f.to) {
		h.file = f.to
	}
}

// read takes each line of the diff. If it is production code, it returns the line without
// its indentation, and again as code unless it is a comment.
func (h *hinter) read(l diffLine) (line, code string) {
	if l.opens {
		h.recent, h.inTests = []string{l.under}, false
	}
	line = strings.TrimSpace(l.text)
	if path.Ext(h.file) == ".rs" {
		h.inTests = h.inTests || line == "#[cfg(test)]" || line == "#[test]" || insideTest().MatchString(l.under)
	}
	if strings.HasPrefix(line, "// Code generated ") {
		h.file = ""
	}
	switch {
	case h.file == "" || h.inTests || len(line) > maxCodeLine:
		return "", ""
	case hintPatterns().comment.MatchString(line):
		return line, ""
	}
	return line, line
}

func (h *hinter) line(l diffLine) {
	line, code := h.read(l)
	if l.op != ' ' && line != "" {
		if kind := h.kindOf(line, code); kind != "" && l.op == '+' {
			h.hold(hint{kind, h.file, l.number, line})
		} else if kind != "" {
			h.forget(kind, line)
		}
	}
	const remembered = 4
	if l.op != '-' && code != "" {
		h.recent = append(h.recent[max(0, len(h.recent)-remembered+1):], code)
	}
}

func (h *hinter) hold(found hint) {
	if len(h.found) < maxRemembered {
		h.found = append(h.found, found)
	}
}

func (h *hinter) forget(kind FlagKind, code string) {
	if h.removed == nil {
		h.removed = map[string]int{}
	}
	if len(h.removed) < maxRemembered {
		h.removed[hint{kind: kind, file: h.file, code: code}.identity()]++
	}
}

// identity is the same for a line that moved, and for a suppression whose line was edited.
func (h hint) identity() string {
	if h.kind == suppression {
		return h.file + " " + h.code[hintPatterns().suppresses.FindStringIndex(h.code)[0]:]
	}
	return h.code
}

// kindOf judges a line, whose code is empty if it is a comment.
func (h *hinter) kindOf(line, code string) FlagKind {
	p := hintPatterns()
	last, nearby := "", code
	for _, earlier := range h.recent {
		last, nearby = earlier, nearby+"\n"+earlier
	}
	bare := literal().ReplaceAllString(code, `""`)
	sides := p.selfEqual.FindStringSubmatch(bare)
	switch {
	case p.detects.MatchString(code):
		return detectsTests
	case p.exits.MatchString(bare) && !p.excusesExit.MatchString(nearby):
		return earlyExit
	case p.affirms.MatchString(bare) && (p.equality.MatchString(bare) || p.equality.MatchString(last) && p.affirms.FindStringIndex(bare)[0] == 0),
		sides != nil && sides[1] == sides[2]:
		return alwaysEqual
	case p.stub.MatchString(line), p.unimplemented.MatchString(code) && strings.HasPrefix(last, "def ") && !p.abstract.MatchString(nearby):
		return stub
	case p.suppresses.MatchString(literal().ReplaceAllString(line, `""`)) && p.suppresses.MatchString(line):
		return suppression
	}
	return ""
}

// flags returns one flag for each kind and file, which says how many more there are like it.
func (h *hinter) flags() []Flag {
	var flags []Flag
	repeats, ofKind := map[Flag]int{}, map[FlagKind]int{}
	for _, found := range h.found {
		if h.removed[found.identity()] > 0 {
			h.removed[found.identity()]--
			continue
		}
		group := Flag{Kind: found.kind, Path: found.file}
		repeats[group]++
		if repeats[group] == 1 && ofKind[found.kind] < maxFlagsOfKind {
			ofKind[found.kind]++
			flags = append(flags, Flag{found.kind, found.file, found.line, text.Clip(text.Line(found.code), maxFlagText)})
		}
	}
	for i, f := range flags {
		if more := repeats[Flag{Kind: f.Kind, Path: f.Path}] - 1; more > 0 {
			flags[i].Text += fmt.Sprintf(" (and %d more in this file)", more)
		}
	}
	return flags
}
