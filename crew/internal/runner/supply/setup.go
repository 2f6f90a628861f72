package supply

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
)

// SetupDigest covers all that decides what setup makes of a tree, and is "" if there is no setup. copied is the digest from Copy.
func SetupDigest(ctx context.Context, repo *git.Repo, tree, copied string, commands, env []string) (string, error) {
	if len(commands) == 0 {
		return "", nil
	}
	entries, err := repo.Entries(ctx, tree)
	if err != nil {
		return "", err
	}
	// Files are matched by name alone, since a command may change directory first.
	script := strings.Join(commands, "\n")
	named := map[string]bool{}
	for word := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"`=/", r) }) {
		named[word] = true
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %s\n", commands, env, copied)
	for _, e := range entries {
		name := path.Base(e.Path)
		if e.Submodule() || manifest(name) || named[name] || strings.Contains(name, " ") && strings.Contains(script, name) {
			fmt.Fprintf(sum, "%s %s %q\n", e.Mode, e.ID, e.Path)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// manifest reports whether a file of this name tells a package manager or build tool what to install.
func manifest(name string) bool {
	switch name {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs",
		".npmrc", ".yarnrc", ".yarnrc.yml", ".nvmrc", ".node-version", "bunfig.toml", "deno.json", "deno.jsonc",
		"go.mod", "go.sum", "go.work", "go.work.sum", "Cargo.toml", "rust-toolchain", "rust-toolchain.toml",
		"pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "uv.toml", ".python-version", "environment.yml",
		"Gemfile", ".ruby-version", "composer.json", "mix.exs", "pubspec.yaml", "Package.swift", "Package.resolved", "Podfile",
		"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "libs.versions.toml",
		"packages.lock.json", "CMakeLists.txt", "Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", "Taskfile.yml",
		".tool-versions", "mise.toml", "flake.nix":
		return true
	}
	switch path.Ext(name) {
	case ".lock", ".lockb", ".lockfile", ".mk", ".gemspec", ".csproj", ".patch", ".prisma":
		return true
	case ".txt", ".in":
		return strings.Contains(name, "requirements") || strings.HasPrefix(name, "constraints")
	}
	return false
}
