package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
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
	node   string // its review's id in the GraphQL API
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
		return Remark{Event: toReview(r), Review: r.GetState() != "APPROVED", owner: r.GetAuthorAssociation() == owner, node: r.GetNodeID()}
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
		if i := slices.IndexFunc(reviews, func(in Remark) bool { return in.ID == r.Parent && in.Actor == r.Actor }); i >= 0 {
			r.node = reviews[i].node
		}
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

// MayWrite reports whether a remark's author has write access. Being a member or a collaborator does not show that.
func (c *Client) MayWrite(ctx context.Context, r Remark) (bool, error) {
	if r.owner || r.Actor == "" || strings.HasSuffix(r.Actor, anyApp) {
		return r.owner, nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.Repo.Owner, c.Repo.Name, r.Actor)
	may, doing := level.GetPermission() == "write" || level.GetPermission() == "admin", "ask what "+r.Actor+" may do" // maintain reads as write
	if err != nil && is(c.explain(doing, err), Forbidden, NotFound) {                                                 // only a writer may ask that, which a fork's author is not
		may, err = c.authorCanPush(ctx, r.node)
	}
	if err != nil {
		if err = c.explain(doing, err); !is(err, Forbidden, NotFound) {
			return false, err
		}
	}
	return may, nil
}

// authorCanPush asks the GraphQL API whether a review's author has write access. Only a plain yes counts.
func (c *Client) authorCanPush(ctx context.Context, review string) (bool, error) {
	if review == "" {
		return false, nil
	}
	at := strings.TrimSuffix(c.api.BaseURL(), "v3/") + "graphql" // an Enterprise Server has it beside /api/v3
	req, err := c.api.NewRequest(ctx, http.MethodPost, at, map[string]any{
		"query":     "query($id: ID!) { node(id: $id) { ... on PullRequestReview { authorCanPushToRepository } } }",
		"variables": map[string]string{"id": review},
	})
	if err != nil {
		return false, err
	}
	var answer struct {
		Data struct {
			Node struct{ AuthorCanPushToRepository bool }
		}
		Errors []struct{ Type string }
	}
	resp, err := c.api.Do(req, &answer)
	if err == nil && len(answer.Errors) > 0 && strings.HasPrefix(answer.Errors[0].Type, "RATE_LIMIT") { // this API says so with a 200
		return false, &Error{Limited, wait(resp.Header), "the limit of GitHub's GraphQL API is used up"}
	}
	return err == nil && answer.Data.Node.AuthorCanPushToRepository, err
}
