// Package agent is how the rest of foreman finds agent CLIs, starts one for a
// role and reads its output, without knowing which CLI it is. It starts no model
// call itself: a step runs what Prepare returns, and hands the output to Read.
//
// Each protocol has a package beneath this one that implements adapter.Adapter.
// builtin.go lists the agents that speak them.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/acp"
	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/plain"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// The types that callers share with the adapters.
type (
	// Call is one turn asked of an agent.
	Call = adapter.Call
	// Process is what to run for a call.
	Process = adapter.Process
	// Protocol names the adapter that reads a process's output.
	Protocol = adapter.Protocol
	// Outcome is how a call ended.
	Outcome = adapter.Outcome
	// Decoder turns output into activities.
	Decoder = adapter.Decoder
)

const plainProtocol Protocol = "plain"

// ProtocolOf returns the protocol that a speaks.
func ProtocolOf(a ledger.Agent) Protocol {
	if !a.Custom && IsBuiltIn(a.Name) {
		return Protocol(a.Name)
	}
	return cmp.Or(Protocol(a.Protocol), plainProtocol)
}

// adapterFor takes the output of an unknown protocol for plain text.
func adapterFor(p Protocol) adapter.Adapter {
	if b := builtinNamed(string(p)); b != nil {
		return b.adapter
	}
	if p == Protocol(config.ACP) {
		return acp.Adapter{}
	}
	return plain.Adapter{}
}

// CapabilitiesOf returns what a can do.
func CapabilitiesOf(a ledger.Agent) adapter.Capabilities {
	return adapterFor(ProtocolOf(a)).Capabilities()
}

// CanWork reports whether a can be a worker under the config's shell setting.
func CanWork(a ledger.Agent, shell config.Shell) bool {
	can := CapabilitiesOf(a)
	return shell == config.Open || a.Contained || a.Sandbox || can.CommandList || !can.Confinable
}

// Confinement says in one phrase what a worker's commands can reach.
func Confinement(a ledger.Agent, shell config.Shell, network bool) string {
	switch {
	case a.Contained:
		return "any command, inside its container"
	case !CapabilitiesOf(a).Confinable && !a.Custom:
		return "not confined: it runs any command, with your rights"
	case !CapabilitiesOf(a).Confinable:
		return "not confined: a configured agent runs with your rights"
	case shell == config.Open:
		return "open shell: any command, with your rights"
	case a.Sandbox && network:
		return "sandbox: writes only its worktree and caches, network on"
	case a.Sandbox:
		return "sandbox: writes only its worktree and caches, no network"
	case !CanWork(a, shell):
		return "its sandbox does not work here: no worker unless shell is open"
	}
	return "no sandbox: runs only the gates and allow, with your rights"
}

// Prepare returns the process for a call, and writes the files that it needs
// into the call's Scratch. A resumed call is built exactly like a new one, since
// no CLI remembers its flags. An error means that this agent cannot take the call.
func Prepare(c Call) (Process, error) {
	p := begin(&c)
	if err := check(c); err != nil {
		return Process{}, err
	}
	if err := adapterFor(p.Protocol).Prepare(c, &p); err != nil {
		return Process{}, fmt.Errorf("%s: %w", c.Agent.Name, err)
	}
	return p, nil
}

// begin fills in the call's defaults and drops a session that cannot be resumed.
// It returns the process that the adapter adds to.
func begin(c *Call) Process {
	protocol := ProtocolOf(c.Agent)
	c.Machine = cmp.Or(c.Machine, adapter.Local)
	c.Cache = cmp.Or(c.Cache, filepath.Join(c.Scratch, "cache"))
	if s := c.Session; s != nil && (s.Agent != c.Agent.Name || c.Review != nil || !adapterFor(protocol).CanResume(*s, c.Dir)) {
		c.Session = nil
	}
	return Process{
		Argv: slices.Clone(c.Agent.Command), Env: envFor(c.Agent, c.Env), Stdin: c.Prompt,
		Protocol: protocol, Resumed: c.Session != nil,
	}
}

func check(c Call) error {
	switch can := CapabilitiesOf(c.Agent); {
	case len(c.Agent.Command) == 0:
		return fmt.Errorf("agent %q has no command", c.Agent.Name)
	case c.Review != nil && (!can.ReviewMode || c.Write):
		return errors.New("review mode is Codex's own, and read-only")
	case !can.Confinable:
		return nil // it is not told about the folders
	}
	for _, dir := range append([]string{c.Dir, c.Scratch, c.Cache}, c.Read...) {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("%s: folder %q is not an absolute path", c.Agent.Name, dir)
		}
	}
	return nil
}

// Interactive returns the command that hands a person the agent in dir, in the
// conversation where that can be continued. Argv is nil for an agent with no
// such mode. The CLI asks the person for its own permissions.
func Interactive(a ledger.Agent, seat tickets.Seat, session *ledger.Session, dir string, env []string) (argv, vars []string) {
	interactor, ok := adapterFor(ProtocolOf(a)).(adapter.Interactor)
	if !ok {
		return nil, nil
	}
	c := Call{Agent: a, Seat: seat, Session: session, Dir: dir, Env: env}
	p := begin(&c)
	interactor.Interact(c, &p)
	return p.Argv, p.Env
}

// Read returns the outcome of a call that has ended. See adapter.Read.
func Read(p Protocol, stdout, stderr io.Reader, exit int, prior *ledger.Session, now time.Time) Outcome {
	return adapter.Read(adapterFor(p), stdout, stderr, exit, prior, now)
}

// NewDecoder returns a Decoder for a protocol.
func NewDecoder(p Protocol) *Decoder { return adapter.NewDecoder(adapterFor(p)) }

// NewWatch returns what a supervisor follows an agent with, or nil for output that has no events.
func NewWatch(p Protocol) *adapter.Watch { return adapter.NewWatch(adapterFor(p)) }

// Allowance returns how much of an agent's weekly limit is used. It is nil for an
// agent that cannot tell, and for an account with no such limit. It calls no model.
func Allowance(ctx context.Context, a ledger.Agent, env []string) (*ledger.Allowance, error) {
	reader, ok := adapterFor(ProtocolOf(a)).(adapter.AllowanceReader)
	if !ok || len(a.Command) == 0 || a.Contained { // this machine's login may be another account's
		return nil, nil
	}
	return reader.Allowance(ctx, adapter.CLI{Machine: adapter.Local, Argv: a.Command, Env: envFor(a, env)})
}

// Sweep removes what any agent's sandbox left in a worktree on this machine.
// Call it once the agent is dead, and before the snapshot.
func Sweep(worktree string) (err error) {
	for _, b := range builtins {
		if sweeper, ok := b.adapter.(adapter.Sweeper); ok {
			err = errors.Join(err, sweeper.Sweep(worktree))
		}
	}
	return err
}
