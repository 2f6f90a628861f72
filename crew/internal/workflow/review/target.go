package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
)

// Target is what Codex reviews, in commit ids: no later move of a ref or edit of a file changes it.
type Target struct {
	ledger.CodexReview
	At     string `json:"at"`   // the commit or snapshot whose files Codex sees
	Tree   string `json:"tree"` // those files
	Prompt string `json:"prompt,omitempty"`
	Text   string `json:"text"` // for people
	Empty  bool   `json:"-"`    // it holds no change

	LeftOut []string `json:"left_out,omitempty"` // uncommitted paths, where the user named no target and so may think them reviewed
}

// Same reports whether two targets ask for the same review. Snapshots of the same files are the same.
func (t Target) Same(o Target) bool {
	return t.CodexReview == o.CodexReview && t.Tree == o.Tree && t.Prompt == o.Prompt && (t.Head != "" || t.At == o.At)
}

// Committed returns the last commit that the target's files build on.
func (t Target) Committed() string { return cmp.Or(t.Head, t.At) }

// Range returns what a commit has gained since it parted from base.
func Range(ctx context.Context, repo *git.Repo, base, commit, text string) (t Target, err error) {
	t = Target{At: commit, Text: text}
	if t.Base, err = repo.MergeBase(ctx, base, commit); errors.Is(err, git.ErrNoCommit) {
		return t, refuse.Input("%s: the two share no history; in a shallow clone, fetch more of it", text)
	} else if err != nil {
		return t, err
	}
	before, err := repo.Tree(ctx, t.Base)
	if err != nil {
		return t, err
	}
	t.Tree, err = repo.Tree(ctx, commit)
	t.Empty = t.Tree == before
	return t, err
}

// since returns the checkout's commits since it parted from a ref.
func since(ctx context.Context, repo *git.Repo, ref string) (Target, error) {
	base, err := resolve(ctx, repo, ref)
	if err != nil {
		return Target{}, err
	}
	head, err := resolve(ctx, repo, "HEAD")
	if err != nil {
		return Target{}, err
	}
	return Range(ctx, repo, base, head, fmt.Sprintf("%s against %s", cmp.Or(repo.Current, "HEAD"), ref))
}

// oneCommit returns a single commit.
func oneCommit(ctx context.Context, repo *git.Repo, ref string) (t Target, err error) {
	if t.At, err = resolve(ctx, repo, ref); err != nil {
		return t, err
	}
	t.Commit, t.Text = t.At, fmt.Sprintf("commit %.10s", t.At)
	before, _ := repo.Tree(ctx, t.At+"^") // a first commit has no parent, and is all change
	t.Tree, err = repo.Tree(ctx, t.At)
	t.Empty = t.Tree == before
	return t, err
}

// workingFiles returns the checkout's files as they are now: for review as uncommitted work, or as a prompt directs.
func workingFiles(ctx context.Context, repo *git.Repo, prompt string) (t Target, err error) {
	head, err := resolve(ctx, repo, "HEAD")
	if err != nil {
		return t, err
	}
	before, err := repo.Tree(ctx, head)
	if err != nil {
		return t, err
	}
	snap, err := repo.Snapshot(ctx, repo.Root, head, []string{".foreman"}, "foreman: uncommitted work, for review")
	t = Target{At: head, Tree: snap.Tree, Prompt: prompt, Text: "what your prompt names"}
	if snap.Tree != before {
		t.At, t.Head = snap.Commit, head
	}
	if prompt == "" {
		t.Uncommitted, t.Empty, t.Text = true, t.Head == "", "your uncommitted work"
	}
	return t, err
}

// defaultTarget returns the branch against its base if it is ahead of that, and else the uncommitted work.
func defaultTarget(ctx context.Context, s *site.Site) (Target, error) {
	if base := baseRef(ctx, s); base != "" {
		// A base that shares no history with the branch is none to be ahead of.
		t, err := since(ctx, s.Repo, base)
		if err == nil && !t.Empty {
			t.LeftOut, err = s.Repo.Dirty(ctx)
			return t, err
		}
		if err != nil && !errors.Is(err, refuse.ErrInput) {
			return t, err
		}
	}
	return workingFiles(ctx, s.Repo, "")
}

// baseRef returns the open pull request's base, else the default branch, as the
// remote has it or else as it is here. Without GitHub, git's own record will do.
func baseRef(ctx context.Context, s *site.Site) string {
	const remote = "origin"
	var names []string
	if url, err := s.Repo.RemoteURL(ctx, remote); err == nil && s.Repo.Current != "" {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		if hub, err := github.Connect(ctx, s.Env, url); err == nil {
			base, _ := hub.Base(ctx, s.Repo.Current)
			names = []string{base, hub.Repo.DefaultBranch}
		}
	}
	known, _ := s.Repo.DefaultBranch(ctx, remote)
	for _, name := range append(names, known) {
		if name == "" {
			continue
		}
		if _, err := s.Repo.Resolve(ctx, "refs/remotes/"+remote+"/"+name); err == nil {
			return remote + "/" + name
		}
		if _, err := s.Repo.Resolve(ctx, site.BranchRef(name)); err == nil {
			return name
		}
	}
	return ""
}

// resolve checks a ref, which Codex does not: it would review nothing, and exit 0.
func resolve(ctx context.Context, repo *git.Repo, ref string) (string, error) {
	id, err := repo.Resolve(ctx, ref)
	switch {
	case err == nil || ctx.Err() != nil:
		return id, err
	case ref == "HEAD":
		return "", refuse.Input("this branch has no commits yet, and a review compares with one; make a first commit")
	}
	return "", refuse.Input("%q names no commit here; check its spelling, or git fetch it", ref)
}
