package project

import (
	"slices"
	"strings"
)

// scripts are the scripts of a package.json, by name.
type scripts map[string]string

// traits are what matters about a script when it runs as a gate.
type traits struct {
	unfit     bool // it is npm's placeholder, never ends, or rewrites files
	needsCI   bool // it watches unless CI is set
	delegates bool // it runs the scripts of a monorepo's packages
}

// traits judges a script with all that it calls, if there is one by that name.
func (s scripts) traits(name string) (t traits, exists bool) {
	if strings.TrimSpace(s[name]) == "" {
		return t, false
	}
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		script, ok := s[queue[0]]
		if !ok || seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		queue = append(queue, "pre"+queue[0], "post"+queue[0])
		t.unfit = t.unfit || strings.Contains(script, "no test specified")
		for part := range strings.FieldsFuncSeq(script, isOneOf("&|;\n")) {
			c := command(strings.FieldsFunc(part, isOneOf(" \t\"'()")))
			t.unfit = t.unfit || c.watches() || c.rewrites()
			t.needsCI = t.needsCI || c.has("vitest") && !c.has("run", "--run") || c.has("react-scripts", "craco") && c.has("test")
			if c.delegates() {
				t.delegates = true
			} else {
				queue = append(queue, c.calls(s)...)
			}
		}
	}
	return t, true
}

func isOneOf(set string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(set, r) }
}

// command is the words of one simple command in a script.
type command []string

func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return slices.Contains(words, word) })
}

func (c command) watches() bool {
	if c.has("--watch=false", "--watchAll=false", "--no-watch", "--single-run") {
		return false
	}
	return c.has("--watch", "--watch=true", "--watchAll", "--watchAll=true", "nodemon") ||
		c.has("-w") && c.has("tsc", "vitest", "mocha", "ava", "rollup", "webpack") ||
		c.has("vitest") && c.has("watch", "dev") ||
		c.has("ng") && c.has("test") ||
		c.has("cypress") && c.has("open")
}

func (c command) rewrites() bool {
	return c.has("--fix", "--write", "--apply", "--apply-unsafe", "--updateSnapshot", "--update-snapshots") ||
		c.has("-w") && c.has("prettier") ||
		c.has("-u", "--update") && c.has("jest", "vitest", "ava")
}

func (c command) delegates() bool {
	return c.has("turbo", "nx", "lerna") ||
		c.has("npm", "pnpm", "yarn", "bun") && c.has("-r", "--recursive", "--filter", "-F", "--workspaces", "-ws", "workspaces")
}

// calls lists the package's own scripts that the command runs.
func (c command) calls(s scripts) (names []string) {
	if !c.has("npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p", "concurrently") {
		return nil
	}
	for _, word := range c {
		prefix, _, wild := strings.Cut(strings.TrimPrefix(word, "npm:"), "*")
		for name := range s {
			if name == prefix || wild && prefix != "" && strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	return names
}
