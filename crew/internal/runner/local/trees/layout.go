package trees

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/project"
)

// layout is what a tree puts on disk, its submodules included.
type layout struct {
	tree       string          // its id, unless it has a submodule, whose files depend on the user's checkout too
	isDir      map[string]bool // every tracked path and every folder above one
	submodules []submodule     // outer ones first
	pointers   []string        // the manifests and symbolic links, which may name folders outside it
	attached   []string        // the .git of submodules, where these are to be left alone
}

// submodule is one that the user has initialised. The others stay empty, as in their checkout.
type submodule struct {
	git.Entry
	store string // the user's git directory for it
}

// survey lists tree. from is the user's checkout, which supplies the submodules.
func survey(ctx context.Context, repo *git.Repo, from, tree string) (*layout, error) {
	l := &layout{tree: tree}
	return l, l.add(ctx, repo, repo.Common, from, tree, "")
}

// layoutOf is survey for a caller that will not change the result. It keeps the last one:
// the workers of a wave begin on one tree, and a ticket's gates and readers share another.
func (p *Pool) layoutOf(ctx context.Context, repo *git.Repo, from, rev string) (*layout, error) {
	tree, err := repo.Tree(ctx, rev)
	if err != nil {
		return nil, err
	}
	if l := p.last.Load(); l != nil && l.tree == tree {
		return l, nil
	}
	l, err := survey(ctx, repo, from, tree)
	if err == nil {
		p.last.Store(l)
	}
	return l, err
}

func (l *layout) add(ctx context.Context, repo *git.Repo, gitDir, from, tree, prefix string) error {
	entries, err := repo.Entries(ctx, tree)
	if err != nil {
		return err
	}
	if l.isDir == nil {
		l.isDir = make(map[string]bool, len(entries)+len(entries)/4)
	}
	for _, e := range entries {
		l.put(prefix+e.Path, e.Submodule())
		if e.Symlink() || project.IsManifest(e.Path) {
			l.pointers = append(l.pointers, prefix+e.Path)
		}
		if !e.Submodule() {
			continue
		}
		l.tree = ""
		store, err := git.Dir(filepath.Join(from, prefix, e.Path))
		if err != nil {
			store = storeByName(ctx, repo, gitDir, tree, e.Path)
		}
		if !isDir(store) {
			continue
		}
		e.Path = prefix + e.Path
		inner := repo.Over(store, store)
		if _, err := inner.Resolve(ctx, e.ID); err != nil {
			return fmt.Errorf("submodule %s: %w: fetch it, as with git submodule update --init --recursive", e.Path, err)
		}
		l.submodules = append(l.submodules, submodule{e, store})
		if err := l.add(ctx, inner, store, from, e.ID, e.Path+"/"); err != nil {
			return err
		}
	}
	return nil
}

// put adds a path and the folders above it.
func (l *layout) put(name string, dir bool) {
	l.isDir[name] = dir
	for i := strings.LastIndexByte(name, '/'); i > 0 && !l.isDir[name[:i]]; i = strings.LastIndexByte(name, '/') {
		name = name[:i]
		l.isDir[name] = true
	}
}

// storeByName returns where gitDir would keep the submodule at a path that is not checked out.
func storeByName(ctx context.Context, repo *git.Repo, gitDir, tree, at string) string {
	out, _ := repo.Run(ctx, "config", "-z", "--blob", tree+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for setting := range strings.SplitSeq(out, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if path.Clean(value) == at && filepath.IsLocal(name) {
			return filepath.Join(gitDir, "modules", name)
		}
	}
	return ""
}

// attach gives a submodule's folder, whose .git the sweep removed, a new repository that borrows the
// user's objects. Unlike git submodule update, this needs no remote and writes no config of theirs.
func (t *Tree) attach(ctx context.Context, repo *git.Repo, sub submodule) error {
	clone := t.file("clone")
	if err := remove(clone); err != nil {
		return err
	}
	_, err := repo.Exec(ctx, git.Cmd{
		Args:   []string{"clone", "--quiet", "--shared", "--no-checkout", "--no-reject-shallow", "--template=", "--", sub.store, clone},
		Config: []string{"protocol.file.allow=always"},
	})
	if err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(clone, ".git"), filepath.Join(t.Dir, sub.Path, ".git")); err != nil {
		return err
	}
	return t.checkout(ctx, repo, sub.Path, sub.ID, sub.ID)
}
