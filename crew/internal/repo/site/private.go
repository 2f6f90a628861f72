package site

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
)

// ExportRedaction is Redaction for text that goes to strangers without the repository. It also takes out the
// people in git's history, and the hosts and repositories of its remotes and submodules, none of which is known to be public.
func (s *Site) ExportRedaction() redact.Options {
	lines := func(args ...string) []string {
		out, _ := s.Repo.Run(context.Background(), args...) // there may be no commit, remote or submodule
		return slices.Compact(slices.Sorted(strings.SplitSeq(out, "\n")))
	}
	o := s.Redaction()
	o.BareHosts = true
	for _, person := range lines("log", "--all", "--max-count=10000", "--no-show-signature", "--format=%an%n%aN%n%cn%n%(trailers:key=Co-authored-by,key=Signed-off-by,key=Reviewed-by,valueonly)") {
		name, _, _ := strings.Cut(person, "<")
		o.Names = append(o.Names, name)
	}
	for _, entry := range slices.Concat(
		lines("config", "--get-regexp", `^(remote|submodule)\..*url$`), lines("remote", "--verbose"), // the second has them after insteadOf
		lines("config", "--blob", "HEAD:.gitmodules", "--get-regexp", `\.url$`),
	) {
		for word := range strings.FieldsSeq(entry) {
			if host, path, ok := splitRemote(word); ok {
				o.Hosts, o.Repos = append(o.Hosts, host), append(o.Repos, strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
			}
		}
	}
	return o
}

// splitRemote reads a URL, or git's short form [user@]host:path.
func splitRemote(remote string) (host, path string, ok bool) {
	if strings.Contains(remote, "://") {
		u, err := url.Parse(remote)
		if err != nil {
			return "", "", false
		}
		return u.Hostname(), u.Path, u.Host != ""
	}
	host, path, ok = strings.Cut(remote, ":")
	return host[strings.LastIndex(host, "@")+1:], path, ok && !strings.Contains(host, "/")
}
