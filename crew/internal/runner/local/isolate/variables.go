package isolate

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/runner"
)

// mover turns a path in one of the user's checkouts into the same path in the worktree.
type mover struct {
	worktree string
	from     []os.FileInfo // the checkouts
	except   []os.FileInfo // folders that may lie in one without being part of the project
}

func (w Worktree) mover() mover {
	return mover{worktree: w.Dir, from: statAll(w.Checkout, w.Repo.Root), except: statAll(w.Repo.Common, filepath.Dir(w.Dir))}
}

func statAll(paths ...string) (found []os.FileInfo) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// within returns path relative to the checkout that holds it. It goes by the folders
// themselves, so a symlink or another letter case makes no difference.
func (m mover) within(path string) (rel string, ok bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	for dir, resolved := filepath.Clean(path), false; dir != "/"; dir, rel = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rel) {
		if !resolved {
			target, err := filepath.EvalSymlinks(dir)
			if err != nil {
				continue // the end of the path does not exist yet
			}
			dir, resolved = target, true
		}
		info, err := os.Stat(dir)
		same := func(other os.FileInfo) bool { return err == nil && os.SameFile(info, other) }
		if slices.ContainsFunc(m.except, same) {
			break
		} else if slices.ContainsFunc(m.from, same) {
			return rel, true
		}
	}
	return "", false
}

// embeddedPath finds a path among other text: in "--require /a/b", "-I/a/b" or "sqlite:////a/b", but not in "http://a/b".
var embeddedPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:^|[\s=;,'"])(?:-[A-Za-z])?|:///*?)(/[^/\s:;,'"][^\s:;,'"]*)`)
})

// eachPath replaces each path in a variable's value.
func eachPath(value string, replace func(path string) string) string {
	parts := strings.Split(value, ":")
	for i, part := range parts {
		if !strings.HasPrefix(part, "//") {
			parts[i] = replace(part) // whole, since it may hold a space
		}
	}
	return embeddedPath().ReplaceAllStringFunc(strings.Join(parts, ":"), func(found string) string {
		match := embeddedPath().FindStringSubmatch(found)
		return match[1] + replace(match[2])
	})
}

// environment moves the paths in a command's variables, and lists those that then lead nowhere.
func (m mover) environment(c runner.Command, l layer) (env, missing []string) {
	// An agent's CLI may have its program and its login in the checkout, and its results are checked anyway.
	checked := ofProject(c.Kind)
	_, holdsHome := m.within(environ.Get(c.Env, "HOME")) // as a repository of dotfiles does
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.Contains(value, "/") || describesUser(name) || !checked && !strings.HasSuffix(name, "PATH") {
			env = append(env, entry)
			continue
		}
		lenient := !checked || holdsHome || slices.Contains(c.Literal, name)
		env = append(env, name+"="+eachPath(value, func(path string) string {
			inVenv, ofVenv := l.within(path)
			if ofVenv && name != "PATH" && (inVenv == "" || strings.HasPrefix(inVenv, "bin/")) {
				return filepath.Join(l.Dir, inVenv)
			}
			rel, ok := m.within(path)
			if !ok || ofVenv && name != "PATH" {
				return path
			}
			moved := filepath.Join(m.worktree, rel)
			switch {
			case exists(moved):
			case lenient:
				return path
			case exists(path) && !ofVenv:
				missing = append(missing, rel+" (in "+name+")")
			}
			if strings.HasSuffix(path, "/") {
				moved += "/"
			}
			return moved
		}))
	}
	return env, missing
}

// describesUser reports whether a variable says where the user's own things are, wherever the project is.
func describesUser(name string) bool {
	return slices.Contains([]string{"HOME", "SHELL", "TMPDIR", "SSH_AUTH_SOCK", "GNUPGHOME", "OLDPWD", "_"}, name) ||
		strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "DIRENV_")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
