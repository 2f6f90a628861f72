// Package agent knows the agent CLIs: how to find them, how to start one for a
// role, and what its output means. It starts no model call itself; a step
// supervisor runs what Prepare returns, and hands the output to Read.
package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// Protocol is the form of an agent's output.
type Protocol string

// The formats. Each but Plain is also the name of the built-in agent that writes it.
const (
	Claude Protocol = "claude"
	Codex  Protocol = "codex"
	Gemini Protocol = "gemini"
	Plain  Protocol = "plain"
)

// ProtocolOf returns the format that a writes.
func ProtocolOf(a ledger.Agent) Protocol {
	if f := Protocol(a.Name); !a.Custom && (f == Claude || f == Codex || f == Gemini) {
		return f
	}
	return Plain
}

// Call is one turn asked of an agent. Its folders are absolute paths.
type Call struct {
	Agent   ledger.Agent
	Seat    tickets.Seat
	Write   bool     // it may edit Dir; otherwise it only reads
	Dir     string   // a linked git worktree, and the process's working directory
	Scratch string   // an existing private folder for this call, outside any repository
	Cache   string   // a lasting folder for the build caches of confined commands
	Read    []string // folders outside Dir that it must be able to read
	Prompt  string
	Session *ledger.Session // the conversation to continue, if this agent can do that in Dir
	Shell   config.Shell
	Allow   []string            // the only commands of a confined worker with no sandbox
	Network bool                // inside the sandbox
	Env     []string            // the whole base environment
	Review  *ledger.CodexReview // use Codex's own review mode
}

// Process is what to run, in the call's Dir.
type Process struct {
	Argv     []string
	Env      []string
	Stdin    string
	Protocol Protocol
	Resumed  bool // false means that the agent knows nothing but this prompt
}

// Prepare returns the process for a call, and writes the files that it needs
// into the call's Scratch. A resumed call is built exactly like a new one, since
// no CLI remembers its flags. An error means that this agent cannot take the call.
func Prepare(c Call) (Process, error) {
	if err := c.check(); err != nil {
		return Process{}, err
	}
	format := ProtocolOf(c.Agent)
	p := Process{
		Argv:     slices.Clone(c.Agent.Command),
		Env:      envFor(format, c.Env),
		Stdin:    c.Prompt,
		Protocol: format,
		Resumed:  resumable(c.Agent, c.Session, c.Dir) && c.Review == nil,
	}
	var err error
	switch format {
	case Claude:
		err = prepareClaude(c, &p)
	case Codex:
		err = prepareCodex(c, &p)
	case Gemini:
		err = prepareGemini(c, &p)
	case Plain:
		p.Env = setEnv(p.Env, "FOREMAN_MODEL="+c.Seat.Model, "FOREMAN_EFFORT="+c.Seat.Effort)
	}
	if err != nil {
		return Process{}, fmt.Errorf("%s: %w", c.Agent.Name, err)
	}
	return p, nil
}

func (c Call) check() error {
	switch {
	case len(c.Agent.Command) == 0:
		return fmt.Errorf("agent %q has no command", c.Agent.Name)
	case c.Review != nil && (ProtocolOf(c.Agent) != Codex || c.Write):
		return errors.New("review mode is Codex's own, and read-only")
	case ProtocolOf(c.Agent) == Plain:
		return nil
	}
	for _, dir := range append([]string{c.Dir, c.Scratch, c.cache()}, c.Read...) {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("%s: folder %q is not an absolute path", c.Agent.Name, dir)
		}
	}
	return nil
}

// confined fails closed: only the word open lifts the confinement.
func confined(shell config.Shell) bool { return shell != config.Open }

// listed reports whether the call is a worker's that may run only Allow.
func (c Call) listed() bool { return c.Write && confined(c.Shell) && !c.Agent.Sandbox }

// cache is the folder for build caches: without a lasting one they live for one call.
func (c Call) cache() string {
	if c.Cache == "" {
		return filepath.Join(c.Scratch, "cache")
	}
	return c.Cache
}

// save writes a file at a path under Scratch, and returns its whole path.
func (c Call) save(name string, data []byte) (string, error) {
	path := filepath.Join(c.Scratch, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}

// resumable reports whether a can continue s in dir. Anything but a UUID could
// be read as a flag, or as a name that silently starts a new conversation.
func resumable(a ledger.Agent, s *ledger.Session, dir string) bool {
	if s == nil || s.Agent != a.Name || len(s.ID) != 36 || uuid.Validate(s.ID) != nil {
		return false
	}
	format := ProtocolOf(a)
	return format == Claude || format == Codex || format == Gemini && s.Dir == dir
}

// Confinement says in one phrase what a worker's commands can reach.
func Confinement(a ledger.Agent, shell config.Shell, network bool) string {
	switch format := ProtocolOf(a); {
	case format == Plain:
		return "not confined: a configured agent runs with your rights"
	case !confined(shell):
		return "open shell: any command, with your rights"
	case a.Sandbox && network:
		return "sandbox: writes only its worktree and caches, network on"
	case a.Sandbox:
		return "sandbox: writes only its worktree and caches, no network"
	case format == Codex:
		return "its sandbox does not work here: no worker unless shell is open"
	}
	return "no sandbox: runs only the gates and allow, with your rights"
}

// Interactive returns the command that hands a person the agent in dir, in the
// conversation where that can be continued. Argv is nil for an agent with no
// such mode. The CLI asks the person for its own permissions.
func Interactive(a ledger.Agent, seat tickets.Seat, session *ledger.Session, dir string, env []string) (argv, environ []string) {
	format := ProtocolOf(a)
	argv, environ = slices.Clone(a.Command), envFor(format, env)
	resume := resumable(a, session, dir)
	switch format {
	case Claude:
		argv = append(argv, claudeSeat(seat)...)
		if seat.Effort != "" {
			environ = setEnv(environ, claudeEffort+"="+seat.Effort)
		}
		if resume {
			argv = append(argv, "--resume", session.ID)
		}
	case Codex:
		if resume {
			argv = append(argv, "resume", session.ID)
		}
		argv = append(append(argv, "-C", dir), codexSeat(seat)...)
	case Gemini:
		argv = append(argv, geminiSeat(seat)...)
		if resume {
			argv = append(argv, "--resume", session.ID)
		}
	case Plain:
		return nil, nil
	}
	return argv, environ
}

// Capabilities is what an agent can do.
type Capabilities struct {
	ReportsActivity bool // its output says what it reads, edits and runs
	Confinable      bool // a reader can be kept from writing, and a worker from an open shell
	ReaderHasShell  bool // a reader can run commands, such as the tests
}

// CapabilitiesOf returns what a can do.
func CapabilitiesOf(a ledger.Agent) Capabilities {
	f := ProtocolOf(a)
	return Capabilities{f != Plain, f != Plain, f == Plain || f == Codex}
}

// CanWork reports whether a can be a worker under the config's shell setting.
func CanWork(a ledger.Agent, shell config.Shell) bool {
	return ProtocolOf(a) != Codex || a.Sandbox || !confined(shell)
}

// IsBuiltIn reports whether name is an agent that needs no entry in the config.
func IsBuiltIn(name string) bool { return ProtocolOf(ledger.Agent{Name: name}) != Plain }
