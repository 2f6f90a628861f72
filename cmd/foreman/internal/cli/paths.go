package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// fromRoot turns patterns typed in the working directory into ones that start at the top of the checkout.
// The changed files count as existing, though they may be only in a worktree.
func (a *app) fromRoot(patterns []string, changed ...verify.Change) ([]string, error) {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return nil, err
	}
	here = asListed(here)
	rooted := make([]string, len(patterns))
	for i, p := range patterns {
		whole := p
		if !filepath.IsAbs(p) {
			whole = filepath.Join(here, p)
		}
		rel, err := relativeTo(a.crew.Root(), whole)
		switch {
		case strings.TrimSpace(p) == "":
			return nil, badInput("a path is empty")
		case err != nil || !filepath.IsLocal(rel):
			return nil, badInput("%s lies outside the repository", p)
		case rel == ".":
			rel = "**"
		default:
			if _, err := os.Lstat(whole); err == nil || slices.ContainsFunc(changed, func(c verify.Change) bool { return c.Path == rel }) {
				rel = tickets.WriteSet{rel}.String() // a file's name is one path, whatever it holds
			}
		}
		rooted[i] = rel
	}
	return rooted, nil
}

// relativeTo is filepath.Rel for a path that may reach root by another name: through a symbolic link or,
// on macOS, in other letter case.
func relativeTo(root, path string) (string, error) {
	top, err := os.Stat(root)
	if err != nil {
		return "", err
	}
	for dir := filepath.Clean(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, top) {
			root = dir
		}
	}
	return filepath.Rel(root, path)
}

// asListed spells a folder as the file system lists it. After cd with other letter case, which
// macOS allows, the shell keeps what was typed, and git's names would not match that.
func asListed(dir string) string {
	parent, name := filepath.Dir(dir), filepath.Base(dir)
	if parent == dir {
		return dir
	}
	parent = asListed(parent)
	entries, _ := os.ReadDir(parent) // a folder that cannot be listed keeps the name as typed
	listed := name
	for _, entry := range entries {
		if entry.Name() == name {
			return filepath.Join(parent, name)
		}
		if strings.EqualFold(entry.Name(), name) {
			listed = entry.Name()
		}
	}
	return filepath.Join(parent, listed)
}
