package trees

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/repo/git"
)

// ownerFile names the git directory of a pool's repository, once that has been renamed.
// The pool itself stays where it is, since agents are at work in it.
const ownerFile = "owner.json"

// ownedBy reports whether the pool in dir is not that of a repository which has left the path that it is named after.
func ownedBy(dir, common string) bool {
	var owner string
	_ = durable.Load(filepath.Join(dir, ownerFile), &owner) // most pools have none
	return owner == "" || owner == common || sameFile(owner, common)
}

func sameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, _ := os.Stat(b)
	return err == nil && os.SameFile(one, other)
}

// LeftBehind reports whether this machine has a pool that Follow would tie to the repository.
func LeftBehind(repo *git.Repo, stateHome, was string) bool {
	_, err := os.Stat(poolDir(repo, stateHome, was, repo.Common))
	return err == nil
}

// Follow ties the pool's worktrees to a repository whose git directory was renamed from was. checkout maps the user's
// checkouts to their new paths. git worktree repair would also rewrite the user's own worktrees.
func Follow(ctx context.Context, repo *git.Repo, stateHome, was string, checkout func(string) string) error {
	p := &Pool{repo: repo, dir: poolDir(repo, stateHome, was, repo.Common)}
	return p.locked(ctx, func(*git.Repo) error {
		slots, err := p.slots()
		for _, l := range slots {
			err = errors.Join(err, p.Tree(l).follow(was, checkout))
		}
		return errors.Join(err, durable.Save(filepath.Join(p.dir, ownerFile), repo.Common))
	})
}

func (t *Tree) follow(was string, checkout func(string) string) (err error) {
	common := t.pool.repo.Common
	gitDir, _ := git.Dir(t.Dir) // one that is damaged is built again
	if rest, ok := strings.CutPrefix(gitDir, was+"/"); ok {
		err = durable.WriteFile(filepath.Join(t.Dir, ".git"), []byte("gitdir: "+filepath.Join(common, rest)+"\n"))
	}
	shields, _ := os.ReadDir(t.Private()) // a gate that is running sees the repository through their links
	for _, shield := range shields {
		links, _ := os.ReadDir(filepath.Join(t.Private(), shield.Name()))
		for _, e := range links {
			link := filepath.Join(t.Private(), shield.Name(), e.Name())
			if to, _ := os.Readlink(link); to == filepath.Join(was, e.Name()) {
				err = errors.Join(err, os.Remove(link), os.Symlink(filepath.Join(common, e.Name()), link))
			}
		}
	}
	if rec, _ := t.record(); rec.State.From != "" {
		rec.State.From = checkout(rec.State.From)
		err = errors.Join(err, t.save(rec))
	}
	return err
}

// Disown unregisters, in a copy of a repository, the worktrees of the original's pool.
func Disown(repo *git.Repo) (err error) {
	registry := filepath.Join(repo.Common, "worktrees")
	entries, _ := os.ReadDir(registry) // there may be none
	for _, e := range entries {
		gitDir := filepath.Join(registry, e.Name())
		if _, missing := os.Stat(filepath.Join(filepath.Dir(registered(gitDir)), git.PoolMark)); registered(gitDir) != "" && missing == nil {
			err = errors.Join(err, remove(gitDir))
		}
	}
	return err
}
