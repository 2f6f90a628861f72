package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
)

// Opencode is the adapter for opencode.
type Opencode struct{ Adapter }

// Capabilities implements adapter.Adapter.
func (o Opencode) Capabilities() adapter.Capabilities {
	can := o.Adapter.Capabilities()
	can.ReportsCost, can.DeniesInTools = true, true
	return can
}

// Prepare implements adapter.Adapter.
func (o Opencode) Prepare(c adapter.Call, p *adapter.Process) error {
	rules, err := json.Marshal(opencodePermissions(c, p.Env))
	if err != nil {
		return err
	}
	// A repository's config can name plugins, which would run unapproved.
	p.Env = environ.Set(p.Env, "OPENCODE_PERMISSION="+string(rules), "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_AUTOUPDATE=1")
	p.Argv = append(p.Argv, "acp")
	return o.Adapter.Prepare(c, p)
}

// permission is opencode's rule for a tool: an action, or an action for each pattern.
type permission map[string]string

func (p *permission) UnmarshalJSON(data []byte) error {
	var action string
	if json.Unmarshal(data, &action) == nil {
		*p = permission{"*": action}
		return nil
	}
	return json.Unmarshal(data, (*map[string]string)(p))
}

// MarshalJSON writes a rule for every pattern as a bare action, the only form that all tools take.
func (p permission) MarshalJSON() ([]byte, error) {
	if action, ok := p["*"]; ok && len(p) == 1 {
		return json.Marshal(action)
	}
	return json.Marshal(map[string]string(p))
}

// opencodePermissions returns the rules that go on top of the user's own. By itself, opencode edits and runs without asking.
func opencodePermissions(c adapter.Call, env []string) map[string]permission {
	rules := map[string]permission{}
	parseSettings([]byte(environ.Get(env, "OPENCODE_PERMISSION")), &rules)
	deny := func(tool, pattern string) {
		if rules[tool] == nil || pattern == "*" {
			rules[tool] = permission{}
		}
		rules[tool][pattern] = "deny"
	}
	// Of the repository's config, the deny rules still hold.
	var project struct{ Permission map[string]permission }
	root := cmp.Or(c.Own.Checkout, c.Dir)
	for _, dir := range []string{root, filepath.Join(root, ".opencode")} {
		readSettings(c.Machine, &project, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	for tool, rule := range project.Permission {
		if project.Permission["*"]["*"] == "deny" || rule["*"] == "deny" { // the other rules are then its exceptions
			rules[tool] = maps.Clone(rule)
			continue
		}
		for pattern, action := range rule {
			if action == "deny" {
				deny(tool, pattern)
			}
		}
	}
	for tool, kinds := range map[string][]ledger.DenialKind{"read": {ledger.DenyRead}, "edit": {ledger.DenyRead, ledger.DenyEdit}} {
		for _, path := range deniedPaths(c, kinds...) {
			// opencode names a file from the worktree, and its one star also matches slashes.
			relative, _ := filepath.Rel(c.Dir, path) // both are absolute
			for _, pattern := range []string{strings.ReplaceAll(relative, "**/", ""), strings.ReplaceAll(relative, "**", "*")} {
				deny(tool, pattern)
				deny(tool, pattern+"/*")
			}
		}
	}
	for _, command := range c.Own.Denied(ledger.DenyRun) {
		deny("bash", command)
	}
	if c.SearchLeaks() {
		deny("grep", "*")
	}
	deny("task", "*")
	if !c.Write {
		deny("edit", "*")
		deny("bash", "*")
	}
	if !c.Online() {
		deny("webfetch", "*")
		deny("websearch", "*")
	}
	return rules
}

// Requirements implements adapter.Prober.
func (Opencode) Requirements() adapter.Requirements {
	return adapter.Requirements{Call: adapter.Flags{Names: "acp"}}
}

// Account reads the default model from opencode's settings. Some of its models need no login.
func (Opencode) Account(_ context.Context, cli adapter.CLI) adapter.Account {
	dir := filepath.Join(cmp.Or(environ.Get(cli.Env, "XDG_CONFIG_HOME"), filepath.Join(environ.Get(cli.Env, "HOME"), ".config")), "opencode")
	var settings struct{ Model string }
	readSettings(cli.Machine, &settings, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"), environ.Get(cli.Env, "OPENCODE_CONFIG"))
	parseSettings([]byte(environ.Get(cli.Env, "OPENCODE_CONFIG_CONTENT")), &settings)
	return adapter.Account{LoggedIn: true, Model: settings.Model}
}

// Interact implements adapter.Interactor.
func (Opencode) Interact(c adapter.Call, p *adapter.Process) { interact(c, p, "--session") }

// interact adds the flags for the seat's model and the conversation.
func interact(c adapter.Call, p *adapter.Process, resume string) {
	if c.Seat.Model != "" {
		p.Argv = append(p.Argv, "--model", c.Seat.Model)
	}
	if c.Session != nil {
		p.Argv = append(p.Argv, resume, c.Session.ID)
	}
}
