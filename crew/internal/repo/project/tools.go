package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// tool is a program that is known to check code. Its lists are words with spaces between.
type tool struct {
	name      string // its first words
	aliases   string // other commands that check the same, with commas between
	language  language
	separate  bool   // the language's own tools and the project's setup do not bring it
	recursive bool   // run at the root, it also checks the packages beneath
	implies   string // the tools whose work it does too, with commas between
	widens    string // flags that make it check something else, or more
	narrows   string // flags that make it check less
	gateFlags string // added in a gate, to keep it from changing files or reading the environment's
}

type language int

const (
	anyLanguage language = iota
	goLanguage
	nodeLanguage
	rustLanguage
	pythonLanguage
	javaLanguage
)

const (
	cargoWidens = "--features -F --all-features --no-default-features --workspace --all --all-targets --manifest-path --target"
	jsConfig    = "-c --config --typecheck"
	jsNarrows   = "-t --testNamePattern --shard --project --changed --grep -g bench"
)

var tools = []tool{
	{name: "go test", aliases: "richgo test, gotestsum", language: goLanguage, implies: "go build", widens: "-race -tags -fuzz", narrows: "-run -skip -short"},
	{name: "go vet", language: goLanguage, widens: "-tags"},
	{name: "go build", language: goLanguage, widens: "-tags"},
	{name: "gofmt", aliases: "gofumpt, goimports", language: goLanguage, separate: true},
	{name: "golangci-lint", language: goLanguage, separate: true},
	{name: "staticcheck", language: goLanguage, separate: true},
	{name: "govulncheck", language: goLanguage, separate: true},

	{name: "cargo test", aliases: "cargo nextest", language: rustLanguage, implies: "cargo build, cargo check", widens: cargoWidens, narrows: "-p --package --lib --doc --test --no-run"},
	{name: "cargo clippy", language: rustLanguage, implies: "cargo check", widens: cargoWidens, narrows: "-p --package"},
	{name: "cargo build", language: rustLanguage, implies: "cargo check", widens: cargoWidens, narrows: "-p --package"},
	{name: "cargo check", language: rustLanguage, widens: cargoWidens, narrows: "-p --package"},
	{name: "cargo doc", language: rustLanguage},
	{name: "cargo fmt", language: rustLanguage},
	{name: "cargo docs-rs", language: rustLanguage, separate: true},
	{name: "cargo machete", aliases: "cargo udeps", language: rustLanguage, separate: true},
	{name: "cargo deny", language: rustLanguage, separate: true},
	{name: "cargo audit", language: rustLanguage, separate: true},

	{name: "vitest", language: nodeLanguage, recursive: true, widens: jsConfig, narrows: jsNarrows},
	{name: "jest", language: nodeLanguage, recursive: true, widens: jsConfig, narrows: jsNarrows},
	{name: "mocha", language: nodeLanguage, narrows: jsNarrows},
	{name: "ava", language: nodeLanguage},
	{name: "node --test", language: nodeLanguage},
	{name: "bun test", language: nodeLanguage},
	{name: "tsc", aliases: "vue-tsc, tsgo", language: nodeLanguage, widens: "-p --project"},
	{name: "eslint", language: nodeLanguage, recursive: true},
	{name: "prettier", language: nodeLanguage, recursive: true},
	{name: "biome", language: nodeLanguage, recursive: true},
	{name: "oxlint", language: nodeLanguage, recursive: true},
	{name: "xo", language: nodeLanguage},
	{name: "knip", language: nodeLanguage},

	{name: "pytest", aliases: "py.test", language: pythonLanguage, implies: "unittest", widens: "--doctest-modules", narrows: "-k -m --ignore --deselect"},
	{name: "unittest", language: pythonLanguage},
	{name: "mypy", language: pythonLanguage, widens: "--strict"},
	{name: "pyright", language: pythonLanguage, widens: "--verifytypes"},
	{name: "ruff check", language: pythonLanguage, gateFlags: "--no-fix"},
	{name: "ruff format", language: pythonLanguage},
	{name: "black", language: pythonLanguage},
	{name: "isort", language: pythonLanguage},
	{name: "flake8", language: pythonLanguage, gateFlags: "--extend-exclude=.venv"},
	{name: "pylint", language: pythonLanguage},
	{name: "zizmor", separate: true},
	{name: "shellcheck", separate: true},
	{name: "actionlint", separate: true},
	{name: "codespell", aliases: "typos", separate: true},
	{name: "yamllint", separate: true},
	{name: "hadolint", separate: true},
	{name: "bats", separate: true},
	{name: "pre-commit run", aliases: "prek run", separate: true},

	{name: "mvn", aliases: "mvnw", language: javaLanguage, widens: "-P --activate-profiles -f", narrows: "-pl --projects -DskipTests -Dmaven.test.skip -Dtest"},
	{name: "gradle", aliases: "gradlew", language: javaLanguage, widens: "-p", narrows: "-x --tests"},
}

