package verify

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

var gateFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|/)(?:` +
		`(?:gnu)?makefile|[^/]+\.mk|\.?justfile|taskfile\.ya?ml|magefile\.go|turbo\.json|` +
		`conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|pyrightconfig\.json|` +
		`\.golangci\.\w+|staticcheck\.conf|\.?clippy\.toml|\.?rustfmt\.toml|nextest\.toml|\.cargo/config(?:\.toml)?|` +
		`(?:jest|vitest|vite|playwright|cypress|eslint|ava|karma|prettier)\.(?:config|conf|setup|workspace)\.\w+|` +
		`(?:setup[._-]?(?:tests?|jest|vitest)|(?:tests?|jest|vitest)[_-]setup)\.[cm]?[jt]sx?|babel\.config\.\w+|\.babelrc[^/]*|` +
		`\.(?:eslintrc|mocharc|nycrc|c8rc|prettierrc|oxlintrc)[^/]*|\.(?:eslint|prettier)ignore|biome\.jsonc?|tsconfig[^/]*\.json)$|` + ciFile().String())
})

// ciFile matches what defines checks that run elsewhere, and so has no effect on foreman's gates.
var ciFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|/)(?:` +
		`\.github/(?:workflows|actions)/.+|\.(?:circleci|buildkite|ci|husky|githooks)/.+|\.gitlab-ci\.ya?ml|\.travis\.yml|jenkinsfile|` +
		`azure-pipelines\.ya?ml|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml` +
		`)$`)
})

// definesGate reports whether a file is a runner's or a linter's config, or a script that a gate runs.
func definesGate(file string, gates []string) bool {
	return runsScript(gates, file) || gateFile().MatchString(file)
}

func runsScript(gates []string, file string) bool {
	for command := range strings.FieldsFuncSeq(strings.Join(gates, ";"), func(r rune) bool { return strings.ContainsRune("\n;&|()", r) }) {
		for word := range strings.FieldsSeq(command) {
			if word = strings.Trim(word, `"'`); isOneOf(word, "sh bash zsh node python python3") || strings.ContainsRune(word, '=') || strings.HasPrefix(word, "-") {
				continue
			}
			if path.Clean(word) == file && dialectOf(file) == nil { // a test is read line by line
				return true
			}
			break
		}
	}
	return false
}

// manifest tells the lines of a package manifest that define gates from the
// rest. A hunk shows only a little context, so where it does not show the
// enclosing table, every line counts that is not plainly about the package.
type manifest struct {
	opens   *regexp.Regexp // a line that opens a table, whose name is the group
	gates   *regexp.Regexp // the names of tables that define gates
	neutral *regexp.Regexp // a line that is plainly a dependency or a description
	closes  bool           // a table ends at a closing brace
}

var (
	nodeManifest = sync.OnceValue(func() *manifest {
		return &manifest{
			opens:   regexp.MustCompile(`^"(scripts|jest|mocha|ava|c8|nyc|eslintConfig|\w*[dD]ependencies|engines|exports|repository|bin|files|keywords)":\s*[{\[]`),
			gates:   regexp.MustCompile(`^(?:scripts|jest|mocha|ava|c8|nyc|eslintConfig)$`),
			neutral: regexp.MustCompile(`^[\]\[{},]*$|^"[^"]*",?$|^"[^"]*":\s*"(?:[~^<>=]*\d|\*"|latest"|(?:workspace|catalog|npm|file|link|github):|\./[^" ]*\.[cm]?[jt]s")|^"(?:name|version|description|license|author|homepage|private|type|main|module|types|packageManager)":`),
			closes:  true,
		}
	})
	tomlManifest = sync.OnceValue(func() *manifest {
		return &manifest{
			opens:   regexp.MustCompile(`^\[\[?([\w.:"' ()-]+)\]\]?$`),
			gates:   regexp.MustCompile(`pytest|ruff|mypy|pyright|pylint|flake8|coverage|tox|black|hatch\.envs|poe|lints|profile\.test|^(?:test|lib|workspace)$`),
			neutral: regexp.MustCompile(`^[\]\[{},]*$|^#|^"[\w.\[\],-]+\s*[<>=~!]=?\s*\d|^[\w-]+\s*=\s*(?:"[~^<>=]*\d|\{)|^(?:name|version|description|license|authors|readme|dependencies)\b`),
		}
	})
)

// cargoSwitch turns tests off from a table that is otherwise about the package.
var cargoSwitch = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:autotests|test|doctest|harness)\s*=\s*(?:true|false)`)
})

func manifestOf(file string) *manifest {
	switch path.Base(file) {
	case "package.json":
		return nodeManifest()
	case "pyproject.toml", "setup.cfg", "Cargo.toml":
		return tomlManifest()
	}
	return nil
}

// read takes a line and the table it is in, empty if unknown. It returns the
// table of the next line, and whether this one is part of a gate's definition.
func (m *manifest) read(line, table string) (next string, defines bool) {
	if open := m.opens.FindStringSubmatch(line); open != nil {
		defines = m.gates.MatchString(open[1])
		if m.closes && strings.ContainsAny(line, "}]") {
			return "", defines
		}
		return open[1], defines
	}
	switch {
	case line == "":
		return table, false
	case m.closes && (line[0] == '}' || line[0] == ']'):
		return "", false
	case cargoSwitch().MatchString(line):
		return table, true
	case table != "":
		return table, m.gates.MatchString(table)
	}
	return "", !m.neutral.MatchString(line)
}
