// Package github opens a run's pull request and reads what happens on it. It has
// no call that merges, closes or deletes. It never sleeps or polls: an Error says
// whether and when the caller may try again.
package github

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	api "github.com/google/go-github/v93/github"
)

const (
	requestTimeout = 30 * time.Second
	callTimeout    = 3 * time.Minute // for all the pages of one call
	pageSize       = 100
	maxItems       = 100 * pageSize
)

// Client speaks to one repository. It is safe for concurrent use.
type Client struct {
	Repo Repo

	api *api.Client
	// token is a function so that printing a Client cannot show it.
	token func() string
}

// Connect finds the repository and the token, and proves both with one request.
// env is the whole environment. remotes are the push remote's URLs, best first:
// pass the configured URL too, since url.insteadOf may turn it into a local path.
func Connect(ctx context.Context, env []string, remotes ...string) (*Client, error) {
	repo, root, err := locate(env, remotes)
	if err != nil {
		return nil, err
	}
	token, err := findToken(ctx, env, repo.Host)
	if err != nil {
		return nil, err
	}
	c := &Client{Repo: repo, token: func() string { return token }}
	c.api, err = api.NewClient(
		api.WithTransport(&etagCache{next: http.DefaultTransport, pages: map[string]page{}}),
		api.WithTimeout(requestTimeout), api.WithURLs(&root, &root), api.WithAuthToken(token),
		api.WithUserAgent("foreman"), api.WithDisableRateLimitCheck())
	if err != nil {
		return nil, fail(Unconfigured, "cannot use GITHUB_API_URL or GH_HOST: "+c.scrub(err.Error()))
	}
	r, _, err := c.api.Repositories.Get(ctx, repo.Owner, repo.Name)
	if err != nil {
		return nil, c.explain("read "+repo.String(), err)
	}
	// A repository that was renamed or moved answers under its new name.
	c.Repo.Owner, c.Repo.Name = cmp.Or(r.GetOwner().GetLogin(), repo.Owner), cmp.Or(r.GetName(), repo.Name)
	c.Repo.Private, c.Repo.DefaultBranch = r.GetPrivate(), r.GetDefaultBranch()
	return c, nil
}

// Token returns the credential, so that redaction can look for it.
func (c *Client) Token() string { return c.token() }

func findToken(ctx context.Context, env []string, host string) (string, error) {
	token := cmp.Or(getenv(env, "GH_TOKEN"), getenv(env, "GITHUB_TOKEN"))
	if token == "" {
		token = askGH(ctx, env, host)
	}
	if token == "" {
		return "", fail(NoToken, "no GitHub token: set GH_TOKEN, or run `gh auth login --hostname "+host+"`")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fail(NoToken, "the GitHub token holds a space or a stray character; set GH_TOKEN to the token alone")
	}
	return token, nil
}

// askGH runs the gh on env's PATH, which exec.LookPath would not consult.
func askGH(ctx context.Context, env []string, host string) string {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, dir := range filepath.SplitList(getenv(env, "PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, "gh"))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		cmd := exec.CommandContext(ctx, path, "auth", "token", "--hostname", host)
		cmd.Env, cmd.WaitDelay = env, time.Second
		out, err := cmd.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(out))
	}
	return ""
}

// collect reads every page of a list.
func collect[T, U any](items iter.Seq2[T, error], convert func(T) U) ([]U, error) {
	var all []U
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if len(all) == maxItems {
			return nil, fail(Rejected, fmt.Sprintf("a list on GitHub is longer than the limit of %d entries", maxItems))
		}
		all = append(all, convert(item))
	}
	return all, nil
}
