package adapter

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// Call is one turn asked of an agent. Its folders are absolute paths on its Machine.
type Call struct {
	Machine  Machine // where the agent runs; nil means this machine
	Agent    ledger.Agent
	Seat     tickets.Seat
	Write    bool     // it may edit Dir; otherwise it only reads
	Dir      string   // a linked git worktree, and the process's working directory
	Scratch  string   // an existing private folder for this call, outside any repository
	Cache    string   // a lasting folder for the build caches of confined commands; with none they last for one call
	Read     []string // folders outside Dir that it must be able to read
	Prompt   string
	Session  *ledger.Session // the conversation to continue; an adapter gets only one that it can resume
	Shell    config.Shell
	Allow    []string // the only commands of a confined worker with no sandbox
	Network  bool     // inside the sandbox
	Services []int    // ports on its machine that the sandbox is to reach
	Checks   bool     // a reader that has a use for a shell, to run the tests
	Own      Own
	Env      []string            // the whole base environment
	Review   *ledger.CodexReview // use the agent's review mode; Prompt is guidance, or the target if this names none
}

// Protocol names an adapter. A step stores it, so that any process can read the step's output.
type Protocol string

// Process is what to run, in the call's Dir.
type Process struct {
	Argv     []string
	Env      []string
	Stdin    string
	Protocol Protocol
	Resumed  bool // false means that the agent knows nothing but this prompt
}

// Confined fails closed: only the word open, or a container around the agent, lifts the confinement.
func (c Call) Confined() bool { return c.Shell != config.Open && !c.Agent.Contained }

// OnlyAllowed reports whether the call is for a worker that may run only the commands in Allow.
func (c Call) OnlyAllowed() bool { return c.Write && c.Confined() && !c.Agent.Sandbox }

// AllowedCommands returns Allow with the parts of each chain in it, since the CLIs
// check a chain part by part. One with quotes or substitutions is left whole.
func (c Call) AllowedCommands() []string {
	all := slices.Clone(c.Allow)
	breaks := strings.NewReplacer("&&", "\n", "||", "\n", "|", "\n", ";", "\n")
	for _, command := range c.Allow {
		if strings.ContainsAny(command, "'\"`\\(") {
			continue
		}
		for part := range strings.SplitSeq(breaks.Replace(command), "\n") {
			if part = strings.TrimSpace(part); part != "" && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

// Save writes a file at a path under Scratch, and returns its whole path.
func (c Call) Save(name string, data []byte) (string, error) {
	path := filepath.Join(c.Scratch, name)
	if err := c.Machine.MkdirAll(filepath.Dir(path)); err != nil {
		return "", err
	}
	return path, c.Machine.WriteFile(path, data)
}

// SandboxVars makes the folders that sandboxed commands may write, and returns
// the variables that send build tools there. The user's own caches stay
// read-only, so an agent cannot plant a result for the gates to find.
func (c Call) SandboxVars() (vars []string, err error) {
	at := func(name, dir string) string { return name + "=" + filepath.Join(c.Cache, dir) }
	vars = []string{
		at("GOCACHE", "go-build"), at("GOLANGCI_LINT_CACHE", "golangci-lint"), at("STATICCHECK_CACHE", "staticcheck"),
		at("npm_config_cache", "npm"), at("PIP_CACHE_DIR", "pip"), at("UV_CACHE_DIR", "uv"), at("CCACHE_DIR", "ccache"),
	}
	vars = append(vars, "npm_config_update_notifier=false") // a blocked request can end the command
	if c.Write && c.Network {
		// Without a network, what setup fetched is read where it lies.
		more, err := c.downloadVars()
		if err != nil {
			return nil, err
		}
		vars = append(vars, more...)
	}
	if !c.Write {
		// These are otherwise written into the tree.
		vars = append(vars, at("CARGO_TARGET_DIR", "cargo-target"), at("RUFF_CACHE_DIR", "ruff"),
			at("MYPY_CACHE_DIR", "mypy"), "PYTHONDONTWRITEBYTECODE=1")
	}
	return vars, c.Machine.MkdirAll(c.Cache)
}

// IsUUID reports whether a session's id is safe as an argument. Anything else
// could be read as a flag, or as a name that silently starts a new conversation.
func IsUUID(id string) bool { return len(id) == 36 && uuid.Validate(id) == nil }

// QuoteTOML returns s as a TOML string.
func QuoteTOML(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r < ' ' || r == 0x7f || r == '"' || r == '\\' {
			fmt.Fprintf(&b, `\u%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