// javaGoals lists the goals of Maven and the tasks of Gradle that others include.
var javaGoals = map[string]string{
	"install": "verify package test compile", "verify": "package test compile", "package": "test compile", "test": "compile",
	"build": "check test assemble", "check": "test",
}

func toolOf(c call) (tool, bool) {
	words := slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return strings.HasPrefix(word, "+") }) // cargo +nightly
	for _, t := range tools {
		if words.is(t.name) || t.aliases != "" && words.is(t.aliases) {
			return t, !words.has("--version", "--help", "-version")
		}
	}
	return tool{}, false
}

// isCheck reports whether a resolved call can fail because of the code.
func (c call) isCheck() bool {
	// This is how CI checks that a generator or a formatter has changed nothing.
	if c.words.is("git diff") && c.words.has("--exit-code") {
		return !c.optional
	}
	if c.optional || c.words.isTrivial() || c.words.publishes() {
		return false
	}
	if _, known := toolOf(c); known {
		return true
	}
	namedLikeOne := c.named || c.words.has("-check", "--check", "-diff") || c.words.is("ctest") ||
		slices.ContainsFunc(c.words.operands(), func(word string) bool { return checkName().MatchString(path.Base(word)) })
	return namedLikeOne && !c.words.installs() && !c.words.rewrites() && !c.words.is("sudo, curl, wget")
}

// uncovered returns the checks among wanted that none of the gates' programs performs.
func (c checkout) uncovered(wanted, gates []call) []call {
	return slices.DeleteFunc(slices.Clone(wanted), func(w call) bool {
		return !w.isCheck() || slices.ContainsFunc(gates, func(g call) bool { return !g.optional && c.covers(g, w) })
	})
}

// covers reports whether gate checks at least what wanted does. Flags that only change the output do not count.
func (c checkout) covers(gate, wanted call) bool {
	if gate.dir == wanted.dir && slices.Equal(gate.words, wanted.words) {
		return true
	}
	g, gateKnown := toolOf(gate)
	w, wantedKnown := toolOf(wanted)
	if !gateKnown || !wantedKnown || g.name != w.name && !slices.Contains(strings.Split(g.implies, ", "), w.name) {
		return false
	}
	if !subset(flags(wanted, w.widens), flags(gate, w.widens)) || !subset(flags(gate, g.narrows), flags(wanted, g.narrows)) {
		return false
	}
	if gate.dir != wanted.dir && !g.recursive {
		return false
	}
	if g.language == javaLanguage {
		options := strings.Fields(g.widens + " " + g.narrows)
		goals := []string{"clean"}
		for _, goal := range gate.words[1:].operands(options...) {
			goals = append(append(goals, goal), strings.Fields(javaGoals[goal])...)
		}
		return subset(wanted.words[1:].operands(options...), goals)
	}
	return !slices.ContainsFunc(c.paths(wanted, w), func(name string) bool {
		return !slices.ContainsFunc(c.paths(gate, g), func(scope string) bool {
			dir, whole := strings.CutSuffix(scope, "...")
			return name == scope || whole && strings.HasPrefix(name, dir)
		})
	})
}

// flags returns those of the listed flags that a call has, each with its value.
func flags(each call, list string) (found []string) {
	for flag := range strings.FieldsSeq(list) {
		for _, value := range each.words.values(flag) {
			if slices.Contains(switches, flag) {
				value = ""
			}
			if flag == "--all" {
				flag = "--workspace"
			}
			found = append(found, flag+"="+value)
		}
	}
	return found
}

// paths returns what a call is told to check, from the root. As in Go, "dir/..." is all beneath dir.
func (c checkout) paths(each call, t tool) (paths []string) {
	options := strings.Fields(t.widens + " " + t.narrows + " --require -r --cov --config -c --rcfile --config-file -s")
	options = slices.DeleteFunc(options, func(flag string) bool { return slices.Contains(switches, flag) })
	for _, word := range each.words[1:].operands(options...) {
		name := within(each.dir, word)
		info, err := fs.Stat(c.files, name)
		switch {
		case err == nil && info.IsDir() && t.language != goLanguage:
			paths = append(paths, path.Join(name, "..."))
		case err == nil, strings.HasSuffix(word, "..."), strings.Contains(word, "*"):
			paths = append(paths, name)
		}
	}
	switch {
	case len(paths) > 0:
		return paths
	case t.language == goLanguage && !t.separate:
		return []string{each.dir}
	}
	return []string{path.Join(each.dir, "...")}
}

// switches are the flags in tools that take no value.
var switches = strings.Fields(`-race -short --workspace --all --all-features --all-targets --no-default-features --lib --doc --no-run
	--typecheck --changed --doctest-modules --strict -DskipTests -Dmaven.test.skip`)

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
}
