// Package project proposes the commands that prepare and check a repository
// which has no config, and compares gates with what its CI runs. It only
// reads files: nothing runs before it is approved.
package project

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/text"
)

// Proposal holds the config's values of the same names.
type Proposal struct {
	Gates, Setup, Copy []string
}

// Propose reads the manifests at the root of a checkout, and adds the checks that its CI
// runs and they do not give. Paths are relative to
// root, with slashes. tracked reports whether a file is committed; only such
// files are in a worktree, so only they give commands. A manifest that cannot be
// read gives none. The setup changes no tracked file, and leaves no new lockfile
// wherever the tool can work without one.
func Propose(root string, ignoredEnvFiles []string, tracked func(path string) bool) Proposal {
	return propose(checkout{os.DirFS(root), tracked}, ignoredEnvFiles)
}

func propose(c checkout, ignoredEnvFiles []string) Proposal {
	var all plan
	for _, read := range []func(checkout) plan{golang, node, rust, python, java} {
		each := read(c)
		all = plan{slices.Concat(all.setup, each.setup), slices.Concat(all.checks, each.checks), slices.Concat(all.tests, each.tests)}
	}
	// Beside a language's own test command, a Makefile mostly runs the same tests again.
	if len(all.tests) == 0 {
		all.tests = makeGates(c)
	}
	all = newEvidence(c).complete(all)
	p := Proposal{Setup: all.setup, Gates: slices.Concat(all.checks, all.tests)}
	for _, name := range ignoredEnvFiles {
		// A directory named .env is a Python environment, which does not survive copying.
		if c.exists(name) && !slices.Contains(strings.Split(name, "/"), "node_modules") {
			p.Copy = append(p.Copy, name)
		}
	}
	// Each developer keeps their own of these, and the build changes without them.
	for _, name := range []string{"go.work", "go.work.sum", "mise.local.toml", ".mise.local.toml", ".tool-versions"} {
		if c.exists(name) && !c.tracked(name) {
			p.Copy = append(p.Copy, name)
		}
	}
	slices.Sort(p.Copy)
	return p
}

// plan is what one language's manifest asks for.
type plan struct {
	setup, checks, tests []string
}

// golang needs no setup, and nor does rust: the gates fill a cache that all worktrees share.
func golang(c checkout) plan {
	if !c.has("go.mod") {
		return plan{}
	}
	return plan{checks: []string{"go vet ./..."}, tests: []string{"go test ./..."}}
}

func rust(c checkout) plan {
	if !c.has("Cargo.toml") {
		return plan{}
	}
	test := "cargo test"
	if strings.Contains(c.read("Cargo.toml"), "[workspace") {
		test += " --workspace"
	}
	if c.has("Cargo.lock") {
		test += " --locked"
	}
	return plan{tests: []string{test}}
}

// java needs no setup either. A project that has both builds is tested with Maven.
func java(c checkout) plan {
	wrapped := func(wrapper, program string) string {
		if c.has(wrapper) {
			return "./" + wrapper
		}
		return program
	}
	switch {
	case c.has("pom.xml"):
		return plan{tests: []string{wrapped("mvnw", "mvn") + " -B test"}}
	case c.first("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") != "":
		return plan{tests: []string{wrapped("gradlew", "gradle") + " test"}}
	}
	return plan{}
}

// checkout is the user's files, and which of them are committed.
type checkout struct {
	files   fs.FS
	tracked func(path string) bool
}

// sub is the checkout as seen from one of its folders. Outside it there are no files.
func (c checkout) sub(dir string) checkout {
	files, err := fs.Sub(c.files, dir)
	if err != nil {
		return checkout{c.files, func(string) bool { return false }}
	}
	return checkout{files, func(name string) bool { return c.tracked(path.Join(dir, name)) }}
}

// exists reports whether name is a file, committed or not.
func (c checkout) exists(name string) bool {
	info, err := fs.Stat(c.files, name)
	return err == nil && info.Mode().IsRegular()
}

// has reports whether a worktree will have the file.
func (c checkout) has(name string) bool { return c.exists(name) && c.tracked(name) }

// first returns the first of the files that a worktree will have, or "".
func (c checkout) first(names ...string) string {
	if i := slices.IndexFunc(names, c.has); i >= 0 {
		return names[i]
	}
	return ""
}

// read returns a committed file's text, or "" if there is none to be had.
func (c checkout) read(name string) string {
	const limit = 1 << 20
	if info, err := fs.Stat(c.files, name); err != nil || info.Size() > limit || !c.has(name) {
		return ""
	}
	data, err := fs.ReadFile(c.files, name)
	if err != nil {
		return ""
	}
	content, _ := text.Decode(name, data, limit)
	return content
}

// find lists the committed files under dir whose own names match, in order. It
// leaves out hidden and installed directories, and gives up on a huge tree.
func (c checkout) find(dir string, match func(base string) bool) (found []string) {
	budget := 200_000
	_ = fs.WalkDir(c.files, dir, func(name string, entry fs.DirEntry, err error) error {
		base := path.Base(name)
		switch budget--; {
		case budget < 0:
			return fs.SkipAll
		case err != nil || name == dir:
		case entry.IsDir() && (base[0] == '.' || slices.Contains([]string{"node_modules", "venv", "target"}, base)):
			return fs.SkipDir
		case match(base) && c.has(name):
			found = append(found, name)
		}
		return nil
	})
	return found
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// quote makes a name from the repository one word of a shell command.
func quote(word string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,@+"
	if word != "" && strings.Trim(word, safe) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
