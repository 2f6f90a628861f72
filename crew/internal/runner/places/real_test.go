//go:build runners

package places_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local"
	"github.com/foreman/foreman/crew/internal/runner/places"
	"github.com/foreman/foreman/crew/internal/runner/runnertest"
	"github.com/foreman/foreman/tickets/config"
)

var (
	podman  = runner.Place{Runner: config.RunnerContainer, Image: "localhost/work:1"}
	cluster = runner.Place{Runner: config.RunnerKubernetes, Image: "localhost/work:1"}
)

func TestMain(m *testing.M) {
	if os.Getenv("PLACE") == "" {
		panic("these tests run under .ci/runners, which gives them an engine and a cluster of their own")
	}
	os.Exit(m.Run())
}

func open(r *gittest.Repo) runner.Runner {
	return places.New(local.New(r.Open(), filepath.Join(r.Home, "state"), filepath.Join(r.Home, "cache")), r.Open(), os.Environ())
}

func TestPodmanConformance(t *testing.T) { runnertest.Run(t, podman, open) }

func TestKubernetesConformance(t *testing.T) { runnertest.Run(t, cluster, open) }

// A process that has left its step's group and dropped its mark still ends with the lease. The box lives on.
func TestPodmanEscapedProcess(t *testing.T) {
	repo, ctx := gittest.New(t), t.Context()
	pool := open(repo)
	run := func(owner, script string) string {
		claim, step := runner.Claim{Owner: owner, Place: podman}, runner.Step(t.TempDir())
		w, err := pool.Acquire(ctx, claim, runner.Work, "")
		check(t, err)
		check(t, w.Reset(ctx, runner.State{Head: repo.Head()}))
		_, err = w.Run(ctx, step, agent(script))
		check(t, errors.Join(err, pool.Release(ctx, claim)))
		return step.Tail(1000)
	}
	const look = "hostname; grep -la 'slee[p].600' /proc/[0-9]*/cmdline | wc -l"
	before := run("first", `env -i /bin/setsid /bin/sh -c ': >up; sleep $((60*10)); :' & until [ -e up ]; do sleep 0.1; done; sleep 1;`+look)
	if after := run("second", look); !strings.HasSuffix(before, "\n1\n") || after != strings.TrimSuffix(before, "1\n")+"0\n" {
		t.Errorf("the box and its count of escaped processes were %q, and then %q", before, after)
	}
	check(t, pool.Trim(ctx, 0))
}
