package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Unland moves branch back from one commit to an earlier one, in the checkout that is on it. Staged,
// unstaged, untracked and ignored files stay byte for byte, or it returns a *Refusal.
func (r *Repo) Unland(ctx context.Context, branch, from, to string) error {
	checkout, err := r.idleCheckout(ctx, branch)
	if err != nil {
		return err
	}
	if tip, err := r.Resolve(ctx, heads+branch); err != nil {
		return err
	} else if tip != from {
		return &Refusal{Kind: Diverged, Cause: branch + " has moved", Cure: "try again"}
	}
	return checkout.move(ctx, from, to, func() error { return checkout.moveBack(ctx, from, to) })
}

// moveBack is git reset --keep, except that it unstages nothing and overwrites no ignored file.
func (r *Repo) moveBack(ctx context.Context, from, to string) error {
	ctx = context.WithoutCancel(ctx)
	deltas, err := r.deltas(ctx, from, to)
	if err != nil {
		return err
	}
	untracked, err := r.Untracked(ctx)
	if err != nil {
		return err
	}
	mine, incoming := newPathSet(untracked), pathSet{}
	var paths []string
	for _, d := range deltas {
		if path := d.after.Path; d.before.Mode == modeNone {
			incoming[path] = true
			above, covered := mine.above(path)
			if info, err := os.Lstat(filepath.Join(r.Root, above)); covered && err == nil && (!info.IsDir() || exists(filepath.Join(r.Root, path))) {
				paths = append(paths, path)
			}
		}
	}
	if paths = append(paths, slices.DeleteFunc(untracked, func(p string) bool { return !incoming.covers(p) || incoming[p] })...); len(paths) > 0 {
		return inTheWay(paths)
	}
	// read-tree trusts the cached file times, and the refresh says no if any file at all is edited.
	if _, err := r.Run(ctx, "update-index", "-q", "--refresh"); err != nil && !saidNo(err) {
		return err
	}
	// One process moves the files and the branch, so it ends its work even if foreman is killed.
	const both = `!both() { git read-tree -m -u "$1" "$2" && git update-ref -m "foreman undo" HEAD "$2" "$1"; }; both`
	_, err = r.Exec(ctx, Cmd{Args: []string{"move-back", from, to}, Config: []string{"alias.move-back=" + both}})
	return err
}

// unedited returns those of the paths whose files are byte for byte as the commit has them. git
// calls such a file modified if the attributes would store it differently, as with CRLF under eol=lf.
func (r *Repo) unedited(ctx context.Context, commit string, paths []string) (same []string, err error) {
	entries, err := r.Entries(ctx, commit, paths...)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		info, err := os.Lstat(filepath.Join(r.Root, e.Path))
		if err != nil || !info.Mode().IsRegular() || (info.Mode()&0o100 != 0) != (e.Mode == modeExecutable) {
			continue
		}
		onDisk, hashErr := r.Run(ctx, "hash-object", "--no-filters", "--", e.Path)
		staged, indexErr := r.Run(ctx, "ls-files", "--format=%(objectname)", "--", e.Path)
		if err := errors.Join(hashErr, indexErr); err != nil {
			return nil, err
		}
		if onDisk == e.ID && staged == e.ID {
			same = append(same, e.Path)
		}
	}
	return same, nil
}

// restore makes paths, in the index and the working tree, as a commit has them.
func (r *Repo) restore(ctx context.Context, commit string, paths []string) error {
	return r.feed(ctx, paths, "checkout", "--quiet", "--no-overlay", "--pathspec-from-file=-", "--pathspec-file-nul", commit)
}
