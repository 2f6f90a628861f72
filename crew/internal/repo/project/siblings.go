package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Sibling is something outside the repository that the project names by a relative path.
type Sibling struct {
	Path    string // from the project's root, up to the first name: "../lib"
	NamedIn string // a file, or a command of the config
}

// Reach says whether a worktree can have a link to a Sibling.
type Reach int

// What can be true of a Sibling.
const (
	Linkable Reach = iota
	Absent         // the user does not have it either
	TooFar         // it is more than one folder up
	Output         // it is the checkout itself or was built from it, so a gate would test the wrong files
)

var relativePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w./-]|[)}.]/)((?:\.\./)+[^\s"'` + "`" + `,;:()\[\]{}<>|&*$\\]+)`)
})

// IsManifest reports whether a file is of a kind that names the folders a project is built from.
func IsManifest(name string) bool {
	switch base := path.Base(name); base {
	case "go.mod", "go.work", "Cargo.toml", "package.json", "pnpm-workspace.yaml", "pyproject.toml", "Pipfile", "Gemfile",
		"composer.json", "pubspec.yaml", "mix.exs", "Package.swift", "pom.xml", "settings.gradle", "settings.gradle.kts",
		"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "tsconfig.json", "build.zig.zon":
		return true
	default:
		return path.Ext(base) == ".csproj" || path.Ext(base) == ".txt" && strings.HasPrefix(base, "requirements")
	}
}

// Siblings lists what is named outside the project in dir: by the given manifests and symbolic links, by the
// commands and the scripts that they run, and by the manifests of the siblings themselves, which lie beside checkout.
func Siblings(dir, checkout string, files, commands []string) (found []Sibling) {
	add := func(namedIn, from, relative string) {
		parts := strings.Split(path.Join(from, relative), "/")
		first := slices.IndexFunc(parts, func(part string) bool { return part != ".." })
		if first <= 0 {
			return
		}
		s := Sibling{path.Join(parts[:first+1]...), namedIn}
		if !slices.ContainsFunc(found, func(other Sibling) bool { return other.Path == s.Path }) {
			found = append(found, s)
		}
	}
	scan := func(namedIn, from, text string) {
		for _, m := range relativePath().FindAllStringSubmatch(text, -1) {
			add(namedIn, from, m[1])
		}
	}
	project := everyFile(dir)
	for _, name := range files {
		if target, err := fs.ReadLink(project.files, name); err == nil && !path.IsAbs(target) {
			add(name, path.Dir(name), target)
		} else if IsManifest(name) {
			scan(name, path.Dir(name), project.read(name))
		}
	}
	for _, command := range commands {
		scan("`"+command+"`", ".", command)
		for word := range strings.FieldsSeq(command) {
			if text := project.read(path.Clean(word)); isShellScript(word, text) {
				scan(word, ".", text)
			}
		}
	}
	for i := 0; i < len(found); i++ { //nolint:intrange // found grows meanwhile
		if s := found[i]; s.Reach(checkout) == Linkable {
			sibling := everyFile(filepath.Join(checkout, s.Path))
			for _, name := range []string{"Cargo.toml", "package.json", "pyproject.toml", "go.mod"} {
				scan(path.Join(s.Path, name), s.Path, sibling.read(name))
			}
		}
	}
	return found
}

func everyFile(dir string) checkout {
	return checkout{os.DirFS(dir), func(string) bool { return true }}
}

// Reach looks at the sibling of a checkout.
func (s Sibling) Reach(checkout string) Reach {
	at := filepath.Join(checkout, s.Path)
	info, err := os.Stat(at)
	if err != nil {
		return Absent
	}
	target, _ := filepath.EvalSymlinks(at)
	own, _ := filepath.EvalSymlinks(checkout)
	built := slices.Contains([]string{"build", "out", "dist", "target", "node_modules", "go.work"}, path.Base(s.Path)) ||
		info.IsDir() && everyFile(at).first("CMakeCache.txt", "CACHEDIR.TAG", "build.ninja", "pyvenv.cfg") != ""
	switch {
	case built || strings.HasPrefix(target+"/", own+"/"):
		return Output
	case path.Dir(s.Path) != "..":
		return TooFar
	}
	return Linkable
}
