// Package kubernetes runs each box as a Job, with the user's kubectl. The cluster does the placing, queueing and clean-up.
package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote"
)

// Cluster is a remote.Backend.
type Cluster struct {
	remote.Tool
	place runner.Place
}

// New returns the cluster of a place.
func New(env []string, place runner.Place) Cluster {
	c := Cluster{Tool: remote.Tool{Name: "kubectl", Env: env}, place: place}
	if name := place.Kubernetes.Context; name != "" {
		c.Flags = append(c.Flags, "--context="+name)
	}
	if name := place.Kubernetes.Namespace; name != "" {
		c.Flags = append(c.Flags, "--namespace="+name)
	}
	return c
}

// Current returns the context and the namespace that kubectl would use now. It asks no server.
func (c Cluster) Current(ctx context.Context) (kubeContext, namespace string, err error) {
	out, err := c.Ask(ctx, "", "config", "view", "--minify", `--output=jsonpath={.contexts[0].name}{"\n"}{.contexts[0].context.namespace}`)
	kubeContext, namespace, _ = strings.Cut(out, "\n")
	return kubeContext, namespace, err
}

// selector matches the box's own Job and pod, and nothing else.
func selector(b remote.Box) string {
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(b.Labels())) {
		terms = append(terms, name+"="+b.Labels()[name])
	}
	return "--selector=" + strings.Join(terms, ",")
}

// Command implements remote.Backend.
func (c Cluster) Command(ctx context.Context, b remote.Box, terminal bool, argv ...string) *exec.Cmd {
	return c.Tool.Command(ctx, append([]string{"exec", "--stdin", fmt.Sprintf("--tty=%t", terminal), "--container=" + containerName, b.Address, "--"}, argv...)...)
}

// Check implements remote.Backend.
func (c Cluster) Check(ctx context.Context, b remote.Box) error {
	out, err := c.Ask(ctx, "", "get", "pod", b.Address, "--ignore-not-found", "--output=json")
	if err != nil {
		return err
	}
	if out == "" {
		return &runner.Evicted{Why: "its pod was deleted"}
	}
	var p pod
	if err := json.Unmarshal([]byte(out), &p); err != nil {
		return err
	}
	if why := p.ended(); why != "" {
		return &runner.Evicted{Why: why}
	}
	return nil
}

// Remove implements remote.Backend.
func (c Cluster) Remove(ctx context.Context, b remote.Box) error {
	_, err := c.Ask(ctx, "", "delete", "jobs.batch", selector(b), "--wait=false")
	return err
}

// Purge implements remote.Backend. Pods share nothing.
func (Cluster) Purge(context.Context, string) error { return nil }
