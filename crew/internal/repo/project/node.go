package project

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// manifest is a package.json.
type manifest struct {
	Name           string          `json:"name"`
	PackageManager string          `json:"packageManager"`
	Scripts        scripts         `json:"scripts"`
	Workspaces     json.RawMessage `json:"workspaces"`

	dir string
}

func readManifest(c checkout, dir string) (m manifest, ok bool) {
	data := []byte(c.read(path.Join(dir, "package.json")))
	// A value of another type, such as a list of comments among the scripts, spoils only itself.
	_ = json.Unmarshal(data, &m)
	m.dir = dir
	return m, json.Valid(data)
}

// manager is a package manager.
type manager struct {
	name      string
	lockfiles []string
	// frozen installs from a committed lockfile, and loose without one.
	frozen, loose string
	exec          string // runs a program that a package installed
}

func findManager(c checkout, root manifest) manager {
	yarn := manager{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install --no-lockfile", "yarn run"}
	name, version, _ := strings.Cut(root.PackageManager, "@")
	if name == "yarn" && !strings.HasPrefix(version, "1.") || c.exists(".yarnrc.yml") || strings.Contains(c.read("yarn.lock"), "\n__metadata:") {
		// From version 2, yarn runs no script without a lockfile.
		yarn.frozen, yarn.loose = "yarn install --immutable", "yarn install --no-immutable"
	}
	pnpm := manager{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", "pnpm install --no-lockfile", "pnpm exec"}
	bun := manager{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save", "bun run"}
	npm := manager{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci", "npm install --no-package-lock", "npx --no-install"}
	// The signs, strongest first.
	for _, uses := range []func(manager) bool{
		func(m manager) bool { return m.name == name },
		func(m manager) bool { return slices.ContainsFunc(m.lockfiles, c.has) },
		func(m manager) bool { return c.has(m.name + "-workspace.yaml") },
		func(m manager) bool { return slices.ContainsFunc(m.lockfiles, c.exists) },
	} {
		for _, m := range []manager{pnpm, bun, yarn, npm} {
			if uses(m) {
				return m
			}
		}
	}
	return npm
}

func node(c checkout) plan {
	root, ok := readManifest(c, ".")
	if !ok && !c.has("pnpm-workspace.yaml") {
		return plan{}
	}
	m := findManager(c, root)
	p := plan{setup: []string{m.loose}}
	if c.first(m.lockfiles...) != "" {
		p.setup = []string{m.frozen}
	}
	r := newResolver(c)
	members := r.membersOf(".")
	// The build comes first because packages are checked against each other's output.
	// Where that is committed, the build is one more script that rewrites files.
	if !slices.ContainsFunc(members, c.commitsBuild) && !c.commitsBuild(root) {
		p.checks = m.gates(r, "build", root, members)
	}
	for _, script := range []string{"typecheck", "type-check", "check-types", "lint"} {
		p.checks = append(p.checks, m.gates(r, script, root, members)...)
	}
	p.tests = m.gates(r, "test", root, members)
	return p
}

// workspace lists the packages of a monorepo, without its root.
func workspace(c checkout, m manager, root manifest) (members []manifest) {
	var listed struct{ Packages []string }
	if m.name == "pnpm" {
		_ = yaml.Unmarshal([]byte(c.read("pnpm-workspace.yaml")), &listed)
	} else if json.Unmarshal(root.Workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(root.Workspaces, &listed)
	}
	if len(listed.Packages) == 0 {
		return nil
	}
	for _, file := range c.find(".", func(base string) bool { return base == "package.json" }) {
		included, excluded := false, false
		for _, pattern := range listed.Packages {
			pattern, negated := strings.CutPrefix(pattern, "!")
			if match, _ := doublestar.Match(path.Join(pattern, "package.json"), file); match {
				included, excluded = included || !negated, excluded || negated
			}
		}
		if !included || excluded || file == "package.json" {
			continue
		}
		if member, ok := readManifest(c, path.Dir(file)); ok {
			members = append(members, member)
		}
	}
	return members
}

// gates gives the commands that run a script wherever it is fit to be a gate.
func (m manager) gates(r *resolver, script string, root manifest, members []manifest) (gates []string) {
	var dirs []string
	all, needsCI := true, false
	for _, member := range members {
		if traits, ok := r.traits(member, script); ok && traits.unfit {
			all = false
		} else if ok {
			dirs, needsCI = append(dirs, quote("./"+member.dir)), needsCI || traits.needsCI
		}
	}
	if traits, ok := r.traits(root, script); ok && !traits.unfit {
		if !traits.delegates {
			gates = append(gates, withCI(traits.needsCI, m.name+" run "+script))
		} else if all {
			return []string{withCI(traits.needsCI || needsCI, m.name+" run "+script)}
		}
	}
	if len(dirs) > 0 {
		for _, gate := range m.inMembers(script, dirs, all) {
			gates = append(gates, withCI(needsCI, gate))
		}
	}
	return gates
}

// inMembers gives the commands that run a script in dirs, which may be all the members that have it.
func (m manager) inMembers(script string, dirs []string, all bool) (commands []string) {
	each := func(flag string) string { return flag + strings.Join(dirs, flag) }
	switch {
	case m.name == "pnpm" && all:
		return []string{"pnpm -r run " + script}
	case m.name == "pnpm":
		return []string{"pnpm" + each(" --filter ") + " run " + script}
	case m.name == "npm" && all:
		return []string{"npm run " + script + " --workspaces --if-present"}
	case m.name == "npm":
		return []string{"npm run " + script + each(" --workspace ")}
	case m.name == "bun":
		return []string{"bun run" + each(" --filter ") + " " + script}
	}
	// No command for many packages is common to yarn's versions.
	for _, dir := range dirs {
		commands = append(commands, "yarn --cwd "+dir+" run "+script)
	}
	return commands
}

func withCI(needed bool, command string) string {
	if needed {
		return "CI=true " + command
	}
	return command
}
