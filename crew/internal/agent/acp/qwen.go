package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
)

// Qwen is the adapter for Qwen Code.
type Qwen struct{ Adapter }

// Capabilities implements adapter.Adapter.
func (q Qwen) Capabilities() adapter.Capabilities {
	can := q.Adapter.Capabilities()
	can.DeniesInTools = true
	return can
}

type qwenSettings struct {
	Model       struct{ Name string }
	Security    struct{ Auth struct{ SelectedType string } }
	Permissions struct{ Deny []string }
	Tools       struct{ Exclude []string }
}

func qwenHome(env []string) string {
	return cmp.Or(environ.Get(env, "QWEN_HOME"), filepath.Join(environ.Get(env, "HOME"), ".qwen"))
}

// Prepare implements adapter.Adapter.
func (Qwen) Prepare(c adapter.Call, p *adapter.Process) error {
	// Safe mode leaves out hooks, MCP servers and the extra model calls for its memory. It also drops the deny rules, so those are given again.
	excluded := []string{"agent", "list_agents", "send_message", "skill", "ask_user_question", "enter_plan_mode", "exit_plan_mode"}
	for _, dir := range []string{qwenHome(p.Env), filepath.Join(cmp.Or(c.Own.Checkout, c.Dir), ".qwen")} {
		var s qwenSettings
		readSettings(c.Machine, &s, filepath.Join(dir, "settings.json"))
		excluded = slices.Concat(excluded, s.Permissions.Deny, s.Tools.Exclude)
	}
	for _, path := range deniedPaths(c, ledger.DenyRead) {
		excluded = append(excluded, "Read(/"+path+")")
	}
	for _, path := range deniedPaths(c, ledger.DenyRead, ledger.DenyEdit) {
		excluded = append(excluded, "Edit(/"+path+")")
	}
	for _, command := range c.Own.Denied(ledger.DenyRun) {
		excluded = append(excluded, "Bash("+command+")")
	}
	if c.SearchLeaks() {
		excluded = append(excluded, "grep_search")
	}
	if !c.Write {
		excluded = append(excluded, "run_shell_command", "write_file", "edit", "notebook_edit")
	}
	if !c.Online() {
		excluded = append(excluded, "web_fetch")
	}
	p.Argv = append(p.Argv, "--acp", "--safe-mode", "--approval-mode", "default")
	for _, rule := range excluded {
		p.Argv = append(p.Argv, "--exclude-tools="+rule)
	}
	// The protocol offers only the models in its settings, while the flag takes any.
	if c.Seat.Model != "" {
		p.Argv = append(p.Argv, "--model", c.Seat.Model)
	}
	untrusted, err := distrust(c)
	if err != nil {
		return err
	}
	p.Env = environ.Set(p.Env, append(untrusted, "QWEN_CODE_NO_RELAUNCH=true", "QWEN_DISABLE_AUTO_TITLE=1")...)
	return prepare(c, p, filepath.Join(c.Dir, ".qwen", "settings.json"))
}

// qwenDefaults lie beneath the user's settings. A suggestion for the next prompt would cost one more request after each turn.
const qwenDefaults = `{"security": {"folderTrust": {"enabled": true}}, "ui": {"enableFollowupSuggestions": false}}`

// distrust returns the variables that mark the worktree as untrusted. Otherwise its settings could send the user's key to another server.
func distrust(c adapter.Call) ([]string, error) {
	folders, err := json.Marshal(map[string]string{c.Dir: "DO_NOT_TRUST"})
	if err != nil {
		return nil, err
	}
	list, listErr := c.Save("qwen-folders.json", folders)
	defaults, err := c.Save("qwen-defaults.json", []byte(qwenDefaults))
	return []string{"QWEN_CODE_TRUSTED_FOLDERS_PATH=" + list, "QWEN_CODE_SYSTEM_DEFAULTS_PATH=" + defaults}, cmp.Or(listErr, err)
}

// Requirements lists the flags that Prepare passes.
func (Qwen) Requirements() adapter.Requirements {
	return adapter.Requirements{Call: adapter.Flags{Names: "--acp --safe-mode --approval-mode --exclude-tools --model"}}
}

// Account reads Qwen Code's settings, since it has no command that tells.
func (Qwen) Account(_ context.Context, cli adapter.CLI) adapter.Account {
	var s qwenSettings
	readSettings(cli.Machine, &s, filepath.Join(qwenHome(cli.Env), "settings.json"))
	a := adapter.Account{LoggedIn: s.Security.Auth.SelectedType != "", Model: s.Model.Name}
	for _, provider := range []string{"OPENAI", "GEMINI", "ANTHROPIC"} {
		if model := environ.Get(cli.Env, provider+"_MODEL"); model != "" && environ.Get(cli.Env, provider+"_API_KEY") != "" {
			a.LoggedIn, a.Model = true, cmp.Or(a.Model, model)
		}
	}
	if !a.LoggedIn {
		a.Notes = []string{"no login found: run `qwen`, and choose a provider with /auth"}
	}
	return a
}

// Interact implements adapter.Interactor.
func (Qwen) Interact(c adapter.Call, p *adapter.Process) { interact(c, p, "--resume") }
