package git

import (
	"context"
	"fmt"
	"strings"
)

// Push makes branch on remote point at commit, never by force, and pushes nothing else.
func (r *Repo) Push(ctx context.Context, remote, commit, branch string) error {
	if err := operands(remote, branch); err != nil {
		return err
	}
	// An id cannot start with the plus sign that forces a push.
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return err
	}
	// LFS uploads from a pre-push hook, and no hook runs here.
	if lfs, err := r.usesLFS(ctx, commit); err != nil {
		return err
	} else if lfs {
		if _, err := r.Run(ctx, "lfs", "push", remote, commit); err != nil {
			return err
		}
	}
	_, err = r.Run(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", remote, commit+":"+heads+branch)
	return err
}

// RemoteTip asks the repository that remote pushes to where a branch is, and fetches that commit
// if it is not here. No ref changes. If it has no such branch the error is ErrNoCommit.
func (r *Repo) RemoteTip(ctx context.Context, remote, branch string) (string, error) {
	if err := operands(remote, branch); err != nil {
		return "", err
	}
	url, err := r.PushURL(ctx, remote)
	if err != nil {
		return "", err
	}
	from := remote // by name where that is the same place, so that the remote's settings hold
	if fetchURL, _ := r.Run(ctx, "remote", "get-url", "--", remote); fetchURL != url {
		from = url
	}
	return r.tipAt(ctx, remote, from, branch)
}

// FetchedTip is RemoteTip for the repository that remote fetches from.
func (r *Repo) FetchedTip(ctx context.Context, remote, branch string) (string, error) {
	if err := operands(remote, branch); err != nil {
		return "", err
	}
	return r.tipAt(ctx, remote, remote, branch)
}

func (r *Repo) tipAt(ctx context.Context, remote, from, branch string) (string, error) {
	out, err := r.Run(ctx, "ls-remote", "--", from, heads+branch)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(out) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if ref != heads+branch {
			continue
		}
		if _, err = r.Resolve(ctx, id); err != nil {
			_, err = r.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", from, ref)
		}
		return id, err
	}
	return "", fmt.Errorf("%w: %s has no branch %s", ErrNoCommit, remote, branch)
}

// PushURL returns where a push to remote goes, after any rewriting.
func (r *Repo) PushURL(ctx context.Context, remote string) (string, error) {
	return r.Run(ctx, "remote", "get-url", "--push", "--", remote)
}

// RemoteURL returns a remote's address as the config spells it, before any insteadOf rewriting.
func (r *Repo) RemoteURL(ctx context.Context, remote string) (string, error) {
	urls, err := r.list(ctx, "config", "-z", "--get-all", "remote."+remote+".url")
	if saidNo(err) || err == nil && len(urls) == 0 {
		return "", fmt.Errorf("there is no remote called %s: add it with git remote add", remote)
	} else if err != nil {
		return "", err
	}
	return urls[0], nil
}

// DefaultBranch returns the name of remote's default branch as last fetched, without using the
// network. Where that is not recorded it is main or master, whichever exists there or here.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) (string, error) {
	prefix := "refs/remotes/" + remote + "/"
	if ref, err := r.Run(ctx, "symbolic-ref", "--quiet", prefix+"HEAD"); err == nil {
		return strings.TrimPrefix(ref, prefix), nil
	}
	for _, where := range []string{prefix, heads} {
		for _, name := range []string{"main", "master"} {
			if _, err := r.Resolve(ctx, where+name); err == nil {
				return name, nil
			}
		}
	}
	return "", fmt.Errorf("cannot tell the default branch: run git remote set-head %s --auto", remote)
}
