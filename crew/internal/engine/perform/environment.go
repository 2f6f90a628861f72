package perform

import (
	"os"
	"strconv"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/tickets/config"
)

// Environment returns the variables that a kind of command gets in the workspace with that slot.
func Environment(base site.Env, c config.Config, kind runner.Kind, slot int) site.Env {
	env := site.Env(agent.WithoutGitHub(git.Scrub(base))).With("FOREMAN_SLOT", strconv.Itoa(slot))
	for _, v := range c.Env {
		env = env.With(v.Name, os.Expand(v.Value, env.Get))
	}
	if kind == runner.Setup {
		env = env.With("HUSKY", "0") // husky's installer would rewrite core.hooksPath in the user's own config
	}
	return env
}
