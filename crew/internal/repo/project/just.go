package project

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	justHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^@?([\w-]+)((?:[^:"']|"[^"]*"|'[^']*')*):([^=].*|)$`)
	})
	justValue      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+)\s*:?=\s*(?:"([^"]*)"|'([^']*)')`) })
	justExpression = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{(.*?)\}\}`) })
	justCondition  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^if\s+([\w-]+)\s*(==|!=)\s*["']([^"']*)["']\s*\{(.*?)\}\s*else\s*\{(.*)\}$`)
	})
)

// justRecipes resolves the recipe that a call of just names, after those it depends on. Parameters keep their defaults.
func (r *resolver) justRecipes(c call) (programs []call, found bool) {
	text := r.read(r.first(path.Join(c.dir, "justfile"), path.Join(c.dir, "Justfile"), path.Join(c.dir, ".justfile")))
	rules, variables := map[string]*rule{}, map[string]string{}
	var current *rule
	for line := range strings.SplitSeq(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(text), "\n") {
		if indented := strings.TrimLeft(line, " \t"); indented != line || line == "" {
			if current != nil {
				current.recipe = append(current.recipe, strings.TrimPrefix(indented, "@"))
			}
			continue
		}
		current = nil
		scope := "" // a parameter is known as "RECIPE NAME"
		if header := justHeader().FindStringSubmatch(line); header != nil {
			dependencies, _, _ := strings.Cut(header[3], "#")
			current, line = &rule{prerequisites: strings.Fields(dependencies)}, header[2]
			rules[header[1]], scope = current, header[1]+" "
		}
		for _, value := range justValue().FindAllStringSubmatch(line, -1) {
			variables[scope+value[1]] = value[2] + value[3]
		}
	}
	names := slices.DeleteFunc(c.words[1:].operands(), func(word string) bool { return strings.Contains(word, "=") })
	if len(names) == 0 || rules[names[0]] == nil || c.words.has("-f", "--justfile") {
		return nil, false
	}
	ran := map[string]bool{}
	var visit func(name string, parent call)
	visit = func(name string, parent call) {
		if rules[name] == nil || ran[name] {
			return
		}
		ran[name], parent = true, parent.through(name)
		for _, dependency := range rules[name].prerequisites {
			visit(dependency, parent)
		}
		for _, line := range rules[name].recipe {
			line = justExpression().ReplaceAllStringFunc(line, func(expression string) string {
				return evaluateJust(expression[2:len(expression)-2], name, variables)
			})
			each := parent
			each.optional = parent.optional || strings.HasPrefix(line, "-")
			programs = append(programs, r.script("just "+name, strings.TrimLeft(line, "-@"), each)...)
		}
	}
	for _, name := range names {
		visit(name, c)
	}
	return programs, true
}

// evaluateJust gives the value of a string, a variable, a recipe's parameter or a plain condition. Any other is unknown.
func evaluateJust(expression, recipe string, variables map[string]string) string {
	expression = strings.TrimSpace(expression)
	if m := justCondition().FindStringSubmatch(expression); m != nil {
		if (evaluateJust(m[1], recipe, variables) == m[3]) == (m[2] == "==") {
			return evaluateJust(m[4], recipe, variables)
		}
		return evaluateJust(m[5], recipe, variables)
	}
	if m := justValue().FindStringSubmatch("x=" + expression); m != nil && m[0] == "x="+expression {
		return m[2] + m[3]
	}
	for _, name := range []string{recipe + " " + expression, expression} {
		if value, ok := variables[name]; ok {
			return value
		}
	}
	return unknown
}
