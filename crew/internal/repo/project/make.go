package project

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// makefile is the plain part of a Makefile. Conditions are not evaluated, and includes not followed.
type makefile struct {
	first     string // the default target
	rules     map[string]*rule
	variables map[string]string
}

type rule struct{ prerequisites, recipe []string }

var (
	makeAssignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:export +|override +)?([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	})
	makeReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\$|[@<^*?]|\([^()]*\)|\{[^{}]*\})`) })
)

// readMakefile reads the file that make would read in dir.
func readMakefile(c checkout, dir string) makefile {
	m := makefile{rules: map[string]*rule{}, variables: map[string]string{"MAKE": "make", "CC": "cc"}}
	text := c.read(c.first(path.Join(dir, "GNUmakefile"), path.Join(dir, "makefile"), path.Join(dir, "Makefile")))
	var current []*rule
	for line := range strings.SplitSeq(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(text), "\n") {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			for _, r := range current {
				r.recipe = append(r.recipe, recipe)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if assignment := makeAssignment().FindStringSubmatch(strings.TrimSpace(line)); assignment != nil {
			if _, set := m.variables[assignment[1]]; !set || assignment[2] == "+" {
				m.variables[assignment[1]] = strings.TrimSpace(m.variables[assignment[1]] + " " + assignment[3])
			}
			continue
		}
		names, rest, isRule := strings.Cut(line, ":")
		prerequisites, recipe, _ := strings.Cut(rest, ";")
		if !isRule || strings.Contains(names+prerequisites, "=") {
			continue
		}
		current = nil
		for name := range strings.FieldsSeq(names) {
			if m.rules[name] == nil {
				m.rules[name] = &rule{}
			}
			if m.first == "" && name[0] != '.' {
				m.first = name
			}
			r := m.rules[name]
			r.prerequisites, r.recipe = append(r.prerequisites, prerequisites), append(r.recipe, recipe)
			current = append(current, r)
		}
	}
	return m
}

// expand replaces variables, innermost first. What a function gives is unknown.
func (m makefile) expand(text string) string {
	const dollar = "\x00"
	for round := 0; round < 8 && len(text) < 1<<16; round++ {
		text = makeReference().ReplaceAllStringFunc(text, func(reference string) string {
			switch name := strings.Trim(reference[1:], "(){}"); {
			case name == "$":
				return dollar
			case strings.HasPrefix(name, "info "):
				return ""
			case strings.ContainsAny(name, " :@<^*?") || name == "CURDIR" || name == "PWD" || name == "HOME":
				return dollar + unknown[1:]
			default:
				return m.variables[name]
			}
		})
	}
	return strings.ReplaceAll(text, dollar, "$")
}

// makeTargets resolves the recipes of a call's targets, each after those of its prerequisites.
func (r *resolver) makeTargets(c call) (programs []call, found bool) {
	if dirs := c.words.values("-C", "--directory"); len(dirs) > 0 {
		c.dir = within(c.dir, dirs[0])
	}
	m := readMakefile(r.checkout, c.dir)
	var targets []string
	for _, word := range c.words[1:].operands("-C", "--directory", "-j") {
		if name, value, ok := strings.Cut(word, "="); ok {
			m.variables[name] = value
		} else {
			targets = append(targets, word)
		}
	}
	if len(targets) == 0 {
		targets = []string{m.first}
	}
	if c.words.has("-f", "--file") || slices.ContainsFunc(targets, func(name string) bool { return m.rules[name] == nil }) {
		return nil, false
	}
	made := map[string]bool{}
	var visit func(target string, parent call)
	visit = func(target string, parent call) {
		if m.rules[target] == nil || made[target] {
			return
		}
		made[target], parent = true, parent.through(target)
		for name := range strings.FieldsSeq(m.expand(strings.Join(m.rules[target].prerequisites, " "))) {
			visit(name, parent)
		}
		for _, line := range m.rules[target].recipe {
			line = strings.TrimLeft(m.expand(line), "@+ \t")
			each := parent
			each.optional = parent.optional || strings.HasPrefix(line, "-")
			programs = append(programs, r.script("make "+target, strings.TrimLeft(line, "-@"), each)...)
		}
	}
	for _, target := range targets {
		visit(target, c)
	}
	return programs, true
}

// makeGates gives the test target, else the check target.
func makeGates(c checkout) []string {
	rules := readMakefile(c, ".").rules
	for _, target := range []string{"test", "check"} {
		if rules[target] != nil {
			return []string{"make " + target}
		}
	}
	return nil
}
