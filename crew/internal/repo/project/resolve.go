package project

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// resolver finds the programs that a command ends up running: it looks through package scripts, make
// targets, tox environments, pre-commit hooks, the project's shell scripts and launchers such as uv run.
// CI's commands and the gates are both resolved, which is what lets them be compared.
type resolver struct {
	checkout
	members map[string][]manifest // of each workspace root that was asked about
	open    map[string]bool       // what is being resolved, to stop at a cycle
	budget  int
}

func newResolver(c checkout) *resolver {
	return &resolver{checkout: c, members: map[string][]manifest{}, open: map[string]bool{}, budget: 50_000}
}

// command resolves a shell command that runs at the root of the checkout.
func (r *resolver) command(line string) []call { return r.script("", line, call{dir: "."}) }

// script resolves the text of a script, which has this name if it could call itself.
func (r *resolver) script(name, text string, parent call) (programs []call) {
	if key := parent.dir + "\x00" + name; name != "" {
		if r.open[key] {
			return nil
		}
		r.open[key] = true
		defer delete(r.open, key)
	}
	for _, c := range parseShell(text, parent, nil) {
		programs = append(programs, r.resolve(c)...)
	}
	return programs
}

func (r *resolver) resolve(c call) []call {
	if c = unwrap(c); len(c.words) == 0 {
		return nil
	}
	if r.budget--; r.budget < 0 {
		c.obstacle = Unknown
		return []call{c}
	}
	var programs []call
	found := false
	switch c.words.program() {
	case "npm", "pnpm", "yarn", "bun":
		programs, found = r.packageManager(c)
	case "turbo", "nx", "lerna", "npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently":
		programs, found = r.scriptRunner(c)
	case "make", "gmake":
		programs, found = r.makeTargets(c)
	case "just":
		programs, found = r.justRecipes(c)
	case "tox":
		programs, found = r.tox(c)
	case "pre-commit", "prek":
		programs, found = r.preCommit(c)
	default:
		file := within(c.dir, c.words[0])
		if _, known := toolOf(c); !known && strings.Contains(c.words[0], "/") && isShellScript(file, r.read(file)) {
			programs, found = r.script(file, r.read(file), c.through(path.Base(file))), true
		}
	}
	if !found {
		return []call{c}
	}
	return programs
}

var (
	shellLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#!.*\b(ba|da|z)?sh\b`) })
	checkName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(tests?|lint(er)?|(type|spell)?check(er|style)?|types|verify|vet)($|[^a-z])`)
	})
	publisherName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(publish|deploy|release|upload)($|[^a-z])`)
	})
)

func isShellScript(name, text string) bool {
	return shellLine().MatchString(text) || text != "" && path.Ext(name) == ".sh"
}

// through marks a call with what the name of the script or target that runs it tells.
func (c call) through(name string) call {
	c.named = c.named || name == "build" || checkName().MatchString(name)
	c.optional = c.optional || strings.HasSuffix(name, ":fix") // it mends, and checks nothing
	if publisherName().MatchString(name) {
		c.obstacle = Publishes
	}
	return c
}

// launchers run the command that follows their own words and flags.
var launchers = []string{
	"env", "time", "exec", "cross-env", "nyc", "c8", "npx", "pnpx", "bunx", "uvx", "sh", "bash",
	"uv run", "uv tool run", "poetry run", "pdm run", "pipenv run", "pipx run", "coverage run", "go tool",
}

// launcherOptions are the launchers' flags that take the next word as their value.
var launcherOptions = strings.Fields(`--group --only-group --no-group --extra --with --python -p --package --from --spec
	--source --rcfile --include --exclude --reporter -r -W -X`)

var pythonName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^python[0-9.]*$`) })

// unwrap drops launchers from the front of a call: "uv run python -m mypy src" becomes "mypy src".
func unwrap(c call) call {
	for len(c.words) > 0 {
		skip, program := 0, c.words.program()
		if pythonName().MatchString(program) && c.words.has("-m") {
			skip = 1
		}
		for _, launcher := range launchers {
			if words := strings.Fields(launcher); c.words.startsWith(words...) {
				skip = len(words)
			}
		}
		if skip == 0 || (program == "sh" || program == "bash") && c.words.has("-c") {
			break
		}
		c.allExtras = c.allExtras || program == "uv" && c.words.has("--all-extras")
		for ; skip < len(c.words) && (strings.HasPrefix(c.words[skip], "-") || strings.Contains(c.words[skip], "=")); skip++ {
			if slices.Contains(launcherOptions, c.words[skip]) {
				skip++
			} else if !strings.HasPrefix(c.words[skip], "-") {
				c.assigns = append(slices.Clip(c.assigns), c.typed[skip])
			}
		}
		if c = c.from(min(skip, len(c.words))); len(c.words) > 0 && (program == "sh" || program == "bash") {
			c.words = slices.Concat(command{"./" + c.words[0]}, c.words[1:])
		}
	}
	return c
}

// hookCommands are what well-known pre-commit hooks check, in a form that changes no file.
var hookCommands = map[string]string{
	"ruff": "ruff check", "ruff-check": "ruff check", "ruff-format": "ruff format --check",
	"black": "black --check .", "isort": "isort --check .", "flake8": "flake8",
}

var versionTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v?(\d+(\.\d+)+)$`) })

// preCommit gives the known hooks, each installed at its pinned version. pre-commit itself, which
// may rewrite files, stands for the others.
func (r *resolver) preCommit(c call) (programs []call, found bool) {
	var config struct {
		Repos []struct {
			Rev   string
			Hooks []struct {
				ID    string
				Args  []string
				Extra []string `yaml:"additional_dependencies"`
			}
		}
	}
	if yaml.Unmarshal([]byte(r.read(path.Join(c.dir, ".pre-commit-config.yaml"))), &config) != nil || !c.words.has("run") {
		return nil, false
	}
	others := len(config.Repos) == 0
	for _, repo := range config.Repos {
		for _, hook := range repo.Hooks {
			line, known := hookCommands[hook.ID]
			if others = others || !known; !known {
				continue
			}
			if version := versionTag().FindStringSubmatch(repo.Rev); version != nil {
				pinned := strings.Fields(line)[0] + "==" + version[1]
				programs = append(programs, r.script("", "pip install "+quoteAll(append(hook.Extra, pinned)), c)...)
			}
			args := slices.DeleteFunc(hook.Args, func(arg string) bool { return strings.Contains(arg, "fix") })
			programs = append(programs, r.script("", line+" "+quoteAll(args), c)...)
		}
	}
	if others {
		programs = append(programs, c)
	}
	return programs, true
}
