package perform

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Environment returns the variables that a kind of command gets in a workspace.
func Environment(base site.Env, c config.Config, kind runner.Kind, lease runner.Lease) site.Env {
	env := site.Env(agent.WithoutGitHub(git.Scrub(base))).
		With("FOREMAN_SLOT", strconv.Itoa(lease.Slot)).
		With("FOREMAN_PORT", strconv.Itoa(cmp.Or(lease.Port, 20000+10*lease.Slot)))
	// These name one folder for every copy of the project, in which one tree's build would pass for another's.
	env = env.Without("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "UV_PROJECT_ENVIRONMENT")
	switch kind {
	case runner.Gate:
		env = env.With("CI", "true")
	case runner.Setup:
		env = env.With("CI", "true").With("HUSKY", "0") // a commit uses the user's own husky stubs
	case runner.Hook:
		env = env.Without("CI") // some hooks skip themselves under it
	default:
	}
	lookup := func(name string) string {
		if kind == runner.Setup && env.Get(name) == "" {
			return site.Env(git.Scrub(base)).Get(name) // only setup gets a GitHub token, and only if env asks for it
		}
		return env.Get(name)
	}
	for _, v := range c.Env {
		env = env.With(v.Name, os.Expand(v.Value, lookup))
		if v.Name == "CI" && v.Value == "" {
			env = env.Without("CI") // many tools ask only whether it is set
		}
	}
	return env
}

// literalVariables names the configured variables that take nothing from the user's environment.
func literalVariables(c config.Config) (names []string) {
	for _, v := range c.Env {
		if !strings.Contains(v.Value, "$") {
			names = append(names, v.Name)
		}
	}
	return names
}

// setupVariables returns the variables for which a setup that is in place was made.
func setupVariables(base site.Env, c config.Config) (env []string) {
	for _, v := range c.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	if python := cmp.Or(base.Get("VIRTUAL_ENV"), base.Get("CONDA_PREFIX")); python != "" {
		env = append(env, "VIRTUAL_ENV="+python)
	}
	return env
}

// refuseCopiedVenv stops a config that copies a Python environment, whose scripts name the original by its full path.
func (e *executor) refuseCopiedVenv() error {
	for _, pattern := range e.config.Copy {
		if found, _ := fs.Glob(os.DirFS(e.checkout), path.Join(strings.TrimSuffix(pattern, "**"), "pyvenv.cfg")); len(found) > 0 {
			return faultf(ledger.TestsCheckout, "a copy of the Python environment %s would still run and change your own. "+
				"Take it out of `copy`, and make one under `setup`", path.Dir(found[0]))
		}
	}
	return nil
}
