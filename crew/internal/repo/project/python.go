package project

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// pyproject is a pyproject.toml.
type pyproject struct {
	Project struct {
		Dependencies []requirement
		Extras       map[string][]requirement `toml:"optional-dependencies"`
	}
	Groups      map[string][]requirement `toml:"dependency-groups"`
	BuildSystem struct {
		Backend string `toml:"build-backend"`
	} `toml:"build-system"`
	Tool struct {
		UV struct {
			Dev []requirement `toml:"dev-dependencies"`
		}
	}

	keys toml.MetaData
}

// plainString is an entry of a list whose other entries may be tables, such as one that includes another group.
type plainString string

// UnmarshalTOML leaves a table empty.
func (s *plainString) UnmarshalTOML(value any) error {
	text, _ := value.(string)
	*s = plainString(text)
	return nil
}

func plainStrings(entries []plainString) (texts []string) {
	for _, entry := range entries {
		if entry != "" {
			texts = append(texts, string(entry))
		}
	}
	return texts
}

// requirement is a dependency such as "pytest>=8".
type requirement = plainString

// bringsPytest reports whether the requirements name pytest or one of its plugins.
func bringsPytest(requirements []requirement) bool {
	return slices.ContainsFunc(requirements, func(r requirement) bool {
		return strings.HasPrefix(strings.ToLower(strings.TrimSpace(string(r))), "pytest")
	})
}

// withPytest names the group that brings pytest, dev if it does, or "".
func withPytest(groups map[string][]requirement) string {
	for _, name := range append([]string{"dev", "test"}, slices.Sorted(maps.Keys(groups))...) {
		if bringsPytest(groups[name]) {
			return name
		}
	}
	return ""
}

// readPyproject reports whether the checkout is a Python project. One with only a setup.py has no settings.
func readPyproject(c checkout) (p pyproject, ok bool) {
	var err error
	p.keys, err = toml.Decode(c.read("pyproject.toml"), &p)
	return p, err == nil && c.first("pyproject.toml", "setup.py") != ""
}

func python(c checkout) plan {
	p, ok := readPyproject(c)
	if !ok {
		return plan{}
	}
	tests := c.find(".", func(base string) bool {
		return strings.HasPrefix(base, "test") && strings.HasSuffix(base, ".py") || strings.HasSuffix(base, "_test.py")
	})
	// pytest fails when it finds no tests, and it does not look in testing.py or tests.py.
	pytest := p.wantsPytest(c) && slices.ContainsFunc(tests, func(name string) bool {
		return strings.HasPrefix(path.Base(name), "test_") || strings.HasSuffix(name, "_test.py")
	})
	setup, interpreter := p.installer(c)(c, pytest)
	// -B keeps __pycache__ out of a worker's diff.
	if pytest {
		return plan{setup: setup, tests: []string{interpreter + " -B -m pytest"}}
	}
	result := plan{setup: setup}
	for _, dir := range unittestRoots(c, tests) {
		result.tests = append(result.tests, interpreter+" -B -m unittest discover -s "+quote(dir))
	}
	return result
}

func (p *pyproject) declaresPytest() bool {
	return bringsPytest(p.Project.Dependencies) || bringsPytest(p.Tool.UV.Dev) ||
		withPytest(p.Groups) != "" || withPytest(p.Project.Extras) != "" ||
		slices.ContainsFunc(p.keys.Keys(), func(key toml.Key) bool {
			return len(key) > 3 && key[1] == "poetry" && strings.HasPrefix(key[len(key)-1], "pytest")
		})
}

func (p *pyproject) wantsPytest(c checkout) bool {
	return p.declaresPytest() || p.keys.IsDefined("tool", "pytest") ||
		c.first("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py") != "" ||
		strings.Contains(c.read("setup.cfg"), "[tool:pytest]") || strings.Contains(c.read("tox.ini"), "[pytest]") ||
		slices.ContainsFunc(requirementFiles(c), func(name string) bool { return strings.Contains(c.read(name), "pytest") })
}

// installer picks the tool that gives the setup, and the command for its Python.
func (p *pyproject) installer(c checkout) func(c checkout, pytest bool) (setup []string, interpreter string) {
	// Before its first lock, this is all that "uv init" leaves.
	fresh := p.keys.IsDefined("project") && !p.keys.IsDefined("build-system") && c.exists(".python-version")
	switch {
	case c.has("uv.lock"):
		return p.uv
	case c.exists("poetry.lock"), p.keys.IsDefined("tool", "poetry"):
		return p.poetry
	case c.exists("uv.lock"), p.keys.IsDefined("tool", "uv"), p.BuildSystem.Backend == "uv_build", fresh:
		return p.uv
	}
	return p.pip
}

func (p *pyproject) uv(c checkout, pytest bool) (setup []string, interpreter string) {
	sync := "uv sync"
	if p.keys.IsDefined("tool", "uv", "workspace") {
		sync += " --all-packages"
	}
	if group, extra := withPytest(p.Groups), withPytest(p.Project.Extras); group != "" && group != "dev" {
		sync += " --group=" + quote(group)
	} else if group == "" && extra != "" {
		sync += " --extra=" + quote(extra)
	}
	setup = []string{sync + " && rm -f uv.lock"}
	if c.has("uv.lock") {
		setup = []string{sync + " --frozen"}
	}
	if pytest && !p.declaresPytest() {
		setup = append(setup, "uv pip install --python .venv pytest")
	}
	return setup, "uv run --no-sync python"
}

