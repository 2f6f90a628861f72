package claude

import (
	"errors"
	"io/fs"
	"os"
)

// Sweep removes what the sandbox left in a worktree.
// While a command runs, Claude keeps
// empty read-only stand-ins for some twenty dotfiles, and a kill strands them.
// Git never checks out a read-only file, so none of the project's can match.
func (Adapter) Sweep(worktree string) error {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var errs []error
	for _, pattern := range []string{".*", ".claude/*"} {
		names, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
		for _, name := range names {
			if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() == 0 && info.Mode()&0o222 == 0 {
				errs = append(errs, root.Remove(name))
			}
		}
	}
	return errors.Join(errs...)
}
