package project

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// scripts are the scripts of a package.json, by name.
type scripts map[string]string

// traits are what matters about a script when it runs as a gate.
type traits struct {
	unfit     bool // it is npm's placeholder, never ends, rewrites files or publishes
	needsCI   bool // it watches unless CI is set
	delegates bool // it runs the scripts of a monorepo's packages
}

// traits judges a package's script with all that it calls, if there is one by that name.
func (r *resolver) traits(pkg manifest, name string) (t traits, exists bool) {
	if strings.TrimSpace(pkg.Scripts[name]) == "" {
		return t, false
	}
	for _, c := range r.packageScript(pkg, name, nil, call{}) {
		placeholder := strings.Contains(strings.Join(c.words, " "), "no test specified")
		t.unfit = t.unfit || placeholder || c.words.watches() || c.words.rewrites() || c.words.publishes()
		t.needsCI = t.needsCI || c.words.watchesOutsideCI()
		t.delegates = t.delegates || c.delegated
	}
	return t, true
}

// packageScript resolves a script with its pre and post scripts. args are added to its last command.
func (r *resolver) packageScript(pkg manifest, name string, args []string, parent call) (programs []call) {
	parent = parent.through(name)
	if parent.dir = pkg.dir; name == "build" && r.commitsBuild(pkg) {
		parent.obstacle = Rewrites
	}
	for _, each := range []string{"pre" + name, name, "post" + name} {
		text := pkg.Scripts[each]
		if each == name {
			text += " " + strings.Join(args, " ")
		}
		programs = append(programs, r.script(each, text, parent)...)
	}
	return programs
}

// commitsBuild reports whether a package's built files are committed, so that building rewrites files.
func (c checkout) commitsBuild(pkg manifest) bool {
	return len(c.find(path.Join(pkg.dir, "dist"), func(string) bool { return true })) > 0
}

// membersOf lists the packages of the workspace whose root is dir.
func (r *resolver) membersOf(dir string) []manifest {
	if _, known := r.members[dir]; !known {
		sub := r.sub(dir)
		root, _ := readManifest(sub, ".")
		members := workspace(sub, findManager(sub, root), root)
		for i := range members {
			members[i].dir = path.Join(dir, members[i].dir)
		}
		r.members[dir] = members
	}
	return r.members[dir]
}

// packageManager resolves a call of npm, pnpm, yarn or bun that runs a script or an installed program.
func (r *resolver) packageManager(c call) (programs []call, found bool) {
	manager := c.words.program()
	var filters []string
	everywhere, explicit, execs := false, false, false
	var rest []int // the places of the words that are not the manager's own
	for i := 1; i < len(c.words); i++ {
		flag, value, joined := strings.Cut(c.words[i], "=")
		next := func() string {
			if !joined && i+1 < len(c.words) {
				i++
				return c.words[i]
			}
			return value
		}
		switch word := (command{flag}); {
		case len(rest) > 0 && (manager != "npm" || execs):
			rest = append(rest, i)
		case flag == "--" && len(rest) > 0:
			for i++; i < len(c.words); i++ {
				rest = append(rest, i)
			}
		case word.has("--filter", "-F", "--workspace", "workspace") || flag == "-w" && manager == "npm":
			filters = append(filters, next())
		case word.has("-C", "--dir", "--prefix", "--cwd"):
			c.dir = within(c.dir, next())
		case word.has("-r", "--recursive", "--workspaces", "-ws", "workspaces", "foreach"):
			everywhere = true
		case len(rest) == 0 && word.has("run", "run-script"):
			explicit = true
		case len(rest) == 0 && word.has("exec", "dlx", "x"):
			execs = true
		case !strings.HasPrefix(flag, "-"):
			rest = append(rest, i)
		}
	}
	inner := c
	inner.words, inner.typed = nil, nil
	for _, i := range rest {
		if c.words[i] != "--" {
			inner.words, inner.typed = append(inner.words, c.words[i]), append(inner.typed, c.typed[i])
		}
	}
	if len(inner.words) == 0 || !explicit && !execs && (inner.words[:1].has(managerVerbs...) || manager == "bun" && inner.words[0] == "test") {
		return nil, false
	}
	root, _ := readManifest(r.checkout, c.dir)
	packages := []manifest{root}
	if inner.delegated = c.delegated || everywhere || len(filters) > 0; everywhere || len(filters) > 0 {
		packages = selected(r.membersOf(c.dir), filters)
	}
	for _, pkg := range packages {
		if _, isScript := pkg.Scripts[inner.words[0]]; isScript && !execs {
			programs, found = append(programs, r.packageScript(pkg, inner.words[0], inner.typed[1:], inner)...), true
		} else if _, isTool := toolOf(inner); execs || isTool && manager != "npm" {
			inner.dir = pkg.dir
			programs, found = append(programs, r.resolve(inner)...), true
		}
	}
	return programs, found || c.words.has("--if-present")
}

// managerVerbs are a package manager's own commands, which come before a script of the same name.
var managerVerbs = []string{"install", "i", "ci", "add", "publish", "pack", "version", "audit"}

// selected returns the packages that filters name, by name or by folder. With none it returns all.
func selected(members []manifest, filters []string) []manifest {
	return slices.DeleteFunc(slices.Clone(members), func(pkg manifest) bool {
		wanted := !slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
		for _, filter := range filters {
			filter, negated := strings.CutPrefix(filter, "!")
			filter = strings.Trim(strings.ReplaceAll(filter, "...", ""), "{}")
			byName, _ := path.Match(filter, pkg.Name)
			byFolder, _ := doublestar.Match(path.Clean(filter), pkg.dir)
			if match := byName || byFolder || filter == "*" || filter == path.Base(pkg.Name); match && negated {
				return true
			} else if match {
				wanted = true
			}
		}
		return !wanted
	})
}

// scriptRunner resolves a program that is given the names of scripts: those of the package, as
// run-s is, or those of a monorepo's packages, as turbo is.
func (r *resolver) scriptRunner(c call) (programs []call, found bool) {
	root, _ := readManifest(r.checkout, c.dir)
	packages := []manifest{root}
	if (command{c.words.program()}).has("turbo", "nx", "lerna") {
		if c.words.publishes() {
			return nil, false
		}
		packages, c.delegated = selected(r.membersOf(c.dir), c.words.values("--filter", "-F", "--scope")), true
	}
	for _, word := range strings.FieldsFunc(strings.Join(c.words[1:], " "), func(r rune) bool { return strings.ContainsRune(" ,=", r) }) {
		prefix, _, wild := strings.Cut(strings.TrimPrefix(word, "npm:"), "*")
		for _, pkg := range packages {
			for _, name := range slices.Sorted(maps.Keys(pkg.Scripts)) {
				if name == prefix || wild && prefix != "" && strings.HasPrefix(name, prefix) {
					programs, found = append(programs, r.packageScript(pkg, name, nil, c)...), true
				}
			}
		}
	}
	if !found {
		return []call{c}, true // with its mark, since it delegates to something
	}
	return programs, true
}
