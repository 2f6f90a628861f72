package codex

import (
	"context"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
)

// Requirements lists the flags that Prepare passes.
func (Adapter) Requirements() adapter.Requirements {
	return adapter.Requirements{
		Call:     adapter.Flags{Subcommand: []string{"exec"}, Names: "--json --cd --ignore-rules --model --config --sandbox resume"},
		Review:   adapter.Flags{Subcommand: []string{"exec", "review"}, Names: "--json --base --commit --uncommitted"},
		Programs: []string{"bwrap"},
	}
}

// guards are the settings of Prepare that keep Codex from reaching past its sandbox. Account tries the sandbox itself.
var guards = []string{
	"agents.enabled=false", `approval_policy="never"`, `web_search="disabled"`, "notify=[]",
	"features.apps=false", "features.plugins=false", "features.hooks=false", "features.memories=false",
}

// UnknownSettings implements adapter.SettingChecker. Codex calls -c deprecated, and has no other way to take these
// for one call. In strict mode it names the first key that it does not know, so one that nobody knows goes last.
func (Adapter) UnknownSettings(ctx context.Context, cli adapter.CLI) []string {
	const last = "features.zz_foreman_probe"
	p := adapter.Process{Argv: []string{"app-server", "--strict-config"}}
	configure(&p, guards...)
	configure(&p, last+"=false")
	said, err := cli.Ask(ctx, p.Argv...)
	if err == nil {
		if help, _ := cli.Ask(ctx, "app-server", "--help"); strings.Contains(help, "--strict-config") {
			return []string{"-c"}
		}
	}
	for _, guard := range guards {
		// It may name only the table that holds the key.
		if key, _, _ := strings.Cut(guard, "="); strings.Contains(said, "`"+key+"`") || strings.Contains(said, "`"+strings.Split(key, ".")[0]+"`") {
			return []string{"-c " + key}
		}
	}
	return nil
}

// Account implements adapter.Prober.
func (Adapter) Account(ctx context.Context, cli adapter.CLI) (a adapter.Account) {
	models, hidden, ownProvider := listModels(ctx, cli)
	status, err := cli.Ask(ctx, "login", "status")
	switch a.Models, a.Hidden, a.LoggedIn = models, hidden, true; {
	case ownProvider:
	case environ.Get(cli.Env, "CODEX_API_KEY") != "" || err == nil && strings.Contains(status, "API key"):
		a.Billing = ledger.APIKey
	case err == nil && strings.Contains(status, "ChatGPT"):
		a.Billing = ledger.Subscription
	case err != nil:
		a.LoggedIn, a.Notes = false, []string{"no login found: run `codex login`"}
	}
	_, err = cli.Ask(ctx, "sandbox", "-P", "foreman", "-c", `permissions.foreman.filesystem={":root"="read"}`,
		"-c", "permissions.foreman.network.enabled=true", "-c", offline,
		"--", "/bin/sh", "-c", `test -n "$CODEX_NETWORK_PROXY_ACTIVE"`)
	if a.Sandbox = err == nil; !a.Sandbox {
		a.Notes = append(a.Notes, "its sandbox does not work here, so it reads only its prompt, and is a worker only "+
			"with `shell: open`: it needs a current Codex and, on Linux, user namespaces")
	}
	return a
}
