package tickets

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// lockfiles lists, for each manifest, the files that change with it.
var lockfiles = []struct{ manifest, locks string }{
	{"go.mod", "go.sum"},
	{"package.json", "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb"},
	{"Cargo.toml", "Cargo.lock"},
	{"pyproject.toml", "uv.lock poetry.lock pdm.lock"},
	{"Pipfile", "Pipfile.lock"},
	{"Gemfile", "Gemfile.lock"},
	{"composer.json", "composer.lock"},
}

// Warnings lists what is legal in a plan but probably not meant. exists reports
// whether the repository has a path, given from its root.
func Warnings(ts []Ticket, exists func(path string) bool) []string {
	return WriteSet(nil).Warnings(ts, exists)
}

// Warnings is the function of that name for a run that shares the paths in w.
func (w WriteSet) Warnings(ts []Ticket, exists func(path string) bool) []string {
	var out []string
	for _, t := range ts {
		for _, pattern := range t.WriteSet {
			if strings.HasSuffix(pattern, ")") && !exists(pattern) {
				out = append(out, fmt.Sprintf("%s may change %s, which is read as one path; if the parentheses hold a note, put a space before them", t.ID, pattern))
			}
			if lock := lockfileOf(pattern, exists); lock != "" && !t.WriteSet.Covers(lock) {
				out = append(out, fmt.Sprintf("%s may change %s but not its lockfile %s; add that to its write set if dependencies change", t.ID, pattern, lock))
			}
		}
	}
	if warning := serial(w.unshared(ts)); warning != "" {
		out = append(out, warning)
	}
	return out
}

// lockfileOf returns the lockfile beside a manifest or, as in a workspace, the nearest above it.
func lockfileOf(manifest string, exists func(string) bool) string {
	for _, kind := range lockfiles {
		if path.Base(manifest) != kind.manifest {
			continue
		}
		for dir := path.Dir(manifest); ; dir = path.Dir(dir) {
			for name := range strings.FieldsSeq(kind.locks) {
				if lock := path.Join(dir, name); !strings.Contains(lock, "*") && exists(lock) {
					return lock
				}
			}
			if dir == path.Dir(dir) || kind.manifest == "go.mod" {
				break
			}
		}
	}
	return ""
}

// serial warns when tickets that after would let run together must all take turns.
func serial(ts []Ticket) string {
	if len(ts) < 2 || len(Waves(ts)) < len(ts) {
		return ""
	}
	free := slices.Clone(ts)
	for i := range free {
		free[i].WriteSet = nil
	}
	at := positions(ts)
	for _, wave := range Waves(free) {
		for i, a := range wave {
			for _, b := range wave[:i] {
				second := ts[at[foldID(a)]].WriteSet
				if pattern, ok := ts[at[foldID(b)]].WriteSet.Overlap(second); ok {
					if other, _ := second.Overlap(WriteSet{pattern}); other != pattern {
						pattern += " and " + other
					}
					return fmt.Sprintf("overlap makes the plan serial: %s and %s could run together but for %s; narrow the write sets, or list that under shared in the config", b, a, pattern)
				}
			}
		}
	}
	return ""
}
