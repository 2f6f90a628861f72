package project

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

// toxConfig is tox's settings, from either of its formats. The environment named "" is the base of the others.
type toxConfig struct {
	list         []string
	deps, script map[string][]string
}

var (
	toxDefault   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(?:posargs|env:\w+)(?::([^{}]*))?\}`) })
	toxReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })
	toxCondition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w!,.{}-]+):\s+(.*)`) })
)

// tox resolves the environments that a call names, or else those that tox runs by default.
func (r *resolver) tox(c call) (programs []call, found bool) {
	config := readTox(r.sub(c.dir))
	names := strings.FieldsFunc(strings.Join(c.words.values("-e"), ","), func(r rune) bool { return r == ',' })
	if len(names) == 0 {
		names = append([]string{"py"}, slices.DeleteFunc(config.list, func(name string) bool { return config.script[name] == nil })...)
	}
	for _, name := range names {
		lines := func(setting map[string][]string) []string {
			if own, ok := setting[name]; ok {
				return toxLines(own, name)
			}
			return toxLines(setting[""], name)
		}
		install := "pip install"
		for _, dep := range lines(config.deps) {
			if file, ok := strings.CutPrefix(dep, "-r"); ok {
				install += " -r " + quote(strings.TrimSpace(file))
			} else {
				install += " " + quote(dep)
			}
		}
		script := lines(config.script)
		found = found || len(script) > 0
		programs = append(programs, r.script("tox "+name, install+"\n"+strings.Join(script, "\n"), c.through(name))...)
	}
	return programs, found
}

// toxLines keeps the lines that hold in an environment, such as "lint: ruff check" in py-lint, and fills in their defaults.
func toxLines(lines []string, environment string) (kept []string) {
	factors := command(strings.Split(environment, "-"))
	holds := func(condition string) bool {
		return !slices.ContainsFunc(strings.Split(condition, "-"), func(factor string) bool {
			factor, negated := strings.CutPrefix(factor, "!")
			return factors.has(factor) == negated
		})
	}
	known := strings.NewReplacer("{toxinidir}", ".", "{tox_root}", ".", "{envpython}", "python", "{env_python}", "python")
	for _, line := range lines {
		if parts := toxCondition().FindStringSubmatch(line); parts != nil {
			if line = parts[2]; !slices.ContainsFunc(strings.Split(parts[1], ","), holds) {
				continue
			}
		}
		line = toxDefault().ReplaceAllString(known.Replace(line), "$1")
		kept = append(kept, toxReference().ReplaceAllLiteralString(line, unknown))
	}
	return kept
}

func readTox(c checkout) toxConfig {
	config := toxConfig{deps: map[string][]string{}, script: map[string][]string{}}
	if c.has("tox.ini") {
		config.readINI(c.read("tox.ini"))
		return config
	}
	type environment struct {
		Deps     []plainString
		Commands [][]plainString
	}
	type settings struct {
		List []plainString `toml:"env_list"`
		Base environment   `toml:"env_run_base"`
		Env  map[string]environment
	}
	var file struct{ Tool struct{ Tox settings } }
	tox := &file.Tool.Tox
	if c.has("tox.toml") {
		_, _ = toml.Decode(c.read("tox.toml"), tox) // settings that cannot be read leave tox unresolved
	} else {
		_, _ = toml.Decode(c.read("pyproject.toml"), &file)
	}
	add := func(name string, e environment) {
		if len(e.Deps) > 0 {
			config.deps[name] = plainStrings(e.Deps)
		}
		for _, words := range e.Commands {
			config.script[name] = append(config.script[name], quoteAll(plainStrings(words)))
		}
	}
	config.list = plainStrings(tox.List)
	add("", tox.Base)
	for name, e := range tox.Env {
		add(name, e)
	}
	return config
}

func (t *toxConfig) readINI(text string) {
	var section, key string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		value, _, _ := strings.Cut(line, "#")
		if strings.HasPrefix(strings.TrimSpace(line), ";") {
			continue
		}
		if strings.HasPrefix(line, "[") {
			section, key = strings.Trim(strings.TrimSpace(value), "[]"), ""
			continue
		}
		if i := strings.IndexAny(value, "=:"); i >= 0 && line[0] != ' ' && line[0] != '\t' { // either sign ends a key
			key, value = strings.TrimSpace(value[:i]), value[i+1:]
		}
		kind, names, _ := strings.Cut(section, ":")
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		for name := range strings.SplitSeq(strings.Trim(names, "{}"), ",") {
			switch kind + " " + key {
			case "tox envlist", "tox env_list":
				t.list = append(t.list, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
			case "testenv deps":
				t.deps[name] = append(t.deps[name], value)
			case "testenv commands":
				t.script[name] = append(t.script[name], value)
			}
		}
	}
}
