package verify

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const scriptExtensions = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"

// IsTest reports whether a path is a test or its data, by the naming
// conventions of Go, JavaScript, TypeScript, Python and Rust.
func IsTest(file string) bool {
	dirs := strings.Split(file, "/")
	name := dirs[len(dirs)-1]
	dirs = dirs[:len(dirs)-1]
	under := func(list string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return isOneOf(dir, list) })
	}
	if under("testdata __tests__ __snapshots__ __mocks__ __fixtures__") {
		return true
	}
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	var named bool
	switch {
	case ext == ".go": // a package named test is still code
		return strings.HasSuffix(stem, "_test")
	case ext == ".py":
		named = strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test") || isOneOf(stem, "test tests conftest")
	case ext == ".rs":
		named = strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, "_tests") || isOneOf(stem, "test tests")
	case isOneOf(ext, scriptExtensions):
		kind := stem[strings.LastIndexAny(stem, "._-")+1:]
		named = kind == "test" || isOneOf(path.Ext(stem), ".spec .cy .e2e .e2e-spec .test-d") || under("spec e2e cypress")
	}
	return named || ext == ".snap" || under("test tests")
}

// dialect is how one language declares tests, skips them and asserts.
type dialect struct {
	test, skip, assert *regexp.Regexp
	lead               *regexp.Regexp // a line that is read as one with the next
}

func lazyDialect(test, skip, assert, lead string) func() *dialect {
	return sync.OnceValue(func() *dialect {
		return &dialect{regexp.MustCompile(test), regexp.MustCompile(skip), regexp.MustCompile(assert), regexp.MustCompile(lead)}
	})
}

const noLead = `^$`

// The patterns see a line without its indentation. What test matches, or its group, names
// the test. In Go an assertion takes in the if that guards it, and a table's row is one.
var (
	goTests = lazyDialect(
		`^func (?:\([^)]*\) )?(?:Test|Fuzz|Example)\w*\(|^\w+\.Run\("[^"]*"`,
		`\.Skip(?:f|Now)?\(|^//go:build\b|^// \+build\b`,
		`\b(?:t|tb|b|f|rt)\.(?:Errorf?|Fatalf?|Fail|FailNow)\(|\b(?:assert|require|qt|is)\.[A-Z]\w*\(|\bExpect\(|^// Output:|^\{.*\},$`,
		`^(?:\} else )?if .*\{$|(?:&&|\|\|)$`)
	scriptTests = lazyDialect(
		`^(?:await )?(?:it|test|describe|t\.test|Deno\.test)(?:\.(?:each|concurrent|serial))?\((?:'[^']*'|"[^"]*"|`+"`[^`]*`)?",
		`\b(?:it|test|describe|suite|context|t|this)(?:\.\w+)?\.(?:skip|skipIf|only|todo|fixme|failing|fails)\b|^(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:skip|todo|only):\s*(?:true|['"])`,
		`\b(?:expect|assert)(?:\.\w+)*\(|\.should\b|\bt\.(?:is|not|true|false|ok|equal|deepEqual|throws\w*)\(`, noLead)
	pythonTests = lazyDialect(
		`^(?:async )?def test\w*\(|^class \w+\(.*TestCase\b|^class Test\w*`,
		`\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|^@(?:unittest\.)?(?:skip\w*|expectedFailure)\b|\.skipTest\(|\bSkipTest\b|^__test__\s*=\s*False`,
		`^assert\b|\bassert\w+\(|\bpytest\.(?:raises|warns|fail)\(|\bself\.fail\(`, noLead)
	rustTests = lazyDialect(
		`#\[(?:(?:\w+::)?(?:test|rstest)\b|cfg\(test\)).*?\b((?:fn|mod) \w+)`,
		`^#\[(?:ignore|should_panic)\b|^#\[cfg_attr\(.*\bignore\b|^#!?\[cfg\(any\(\)\)\]`,
		`\bassert\w*!`, `^#\[.*\]$`)
)

// dialectOf returns how to read a file for tests, or nil if it holds none.
func dialectOf(file string) *dialect {
	switch ext := path.Ext(file); {
	case ext == ".rs": // its tests live beside the code
		return rustTests()
	case !IsTest(file):
	case ext == ".go":
		return goTests()
	case ext == ".py":
		return pythonTests()
	case isOneOf(ext, scriptExtensions):
		return scriptTests()
	}
	return nil
}
