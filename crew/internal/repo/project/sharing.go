package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// remakes gives each lockfile the command that brings it in line with its manifests, and upgrades nothing else.
var remakes = map[string]string{
	"go.sum":              "go mod tidy",
	"pnpm-lock.yaml":      "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
	"package-lock.json":   "npm install --package-lock-only --ignore-scripts",
	"npm-shrinkwrap.json": "npm install --package-lock-only --ignore-scripts",
	"yarn.lock":           "yarn install --ignore-scripts",
	"bun.lock":            "bun install --lockfile-only --ignore-scripts",
	"Cargo.lock":          "cargo update --workspace",
	"uv.lock":             "uv lock",
	"poetry.lock":         "poetry lock",
	"pdm.lock":            "pdm lock --update-reuse",
	"Gemfile.lock":        "bundle lock",
}

const yarnBerryRemake = "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode update-lockfile"

var manifests = []string{"go.mod", "package.json", "Cargo.toml", "pyproject.toml", "requirements.txt", "Gemfile", "composer.json"}

// Sharing proposes which of a project's tracked files its tickets should share: the manifests, lockfiles and
// changelogs, which most tickets touch and few disagree on. It also says how to remake each lockfile.
func Sharing(files []string) (shared tickets.WriteSet, regenerate []config.Generator) {
	const few = 3 // more files of one name than this become one pattern
	plain := regexp.MustCompile(`^[\w@][\w@./-]*$`)
	sample := regexp.MustCompile(`(?i)(?:^|/)(?:vendor|node_modules|third_party|testdata|_*tests?_*|_*fixtures?_*|examples?|playground|templates?[^/]*)/`)
	changelog := regexp.MustCompile(`(?i)^(?:changelog|changes|history|news)(?:\.(?:md|rst|txt|adoc))?$`)
	var names []string
	byName := map[string][]string{}
	for _, file := range files {
		name := path.Base(file)
		if remakes[name] == "" && !slices.Contains(manifests, name) && !changelog.MatchString(name) || !plain.MatchString(file) || sample.MatchString(file) {
			continue
		}
		if byName[name] == nil {
			names = append(names, name)
		}
		byName[name] = append(byName[name], file)
		command, dir := remakes[name], path.Dir(file)
		if name == "yarn.lock" && slices.Contains(files, path.Join(dir, ".yarnrc.yml")) {
			command = yarnBerryRemake
		}
		if command != "" && dir != "." {
			command = "cd " + dir + " && " + command
		}
		if command != "" {
			regenerate = append(regenerate, config.Generator{Files: tickets.WriteSet{file}, Command: command})
		}
		// A module gets its go.sum with its first dependency.
		if sum := strings.TrimSuffix(file, "mod") + "sum"; file == "go.mod" && !slices.Contains(files, sum) {
			names, byName[sum] = append(names, sum), append(byName[sum], sum)
			regenerate = append(regenerate, config.Generator{Files: tickets.WriteSet{sum}, Command: remakes[sum]})
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if len(byName[name]) > few {
			shared = append(shared, "**/"+name)
		} else {
			shared = append(shared, byName[name]...)
		}
	}
	return shared, regenerate
}
