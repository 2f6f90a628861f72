package trees

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/supply"
)

// Reset leaves the worktree detached at s.Head with the files of s, and nothing from its last user
// except what setup made. No hooks run. If this lease was last reset to the same state, and the folder
// is still there, it does nothing: an agent may be at work in it.
func (t *Tree) Reset(ctx context.Context, s runner.State) error {
	return t.locked(ctx, func(repo *git.Repo, rec record) error {
		if rec.Token == t.token && rec.State.Same(s) && isDir(t.Dir) {
			return nil
		}
		s.From = cmp.Or(s.From, repo.Root)
		head, err := repo.Resolve(ctx, s.Head)
		if err != nil {
			return err
		}
		layout, err := t.pool.layoutOf(ctx, repo, s.From, s.Files())
		if err != nil {
			return err
		}
		sparse := sparsePatterns(ctx, repo, layout, s)
		// Files that a sparse checkout left out stay out, even once it has no patterns.
		warm := t.Intact() && isDir(t.file("")) && (!rec.Sparse || sparse != "")
		// git would keep files as they were before git-crypt was locked or unlocked.
		warm = warm && (rec.State.Head == "" || rec.Keys == cryptKeys(s.From, repo.Common))
		if warm {
			if err = t.restore(ctx, repo, &rec, layout, head, s, sparse); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		// Whatever made a warm worktree fail, a new one is free of it.
		if !warm || err != nil {
			if rec, err = t.rebuild(ctx, head); err != nil {
				return err
			}
			if err := t.restore(ctx, repo, &rec, layout, head, s, sparse); err != nil {
				return err
			}
		}
		if rec.Copied, rec.CopySum, err = supply.Copy(ctx, repo, s, t.Dir); err != nil {
			return err
		}
		if err := t.linkSiblings(layout, s, rec.Copied); err != nil {
			return err
		}
		rec.Token, rec.State, rec.Flat = t.token, s, layout.tree != ""
		return t.save(rec)
	})
}

// Undo puts the tracked files back as Reset left them. All others stay.
func (t *Tree) Undo(ctx context.Context) error {
	return t.ready(ctx, func(repo *git.Repo, rec record) error { return t.undo(ctx, repo, rec) })
}

func (t *Tree) undo(ctx context.Context, repo *git.Repo, rec record) error {
	at, _ := t.trusted(repo, "")
	_, err := at.Run(ctx, "read-tree", "--reset", "-u", rec.State.Files())
	return err
}

func (t *Tree) rebuild(ctx context.Context, head string) (record, error) {
	if err := t.pool.locked(ctx, func(repo *git.Repo) error { return t.build(ctx, repo, head) }); err != nil {
		return record{}, err
	}
	_ = t.pool.emptyTrash() // Trim reports what cannot be deleted
	return t.record()
}

// restore brings the files, HEAD and index to s. It sweeps first, so that no leftover
// .gitattributes decides how files are written.
func (t *Tree) restore(ctx context.Context, repo *git.Repo, rec *record, l *layout, head string, s runner.State, sparse string) error {
	// A kill from here on must not leave this lease's last state looking as if it were in place.
	if rec.Token == t.token || rec.Sparse != (sparse != "") {
		rec.Token, rec.Sparse = "", sparse != ""
		if err := t.save(*rec); err != nil {
			return err
		}
	}
	gitDir, err := git.Dir(t.Dir)
	if err != nil {
		return err
	}
	if err := clearGitDir(gitDir, rec.Config); err != nil {
		return err
	}
	// git-crypt looks for its keys in the worktree's own git directory.
	if rec.Keys = cryptKeys(s.From, repo.Common); rec.Keys != "" {
		if err := os.Symlink(filepath.Dir(rec.Keys), filepath.Join(gitDir, "git-crypt")); err != nil {
			return err
		}
	}
	if err := writeSparse(gitDir, sparse); err != nil {
		return err
	}
	if err := t.sweep(rec, l); err != nil {
		return err
	}
	if err := t.checkout(ctx, repo, "", head, s.Files(), "core.sparseCheckout="+strconv.FormatBool(rec.Sparse)); err != nil {
		return err
	}
	if !s.Staged && s.Files() != s.Head {
		if _, err := repo.In(t.Dir).WithIndex(filepath.Join(gitDir, "index")).Run(ctx, "read-tree", "--reset", head); err != nil {
			return err
		}
	}
	for _, sub := range l.submodules {
		if err := t.attach(ctx, repo, sub); err != nil {
			return fmt.Errorf("submodule %s: %w", sub.Path, err)
		}
	}
	return nil
}

// clearGitDir drops all that the last user can have left in a worktree's git directory: a rebase or
// merge in progress, sparse patterns, settings, locks, and an index that may hide edits.
func clearGitDir(gitDir string, config []byte) error {
	entries, err := os.ReadDir(gitDir)
	for _, e := range entries {
		switch path := filepath.Join(gitDir, e.Name()); e.Name() {
		case "HEAD", "commondir", "gitdir", "reftable":
		case "refs":
			err = errors.Join(err, remove(filepath.Join(path, "bisect")), remove(filepath.Join(path, "rewritten")))
		default:
			err = errors.Join(err, remove(path))
		}
	}
	if err != nil || len(config) == 0 {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, "config.worktree"), config, 0o644)
}

// trusted returns the checkout at path, "" or a submodule's, with an index that only the pool writes.
// Its cached file times show which files need no writing, whatever was done to the real index.
func (t *Tree) trusted(repo *git.Repo, path string) (*git.Repo, string) {
	sum := sha256.Sum256([]byte(path))
	index := t.file(fmt.Sprintf("index-%x", sum[:8]))
	_ = os.Remove(index + ".lock") // the worktree's lock is held, so the git that took this one is dead
	return repo.In(filepath.Join(t.Dir, path)).WithIndex(index), index
}

// checkout detaches the checkout at path at head, and makes its tracked files and index those of tree.
func (t *Tree) checkout(ctx context.Context, repo *git.Repo, path, head, tree string, config ...string) error {
	at, index := t.trusted(repo, path)
	// checkout looks at files in parallel, which read-tree does not, but it takes only a commit.
	steps := [][]string{{"checkout", "--quiet", "--force", "--detach", head, "--"}}
	if tree != head {
		steps = [][]string{{"update-ref", "--no-deref", "HEAD", head}, {"read-tree", "--reset", "-u", tree}}
	}
	for _, args := range steps {
		if _, err := at.Exec(ctx, git.Cmd{Args: args, Config: config}); err != nil {
			return err
		}
	}
	gitDir, err := git.Dir(at.Root)
	if err != nil {
		return err
	}
	return git.CopyIndex(index, filepath.Join(gitDir, "index"))
}

// cryptKeys returns the folder of git-crypt's keys for the user's checkout, if that is unlocked.
func cryptKeys(from, common string) string {
	own, _ := git.Dir(from)
	for _, dir := range []string{own, common} {
		keys := filepath.Join(dir, "git-crypt", "keys")
		if entries, _ := os.ReadDir(keys); dir != "" && len(entries) > 0 {
			return keys
		}
	}
	return ""
}
