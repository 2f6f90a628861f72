package git

import (
	"context"
	"regexp"
	"strings"
	"sync"
)

// Touch is a commit, with the paths in which it differs from its first parent.
type Touch struct {
	ID      string
	Subject string
	Parents []string
	Paths   []string
}

// Touches returns the commits that to has and from lacks, oldest first. With mainline it follows only first parents.
func (r *Repo) Touches(ctx context.Context, from, to string, mainline bool) ([]Touch, error) {
	if err := operands(from, to); err != nil {
		return nil, err
	}
	args := []string{
		"log", "--reverse", "--topo-order", "-z", "--raw", "--no-renames", "--no-relative", "--ignore-submodules=none",
		"--diff-merges=first-parent", "--format=%H %P%n%s",
	}
	if mainline {
		args = append(args, "--first-parent")
	}
	fields, err := r.list(ctx, append(args, to, "^"+from, "--")...)
	var all []Touch
	for i := 0; i < len(fields); i++ {
		field := strings.TrimPrefix(fields[i], "\n")
		if strings.HasPrefix(field, ":") && len(all) > 0 && i+1 < len(fields) { // a raw record, which its path follows
			i++
			all[len(all)-1].Paths = append(all[len(all)-1].Paths, fields[i])
		} else if ids, subject, ok := strings.Cut(field, "\n"); ok {
			id, parents, _ := strings.Cut(ids, " ")
			all = append(all, Touch{ID: id, Subject: subject, Parents: strings.Fields(parents)})
		}
	}
	return all, err
}

var pickedFrom = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:\(cherry picked from )?commit ([0-9a-f]+)\)?$`)
})

// Picked returns the commits out of which git cherry-pick -x or git merge --squash
// made those that to has and from lacks, as far as their messages say so.
func (r *Repo) Picked(ctx context.Context, from, to string) (sources []string, err error) {
	if err := operands(from, to); err != nil {
		return nil, err
	}
	out, err := r.Run(ctx, "rev-list", "--format=%B", "--fixed-strings",
		"--grep=(cherry picked from commit ", "--grep=Squashed commit of the following:", to, "^"+from, "--")
	for _, m := range pickedFrom().FindAllStringSubmatch(out, -1) {
		sources = append(sources, m[1])
	}
	return sources, err
}

// Pushed reports whether a remote-tracking branch holds the commit.
func (r *Repo) Pushed(ctx context.Context, commit string) (bool, error) {
	out, err := r.Run(ctx, "for-each-ref", "--count=1", "--format=%(refname)", "--contains="+commit, "refs/remotes")
	return out != "", err
}
