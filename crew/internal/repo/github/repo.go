package github

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
)

const dotCom = "github.com"

// Repo is a repository on GitHub.
type Repo struct {
	Host, Owner, Name string
	Private           bool // false unless GitHub said so
	DefaultBranch     string
}

// String returns owner/name.
func (r Repo) String() string { return r.Owner + "/" + r.Name }

func getenv(env []string, name string) string { return strings.TrimSpace(environ.Get(env, name)) }

// locate names the repository and the root of its API. A remote's own host is
// never trusted with the token: it is github.com, or the user named a host.
func locate(ctx context.Context, env, remotes []string) (Repo, string, error) {
	repo, err := named(env, remotes)
	if err != nil {
		return Repo{}, "", err
	}
	host := strings.ToLower(getenv(env, "GH_HOST"))
	host = strings.TrimSuffix(strings.TrimPrefix(host, "https://"), "/")
	if root := getenv(env, "GITHUB_API_URL"); root != "" {
		u, err := url.Parse(root)
		if err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && (u.Scheme != "http" || !loopback(u.Hostname())) {
			return Repo{}, "", fail(Unconfigured, "GITHUB_API_URL must be an https URL with no login, such as https://HOST/api/v3")
		}
		repo.Host = cmp.Or(host, strings.TrimPrefix(u.Host, "api."))
		return repo, strings.TrimRight(root, "/") + "/", nil
	}
	if repo.Host != "" && repo.Host != dotCom && repo.Host != host {
		repo.Host = unalias(ctx, env, repo.Host)
	}
	switch {
	case repo.Host == dotCom:
	case repo.Host == "" || repo.Host == host || host == dotCom:
		repo.Host = cmp.Or(host, dotCom)
	case host != "":
		return Repo{}, "", fail(Unconfigured, fmt.Sprintf(
			"the repository is on %q, but GH_HOST is %q; set GH_HOST to the first, or GH_REPO=%s if both are one server", repo.Host, host, repo))
	default:
		return Repo{}, "", fail(Unconfigured, fmt.Sprintf(
			"the repository is on %q; set GH_HOST to that if it is GitHub Enterprise, or to github.com if it is an SSH alias", repo.Host))
	}
	if repo.Host == dotCom || strings.HasSuffix(repo.Host, ".ghe.com") {
		return repo, "https://api." + repo.Host + "/", nil
	}
	return repo, "https://" + repo.Host + "/api/v3/", nil
}

// unalias returns the host for which the user's SSH config lets a name stand. ssh -G connects to nothing.
func unalias(ctx context.Context, env []string, name string) string {
	for line := range strings.Lines(ask(ctx, env, "ssh", "-G", "--", name)) {
		if host, ok := strings.CutPrefix(strings.TrimSpace(line), "hostname "); ok {
			return canonical(host)
		}
	}
	return name
}

func canonical(host string) string {
	if host = strings.ToLower(host); host == "www."+dotCom || host == "ssh."+dotCom {
		return dotCom
	}
	return host
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// named prefers GH_REPO, which the user sets on purpose, to the remotes, and
// those to GITHUB_REPOSITORY, which CI sets whatever is checked out.
func named(env, remotes []string) (Repo, error) {
	variable := "GH_REPO"
	if getenv(env, variable) == "" {
		for _, remote := range remotes {
			if repo, ok := parseRemote(remote); ok {
				return repo, nil
			}
		}
		variable = "GITHUB_REPOSITORY"
	}
	value := getenv(env, variable)
	if value == "" {
		for _, remote := range remotes { // a server of the user's own may keep its repositories in folders
			dir, name := path.Split(path.Clean(remote))
			if repo, ok := parsePath("", path.Base(dir)+"/"+name); ok && getenv(env, "GITHUB_API_URL") != "" {
				return repo, nil
			}
		}
		return Repo{}, fail(Unconfigured, "the remote does not name a GitHub repository; set GH_REPO=OWNER/NAME")
	}
	repo, ok := parseRemote(value)
	if !ok {
		host, rest, _ := strings.Cut(value, "/")
		if repo, ok = parsePath(host, rest); !ok {
			repo, ok = parsePath("", value)
		}
	}
	if !ok {
		return Repo{}, fail(Unconfigured, variable+" must be OWNER/NAME or HOST/OWNER/NAME")
	}
	return repo, nil
}

// Names returns owner/name for each of the remotes that has one.
func Names(remotes []string) (names []string) {
	for _, remote := range remotes {
		if repo, ok := parseRemote(remote); ok {
			names = append(names, repo.String())
		}
	}
	return names
}

// parseRemote reads a URL, or git's short form [user@]host:path.
func parseRemote(remote string) (Repo, bool) {
	remote = strings.TrimSpace(remote)
	if strings.Contains(remote, "://") {
		u, err := url.Parse(remote)
		if err != nil || u.Scheme == "file" {
			return Repo{}, false
		}
		return parsePath(u.Hostname(), u.Path)
	}
	host, path, ok := strings.Cut(remote, ":")
	if !ok || strings.Contains(host, "/") {
		return Repo{}, false
	}
	return parsePath(host[strings.LastIndex(host, "@")+1:], path)
}

func parsePath(host, path string) (Repo, bool) {
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	return Repo{Host: canonical(host), Owner: owner, Name: name}, validName(owner) && validName(name)
}

func validName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	return strings.Trim(s, ".") != "" && strings.Trim(strings.ToLower(s), allowed) == ""
}

// FromFork makes the client propose branches of the fork at these URLs.
func (c *Client) FromFork(remotes ...string) error {
	for _, remote := range remotes {
		if fork, ok := parseRemote(remote); ok {
			c.fork = fork.Owner
			return nil
		}
	}
	return fail(Unconfigured, "the remote that you push to does not name a GitHub repository; give your fork with --remote")
}

// head names a branch as GitHub does across forks.
func (c *Client) head(branch string) string { return cmp.Or(c.fork, c.Repo.Owner) + ":" + branch }
