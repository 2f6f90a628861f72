package isolate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
)

// relink puts the worktree's copy of each program that npm link has installed from the checkout ahead of it on PATH.
// A package script or a test may call such a program, and guard reads only the gate's own command.
func (w Worktree) relink(env []string, m mover) (_ []string, err error) {
	links, path, linked := filepath.Join(w.Private, "linked"), environ.Get(env, "PATH"), false
	for _, dir := range slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) }) {
		entries, _ := os.ReadDir(dir) // PATH may name folders that are not there
		for _, e := range entries {
			if e.Type() != fs.ModeSymlink {
				continue
			}
			program := filepath.Join(dir, e.Name())
			if to, _ := os.Readlink(program); !strings.Contains(to, "node_modules/") {
				continue
			}
			rel, inCheckout := m.within(program)
			if !inCheckout || environ.LookPath(env, e.Name()) != program {
				continue
			}
			link := filepath.Join(links, e.Name())
			err = errors.Join(err, os.MkdirAll(links, 0o700), os.RemoveAll(link), os.Symlink(filepath.Join(w.Dir, rel), link))
			linked = true
		}
	}
	if !linked {
		return env, nil
	}
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	return append(others, "PATH="+links+":"+path), err
}
