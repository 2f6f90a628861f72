//go:build runners

package places_test

import (
	"os"
	"path/filepath"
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
