package trees

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/supply"
)

// NeedsSetup reports whether commands must run, because their inputs differ from those of the setup
// in place. It stays true until SetupDone, and goes by the state given to Reset, not by later edits.
// env should hold only the configured variables.
func (t *Tree) NeedsSetup(ctx context.Context, commands, env []string) (bool, error) {
	var needed bool
	err := t.ready(ctx, func(repo *git.Repo, rec record) error {
		sum, err := supply.SetupDigest(ctx, repo, rec.State.Files(), rec.CopySum, commands, env)
		if err != nil {
			return err
		}
		needed = sum != "" && sum != rec.Setup
		if needed && sum == rec.Pending || !needed && sum == rec.Setup {
			return nil
		}
		// What another commit's setup made must not help this one pass. A worker may build on it.
		if rec.Setup != "" && (t.use == runner.Check || !needed) {
			l, err := t.prepared(ctx, repo, rec)
			if err != nil {
				return err
			}
			if _, err := t.sweepAround(l, nil); err != nil {
				return err
			}
		}
		rec.Setup, rec.Pending, rec.Made = "", sum, nil
		return t.save(rec)
	})
	return needed, err
}

// SetupDone records what the setup that NeedsSetup asked for has made, and does nothing if none is
// due. It undoes setup's edits to tracked files, such as a rewritten lockfile: they are nobody's work.
func (t *Tree) SetupDone(ctx context.Context) error {
	return t.ready(ctx, func(repo *git.Repo, rec record) error {
		if rec.Pending == "" {
			return nil
		}
		if err := t.undo(ctx, repo, rec); err != nil {
			return err
		}
		l, err := t.prepared(ctx, repo, rec)
		if err != nil {
			return err
		}
		made := inventory{}
		err = t.strays(l, "", func(name string, d fs.DirEntry) (bool, error) {
			made[name] = stampOf(d)
			// A folder may be there for a copied file too, which the next Reset puts in after its sweep.
			for dir := path.Dir(name); dir != "." && !made[dir].Mode.IsDir(); dir = path.Dir(dir) {
				made[dir] = stamp{Mode: fs.ModeDir}
			}
			return true, nil
		})
		if err != nil {
			return err
		}
		if err := t.saveInventory(made); err != nil {
			return err
		}
		if rec.Made, err = t.untracked(ctx, repo, l, made); err != nil {
			return err
		}
		rec.Setup, rec.Pending = rec.Pending, ""
		return t.save(rec)
	})
}

// untracked sums up made the way git sees it, in the checkout and its submodules.
func (t *Tree) untracked(ctx context.Context, repo *git.Repo, l *layout, made inventory) ([]string, error) {
	checkouts := []string{""}
	for _, sub := range l.submodules {
		checkouts = append(checkouts, sub.Path)
	}
	var paths []string
	for _, dir := range checkouts {
		at, _ := t.trusted(repo, dir)
		names, err := at.Untracked(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if _, ok := made[path.Join(dir, name)]; ok {
				paths = append(paths, path.Join(dir, name))
			}
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// prepared returns all that Reset put in the worktree.
func (t *Tree) prepared(ctx context.Context, repo *git.Repo, rec record) (*layout, error) {
	l, err := survey(ctx, repo, rec.State.From, rec.State.Files())
	if err != nil {
		return nil, err
	}
	for _, name := range rec.Copied {
		l.put(name, false)
	}
	for _, sub := range l.submodules {
		l.attached = append(l.attached, sub.Path+"/.git")
	}
	return l, nil
}
