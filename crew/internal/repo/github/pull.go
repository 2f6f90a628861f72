package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/foreman/foreman/verify/gate"
)

var wholePage = api.ListOptions{PerPage: pageSize}

// Find returns the open pull request from a branch of this repository or its fork, else the
// newest closed one, else nil.
func (c *Client) Find(ctx context.Context, branch string) (*gate.Pull, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pulls, err := collect(c.api.PullRequests.ListIter(ctx, c.Repo.Owner, c.Repo.Name,
		&api.PullRequestListOptions{State: "all", Head: c.head(branch), ListOptions: wholePage}), toPull)
	if err != nil {
		return nil, c.explain("look for the pull request", err)
	}
	// GitHub drops a head filter that it cannot parse, and lists everything.
	pulls = slices.DeleteFunc(pulls, func(p gate.Pull) bool { return p.Branch != branch })
	if len(pulls) == 0 {
		return nil, nil
	}
	return &pulls[max(0, slices.IndexFunc(pulls, func(p gate.Pull) bool { return p.Open }))], nil
}

// Base returns the base of the branch's open pull request, or "" if it has none.
func (c *Client) Base(ctx context.Context, branch string) (string, error) {
	p, err := c.Find(ctx, branch)
	if p == nil || !p.Open {
		return "", err
	}
	return p.Base, nil
}

// Proposal is a pull request to open. Its branch must have been pushed.
type Proposal struct {
	Base, Branch, Title, Body string
	Draft                     bool
}

// Open returns the branch's pull request, and opens one only if the
// branch never had any. One that it finds is returned as it stands: it may be
// closed, a draft, or have another base or body.
func (c *Client) Open(ctx context.Context, p Proposal) (gate.Pull, error) {
	return once(func() (*gate.Pull, error) { return c.Find(ctx, p.Branch) }, func() (gate.Pull, error) {
		made, _, err := c.api.PullRequests.Create(ctx, c.Repo.Owner, c.Repo.Name,
			api.CreatePullRequest{Base: p.Base, Head: c.head(p.Branch), Title: &p.Title, Body: &p.Body, Draft: &p.Draft})
		if err == nil && made.GetNumber() == 0 {
			err = errEmptyReply
		}
		if err != nil {
			return gate.Pull{}, c.explain("open the pull request", err)
		}
		return toPull(made), nil
	})
}

// Pull reads a pull request as it is now.
func (c *Client) Pull(ctx context.Context, number int) (gate.Pull, error) {
	s, err := c.State(ctx, number)
	return s.Pull, err
}

// State is a pull request, with how it stands towards its base.
type State struct {
	gate.Pull
	Merged    bool // by a merge, a squash or a rebase
	Conflicts bool // false while GitHub is still working that out
}

// State reads a pull request as it is now.
func (c *Client) State(ctx context.Context, number int) (State, error) {
	p, _, err := c.api.PullRequests.Get(ctx, c.Repo.Owner, c.Repo.Name, number)
	if err != nil {
		return State{}, c.explain(fmt.Sprintf("read pull request #%d", number), err)
	}
	return State{Pull: toPull(p), Merged: p.GetMerged(), Conflicts: p.Mergeable != nil && !*p.Mergeable}, nil
}

// SetBase points a pull request at another branch. It is safe to repeat.
func (c *Client) SetBase(ctx context.Context, number int, base string) error {
	if _, _, err := c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, &api.PullRequest{Base: &api.PullRequestBranch{Ref: &base}}); err != nil {
		return c.explain(fmt.Sprintf("change the base of pull request #%d", number), err)
	}
	return nil
}

// SetBody replaces a pull request's body and nothing else. It is safe to repeat.
func (c *Client) SetBody(ctx context.Context, number int, body string) error {
	if _, _, err := c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, &api.PullRequest{Body: &body}); err != nil {
		return c.explain(fmt.Sprintf("update pull request #%d", number), err)
	}
	return nil
}

// Post is a comment of foreman's.
type Post struct {
	Pull   int
	Thread int64 // the first comment of the review thread that it answers; zero for the conversation
	Body   string
}

// Comment returns the comment with this body by one of the authors, who must include
// Self, and posts it only if there is none. GitHub has no key for a repeated write, so
// the comment is there exactly once if calls do not overlap and a call that was killed,
// or that failed, is repeated no sooner than a minute later.
func (c *Client) Comment(ctx context.Context, p Post, authors []string) (gate.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	find := func() (*gate.Event, error) { return c.Posted(ctx, p, authors) }
	return once(find, func() (gate.Event, error) {
		made, err := c.post(ctx, p)
		if err == nil && made.ID == 0 {
			err = errEmptyReply
		}
		if err != nil {
			return gate.Event{}, c.explain("post the comment", err)
		}
		return made, nil
	})
}

func (c *Client) post(ctx context.Context, p Post) (gate.Event, error) {
	if p.Thread != 0 {
		made, _, err := c.api.PullRequests.CreateCommentInReplyTo(ctx, c.Repo.Owner, c.Repo.Name, p.Pull, p.Body, p.Thread)
		return toInline(made), err
	}
	made, _, err := c.api.Issues.CreateComment(ctx, c.Repo.Owner, c.Repo.Name, p.Pull, api.IssueCommentRequest{Body: p.Body})
	return toComment(made), err
}

// anyApp stands among authors for every login that ends so.
const anyApp = "[bot]"

// Posted returns the comment with this body by one of the authors, or nil.
func (c *Client) Posted(ctx context.Context, p Post, authors []string) (*gate.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	list := c.comments
	if p.Thread != 0 {
		list = c.inline
	}
	comments, err := list(ctx, p.Pull)
	if err != nil {
		return nil, c.explain("read the comments", err)
	}
	for _, e := range comments {
		wrote := func(a string) bool {
			return strings.EqualFold(e.Actor, a) || a == anyApp && strings.HasSuffix(e.Actor, a)
		}
		if e.Body == p.Body && slices.ContainsFunc(authors, wrote) {
			return &e, nil
		}
	}
	return nil, nil
}

// Self returns the authors under whom this token's comments may appear. An app's token,
// as in GitHub Actions, may not ask: it is any app, or whoever opened the pull request.
func (c *Client) Self(ctx context.Context, p gate.Pull) ([]string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if err != nil {
		if err = c.explain("ask whose token this is", err); !is(err, Forbidden, NotFound) {
			return nil, err
		}
	}
	if login := user.GetLogin(); login != "" {
		return []string{login}, nil
	}
	return []string{p.Author, anyApp}, nil
}

var errEmptyReply = errors.New("the reply was empty")

// once writes only what find cannot see, and never twice. If the write may have
// happened unseen, or someone else's came first, it looks again.
func once[T any](find func() (*T, error), write func() (T, error)) (result T, err error) {
	found, err := find()
	if err != nil {
		return result, err
	}
	if found == nil {
		if result, err = write(); !is(err, Unavailable, Rejected) {
			return result, err
		}
		// If this look fails too, the write's error says more.
		if found, _ = find(); found == nil {
			return result, err
		}
	}
	return *found, nil
}

func is(err error, kinds ...Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, e.Kind)
}

func toPull(p *api.PullRequest) gate.Pull {
	return gate.Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Author: p.GetUser().GetLogin(),
		Base: p.GetBase().GetRef(), Branch: p.GetHead().GetRef(), Head: p.GetHead().GetSHA(),
		Open: p.GetState() == "open", Draft: p.GetDraft(), Body: p.GetBody(), Created: p.GetCreatedAt().Time,
	}
}
