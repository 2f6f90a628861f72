package claude

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
)

// Requirements lists the flags that Prepare passes.
func (Adapter) Requirements() adapter.Requirements {
	return adapter.Requirements{
		Call: adapter.Flags{Names: "--print --output-format --verbose --setting-sources --strict-mcp-config --disable-slash-commands " +
			"--model --effort --tools --permission-mode --add-dir --safe-mode --settings --resume"},
		Programs: []string{"bwrap", "socat"},
	}
}

// Account implements adapter.Prober.
func (Adapter) Account(ctx context.Context, cli adapter.CLI) (a adapter.Account) {
	var status struct {
		LoggedIn bool   `json:"loggedIn"`
		Method   string `json:"authMethod"`
		KeyFrom  string `json:"apiKeySource"`
	}
	out, _ := cli.Ask(ctx, "auth", "status") // it exits 1 with no login
	if _, object, ok := strings.Cut(out, "{"); ok {
		_ = json.NewDecoder(strings.NewReader("{" + object)).Decode(&status)
	}
	switch a.LoggedIn = status.LoggedIn; {
	case !a.LoggedIn:
		a.Notes = append(a.Notes, "no login found: run `claude auth login`")
	case status.KeyFrom != "" || strings.HasPrefix(status.Method, "api_key") || status.Method == "third_party":
		a.Billing = ledger.APIKey
	case status.Method == "claude.ai" || status.Method == "oauth_token" && environ.Get(cli.Env, "ANTHROPIC_AUTH_TOKEN") == "":
		a.Billing = ledger.Subscription
	}
	if a.Sandbox = sandboxWorks(ctx, cli); !a.Sandbox {
		a.Notes = append(a.Notes, "its sandbox does not work here, so confined workers run only the gates and `allow`: "+
			"on Linux it needs bubblewrap, socat and user namespaces")
	}
	return a
}

// sandboxWorks tries what Claude's sandbox is built on, which is often
// installed and yet forbidden, as in a container.
func sandboxWorks(ctx context.Context, cli adapter.CLI) bool {
	runs := func(argv ...string) bool {
		_, err := adapter.CLI{Machine: cli.Machine, Argv: argv, Env: cli.Env}.Ask(ctx)
		return err == nil
	}
	if runtime.GOOS == "darwin" {
		return runs("/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true")
	}
	bwrap := cli.Machine.LookPath(cli.Env, "bwrap")
	if bwrap == "" || cli.Machine.LookPath(cli.Env, "socat") == "" {
		return false
	}
	return runs(bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-user", "--unshare-net",
		"--unshare-pid", "--proc", "/proc", "/bin/sh", "-c", ":")
}
