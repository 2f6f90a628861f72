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
	return adapter.Capabilities{ReportsActivity: true, ReportsCost: true, Confinable: true, CommandList: true}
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
	} `json:"permissions"`
	Sandbox sandbox `json:"sandbox"`
}

type sandbox struct {
	Enabled     bool `json:"enabled"`
	Required    bool `json:"failIfUnavailable"`
	AutoAllow   bool `json:"autoAllowBashIfSandboxed"`
	Unsandboxed bool `json:"allowUnsandboxedCommands"`
	Trustd      bool `json:"enableWeakerNetworkIsolation,omitempty"` // read only on macOS
	Filesystem  struct {
		AllowWrite []string `json:"allowWrite,omitempty"`
		DenyWrite  []string `json:"denyWrite,omitempty"`
	} `json:"filesystem"`
	Network struct {
		Domains  []string `json:"allowedDomains,omitempty"`
		Loopback bool     `json:"allowLocalBinding"`
	} `json:"network"`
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
	// Of the repository's settings, hooks, key helper and MCP servers, none is loaded.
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
	if c.Write {
		more, err := allowWorker(c, read, &settings)
		if err != nil {
			return err
		}
		vars = append(vars, more...)
		// --tools is a closed list, which leaves out every way to start a sub-agent.
		p.Argv = append(p.Argv, "--tools", "Bash,Read,Edit,Write,Grep,Glob",
			"--permission-mode", "acceptEdits", "--add-dir", c.Dir)
	} else {
		p.Argv = append(p.Argv, "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--safe-mode")
		for _, dir := range read {
			p.Argv = append(p.Argv, "--add-dir", dir)
		}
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
func allowWorker(c adapter.Call, read []string, s *settingsFile) ([]string, error) {
	// Without the project's settings, CLAUDE.md loads only from an added folder.
	vars := []string{
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS=", "CLAUDE_CODE_SAFE_MODE=", "CLAUDE_CODE_SIMPLE=",
	}
	literal := strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)
	allow := &s.Permissions.Allow
	for _, dir := range read {
		// A rule, since a worker may edit any folder that is added.
		*allow = append(*allow, "Read(/"+literal.Replace(dir)+"/**)")
	}
	if c.OnlyAllowed() {
		for _, command := range c.AllowedCommands() {
			*allow = append(*allow, "Bash("+literal.Replace(command)+")")
		}
		return vars, nil
	}
	*allow = append(*allow, "Bash")
	if !c.Confined() {
		return vars, nil
	}
	s.Sandbox = sandbox{Enabled: true, Required: true, AutoAllow: true}
	s.Sandbox.Filesystem.AllowWrite = []string{c.Cache}
	// Claude would let commands write the git folder, which holds the user's branches and the journal.
	if common := commonDir(c.Machine, c.Dir); common != "" {
		s.Sandbox.Filesystem.DenyWrite = []string{common}
	}
	s.Sandbox.Network.Loopback = true
	if c.Network {
		s.Sandbox.Network.Domains = []string{"*"}
		// Go checks certificates through this macOS service. It is a way out, so it opens only with the network.
		s.Sandbox.Trustd = true
	}
	caches, err := c.SandboxVars()
	return append(vars, caches...), err
}

// commonDir returns the git folder that a linked worktree belongs to, or "".
func commonDir(m adapter.Machine, worktree string) string {
	follow := func(dir, file, prefix string) string {
		data, err := m.ReadFile(filepath.Join(dir, file))
		target := strings.TrimPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
		switch {
		case err != nil || dir == "":
			return ""
		case filepath.IsAbs(target):
			return filepath.Clean(target)
		}
		return filepath.Join(dir, target)
	}
	return follow(follow(worktree, ".git", "gitdir: "), "commondir", "")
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
