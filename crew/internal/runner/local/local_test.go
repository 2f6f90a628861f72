package local_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/runner/runnertest"
)

// TestMain lets the test binary play the supervisor.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == step.Word {
		os.Exit(step.Supervise(os.Args[2], nil))
	}
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	runnertest.Run(t, runner.Place{}, func(r *gittest.Repo) runner.Runner {
		return local.New(r.Open(), filepath.Join(r.Home, "state"), filepath.Join(r.Home, "cache"))
	})
}

func TestWorkForAnotherPlaceIsRefused(t *testing.T) {
	r := gittest.New(t)
	claim := runner.Claim{Owner: "owner", Place: runner.Place{Runner: "mainframe"}}
	if _, err := local.New(r.Open(), r.Home, r.Home).Acquire(t.Context(), claim, runner.Work, ""); err == nil {
		t.Error("it got a worktree on the user's machine")
	}
}
