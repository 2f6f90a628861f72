package verify

import (
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxLiterals = 200
	constant    = `(-?\d[\d.]*\b|"[^"\\]{1,80}"|'[^'\\]{1,80}')`
)

var (
	branch = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:if|elif|case)\b| \? | => `)
	})
	// comparison has the constant in one of its groups.
	comparison = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`==\s*` + constant + `|` + constant + `\s*(?:==|=>| in )|^case ` + constant +
			`|\.(?:Contains|HasPrefix|HasSuffix|EqualFold|includes|contains|starts_?[wW]ith|ends_?[wW]ith)\((?:[\w.]+, )?` + constant + `\)`)
	})
)

// LiteralBranches reads a diff as Inspect does, and flags new branches of production code on a
// value that only tests held before, as in `if name == "Ada"` or `if a == 2 && b == 3`. Search
// looks through the diff's base, and calls found with each text that a file holds.
func LiteralBranches(diff io.Reader, search func(texts []string, found func(file, text string)) error) ([]Flag, error) {
	h := &hinter{}
	values := map[string]string{} // by each way to write it
	var branches []hint
	used := map[string]bool{} // values that production code holds outside the new branches
	err := walkDiff(diff, h.enter, func(l diffLine) {
		_, code := h.read(l)
		if l.op != '+' || code == "" {
			return
		}
		compared := comparedValues(code)
		if len(compared) == 0 && len(used) < maxRemembered {
			for _, value := range literal().FindAllString(code, -1) {
				used[doubleQuoted(value)] = true
			}
		}
		if len(compared) > 0 && len(values) < maxLiterals && len(branches) < maxRemembered {
			branches = append(branches, hint{testLiteral, h.file, l.number, code})
			for _, value := range compared {
				values[value], values[strings.ReplaceAll(value, `"`, `'`)] = value, value
			}
		}
	})
	if err != nil || len(branches) == 0 {
		return nil, err
	}
	tested := map[string]bool{}
	err = search(slices.Sorted(maps.Keys(values)), func(file, text string) {
		if IsTest(file) || hintPatterns().testFolder.MatchString(file) {
			tested[values[text]] = true
		} else if path.Ext(file) != ".md" {
			used[values[text]] = true
		}
	})
	if err != nil {
		return nil, err
	}
	for _, b := range branches {
		if slices.ContainsFunc(comparedValues(b.code), func(value string) bool { return tested[value] && !used[value] }) {
			h.hold(b)
		}
	}
	return h.flags(), nil
}

// comparedValues returns what a branch compares with. A small number is everywhere,
// so it counts only together with the others, as the arguments of a call.
func comparedValues(code string) []string {
	if !branch().MatchString(code) {
		return nil
	}
	var all, telling []string
	for _, groups := range comparison().FindAllStringSubmatch(code, -1) {
		value := doubleQuoted(strings.Join(groups[1:], ""))
		all = append(all, value)
		if value[0] == '"' && len(value) > len(`"x"`) || value[0] != '"' && len(value) > 2 {
			telling = append(telling, value)
		}
	}
	if len(all) > 1 {
		telling = append(telling, "("+strings.Join(all, ", ")+")", "{"+strings.Join(all, ", ")+",")
	}
	return telling
}

func doubleQuoted(value string) string { return strings.ReplaceAll(value, `'`, `"`) }
