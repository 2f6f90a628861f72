package github

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/foreman/foreman/verify/gate"
)

// Remark is something that a person said on a pull request.
type Remark struct {
	gate.Event
	Review bool  // it is part of a review, and may ask for a change
	Thread int64 // the first comment of its thread; zero if it is not on a line
	owner  bool
}

// Remarks returns the comments of the conversation and of the reviews, without reviews that are unsent or dismissed.
func (c *Client) Remarks(ctx context.Context, number int) ([]Remark, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	all, err := c.remarks(ctx, number)
	if err != nil {
		return nil, c.explain(fmt.Sprintf("read the comments on pull request #%d", number), err)
	}
	return all, nil
}

func (c *Client) remarks(ctx context.Context, number int) (all []Remark, err error) {
	const owner = "OWNER"
	// Reviews come first, so that none is seen without its comments.
	reviews, err := collect(c.api.PullRequests.ListReviewsIter(ctx, c.Repo.Owner, c.Repo.Name, number, &wholePage), func(r *api.PullRequestReview) Remark {
		return Remark{Event: toReview(r), Review: r.GetState() != "APPROVED", owner: r.GetAuthorAssociation() == owner}
	})
	if err != nil {
		return nil, err
	}
	inline, err := collect(c.api.PullRequests.ListCommentsIter(ctx, c.Repo.Owner, c.Repo.Name, number,
		&api.PullRequestListCommentsOptions{ListOptions: wholePage}), func(e *api.PullRequestComment) Remark {
		return Remark{Event: toInline(e), Review: true, Thread: cmp.Or(e.GetInReplyTo(), e.GetID()), owner: e.GetAuthorAssociation() == owner}
	})
	if err != nil {
		return nil, err
	}
	stands := map[int64]bool{0: true}
	for _, r := range reviews {
		if stands[r.ID] = r.State != "PENDING" && r.State != "DISMISSED"; stands[r.ID] && strings.TrimSpace(r.Body) != "" {
			all = append(all, r)
		}
	}
	for _, r := range inline {
		if stands[r.Parent] {
			all = append(all, r)
		}
	}
	comments, err := c.comments(ctx, number)
	for _, e := range comments {
		all = append(all, Remark{Event: e})
	}
	return all, err
}

// MayWrite reports whether a remark's author has write access. Being a member or a collaborator does not show
// that. A token that may not ask, as a contributor's from a fork, can be sure only of the repository's owner.
func (c *Client) MayWrite(ctx context.Context, r Remark) (bool, error) {
	if r.owner || r.Actor == "" || strings.HasSuffix(r.Actor, anyApp) {
		return r.owner, nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.Repo.Owner, c.Repo.Name, r.Actor)
	if err != nil {
		if err = c.explain("ask what "+r.Actor+" may do", err); !is(err, Forbidden, NotFound) {
			return false, err
		}
	}
	return level.GetPermission() == "write" || level.GetPermission() == "admin", nil // maintain reads as write
}
