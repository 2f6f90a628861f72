package agent

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// builtin is what foreman knows of a CLI before it meets it.
type builtin struct {
	format  Protocol
	family  string
	npm     string
	consent bool            // it bills another account
	flags   string          // what Prepare passes, and so what its help must list
	help    []string        // the arguments that print that help
	seats   [3]tickets.Seat // fast, workhorse, frontier
	account func(ctx context.Context, program string, env []string) account
}

var builtins = []builtin{
	{
		format: Claude, family: "anthropic", npm: "@anthropic-ai/claude-code", help: []string{"--help"},
		flags: "--print --output-format --verbose --setting-sources --strict-mcp-config --disable-slash-commands " +
			"--model --effort --tools --permission-mode --add-dir --safe-mode --settings --resume",
		seats: [3]tickets.Seat{
			{Agent: "claude", Model: "haiku", Effort: "low"},
			{Agent: "claude", Model: "sonnet"},
			{Agent: "claude", Model: "opus", Effort: "high"},
		},
		account: claudeAccount,
	},
	{
		format: Codex, family: "openai", consent: true, npm: "@openai/codex", help: []string{"exec", "--help"},
		flags:   "--json --cd --ignore-rules --model --config --sandbox resume",
		seats:   [3]tickets.Seat{{Agent: "codex", Effort: "low"}, {Agent: "codex"}, {Agent: "codex", Effort: "high"}},
		account: codexAccount,
	},
	{
		format: Gemini, family: "google", consent: true, npm: "@google/gemini-cli", help: []string{"--help"},
		flags: "--output-format --skip-trust --approval-mode --policy --extensions --allowed-mcp-server-names " +
			"--model --include-directories --resume",
		seats:   [3]tickets.Seat{{Agent: "gemini", Model: "flash"}, {Agent: "gemini"}, {Agent: "gemini", Model: "pro"}},
		account: geminiAccount,
	},
}

// NeedConsent names the agents that are not called until the user has consented.
func NeedConsent() (names []string) {
	for _, b := range builtins {
		if b.consent {
			names = append(names, string(b.format))
		}
	}
	return names
}

func (b builtin) install() string { return "npm install -g " + b.npm }

// account is what can change about a CLI while its program stays the same.
type account struct {
	LoggedIn bool           `json:"logged_in"`
	Billing  ledger.Billing `json:"billing"`
	Sandbox  bool           `json:"sandbox"`
	Models   []string       `json:"models"`
	Notes    []string       `json:"notes"`
}

func claudeAccount(ctx context.Context, program string, env []string) (a account) {
	var status struct {
		LoggedIn bool   `json:"loggedIn"`
		Method   string `json:"authMethod"`
		KeyFrom  string `json:"apiKeySource"`
	}
	out, _ := ask(ctx, env, program, "auth", "status") // it exits 1 with no login
	if _, object, ok := strings.Cut(out, "{"); ok {
		_ = json.NewDecoder(strings.NewReader("{" + object)).Decode(&status)
	}
	switch a.LoggedIn = status.LoggedIn; {
	case !a.LoggedIn:
		a.Notes = append(a.Notes, "no login found: run `claude auth login`")
	case status.KeyFrom != "" || strings.HasPrefix(status.Method, "api_key") || status.Method == "third_party":
		a.Billing = ledger.APIKey
	case status.Method == "claude.ai" || status.Method == "oauth_token" && environ.Get(env, "ANTHROPIC_AUTH_TOKEN") == "":
		a.Billing = ledger.Subscription
	}
	if a.Sandbox = claudeSandboxWorks(ctx, env); !a.Sandbox {
		a.Notes = append(a.Notes, "its sandbox does not work here, so confined workers run only the gates and `allow`: "+
			"on Linux it needs bubblewrap, socat and user namespaces")
	}
	return a
}

// claudeSandboxWorks tries what Claude's sandbox is built on, which is often
// installed and yet forbidden, as in a container.
func claudeSandboxWorks(ctx context.Context, env []string) bool {
	if runtime.GOOS == "darwin" {
		_, err := ask(ctx, env, "/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true")
		return err == nil
	}
	bwrap := lookPath(env, "bwrap")
	if bwrap == "" || lookPath(env, "socat") == "" {
		return false
	}
	_, err := ask(ctx, env, bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-user", "--unshare-net",
		"--unshare-pid", "--proc", "/proc", "/bin/sh", "-c", ":")
	return err == nil
}

func codexAccount(ctx context.Context, program string, env []string) (a account) {
	models, ownProvider := codexModels(ctx, program, env)
	status, err := ask(ctx, env, program, "login", "status")
	switch a.Models, a.LoggedIn = models, true; {
	case ownProvider:
	case environ.Get(env, "CODEX_API_KEY") != "" || err == nil && strings.Contains(status, "API key"):
		a.Billing = ledger.APIKey
	case err == nil && strings.Contains(status, "ChatGPT"):
		a.Billing = ledger.Subscription
	case err != nil:
		a.LoggedIn, a.Notes = false, []string{"no login found: run `codex login`"}
	}
	_, err = ask(ctx, env, program, "sandbox", "-P", "foreman", "-c", `permissions.foreman.filesystem={":root"="read"}`,
		"-c", "permissions.foreman.network.enabled=true", "-c", codexOffline,
		"--", "/bin/sh", "-c", `test -n "$CODEX_NETWORK_PROXY_ACTIVE"`)
	if a.Sandbox = err == nil; !a.Sandbox {
		a.Notes = append(a.Notes, "its sandbox does not work here, so it reads only its prompt, and is a worker only "+
			"with `shell: open`: it needs a current Codex and, on Linux, user namespaces")
	}
	return a
}

// geminiAccount reads Gemini's settings, since it has no command that tells.
func geminiAccount(_ context.Context, _ string, env []string) (a account) {
	home := environ.Get(env, "GEMINI_CLI_HOME")
	if home == "" {
		home = environ.Get(env, "HOME")
	}
	// The file may hold comments, so it is searched rather than parsed.
	data, _ := os.ReadFile(filepath.Join(home, ".gemini", "settings.json"))
	chose := func(method string) bool { return strings.Contains(string(data), `"`+method+`"`) }
	switch {
	case chose("oauth-personal") || environ.Get(env, "GOOGLE_GENAI_USE_GCA") == "true":
		return account{LoggedIn: true, Billing: ledger.Subscription}
	case chose("gemini-api-key") || chose("vertex-ai") ||
		environ.Get(env, "GEMINI_API_KEY") != "" || environ.Get(env, "GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return account{LoggedIn: true, Billing: ledger.APIKey}
	}
	return account{Notes: []string{"no login found: run `gemini` and sign in"}}
}
