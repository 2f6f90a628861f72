package github

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/foreman/foreman/verify/gate"
)

// IssueRef is an issue as the user named it. Repo is empty if they gave a number alone.
type IssueRef struct {
	Repo   Repo
	Number int
}

var (
	issuePath  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/([^/]+/[^/]+)/issues/(\d+)/?$`) })
	issueShort = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:([^/#\s]+/[^/#\s]+)#|#?)(\d+)$`) })
)

// ParseIssue reads 12, #12, owner/name#12 or an issue's URL.
func ParseIssue(s string) (ref IssueRef, ok bool) {
	s = strings.Trim(strings.TrimSpace(s), "<>")
	host, parts := "", issueShort().FindStringSubmatch(s)
	if parts == nil {
		if !strings.Contains(s, "://") {
			s = "https://" + s
		}
		u, err := url.Parse(s)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || !strings.Contains(u.Hostname(), ".") {
			return ref, false
		}
		if host, parts = u.Hostname(), issuePath().FindStringSubmatch(u.Path); parts == nil {
			return ref, false
		}
	}
	if parts[1] != "" {
		if ref.Repo, ok = parsePath(host, parts[1]); !ok {
			return ref, false
		}
	}
	number, err := strconv.ParseInt(parts[2], 10, 32)
	ref.Number = int(number)
	return ref, err == nil && number > 0
}

// Issue is an issue and its discussion, as they were written.
type Issue struct {
	Repo     Repo
	Number   int
	URL      string
	Title    string
	Closed   bool
	Opening  gate.Event
	Comments []gate.Event
}

// ReadIssue reads an issue with all its comments. Remotes name the repository, as for Connect, if ref does not.
// The token goes only to the host that Connect would trust, whatever ref names.
func ReadIssue(ctx context.Context, env []string, ref IssueRef, remotes ...string) (Issue, error) {
	if ref.Repo.Name != "" {
		host := ref.Repo.Host
		if own, err := named(env, remotes); host == "" && err == nil {
			host = own.Host
		}
		env = append(slices.Clone(env), "GH_REPO="+strings.TrimPrefix(host+"/"+ref.Repo.String(), "/"))
	}
	c, err := Connect(ctx, env, remotes...)
	if err != nil {
		return Issue{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	name := fmt.Sprintf("%s#%d", c.Repo, ref.Number)
	found, _, err := c.api.Issues.Get(ctx, c.Repo.Owner, c.Repo.Name, ref.Number)
	if err != nil {
		return Issue{}, c.explain("read issue "+name, err)
	}
	if found.IsPullRequest() {
		return Issue{}, fail(Rejected, name+" is a pull request; give the number of an issue")
	}
	// An issue that was transferred answers under its new repository and number.
	now, ok := ParseIssue(found.GetHTMLURL())
	if !ok || ref.Repo.Host != "" && ref.Repo.Host != now.Repo.Host {
		return Issue{}, fail(Unconfigured, fmt.Sprintf("the issue is on %s, but foreman is set to use %s; change GH_HOST or GITHUB_API_URL", ref.Repo.Host, c.Repo.Host))
	}
	c.Repo.Owner, c.Repo.Name = now.Repo.Owner, now.Repo.Name
	issue := Issue{
		Repo: c.Repo, Number: now.Number, URL: found.GetHTMLURL(), Title: found.GetTitle(), Closed: found.GetState() == "closed",
		Opening: gate.Event{Actor: found.GetUser().GetLogin(), At: found.GetCreatedAt().Time, Body: found.GetBody()},
	}
	if issue.Comments, err = c.comments(ctx, now.Number); err != nil {
		return Issue{}, c.explain("read the comments on "+name, err)
	}
	return issue, nil
}
