package gemini

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
)

// Requirements lists the flags that Prepare passes.
func (Adapter) Requirements() adapter.Requirements {
	return adapter.Requirements{
		Call: adapter.Flags{Names: "--output-format --skip-trust --approval-mode --policy --extensions --allowed-mcp-server-names " +
			"--model --include-directories --resume"},
	}
}

// Account reads Gemini's settings, since it has no command that tells.
func (Adapter) Account(_ context.Context, cli adapter.CLI) (a adapter.Account) {
	home := environ.Get(cli.Env, "GEMINI_CLI_HOME")
	if home == "" {
		home = environ.Get(cli.Env, "HOME")
	}
	// The file may hold comments, so it is searched rather than parsed.
	data, _ := cli.Machine.ReadFile(filepath.Join(home, ".gemini", "settings.json"))
	chose := func(method string) bool { return strings.Contains(string(data), `"`+method+`"`) }
	switch {
	case chose("oauth-personal") || environ.Get(cli.Env, "GOOGLE_GENAI_USE_GCA") == "true":
		return adapter.Account{LoggedIn: true, Billing: ledger.Subscription, Notes: []string{
			"it signs in with Google, which works only with a Code Assist Standard or Enterprise licence: " +
				"with a personal account, set GEMINI_API_KEY and choose that with /auth in `gemini`",
		}}
	case chose("gemini-api-key") || chose("vertex-ai") ||
		environ.Get(cli.Env, "GEMINI_API_KEY") != "" || environ.Get(cli.Env, "GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return adapter.Account{LoggedIn: true, Billing: ledger.APIKey}
	}
	return adapter.Account{Notes: []string{"no login found: set GEMINI_API_KEY, or run `gemini` and choose an API key or Vertex AI"}}
}
