package pr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/repo/git"
)

const maxSecretsShown = 20

// scan stops at any secret in the commits that the user has not allowed, and lists
// those that they have. Every commit counts: a secret that a later one removes is pushed all the same.
func scan(ctx context.Context, repo *git.Repo, commits []git.Commit, o redact.Options, allow []string) (allowed []string, err error) {
	var found []string
	for _, c := range commits {
		secrets, err := secretsOf(ctx, repo, c.ID, o)
		if err != nil {
			return nil, err
		}
		for _, s := range secrets {
			place := fmt.Sprintf("%.10s:%s:%d", c.ID, s.Path, s.Line)
			if line := place + " (" + s.Rule + ")"; slices.Contains(allow, place) {
				allowed = append(allowed, line)
			} else {
				found = append(found, line)
			}
		}
	}
	if len(found) == 0 {
		return allowed, nil
	}
	if len(found) > maxSecretsShown {
		found = append(found[:maxSecretsShown], fmt.Sprintf("and %d more", len(found)-maxSecretsShown))
	}
	return nil, blocked(secretFound,
		"If it is no secret, give the command again with --allow-secret COMMIT:PATH:LINE for each. "+
			"If it is one, it stays in the run's history: revoke it first, or foreman close and do the work again without it.",
		"the push was stopped by what looks like a secret, at %s", strings.Join(found, ", "))
}

func secretsOf(ctx context.Context, repo *git.Repo, commit string, o redact.Options) ([]redact.Secret, error) {
	parent, err := repo.Resolve(ctx, commit+"^")
	if errors.Is(err, git.ErrNoCommit) {
		parent, err = repo.Run(ctx, "hash-object", "-t", "tree", os.DevNull)
	}
	if err != nil {
		return nil, err
	}
	var diff bytes.Buffer
	if err := repo.Diff(ctx, &diff, parent, commit); err != nil {
		return nil, err
	}
	secrets, err := redact.Secrets(&diff, o.Secrets...)
	if err != nil {
		return nil, err
	}
	message, err := repo.Message(ctx, commit)
	_, made := redact.Text(message, redact.Options{Private: true, Secrets: o.Secrets})
	if slices.ContainsFunc(made, func(r redact.Replacement) bool { return r.Category == redact.Credential }) {
		secrets = append(secrets, redact.Secret{Path: "message", Rule: "in the commit message"})
	}
	return secrets, err
}
