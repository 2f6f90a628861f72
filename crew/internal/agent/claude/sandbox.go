package claude

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
)

type sandbox struct {
	Enabled     bool `json:"enabled"`
	Required    bool `json:"failIfUnavailable"`
	AutoAllow   bool `json:"autoAllowBashIfSandboxed"`
	Unsandboxed bool `json:"allowUnsandboxedCommands"`
	Trustd      bool `json:"enableWeakerNetworkIsolation,omitempty"` // read only on macOS
	Filesystem  struct {
		AllowWrite []string `json:"allowWrite,omitempty"`
		DenyWrite  []string `json:"denyWrite,omitempty"`
		DenyRead   []string `json:"denyRead,omitempty"`
	} `json:"filesystem"`
	Network struct {
		Domains  []string `json:"allowedDomains,omitempty"`
		Denied   []string `json:"deniedDomains,omitempty"`
		Loopback bool     `json:"allowLocalBinding"`
	} `json:"network"`
}

// confine puts the call's commands in Claude's sandbox, and returns their variables.
func confine(c adapter.Call, read []string, user ownSettings, s *settingsFile) ([]string, error) {
	s.Sandbox = sandbox{Enabled: true, Required: true, AutoAllow: true}
	files, network := &s.Sandbox.Filesystem, &s.Sandbox.Network
	files.AllowWrite, files.DenyRead, files.DenyWrite = []string{c.Cache}, c.Own.Hidden, slices.Clone(c.Own.Frozen)
	// Claude would let commands write the git folder, which holds the user's branches and the journal.
	if common := commonDir(c.Machine, c.Dir); common != "" {
		files.DenyWrite = append(files.DenyWrite, common)
	}
	if !c.Write {
		files.DenyWrite = append(append(files.DenyWrite, c.Dir), read...)
	}

	network.Loopback = true
	if c.Online() {
		network.Domains = []string{"*"}
		// Go checks certificates through this macOS service. It is a way out, so it opens only with the network.
		s.Sandbox.Trustd = true
	} else {
		closeExceptions(c, user, s)
	}
	vars, err := c.SandboxVars()
	if err != nil {
		return nil, err
	}
	more, err := reachServices(c, s)
	return append(vars, more...), err
}

// closeExceptions takes back what the user's own settings let through a sandbox, which Claude adds to foreman's.
func closeExceptions(c adapter.Call, user ownSettings, s *settingsFile) {
	denied := slices.Clone(user.Sandbox.Network.AllowedDomains)
	for _, allowed := range user.Permissions.Allow {
		if domain, found := strings.CutPrefix(allowed, "WebFetch(domain:"); found {
			denied = append(denied, strings.TrimSuffix(domain, ")"))
		}
	}
	if len(c.Services) == 0 { // else this would shut them out too
		denied = []string{"*"}
	}
	s.Sandbox.Network.Denied = denied
	for _, command := range user.Sandbox.ExcludedCommands { // these would run outside it
		s.Permissions.Deny = append(s.Permissions.Deny, rule("Bash", strings.TrimSuffix(commandPattern(command), " *")+" *"))
	}
}

//go:embed services.sh
var servicesScript string

// reachServices lets commands connect to the call's ports, and returns the variables for that. On Linux a sandbox has
// a loopback of its own, whose one way out is Claude's proxy. So every shell first starts a relay for each port.
// On macOS, which has no bwrap, the sandbox shares the machine's loopback.
func reachServices(c adapter.Call, s *settingsFile) ([]string, error) {
	if len(c.Services) == 0 {
		return nil, nil
	}
	bash := c.Machine.LookPath(c.Env, "bash")
	if bash == "" || c.Machine.LookPath(c.Env, "bwrap") == "" {
		return nil, nil
	}
	for _, port := range c.Services {
		s.Sandbox.Network.Domains = append(s.Sandbox.Network.Domains, fmt.Sprintf("127.0.0.1:%d", port))
	}
	path, err := c.Save("services.sh", []byte(servicesScript))
	return []string{
		"CLAUDE_CODE_SHELL=" + bash, "BASH_ENV=" + path, "FOREMAN_BASH_ENV=" + environ.Get(c.Env, "BASH_ENV"),
		"FOREMAN_SERVICES=" + strings.Trim(fmt.Sprint(c.Services), "[]"),
	}, err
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
