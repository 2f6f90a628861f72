package trees

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/crew/internal/runner"
)

// linkSiblings makes a path such as ../lib lead from the worktree to where it leads from the user's checkout.
// The links lie in the pool's folder, so all worktrees share them.
func (t *Tree) linkSiblings(l *layout, s runner.State, copied []string) error {
	for _, sibling := range project.Siblings(t.Dir, s.From, slices.Concat(l.pointers, copied), s.Commands) {
		name := path.Base(sibling.Path)
		if sibling.Reach(s.From) != project.Linkable || poolsOwn(name) {
			continue
		}
		link, target := filepath.Join(t.pool.dir, name), filepath.Join(s.From, sibling.Path)
		now, err := os.Readlink(link)
		if now == target {
			continue
		} else if err != nil {
			_ = remove(link) // a command may have made a folder there; if it stays, the link fails
		}
		if err := renameio.Symlink(target, link); err != nil {
			return fmt.Errorf("link %s beside the worktree: %w", sibling.Path, err)
		}
	}
	return nil
}

// poolsOwn reports whether the pool needs this name in its folder.
func poolsOwn(name string) bool {
	slot, isTree := strings.CutPrefix(name, "foreman-")
	return isTree && slot != "" && strings.ContainsAny(slot[:1], "0123456789") ||
		slices.ContainsFunc([]string{"trash", "leases.json", git.PoolMark}, func(own string) bool { return strings.EqualFold(own, name) })
}
