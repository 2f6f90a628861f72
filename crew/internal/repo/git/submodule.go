package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// submodule records one submodule of outer. Its entry follows its HEAD only to a published commit:
// any other would vanish with the worktree. Whatever else differs goes to the patch.
func (c *capture) submodule(ctx context.Context, outer *Repo, sub Entry, prefix string) error {
	dir := filepath.Join(outer.Root, sub.Path)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	if names, err := os.ReadDir(dir); err != nil || len(names) == 0 {
		return err
	}
	store, base := outer.submoduleBase(ctx, dir, sub.ID)
	var err error
	if store == nil {
		// Files in a submodule that has no repository are all new.
		store = outer
		base, err = outer.Run(ctx, "mktree")
	} else if base != sub.ID {
		err = outer.enter(ctx, []Entry{{Mode: modeSubmodule, ID: base, Path: sub.Path}})
	}
	if err != nil {
		return err
	}
	prefix += sub.Path + "/"
	tree, err := c.tree(ctx, store, dir, base, prefix)
	if err != nil {
		return err
	}
	deltas, err := store.deltas(ctx, base, tree)
	if err != nil || len(deltas) == 0 {
		return err
	}
	for _, d := range deltas {
		c.unsaved = append(c.unsaved, prefix+d.after.Path)
	}
	patch := bytes.NewBuffer(c.patch)
	_, err = store.diffTree(ctx, patch, []string{"--binary", "--src-prefix=a/" + prefix, "--dst-prefix=b/" + prefix}, base, tree)
	c.patch = patch.Bytes()
	return err
}

// submoduleBase returns the repository in dir and the commit to compare its files with, or nil if
// there is none that knows such a commit.
func (r *Repo) submoduleBase(ctx context.Context, dir, recorded string) (*Repo, string) {
	store := r.In(dir)
	var err error
	if store.Common, err = store.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir"); err != nil {
		return nil, ""
	}
	if head, err := store.Resolve(ctx, "HEAD"); err == nil {
		if head == recorded {
			return store, head
		}
		if refs, _ := store.Run(ctx, "for-each-ref", "--count=1", "--contains="+head, "refs/remotes", "refs/tags"); refs != "" {
			return store, head
		}
	}
	if _, err := store.Resolve(ctx, recorded); err != nil {
		return nil, ""
	}
	return store, recorded
}

// savePatch stores the edits inside submodules, if any, under a name that their content decides.
func (c *capture) savePatch(common string) (string, error) {
	if len(c.patch) == 0 {
		return "", nil
	}
	sum := sha256.Sum256(c.patch)
	file := filepath.Join(common, "foreman", "submodules", fmt.Sprintf("%x.patch", sum[:8]))
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	return file, renameio.WriteFile(file, c.patch, 0o600)
}
