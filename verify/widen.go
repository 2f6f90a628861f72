package verify

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/foreman/foreman/tickets"
)

// Guarded reports whether a file defines a gate, CI or a hook, or instructs agents, so that only the
// user may add it to a write set. Commands are all that the user approved: gates, setup and the like.
func Guarded(file string, commands []string) bool {
	lower := strings.ToLower(file)
	top, _, _ := strings.Cut(lower, "/")
	name := path.Base(lower)
	named := slices.ContainsFunc(commands, func(command string) bool {
		words := strings.FieldsFunc(strings.ToLower(command), func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>=\"'", r) })
		return slices.ContainsFunc(words, func(word string) bool { return path.Clean(word) == lower })
	})
	if !strings.Contains(name, ".") {
		lower += ".txt" // instructsAgents expects an extension
	}
	return named || definesGate(file, commands) || manifestOf(file) != nil || instructsAgents(lower) ||
		isOneOf(top, "ci script scripts hack hooks githooks git-hooks .github") || buildFile().MatchString(name)
}

// buildFile matches the names of git hooks, and of files by which a build tool or a CI service decides what runs.
var buildFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:pre|post)-(?:commit|push|merge|checkout|rebase|rewrite)|(?:prepare-)?commit-msg)\b|` +
		`^(?:pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|gradlew|mvnw|rakefile|cmakelists\.txt|meson\.build|build\.(?:bazel|rs|sbt|zig)|mix\.exs|` +
		`setup\.py|go\.work|deno\.jsonc?|composer\.json|phpunit\.xml.*|nx\.json|(?:lint-staged|commitlint)\.config\.\w+|opencode\.jsonc?|` +
		`(?:pnpm-workspace|bitbucket-pipelines|appveyor|cloudbuild|buildspec|codecov)\.ya?ml)$`)
})

var numbered = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([Vv]?)(\d+)([_.-].*)$`) })

// Renumbered reports whether a new file is one that the write set names under another leading number,
// as a migration is once another has taken its number. The change must not use the old number too.
func Renumbered(ws tickets.WriteSet, file string, changes []Change) bool {
	if !slices.ContainsFunc(changes, func(c Change) bool { return c.Path == file && c.Kind == Added }) {
		return false
	}
	return slices.ContainsFunc(ws, func(pattern string) bool {
		was, is := strings.Split(pattern, "/"), strings.Split(file, "/")
		for i := range min(len(was), len(is)) {
			old, now := numbered().FindStringSubmatch(was[i]), numbered().FindStringSubmatch(is[i])
			if old == nil || now == nil || old[2] == now[2] || now[3][0] == '.' && !strings.Contains(strings.ToLower(file), "migrat") {
				continue
			}
			is[i] = now[1] + old[2] + now[3]
			named := tickets.WriteSet{pattern}
			return named.Covers(strings.Join(is, "/")) && !slices.ContainsFunc(changes, func(c Change) bool { return named.Covers(c.Path) })
		}
		return false
	})
}

var pathsLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?im)^[ \t>*_`-]*(?:needs?[ _])?paths[*_]*:(?:\\*\\* )?(.*(?:\n[ \t]*[-*] .*)*)")
})

// PathsAsked returns the paths that a worker's reply asks for, after the label PATHS:.
func PathsAsked(reply string) (paths []string) {
	for _, m := range pathsLine().FindAllStringSubmatch(reply, -1) {
		for line := range strings.Lines(m[1]) {
			line = strings.TrimSpace(line)
			if strings.Count(line, "`") == 1 { // the whole line was in backticks
				line = strings.ReplaceAll(line, "`", "")
			}
			listed, _ := tickets.ParseWriteSet(strings.TrimPrefix(strings.TrimPrefix(line, "- "), "* ")) // prose asks for nothing
			paths = append(paths, listed...)
		}
	}
	return paths
}
