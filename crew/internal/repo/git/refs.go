package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	heads = "refs/heads/"
	kept  = "refs/foreman/"
	// born is the reflog entry by which NewBranch knows a branch that it made itself.
	born = "foreman: open a run"
	// staleAfter is far longer than a living git holds the lock of a ref.
	staleAfter = 5 * time.Second
)

// PoolMark is a file beside foreman's own worktrees, which tells them from the user's.
const PoolMark = ".foreman-pool"

// ErrRefMoved says that a ref was not where the caller last saw it.
var ErrRefMoved = errors.New("the ref has moved")

// CheckedOutError says that a branch cannot change because the user has it checked out.
type CheckedOutError struct{ Branch, Dir string }

func (e *CheckedOutError) Error() string {
	return fmt.Sprintf("branch %s is checked out in %s: switch to another branch there, or run git switch --detach", e.Branch, e.Dir)
}

// Ref is a full ref name and the commit that it holds.
type Ref struct{ Name, Commit string }

// Refs lists the refs at or beneath prefix, such as "refs/foreman/", by name.
func (r *Repo) Refs(ctx context.Context, prefix string) ([]Ref, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "--", prefix)
	var refs []Ref
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs = append(refs, Ref{Name: name, Commit: id})
	}
	return refs, err
}

// NewBranch creates foreman/<want> at commit, or a free variant, and returns its name. Run again,
// it returns the branch that it made, if that has not moved; it never takes over one of the user's.
func (r *Repo) NewBranch(ctx context.Context, want, commit string) (string, error) {
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return "", err
	}
	if _, err := r.Run(ctx, "check-ref-format", heads+"foreman/"+want); err != nil {
		return "", fmt.Errorf("%q cannot be part of a branch name: %w", want, err)
	}
	branches, err := r.Refs(ctx, heads)
	if err != nil {
		return "", err
	}
	for n := 1; n <= len(branches)+1; n++ {
		name := variant(want, n, branches)
		ref := heads + name
		if slices.Contains(branches, Ref{Name: ref, Commit: commit}) && r.newborn(ctx, ref) {
			return name, nil
		}
		if !slices.ContainsFunc(branches, func(b Ref) bool { return collide(b.Name, ref) }) {
			return name, r.updateRef(ctx, ref, "--create-reflog", "-m", born, ref, commit, "")
		}
	}
	return "", fmt.Errorf("no branch name like foreman/%s is free: delete or rename some branches", want)
}

