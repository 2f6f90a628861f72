package kubernetes

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/foreman/foreman/crew/internal/base/section"
)

// rights is all that foreman needs in its namespace, as kubectl auth can-i takes them. docs/runners.md has them as a Role.
var rights = []string{
	"create jobs.batch", "list jobs.batch", "delete jobs.batch", "get pods", "list pods", "watch pods",
	"create pods --subresource=exec", "list events", "watch events",
}

// Examine implements remote.Backend.
func (c Cluster) Examine(ctx context.Context, s *section.Section) bool {
	k := c.place.Kubernetes
	if err := c.ping(ctx); err != nil {
		s.Add(section.Bad, "see that `kubectl --context "+k.Context+" get pods` works: check the network and your login", "the cluster does not answer: %v", err)
		return false
	}
	answers := make([]string, len(rights))
	var g errgroup.Group
	g.SetLimit(4)
	for i, right := range rights {
		g.Go(func() error {
			answers[i], _ = c.Ask(ctx, "", append([]string{"auth", "can-i"}, strings.Fields(right)...)...) // it fails to say no
			return nil
		})
	}
	_ = g.Wait()
	var lacking []string
	for i, right := range rights {
		if answers[i] != "yes" {
			lacking = append(lacking, strings.Replace(right, " --subresource=", "/", 1))
		}
	}
	if len(lacking) > 0 {
		s.Add(section.Bad, "ask for the Role in the manual's page on runners, or set kubernetes.namespace to one where you have it",
			"in the namespace %s you may not %s", k.Namespace, strings.Join(lacking, ", "))
		return false
	}
	s.Add(section.Good, "", "the cluster of %s answers, and you may run Jobs in the namespace %s", k.Context, k.Namespace)
	return true
}
