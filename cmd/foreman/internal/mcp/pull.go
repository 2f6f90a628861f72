package mcp

import (
	"context"

	"github.com/foreman/foreman/crew"
)

type pullWish struct {
	Gate bool `json:"gate,omitempty" jsonschema:"also wait for the Codex bot's reviews, correct once, and post PASS if the final one is clean"`
}

func proposePull(ctx context.Context, guest *crew.Guest, w pullWish) (receipt, error) {
	id, err := guest.PullRequest(ctx, w.Gate)
	return receipt{IDs: []string{id}, Next: askUser + " This request then names the workflow whose result has the pull request."}, err
}
