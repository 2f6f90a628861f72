package perform

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/tickets/config"
)

func TestOnlySetupGetsAGitHubTokenThatEnvNames(t *testing.T) {
	c := config.Config{Env: []config.Variable{{Name: "NODE_AUTH_TOKEN", Value: "$GH_TOKEN"}}}
	for kind, want := range map[runner.Kind]string{runner.Setup: "ghp_x", runner.Gate: "", runner.Hook: "", runner.Visit: ""} {
		env := Environment(site.Env{"GH_TOKEN=ghp_x"}, c, kind, runner.Lease{})
		if got := env.Get("NODE_AUTH_TOKEN"); got != want || env.Get("GH_TOKEN") != "" {
			t.Errorf("%v: got %q in %q", kind, got, env)
		}
	}
}
