package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

func (w *workspace) Head(ctx context.Context) (string, error) {
	rec, err := w.record()
	if err != nil {
		return "", err
	}
	head, err := w.askID(ctx, nil, "own", "rev-parse", "--verify", "HEAD")
	if err != nil || head == rec.Files.Head {
		return head, err
	}
	if err := w.fetch(ctx, "pack_commit", head, rec.Files.Head); err != nil {
		return "", err
	}
	return w.pool.repo.Resolve(ctx, head)
}

func (w *workspace) Changed(ctx context.Context, head string) (bool, error) {
	rec, err := w.record()
	if err != nil {
		return true, err
	}
	want, err := w.pool.repo.Resolve(ctx, cmp.Or(head, rec.Files.Head))
	if err != nil {
		return true, err
	}
	out, err := w.ask(ctx, "differences")
	at, paths, _ := strings.Cut(out, "\n")
	supplied := git.Covered(w.Supplied())
	return err != nil || at != want || slices.ContainsFunc(names(paths), func(path string) bool { return !supplied(path) }), err
}

// Snapshot returns the files as they were last saved if the box is gone. Health then says so.
func (w *workspace) Snapshot(ctx context.Context, s runner.Snapshot) (snap git.Snap, err error) {
	base, err := w.pool.repo.Resolve(ctx, s.Base)
	if err != nil {
		return snap, err
	}
	snap.Tree, snap.Unreadable, err = w.capture(ctx, base, s.Exclude)
	if evicted(err) {
		var rec record
		if rec, err = w.record(); err == nil {
			snap.Tree, err = w.pool.repo.Tree(ctx, cmp.Or(rec.Files.Saved, rec.Files.Carrier))
		}
	}
	if err == nil {
		snap.Commit, err = w.pool.repo.Note(ctx, snap.Tree, base, s.Message)
	}
	return snap, err
}

// capture brings the files to the user's repository as a tree. It also returns the folders that could not be read.
func (w *workspace) capture(ctx context.Context, base string, exclude []string) (tree string, unreadable []string, err error) {
	rec, err := w.running()
	if err == nil && base != rec.Files.Head {
		err = w.send(ctx, base)
	}
	index, excluded := rand.Text(), git.Covered(exclude)
	if err == nil {
		_, err = w.ask(ctx, "stage", index, base)
	}
	if err != nil {
		return "", nil, err
	}
	added, unreadable, err := w.newFiles(ctx, index, excluded)
	if err != nil {
		return "", nil, err
	}
	if tree, err = w.askID(ctx, nameList("", added), "write_tree", index); err != nil {
		return "", nil, err
	}
	_, _ = w.ask(ctx, "rm", rec.Box.Root+"/index."+index) // or it goes with the lease
	if tree == rec.Files.Saved {
		return tree, unreadable, nil
	}
	if err := w.fetch(ctx, "pack_tree", tree, base); err != nil {
		return "", nil, err
	}
	if tree, err = w.pool.repo.Tree(ctx, tree); err != nil {
		return "", nil, err
	}
	return tree, unreadable, w.update(func(r *record) { r.Files.Saved = tree })
}

// newFiles lists what is to be added to an index, with the placeholders that are to leave it.
func (w *workspace) newFiles(ctx context.Context, index string, excluded func(string) bool) (paths, unreadable []string, err error) {
	const maxNesting = 16
	var placeholders []string
	for range maxNesting {
		out, err := w.ask(ctx, append([]string{"unstaged", index}, placeholders...)...)
		if err != nil {
			return nil, nil, err
		}
		list, warnings, _ := strings.Cut("\x00"+out, "\x00\x00")
		before := len(placeholders)
		paths = slices.DeleteFunc(names(list), func(path string) bool { return excluded(strings.TrimSuffix(path, "/")) })
		for _, path := range paths {
			if strings.HasSuffix(path, "/") {
				placeholders = append(placeholders, path+".foreman-placeholder")
			}
		}
		if len(placeholders) == before {
			return append(placeholders, paths...), slices.DeleteFunc(git.Unopened(warnings), excluded), nil
		}
	}
	return nil, nil, fmt.Errorf("repositories are nested more than %d deep", maxNesting)
}

// askID returns the object id that a call prints. Nothing else from a box may reach the user's git as a name.
func (w *workspace) askID(ctx context.Context, input []byte, call ...string) (string, error) {
	out, err := w.feed(ctx, bytesInput(input), call...)
	if out = strings.TrimSpace(out); err == nil && !git.IsID(out) {
		err = errors.New("git in the workspace gave no object id")
	}
	return out, err
}

// fetch adds the pack that a call prints to the user's repository.
func (w *workspace) fetch(ctx context.Context, call ...string) error {
	pack, err := w.download(ctx, call...)
	if err != nil {
		return err
	}
	defer func() { _ = pack.Close() }()
	return w.pool.repo.Unpack(ctx, pack)
}