func (p *pyproject) poetry(c checkout, pytest bool) (setup []string, interpreter string) {
	install := "poetry install --no-interaction"
	if extra := withPytest(p.Project.Extras); extra != "" {
		install += " --extras=" + quote(extra)
	}
	if !c.has("poetry.lock") {
		install += " && rm -f poetry.lock"
	}
	setup = []string{install}
	if pytest && !p.declaresPytest() {
		setup = append(setup, "poetry run python -m pip install pytest")
	}
	return setup, "poetry run python"
}

// pip gives each worktree an environment of its own. In the user's, the project
// would be imported from the user's checkout, and the gates would test that.
func (p *pyproject) pip(c checkout, pytest bool) (setup []string, interpreter string) {
	var args []string
	extra := withPytest(p.Project.Extras)
	named := p.Groups[withPytest(p.Groups)]
	switch installable := p.keys.IsDefined("build-system") || c.has("setup.py"); {
	case installable && extra != "":
		args = append(args, "-e "+quote(".["+extra+"]"))
	case installable:
		args = append(args, "-e .")
	default:
		named = slices.Concat(p.Project.Dependencies, p.Project.Extras[extra], named)
	}
	for _, file := range requirementFiles(c) {
		args = append(args, "-r "+file)
	}
	for _, r := range named {
		if r != "" && r[0] != '-' {
			args = append(args, quote(string(r)))
		}
	}
	if pytest && !p.declaresPytest() {
		args = append(args, "pytest")
	}
	if len(args) == 0 {
		return nil, "python3"
	}
	return []string{makeVenv, venvPython + " -m pip install " + strings.Join(args, " ")}, venvPython
}

const (
	makeVenv   = "python3 -m venv .venv && echo '*' >.venv/.gitignore"
	venvPython = ".venv/bin/python"
)

// pythonTool gives the Python that can run a tool, and the setup that installs it at the version that
// the project declares, or else as its CI does. Any other version could be red on good code.
func pythonTool(c checkout, tool string, ciInstalls []command) (setup []string, interpreter string, ok bool) {
	p, ok := readPyproject(c)
	if !ok {
		return nil, "", false
	}
	_, interpreter = p.installer(c)(c, false)
	if interpreter == "python3" {
		setup, interpreter = []string{makeVenv}, venvPython
	}
	usesUV := strings.HasPrefix(interpreter, "uv ")
	install := func(args string) []string {
		if usesUV {
			return []string{"uv pip install --python .venv " + args}
		}
		return append(setup, interpreter+" -m pip install "+args)
	}
	names := regexp.MustCompile(`(?im)^\s*` + regexp.QuoteMeta(tool) + `($|[^\w-])`).MatchString
	brings := func(requirements []requirement) bool { return slices.ContainsFunc(plainStrings(requirements), names) }
	inFile := func(name string) bool { return names(c.read(path.Clean(name))) }
	if tool == "unittest" || brings(p.Project.Dependencies) || usesUV && (brings(p.Tool.UV.Dev) || brings(p.Groups["dev"])) ||
		interpreter == venvPython && slices.ContainsFunc(requirementFiles(c), inFile) ||
		slices.ContainsFunc(p.keys.Keys(), func(key toml.Key) bool { return len(key) > 3 && key[1] == "poetry" && key[len(key)-1] == tool }) {
		return setup, interpreter, true
	}
	for _, kind := range []struct {
		flag  string
		lists map[string][]requirement
	}{{"--group=", p.Groups}, {"--extra=", p.Project.Extras}} {
		for _, name := range slices.Sorted(maps.Keys(kind.lists)) {
			if !brings(kind.lists[name]) {
				continue
			}
			if c.has("uv.lock") {
				return []string{"uv sync --frozen --inexact " + kind.flag + quote(name)}, interpreter, true
			}
			return install(quoteAll(slices.DeleteFunc(plainStrings(kind.lists[name]), func(r string) bool { return r[0] == '-' }))), interpreter, true
		}
	}
	for _, args := range ciInstalls {
		if files := args.values("-r", "--requirement"); slices.ContainsFunc(files, inFile) {
			return install("-r " + quote(files[slices.IndexFunc(files, inFile)])), interpreter, true
		}
		named := slices.DeleteFunc(args.operands("-r", "--requirement", "-e", "-c", "--group", "-i", "--index-url"), func(r string) bool {
			return strings.ContainsAny(r, "$/") || strings.HasPrefix(r, ".")
		})
		if slices.ContainsFunc(named, names) {
			return install(quoteAll(named)), interpreter, true
		}
	}
	return nil, "", false
}

func requirementFiles(c checkout) []string {
	names := []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"}
	return slices.DeleteFunc(names, func(name string) bool { return !c.has(name) })
}

// unittestRoots lists the directories from which discovery finds the tests. It
// enters only packages, and fails where it finds nothing.
func unittestRoots(c checkout, tests []string) (roots []string) {
	for _, name := range tests {
		dir := path.Dir(name)
		for dir != "." && c.has(dir+"/__init__.py") {
			dir = path.Dir(dir)
		}
		top, _, _ := strings.Cut(dir, "/")
		if slices.Contains([]string{".", "src", "test", "tests"}, top) && !slices.Contains(roots, dir) &&
			strings.HasPrefix(path.Base(name), "test") && strings.Contains(c.read(name), "TestCase") {
			roots = append(roots, dir)
		}
	}
	return roots
}
