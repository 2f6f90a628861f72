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
	"net/url"
	"os/exec"
	"strings"
	"time"
	"unicode"

	api "github.com/google/go-github/v93/github"

	"github.com/foreman/foreman/crew/internal/base/environ"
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

	api  *api.Client
	fork string // the owner of the repository that has the branches, if that is another
	// token is a function so that printing a Client cannot show it.
	token func() string
}

// Connect finds the repository and the token, and proves both with one request.
// env is the whole environment. remotes are the push remote's URLs, best first:
// pass the configured URL too, since url.insteadOf may turn it into a local path.
func Connect(ctx context.Context, env []string, remotes ...string) (*Client, error) {
	repo, root, err := locate(ctx, env, remotes)
	if err != nil {
		return nil, err
	}
	token, err := findToken(ctx, env, repo.Host, root)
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

// tokenVariables names the variables whose token may go to an API. As for gh, an Enterprise
// Server has its own, so that it never gets a token for github.com. In Actions, GITHUB_TOKEN is the host's own.
func tokenVariables(env []string, root string) []string {
	cloud, server := []string{"GH_TOKEN", "GITHUB_TOKEN"}, []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	u, err := url.Parse(root)
	switch {
	case err != nil:
	case u.Hostname() == "api."+dotCom || strings.HasSuffix(u.Hostname(), ".ghe.com") || loopback(u.Hostname()):
		return cloud
	case getenv(env, "GITHUB_ACTIONS") == "true" && getenv(env, "GITHUB_API_URL") != "":
		return append(server, cloud...)
	}
	return server
}

// loginHost returns the host whose gh login may go to an API: the API's own, whatever GH_HOST says.
func loginHost(host, root string) string {
	u, err := url.Parse(root)
	if err != nil || loopback(u.Hostname()) || host == u.Host || host == u.Hostname() {
		return host
	}
	return strings.TrimPrefix(u.Host, "api.")
}

func findToken(ctx context.Context, env []string, host, root string) (token string, err error) {
	names := tokenVariables(env, root)
	for _, name := range names {
		token = cmp.Or(token, getenv(env, name))
	}
	if token == "" {
		host = loginHost(host, root)
		token = ask(ctx, env, "gh", "auth", "token", "--hostname", host)
	}
	if token == "" {
		return "", fail(NoToken, "no GitHub token: set "+names[0]+", or run `gh auth login --hostname "+host+"`")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fail(NoToken, "the GitHub token holds a space or a stray character; set "+names[0]+" to the token alone")
	}
	return token, nil
}

// ask returns what a program on env's PATH prints, or "" if it is missing or fails.
func ask(ctx context.Context, env []string, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, environ.LookPath(env, program), args...)
	cmd.Env, cmd.WaitDelay = env, time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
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
