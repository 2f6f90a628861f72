package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/foreman/foreman/verify/gate"
)

// listedCommits is as many of a pull request's commits as GitHub will list.
const listedCommits = 250

// Evidence reads all that gate.Judge needs for a stage, or nothing.
func (c *Client) Evidence(ctx context.Context, s gate.Stage) (gate.Evidence, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	e, err := c.evidence(ctx, s)
	if err != nil {
		return gate.Evidence{}, c.explain(fmt.Sprintf("read the reviews of pull request #%d", s.Pull.Number), err)
	}
	return e, nil
}

// evidence reads what could pass the gate before what could fail it. Whatever
// happens between two requests can then only make the reading stricter: a review
// is never seen without its inline comments, nor with a head older than itself.
func (c *Client) evidence(ctx context.Context, s gate.Stage) (e gate.Evidence, err error) {
	owner, name, number := c.Repo.Owner, c.Repo.Name, s.Pull.Number
	if e.Reactions, err = c.reactions(ctx, s); err != nil {
		return e, err
	}
	if e.Comments, err = c.comments(ctx, number); err != nil {
		return e, err
	}
	pulls := c.api.PullRequests
	if e.Reviews, err = collect(pulls.ListReviewsIter(ctx, owner, name, number, &wholePage), toReview); err != nil {
		return e, err
	}
	if e.Inline, err = c.inline(ctx, number); err != nil {
		return e, err
	}
	commits := pulls.ListCommitsIter(ctx, owner, name, number, &wholePage)
	if e.Commits, err = collect(commits, (*api.RepositoryCommit).GetSHA); err != nil {
		return e, err
	}
	if e.Pull, err = c.Pull(ctx, number); err != nil {
		return e, err
	}
	if len(e.Commits) == listedCommits && !slices.Contains(e.Commits, e.Pull.Head) {
		e.Commits = append(e.Commits, e.Pull.Head)
	}
	// A head can only come back by a force-push or a restore, and the timeline has both.
	timeline, err := collect(c.api.Issues.ListIssueTimelineIter(ctx, owner, name, number, &wholePage),
		func(t *api.Timeline) *api.Timeline { return t })
	for _, t := range timeline {
		if strings.HasPrefix(t.GetEvent(), "head_ref_") {
			e.Rewrites = append(e.Rewrites, t.GetCreatedAt().Time)
		}
	}
	return e, err
}

// reactions reads those on the stage's subject: the trigger, or the pull request.
func (c *Client) reactions(ctx context.Context, s gate.Stage) ([]gate.Event, error) {
	var parent int64
	options := &api.ListReactionOptions{ListOptions: wholePage}
	list := c.api.Reactions.ListIssueReactionsIter(ctx, c.Repo.Owner, c.Repo.Name, s.Pull.Number, options)
	if s.Trigger != nil {
		parent = s.Trigger.ID
		list = c.api.Reactions.ListIssueCommentReactionsIter(ctx, c.Repo.Owner, c.Repo.Name, parent, options)
	}
	events, err := collect(list, func(r *api.Reaction) gate.Event {
		return gate.Event{ID: r.GetID(), Actor: r.GetUser().GetLogin(), At: r.GetCreatedAt().Time, Body: r.GetContent(), Parent: parent}
	})
	if err != nil && s.Trigger != nil && is(c.explain("read the reactions", err), NotFound) {
		return nil, nil // the trigger was deleted, which the comments will show
	}
	return events, err
}

func (c *Client) comments(ctx context.Context, number int) ([]gate.Event, error) {
	return collect(c.api.Issues.ListCommentsIter(ctx, c.Repo.Owner, c.Repo.Name, number,
		&api.IssueListCommentsOptions{ListOptions: wholePage}), toComment)
}

func (c *Client) inline(ctx context.Context, number int) ([]gate.Event, error) {
	return collect(c.api.PullRequests.ListCommentsIter(ctx, c.Repo.Owner, c.Repo.Name, number,
		&api.PullRequestListCommentsOptions{ListOptions: wholePage}), toInline)
}

func toComment(c *api.IssueComment) gate.Event {
	return gate.Event{
		ID: c.GetID(), Actor: c.GetUser().GetLogin(), At: c.GetCreatedAt().Time, Edited: c.GetUpdatedAt().Time, URL: c.GetHTMLURL(), Body: c.GetBody(),
	}
}

func toReview(r *api.PullRequestReview) gate.Event {
	return gate.Event{
		ID: r.GetID(), Actor: r.GetUser().GetLogin(), At: r.GetSubmittedAt().Time, URL: r.GetHTMLURL(), Body: r.GetBody(),
		State: r.GetState(), Commit: r.GetCommitID(),
	}
}

func toInline(c *api.PullRequestComment) gate.Event {
	return gate.Event{
		ID: c.GetID(), Actor: c.GetUser().GetLogin(), At: c.GetCreatedAt().Time, URL: c.GetHTMLURL(), Body: c.GetBody(),
		Parent: c.GetPullRequestReviewID(), Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()),
		Reply: c.GetInReplyTo() != 0,
	}
}