// UnusedBranches returns the refs that NewBranch made, that have never moved, and that head contains.
// It looks only at those whose name, after foreman/, is one that match accepts.
func (r *Repo) UnusedBranches(ctx context.Context, head string, match func(name string) bool) (refs []string, err error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(refname)", "--merged", head, heads+"foreman/*", heads+"foreman-*")
	for ref := range strings.FieldsSeq(out) {
		if match(ref[len(heads+"foreman/"):]) && r.newborn(ctx, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, err
}

func (r *Repo) newborn(ctx context.Context, ref string) bool {
	last, _ := r.Run(ctx, "log", "--walk-reflogs", "-1", "--format=%gs", ref, "--")
	return last == born
}

// variant returns the nth name to try. It is flat where a branch stands in place of its folder.
func variant(want string, n int, branches []Ref) string {
	name := "foreman/" + want
	if slices.ContainsFunc(branches, func(b Ref) bool {
		return strings.HasPrefix(strings.ToLower(heads+name), strings.ToLower(b.Name)+"/")
	}) {
		name = strings.ReplaceAll(name, "/", "-")
	}
	if n > 1 {
		name += "-" + strconv.Itoa(n)
	}
	return name
}

// collide reports whether two refs cannot both exist, on a file system that ignores case.
func collide(a, b string) bool {
	a, b = strings.ToLower(a)+"/", strings.ToLower(b)+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// MoveRef moves a ref, or a branch given by its short name, from one commit to another. An empty
// from means that it must not exist. It succeeds if the ref is already at to; otherwise it fails
// with ErrRefMoved if the ref is not at from, or with a *CheckedOutError.
func (r *Repo) MoveRef(ctx context.Context, ref, from, to string) error {
	ref = fullName(ref)
	to, err := r.Resolve(ctx, to)
	if err != nil {
		return err
	}
	if err = r.notCheckedOut(ctx, ref); err == nil {
		if err = r.updateRef(ctx, ref, "-m", "foreman", "--", ref, to, from); err == nil {
			return nil
		}
	}
	at, readErr := r.Resolve(ctx, ref)
	switch {
	case readErr != nil && !errors.Is(readErr, ErrNoCommit):
		return readErr
	case at == to:
		return nil
	case at == from:
		return err
	case at == "":
		return fmt.Errorf("%w: %s was deleted", ErrRefMoved, ref)
	}
	return fmt.Errorf("%w: %s is at %.12s", ErrRefMoved, ref, at)
}

// Keep points a ref under refs/foreman/ at commit, which keeps it from garbage collection.
func (r *Repo) Keep(ctx context.Context, ref, commit string) error {
	if !strings.HasPrefix(ref, kept) {
		return fmt.Errorf("%s is not under %s", ref, kept)
	}
	if err := operands(commit); err != nil {
		return err
	}
	return r.updateRef(ctx, ref, ref, commit)
}

// Lacks reports whether git says that it has no such object. Unlike Resolve, it never answers from memory.
func (r *Repo) Lacks(ctx context.Context, id string) bool {
	_, err := r.Run(ctx, "cat-file", "-e", "--end-of-options", id)
	return saidNo(err)
}

// DropRef deletes one of foreman's refs or branches, if it exists and is not checked out.
func (r *Repo) DropRef(ctx context.Context, ref string) error {
	if ref = fullName(ref); !ours(ref) {
		return fmt.Errorf("%s is not foreman's to delete", ref)
	}
	if err := r.notCheckedOut(ctx, ref); err != nil {
		return err
	}
	return r.updateRef(ctx, ref, "-d", ref)
}

func fullName(ref string) string {
	if strings.HasPrefix(ref, "refs/") {
		return ref
	}
	return heads + ref
}

func ours(ref string) bool {
	return !strings.Contains(ref, "..") &&
		(strings.HasPrefix(ref, kept) || strings.HasPrefix(ref, heads+"foreman/") || strings.HasPrefix(ref, heads+"foreman-"))
}

// updateRef runs update-ref, first clearing a lock that a killed git left on one of foreman's refs.
func (r *Repo) updateRef(ctx context.Context, ref string, args ...string) error {
	if ours(ref) {
		if err := clearStale(ctx, filepath.Join(r.Common, ref+".lock")); err != nil {
			return err
		}
	}
	_, err := r.Exec(ctx, Cmd{Args: append([]string{"update-ref", "--no-deref"}, args...), Env: machine})
	return err
}

// clearStale waits for the present holder of a lock, and removes the lock once it is stale.
func clearStale(ctx context.Context, lock string) error {
	first, err := os.Lstat(lock)
	if err != nil {
		return nil
	}
	const step = 50 * time.Millisecond
	for left := min(staleAfter-time.Since(first.ModTime()), staleAfter); left > 0; left -= step {
		if err := pause(ctx, step); err != nil {
			return err
		}
		if now, err := os.Lstat(lock); err != nil || !now.ModTime().Equal(first.ModTime()) {
			return nil
		}
	}
	if err := os.Remove(lock); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (r *Repo) notCheckedOut(ctx context.Context, ref string) error {
	branch, ok := strings.CutPrefix(ref, heads)
	if !ok {
		return nil
	}
	dir, err := r.checkoutOf(ctx, branch)
	if err == nil && dir != "" {
		return &CheckedOutError{Branch: branch, Dir: dir}
	}
	return err
}

// checkoutOf returns the user's checkout that is on branch, Root first, or "" if there is none.
// A worker that switches to a branch in one of foreman's worktrees does not count.
func (r *Repo) checkoutOf(ctx context.Context, branch string) (string, error) {
	lines, err := r.list(ctx, "worktree", "list", "--porcelain", "-z")
	var dir string
	var dirs []string
	for _, line := range lines {
		if d, ok := strings.CutPrefix(line, "worktree "); ok {
			dir = d
		} else if line == "branch "+heads+branch && !pooled(dir) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return "", err
	}
	// The list has a wrong folder for a checkout that was moved, or whose git directory lies elsewhere.
	if current, _ := r.Branch(ctx); current == branch && !pooled(r.Root) {
		return r.Root, nil
	}
	for _, dir := range dirs {
		if exists(filepath.Join(dir, ".git")) {
			return dir, err
		}
	}
	return "", err
}

func pooled(dir string) bool { return exists(filepath.Join(filepath.Dir(dir), PoolMark)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
