// Package trees keeps a pool of warm, detached worktrees for one repository. Processes share it
// under a file lock, and leases are on disk, so a killed process finds its worktrees again.
package trees

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Pool is the worktrees of one repository. It is safe for concurrent use.
type Pool struct {
	repo *git.Repo
	dir  string
	turn sync.Mutex // before the file lock, so that this process's own users need not poll for that
	last atomic.Pointer[layout]
}

// Open returns the pool under stateHome, the value of $XDG_STATE_HOME. It creates nothing yet.
func Open(repo *git.Repo, stateHome string) *Pool {
	return &Pool{repo: repo, dir: poolDir(repo, stateHome, repo.Common)}
}

// poolDir names a pool after the repository's first path, and passes over those of others that had that path before.
func poolDir(repo *git.Repo, stateHome string, paths ...string) string {
	key := cmp.Or(repo.First, repo.Common)
	name := filepath.Base(strings.TrimSuffix(strings.TrimSuffix(key, ".git"), "/"))
	// Many build tools trip over anything else in a path.
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, name)
	for ; ; key += "\x00" {
		sum := sha256.Sum256([]byte(key))
		dir := filepath.Join(realPath(stateHome), "foreman", fmt.Sprintf("%.40s-%x", name, sum[:5]))
		if slices.ContainsFunc(paths, func(common string) bool { return ownedBy(dir, common) }) {
			return dir
		}
	}
}

// Name tells the pool from every other under the same state folder.
func (p *Pool) Name() string { return filepath.Base(p.dir) }

// Around returns the repository's pool that holds the worktree dir, which a process with another state folder may have made.
func (p *Pool) Around(dir string) *Pool {
	if pool := filepath.Dir(dir); filepath.Base(pool) == filepath.Base(p.dir) {
		return &Pool{repo: p.repo, dir: pool}
	}
	return p
}

func (p *Pool) treeDir(slot int) string { return filepath.Join(p.dir, "foreman-"+strconv.Itoa(slot)) }

// Tree returns the worktree of a lease.
func (p *Pool) Tree(l runner.Lease) *Tree {
	return &Tree{Dir: p.treeDir(l.Slot), Slot: l.Slot, pool: p, use: l.Use, token: l.Token}
}

// slots returns every worktree, leased or free, by slot. The file is replaced whole, so needs no lock.
func (p *Pool) slots() ([]runner.Lease, error) {
	var slots []runner.Lease
	err := durable.Load(filepath.Join(p.dir, "leases.json"), &slots)
	for i := range slots {
		slots[i].Dir = p.treeDir(slots[i].Slot)
	}
	return slots, err
}

// locked runs f with the pool to itself, on a repository whose git processes share the lock.
func (p *Pool) locked(ctx context.Context, f func(*git.Repo) error) error {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	return withLock(ctx, filepath.Join(p.dir, git.PoolMark), func(lock *os.File) error { return f(p.repo.Holding(lock)) })
}

// update replaces the slots with what f makes of them.
func (p *Pool) update(ctx context.Context, f func(*git.Repo, []runner.Lease) ([]runner.Lease, error)) error {
	return p.locked(ctx, func(repo *git.Repo) error {
		before, err := p.slots()
		if err != nil {
			return err
		}
		after, err := f(repo, slices.Clone(before))
		if err != nil || slices.Equal(before, after) {
			return err
		}
		slices.SortFunc(after, func(a, b runner.Lease) int { return cmp.Compare(a.Slot, b.Slot) })
		return durable.Save(filepath.Join(p.dir, "leases.json"), after)
	})
}

// Acquire leases a worktree to owner: the one in the folder prefer if that is free. Its files mean
// nothing until Reset. An owner that has one gets it again untouched, even if it is not Intact.
func (p *Pool) Acquire(ctx context.Context, owner string, use runner.Use, prefer string) (*Tree, error) {
	if owner == "" {
		return nil, errors.New("a worktree needs an owner")
	}
	var tree *Tree
	err := p.update(ctx, func(repo *git.Repo, slots []runner.Lease) ([]runner.Lease, error) {
		if i := slices.IndexFunc(slots, func(l runner.Lease) bool { return l.Owner == owner }); i >= 0 {
			if slots[i].Use != use {
				return nil, fmt.Errorf("%s already has a %s worktree", owner, slots[i].Use)
			}
			tree = p.Tree(slots[i])
			return slots, nil
		}
		free := func(l runner.Lease) bool { return l.Owner == "" && l.Use == use }
		i := slices.IndexFunc(slots, func(l runner.Lease) bool { return free(l) && l.Dir == prefer })
		if i < 0 {
			i = slices.IndexFunc(slots, free)
		}
		fresh := i < 0
		if fresh {
			i, slots = len(slots), append(slots, runner.Lease{Slot: unusedSlot(slots), Use: use})
		}
		slots[i].Owner, slots[i].Token = owner, rand.Text()
		tree = p.Tree(slots[i])
		if fresh || !tree.Intact() {
			return slots, tree.build(ctx, repo, "HEAD")
		}
		return slots, nil
	})
	if err != nil {
		return nil, err
	}
	_ = p.emptyTrash() // Trim reports what cannot be deleted
	return tree, nil
}

func unusedSlot(sorted []runner.Lease) int {
	for i, l := range sorted {
		if l.Slot != i+1 {
			return i + 1
		}
	}
	return len(sorted) + 1
}

// Leases returns the worktrees that have an owner, by slot.
func (p *Pool) Leases() ([]runner.Lease, error) {
	slots, err := p.slots()
	return slices.DeleteFunc(slots, func(l runner.Lease) bool { return l.Owner == "" }), err
}

// Release frees owner's worktree, if it has one. The caller has saved any work in it.
func (p *Pool) Release(owner string) error {
	return p.update(context.Background(), func(_ *git.Repo, slots []runner.Lease) ([]runner.Lease, error) {
		for i := range slots {
			if slots[i].Owner == owner {
				p.Tree(slots[i]).detach()
				slots[i].Owner, slots[i].Token = "", ""
			}
		}
		return slots, nil
	})
}

// Trim removes the free worktrees beyond keep.
func (p *Pool) Trim(ctx context.Context, keep int) error {
	err := p.update(ctx, func(_ *git.Repo, slots []runner.Lease) ([]runner.Lease, error) {
		var left []runner.Lease
		for _, l := range slots {
			if l.Owner == "" {
				keep--
				if keep < 0 {
					if err := p.Tree(l).discard(); err != nil {
						return nil, err
					}
					continue
				}
			}
			left = append(left, l)
		}
		return left, nil
	})
	return errors.Join(err, p.emptyTrash())
}

// emptyTrash deletes discarded worktrees. That is slow, so it is done without the lock.
func (p *Pool) emptyTrash() error {
	entries, err := os.ReadDir(filepath.Join(p.dir, "trash"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		err = errors.Join(err, remove(filepath.Join(p.dir, "trash", e.Name())))
	}
	return err
}

// Size returns the bytes in the pool's files, leaving out any that cannot be read.
func (p *Pool) Size() int64 {
	var size int64
	_ = filepath.WalkDir(p.dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			if info, err := d.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
