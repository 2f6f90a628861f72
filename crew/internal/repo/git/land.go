package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/text"
)

// RefusalKind says why Land changed nothing.
type RefusalKind string

// The kinds of refusal.
const (
	NotCheckedOut RefusalKind = "not_checked_out"
	InProgress    RefusalKind = "in_progress" // a merge, rebase or the like
	Locked        RefusalKind = "locked"
	Diverged      RefusalKind = "diverged" // the branch has commits that the landing lacks
	InTheWay      RefusalKind = "in_the_way"
)

// Refusal is a landing that was not made, for a reason that the user can mend.
type Refusal struct {
	Kind  RefusalKind
	Cause string
	Paths []string
	Cure  string
}

func (e *Refusal) Error() string {
	paths := text.List(e.Paths, 10)
	if paths != "" {
		paths = " (" + paths + ")"
	}
	return e.Cause + paths + ": " + e.Cure
}

// Land fast-forwards branch to commit, in the checkout that is on it. Staged, unstaged, untracked and
// ignored files stay byte for byte, or it returns a *Refusal. It succeeds if branch already has commit.
func (r *Repo) Land(ctx context.Context, branch, commit string) error {
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return err
	}
	tip, err := r.Resolve(ctx, heads+branch)
	if err != nil {
		return err
	}
	if landed, err := r.IsAncestor(ctx, commit, tip); err != nil || landed {
		return err
	}
	checkout, err := r.idleCheckout(ctx, branch)
	if err != nil {
		return err
	}
	if forward, err := r.IsAncestor(ctx, tip, commit); err != nil {
		return err
	} else if !forward {
		return &Refusal{Kind: Diverged, Cause: branch + " has moved", Cure: "try again, so that its new commits are checked too"}
	}
	return checkout.move(ctx, tip, commit, func() error { return checkout.fastForward(ctx, branch, commit) })
}

// idleCheckout returns the checkout that is on branch, if git is not in the middle of something there.
func (r *Repo) idleCheckout(ctx context.Context, branch string) (*Repo, error) {
	dir, err := r.checkoutOf(ctx, branch)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		// A rebase detaches HEAD, and is then the better explanation.
		if err := unfinished(r.Root); err != nil {
			return nil, err
		}
		return nil, &Refusal{Kind: NotCheckedOut, Cause: branch + " is not checked out", Cure: "switch to it and try again"}
	}
	return r.In(dir), unfinished(dir)
}

// move has a git command take the checkout from tip to commit, unless uncommitted work is in the way.
func (r *Repo) move(ctx context.Context, tip, commit string, command func() error) (err error) {
	defer func() {
		if lock, ok := errors.AsType[*LockError](err); ok {
			err = &Refusal{Kind: Locked, Cause: "another git command holds a lock", Paths: []string{lock.File}, Cure: lockCure}
		}
	}()
	paths, arrived, err := r.clashes(ctx, tip, commit)
	if err != nil {
		return err
	}
	var unedited []string
	if len(paths) > 0 {
		if unedited, err = r.unedited(ctx, tip, paths); err != nil {
			return err
		}
	}
	if paths = slices.DeleteFunc(paths, func(p string) bool { return slices.Contains(unedited, p) }); len(paths) > 0 {
		return inTheWay(paths)
	}
	// git takes the locks of the refs only after it has changed the files, so try them first.
	switch err := r.moveHead(ctx, tip, tip); {
	case err != nil:
		return err
	case arrived:
		return r.moveHead(ctx, tip, commit)
	case len(unedited) == 0:
		return command()
	}
	// git would refuse to overwrite those files, but leaves alone any that have arrived already.
	if err = r.restore(ctx, commit, unedited); err == nil {
		err = command()
	}
	if err != nil {
		err = errors.Join(err, r.restore(ctx, tip, unedited))
	}
	return err
}

func (r *Repo) moveHead(ctx context.Context, from, to string) error {
	_, err := r.Run(ctx, "update-ref", "-m", "foreman land", "HEAD", to, from)
	return err
}

func inTheWay(paths []string) *Refusal {
	return &Refusal{Kind: InTheWay, Cause: "that would overwrite uncommitted files", Paths: paths, Cure: "commit, stash or move them, and try again"}
}

// unfinished refuses a checkout that is in the middle of another git operation.
func unfinished(root string) error {
	gitDir, err := Dir(root)
	if err != nil {
		return err
	}
	for _, op := range []struct{ mark, name string }{
		{"rebase-merge", "rebase"},
		{"rebase-apply/applying", "am"},
		{"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(gitDir, op.mark)) {
			return &Refusal{
				Kind: InProgress, Cause: "git " + op.name + " is in progress in " + root,
				Cure: "finish it, or run git " + op.name + " --abort, and try again",
			}
		}
	}
	return nil
}

// clashes returns the uncommitted paths that a move from tip to commit would touch, and whether all
// its files have arrived already, as after a landing that was cut short. git finds most clashes itself,
// but would silently undo an unstaged deletion, or drop a staged folder where a file comes.
func (r *Repo) clashes(ctx context.Context, tip, commit string) (paths []string, arrived bool, err error) {
	deltas, err := r.deltas(ctx, tip, commit)
	if err != nil {
		return nil, false, err
	}
	states, err := r.status(ctx, "--ignore-submodules=dirty")
	if err != nil {
		return nil, false, err
	}
	behind, err := r.list(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--")
	if err != nil {
		return nil, false, err
	}
	incoming, differs, mine := pathSet{}, newPathSet(behind), pathSet{}
	arrived = true
	for _, d := range deltas {
		arrived = arrived && !differs[d.after.Path]
		if !d.before.Submodule() || !d.after.Submodule() { // the files of a submodule stay as they are
			incoming[d.after.Path] = true
		}
	}
	for _, s := range states {
		if s.code[1] != '.' || differs[s.path] {
			mine[s.path] = true
			if incoming.covers(s.path) {
				paths = append(paths, s.path)
			}
		}
	}
	for path := range incoming {
		if above, ok := mine.above(path); ok {
			paths = append(paths, above)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), arrived, nil
}

func (r *Repo) fastForward(ctx context.Context, branch, commit string) error {
	// Stopping git half-way would leave the user's files between two commits.
	ctx = context.WithoutCancel(ctx)
	_, err := r.Exec(ctx, Cmd{
		Args: []string{
			"--config-env=branch." + branch + ".mergeOptions=FOREMAN_NOTHING",
			"merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures", commit,
		},
		Env: []string{"FOREMAN_NOTHING=", "GIT_REFLOG_ACTION=foreman land"},
	})
	if failed, ok := errors.AsType[*Error](err); ok {
		if paths := blocking(failed.Stderr); len(paths) > 0 {
			return inTheWay(paths)
		}
		failed.Args = failed.Args[1:] // so that the message names the command
	}
	if err != nil {
		return err
	}
	if landed, err := r.IsAncestor(ctx, commit, heads+branch); err != nil || landed {
		return err
	}
	return fmt.Errorf("git merge reported success, but %s is not at %.12s", branch, commit)
}

// blocking returns the paths that git merge refused to overwrite, which it lists indented.
func blocking(stderr string) []string {
	var paths []string
	for line := range strings.SplitSeq(stderr, "\n") {
		if path, ok := strings.CutPrefix(line, "\t"); ok {
			paths = append(paths, path)
		}
	}
	return paths
}
