package pr

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
)

// remotes returns the remote to push to and, if that is a fork, the one to propose to.
// Where the user names neither, they are those that git push and git pull would use.
func remotes(ctx context.Context, repo *git.Repo, target string, r Request, last Input) (push, upstream string) {
	configured := func(key string) string {
		remote, _ := repo.Run(ctx, "config", key) // it may not be set
		if _, err := repo.RemoteURL(ctx, remote); err != nil {
			return "" // git also allows a dot or a URL there
		}
		return remote
	}
	push, upstream = cmp.Or(r.Remote, last.Remote), r.Upstream
	if push == last.Remote {
		upstream = cmp.Or(upstream, last.Upstream)
	}
	if push == "" {
		pull := configured("branch." + target + ".remote")
		if push = cmp.Or(configured("branch."+target+".pushRemote"), configured("remote.pushDefault")); push != "" {
			upstream = cmp.Or(upstream, pull)
		} else if pull != upstream {
			push = pull
		}
	}
	if push = cmp.Or(push, "origin"); push == upstream {
		return push, ""
	}
	return push, upstream
}

// connect returns the client of the repository that gets the pull request.
func (in Input) connect(ctx context.Context, s *site.Site) (*github.Client, error) {
	home, err := addresses(ctx, s.Repo, cmp.Or(in.Upstream, in.Remote))
	if err != nil {
		return nil, err
	}
	client, err := github.Connect(ctx, s.Env, home...)
	if err != nil || in.Upstream == "" {
		return client, err
	}
	fork, err := addresses(ctx, s.Repo, in.Remote)
	if err == nil {
		err = client.FromFork(fork...)
	}
	return client, err
}

func addresses(ctx context.Context, repo *git.Repo, remote string) ([]string, error) {
	url, err := repo.RemoteURL(ctx, remote)
	if err != nil {
		return nil, blocked(string(github.Unconfigured), mend, "%v", err)
	}
	pushURL, err := repo.PushURL(ctx, remote)
	return []string{url, pushURL}, err
}

// tip fetches a branch: the base from where it is proposed to, and any other from where it is pushed.
func (in Input) tip(ctx context.Context, repo *git.Repo, branch string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	remote, ask := in.Remote, repo.RemoteTip
	if in.Upstream != "" && branch == in.Base {
		remote, ask = in.Upstream, repo.FetchedTip
	}
	commit, err := ask(ctx, remote, branch)
	if errors.Is(err, git.ErrNoCommit) {
		return "", blocked(baseMissing, "Push that branch yourself, or name another with --base.", "%s has no branch %s", remote, branch)
	} else if err != nil {
		return "", blocked(unreachable, mend, "cannot read %s: %v", remote, err)
	}
	return commit, nil
}

// forkPoint returns the newest commit that the base shares with a commit of the run.
func (in Input) forkPoint(ctx context.Context, repo *git.Repo, commit string) (string, error) {
	fork, err := repo.MergeBase(ctx, in.Onto, commit)
	if errors.Is(err, git.ErrNoCommit) {
		return "", blocked(baseMissing, "Name another branch with --base.", "the run shares no history with %s on %s", in.Base, cmp.Or(in.Upstream, in.Remote))
	}
	return fork, err
}

// holdsDropped reports whether the run branch took in commits that are now neither on its target nor on the base.
func holdsDropped(ctx context.Context, repo *git.Repo, run *ledger.Run, base string) bool {
	return slices.ContainsFunc(run.Syncs, func(commit string) bool {
		if there, _ := repo.IsAncestor(ctx, commit, base); there {
			return false
		}
		kept, err := repo.IsAncestor(ctx, commit, site.BranchRef(run.Target))
		return err == nil && !kept
	})
}
