// Package supply decides, for every runner, what a workspace gets besides its tracked files:
// the files that are copied in, and when its setup is due.
package supply

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Copy copies the untracked files that s.Copy and s.Hooks name from the user's checkout into dir. It returns them with a digest
// of the former alone, so that a worktree which serves commits and gates in turn need not be set up each time.
func Copy(ctx context.Context, repo *git.Repo, s runner.State, dir string) ([]string, string, error) {
	sum := sha256.New()
	files, err := copyMatches(ctx, repo, s, dir, s.Copy, sum)
	if err != nil {
		return nil, "", err
	}
	hooks, err := copyMatches(ctx, repo, s, dir, s.Hooks, io.Discard)
	return append(files, hooks...), hex.EncodeToString(sum.Sum(nil)), err
}

func copyMatches(ctx context.Context, repo *git.Repo, s runner.State, dir string, patterns []string, sum io.Writer) ([]string, error) {
	from := s.From
	matches, err := match(from, patterns)
	if err != nil || len(matches) == 0 {
		return nil, err
	}
	// A file that Head tracks is never copied, or deleting it would not show.
	entries, err := repo.Entries(ctx, s.Head, matches...)
	if err != nil {
		return nil, err
	}
	tracked := map[string]bool{}
	for _, e := range entries {
		tracked[e.Path] = true
	}
	// The root keeps a symlink in the tree from leading a secret out of it.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var copied []string
	for _, m := range matches {
		err := fs.WalkDir(os.DirFS(from), m, func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case d.IsDir() && d.Name() == ".git":
				return fs.SkipDir
			case tracked[name] || d.Name() == ".git" || !d.Type().IsRegular() && d.Type() != fs.ModeSymlink:
				return nil
			}
			err = copyFile(root, from, name, d, sum)
			if err == nil {
				copied = append(copied, name)
			} else if !errors.Is(err, fs.ErrExist) {
				return err
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("copy %s into the worktree: %w", m, err)
		}
	}
	return copied, nil
}

// match returns the paths in from that patterns name. One that exists as written is no pattern.
func match(from string, patterns []string) ([]string, error) {
	var matches []string
	for _, written := range patterns {
		pattern := path.Clean(written)
		if !filepath.IsLocal(pattern) || pattern == "." {
			return nil, fmt.Errorf("copy: %q is not a path inside the repository", written)
		}
		found := []string{pattern}
		if _, err := os.Stat(filepath.Join(from, pattern)); err != nil {
			if found, err = doublestar.Glob(ownFiles{os.DirFS(from)}, pattern, doublestar.WithNoFollow()); err != nil {
				return nil, fmt.Errorf("copy: %q: %w", written, err)
			}
		}
		for _, name := range found {
			if _, err := os.Stat(filepath.Join(from, name)); err == nil && !strings.Contains("/"+name+"/", "/.git/") {
				matches = append(matches, name)
			}
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}

// ownFiles hides from wildcards the folders that are not the project's own.
type ownFiles struct{ fs.FS }

func (f ownFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	return slices.DeleteFunc(entries, func(d fs.DirEntry) bool {
		return d.Name() == ".git" || d.Name() == ".foreman" || d.Name() == "node_modules"
	}), err
}

// copyFile copies one file or symlink, and fails with fs.ErrExist rather than replace one.
func copyFile(root *os.Root, from, name string, d fs.DirEntry, sum io.Writer) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if d.Type() == fs.ModeSymlink {
		target, err := os.Readlink(filepath.Join(from, name))
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q -> %q\n", name, target)
		return root.Symlink(target, name)
	}
	src, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer func() { _ = src.Close() }()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	dst, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	fmt.Fprintf(sum, "%q %d\n", name, info.Size())
	_, err = io.Copy(io.MultiWriter(dst, sum), src)
	return errors.Join(err, dst.Close())
}
