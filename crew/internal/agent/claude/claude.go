// Package claude is the adapter for Claude Code's print mode and its stream-json output.
package claude

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Adapter is the adapter for Claude Code.
type Adapter struct{}

// Capabilities implements adapter.Adapter.
func (Adapter) Capabilities() adapter.Capabilities {
	return adapter.Capabilities{
		ReportsActivity: true, ReportsCost: true, Confinable: true, CommandList: true,
		SandboxedReader: true, DeniesInTools: true, ReachesServices: true,
	}
}

// CanResume implements adapter.Adapter. A session resumes in any folder.
func (Adapter) CanResume(s ledger.Session, _ string) bool { return adapter.IsUUID(s.ID) }

// NewStream implements adapter.Adapter.
func (Adapter) NewStream() adapter.Stream { return &stream{} }

// effortVar outranks the --effort flag.
const effortVar = "CLAUDE_CODE_EFFORT_LEVEL"

// settingsFile is the file given to --settings. It outranks the user's own,
// whose login, provider and deny rules still hold.
type settingsFile struct {
	Env         map[string]string `json:"env"`
	Permissions struct {
		Allow []string `json:"allow,omitempty"`
		Deny  []string `json:"deny,omitempty"`
	} `json:"permissions"`
	Sandbox sandbox                      `json:"sandbox"`
	NoHooks bool                         `json:"disableAllHooks"`
	Hooks   map[string][]json.RawMessage `json:"hooks,omitempty"`
	Plugins map[string]bool              `json:"enabledPlugins,omitempty"`
}

// Prepare implements adapter.Adapter.
func (Adapter) Prepare(c adapter.Call, p *adapter.Process) error {
	stdin, read, err := c.Stdin(adapter.PromptHandling{
		RulesFile: "CLAUDE.md",
		Attaches:  func(text string) bool { return mentionsFile(c, text) },
	})
	if err != nil {
		return err
	}
	// Of the repository's settings, hooks, key helper and MCP servers, Claude loads none. What a call is to have of them is passed on.
	p.Argv = append(p.Argv, "-p", "--output-format", "stream-json", "--verbose",
		"--setting-sources", "user", "--strict-mcp-config", "--disable-slash-commands")
	p.Argv = append(p.Argv, seatFlags(c.Seat)...)
	vars := []string{
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", // it would carry a worker's words to its verifier
		"CLAUDE_CODE_RETRY_WATCHDOG=",       // retries without end
	}
	if c.Seat.Effort != "" {
		vars = append(vars, effortVar+"="+c.Seat.Effort)
	}

	var settings settingsFile
	user := userSettings(c)
	settings.Permissions.Deny = denyRules(c)
	inherited, err := inherit(c, user, &settings)
	if err != nil {
		return err
	}
	p.Argv = append(p.Argv, inherited...)
	if c.Write {
		vars = append(vars, allowWorker(c, read, &settings)...)
		// --tools is a closed list, which leaves out every way to start a sub-agent.
		p.Argv = append(p.Argv, "--tools", "Bash,Read,Edit,Write,Grep,Glob",
			"--permission-mode", "acceptEdits", "--add-dir", c.Dir)
	} else {
		tools := "Read,Grep,Glob"
		if c.Checks && c.Agent.Sandbox {
			tools, settings.Permissions.Allow = "Bash,"+tools, []string{"Bash"}
		}
		p.Argv = append(p.Argv, "--tools", tools, "--permission-mode", "dontAsk", "--safe-mode")
		for _, dir := range read {
			p.Argv = append(p.Argv, "--add-dir", dir)
		}
	}
	if c.Agent.Sandbox && (c.Write && c.Confined() || !c.Write && c.Checks) {
		more, err := confine(c, read, user, &settings)
		if err != nil {
			return err
		}
		vars = append(vars, more...)
	}

	// The env of the user's settings outranks the process's, so these go in both.
	settings.Env = map[string]string{}
	for _, entry := range vars {
		name, value, _ := strings.Cut(entry, "=")
		settings.Env[name] = value
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	path, err := c.Save("claude-settings.json", data)
	if err != nil {
		return err
	}
	p.Argv = append(p.Argv, "--settings", path)
	if c.Session != nil {
		p.Argv = append(p.Argv, "--resume", c.Session.ID)
	}
	p.Stdin, p.Env = stdin, environ.Set(p.Env, vars...)
	return nil
}

// allowWorker fills in what a worker may do, and returns its variables.
func allowWorker(c adapter.Call, read []string, s *settingsFile) []string {
	allow := &s.Permissions.Allow
	for _, dir := range read {
		// A rule, since a worker may edit any folder that is added.
		*allow = append(*allow, rule("Read", "/"+dir+"/**"))
	}
	if c.OnlyAllowed() {
		for _, command := range c.AllowedCommands() {
			*allow = append(*allow, rule("Bash", command))
		}
	} else {
		*allow = append(*allow, "Bash")
	}
	// Without the project's settings, CLAUDE.md loads only from an added folder.
	return []string{
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS=", "CLAUDE_CODE_SAFE_MODE=", "CLAUDE_CODE_SIMPLE=",
	}
}

func seatFlags(seat tickets.Seat) (args []string) {
	if seat.Model != "" {
		args = append(args, "--model", seat.Model)
	}
	if seat.Effort != "" {
		args = append(args, "--effort", seat.Effort)
	}
	return args
}

// Interact implements adapter.Interactor.
func (Adapter) Interact(c adapter.Call, p *adapter.Process) {
	p.Argv = append(p.Argv, seatFlags(c.Seat)...)
	if c.Seat.Effort != "" {
		p.Env = environ.Set(p.Env, effortVar+"="+c.Seat.Effort)
	}
	if c.Session != nil {
		p.Argv = append(p.Argv, "--resume", c.Session.ID)
	}
}

var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s\v]|[^\x00-\x7f])@([^\s/#]*/?)`)
})

// mentionsFile reports whether s holds an @word that Claude could take for a file to attach.
func mentionsFile(c adapter.Call, s string) bool {
	return slices.ContainsFunc(mention().FindAllStringSubmatch(s, -1), func(m []string) bool {
		top := m[1]
		if !strings.HasSuffix(top, "/") {
			top = strings.TrimRightFunc(top, unicode.IsPunct)
		}
		_, err := c.Machine.Lstat(filepath.Join(c.Dir, top))
		return strings.IndexAny(m[1], `/~"`) == 0 || top != "" && err == nil
	})
}
