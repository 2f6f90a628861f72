package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// merge-tree --write-tree came with git 2.38.
const (
	minVersion         = "2.38"
	minMajor, minMinor = 2, 38
)

// Problem is something that would stop a run, and what the user can do about it.
type Problem struct {
	Cause string `json:"cause"`
	Cure  string `json:"cure"`
}

func (p Problem) String() string { return p.Cause + ": " + p.Cure }

// Preflight returns what would otherwise fail only after money was spent.
func (r *Repo) Preflight(ctx context.Context) []Problem {
	const install = "install git " + minVersion + " or newer"
	if version, err := r.Version(ctx); err != nil {
		return []Problem{{err.Error(), install}}
	} else if !recent(version) {
		return []Problem{{"git " + version + " is too old", install}}
	}
	var problems []Problem
	add := func(cause, cure string) { problems = append(problems, Problem{cause, cure}) }
	const repair = "mend what git reports, until git status works"
	if _, err := r.Branch(ctx); errors.Is(err, ErrDetached) {
		add("HEAD is detached, so there is no branch to land on", "run git switch BRANCH, or git switch -c NEW")
	} else if err != nil {
		return []Problem{{err.Error(), repair}}
	}
	identified := r.identified(ctx)
	if !identified {
		add("git does not know who you are, so it cannot commit", `run git config --global user.name "NAME" and git config --global user.email ADDRESS`)
	}
	head, err := r.Resolve(ctx, "HEAD")
	if errors.Is(err, ErrNoCommit) {
		add("this branch has no commits yet", "make one: git add . && git commit")
		return problems
	} else if err != nil {
		return append(problems, Problem{err.Error(), repair})
	}
	if lfs, err := r.usesLFS(ctx, head); err != nil {
		add(err.Error(), repair)
	} else if lfs && !r.hasLFS(ctx) {
		add("the repository uses Git LFS, which is not set up here", "install git-lfs, then run git lfs install")
	}
	if sign, err := r.signs(ctx); err != nil {
		add(err.Error(), "set commit.gpgSign to true or false")
	} else if sign && identified {
		if _, err := r.CommitTree(ctx, head+"^{tree}", nil, "Try signing", true); err != nil {
			add(err.Error(), "unlock your key in its agent so that signing needs no terminal, or run git config commit.gpgSign false")
		}
	}
	return problems
}

// Version returns git's version, such as "2.39.5".
func (r *Repo) Version(ctx context.Context) (string, error) {
	out, err := r.Run(ctx, "version")
	return strings.TrimPrefix(out, "git version "), err
}

func recent(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major > minMajor || major == minMajor && minor >= minMinor)
}

// identified reports whether git would accept the user's identity, set or guessed, for a commit.
func (r *Repo) identified(ctx context.Context) bool {
	_, author := r.Run(ctx, "var", "GIT_AUTHOR_IDENT")
	_, committer := r.Run(ctx, "var", "GIT_COMMITTER_IDENT")
	return author == nil && committer == nil
}

func (r *Repo) usesLFS(ctx context.Context, commit string) (bool, error) {
	_, err := r.Exec(ctx, Cmd{
		Args: []string{"grep", "--quiet", "-E", "-e", "^[^#]*[[:space:]]filter=lfs", commit, "--", ":(glob)**/.gitattributes"},
		Env:  []string{"GIT_LITERAL_PATHSPECS=0"},
	})
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

func (r *Repo) hasLFS(ctx context.Context) bool {
	_, program := r.Run(ctx, "lfs", "version")
	_, filter := r.Run(ctx, "config", "--get-regexp", `^filter\.lfs\.(process|clean)$`)
	return program == nil && filter == nil
}
