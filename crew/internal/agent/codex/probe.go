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

// Account implements adapter.Prober.
func (Adapter) Account(ctx context.Context, cli adapter.CLI) (a adapter.Account) {
	models, ownProvider := listModels(ctx, cli)
	status, err := cli.Ask(ctx, "login", "status")
	switch a.Models, a.LoggedIn = models, true; {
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
