// Package adapter defines what a protocol's package implements, and holds the
// code that those packages share.
//
// An adapter describes a process, and later reads what that process printed. It
// never holds the process itself, which has to outlive the scheduler. So for a
// protocol that talks both ways, the Process is a client that drives the agent
// and prints what it hears.
//
// An adapter reaches files and programs through a Machine, since the agent may
// run somewhere else than foreman does.
package adapter

import (
	"context"
	"io"

	"github.com/foreman/foreman/ledger"
)

// Adapter speaks one protocol. It keeps no state, and starts no model call.
type Adapter interface {
	// Capabilities says what agents of this protocol can do.
	Capabilities() Capabilities
	// Prepare adds the protocol's arguments, variables and input to p, which
	// starts as the agent's command with the call's environment and prompt.
	// An error means that the agent cannot take this call.
	Prepare(c Call, p *Process) error
	// CanResume reports whether the agent can continue its own session s in dir.
	CanResume(s ledger.Session, dir string) bool
	// NewStream returns a reader for the output of one process.
	NewStream() Stream
}

// Capabilities is what callers may ask of an agent, in place of who made it.
type Capabilities struct {
	ReportsActivity bool // its output says what it reads, edits and runs
	ReportsCost     bool // in dollars
	Confinable      bool // a reader can be kept from writing, and a worker from an open shell
	CommandList     bool // with no sandbox, a worker can be held to a list of commands
	ReaderHasShell  bool // a reader can run commands, such as the tests
	SandboxedReader bool // a reader can run commands only where the agent's sandbox works
	DeniesInTools   bool // its own tools obey deny rules for files and commands, with no sandbox
	ReachesServices bool // with no network, its sandbox can still be let through to ports on this machine
	RetriesSilently bool // it says nothing while it retries its provider, so a stall is taken for an outage
	NeedsForeman    bool // its process is foreman itself, which an image does not hold
	ReviewMode      bool // it takes Call.Review
}

// Stream adds what one process prints to a Tally.
type Stream interface {
	// Line takes a line without its line break. The line may be cut short, and
	// the first one may come from the middle of the output.
	Line(t *Tally, line []byte)
	// Finish sets the usage and the fault, once the process has ended.
	Finish(t *Tally, end Ending)
}

// ReplyReader is a Stream whose whole output is the reply. Read calls it in place of Line.
type ReplyReader interface {
	ReadReply(t *Tally, stdout io.Reader) error
}

// Interactor is an Adapter whose agent a person can use in a terminal.
type Interactor interface {
	// Interact is Prepare for that use. It reads the call's Seat, Dir and Session.
	Interact(c Call, p *Process)
}

// Prober is an Adapter whose CLI can be examined without calling a model. Every built-in agent's is one.
type Prober interface {
	Adapter
	Requirements() Requirements
	Account(ctx context.Context, cli CLI) Account
}

// SettingChecker is a Prober whose CLI passes over a setting that it does not know, unless it is asked.
type SettingChecker interface {
	// UnknownSettings returns what the CLI would ignore of the settings that confine it.
	UnknownSettings(ctx context.Context, cli CLI) []string
}

// AllowanceReader is an Adapter that can tell how much of a weekly limit is used.
type AllowanceReader interface {
	// Allowance returns nil for an account with no such limit.
	Allowance(ctx context.Context, cli CLI) (*ledger.Allowance, error)
}

// Sweeper is an Adapter whose agent may leave files in a worktree when it is killed.
type Sweeper interface {
	Sweep(worktree string) error
}

// Requirements is what an adapter needs of the installed CLI.
type Requirements struct {
	Call     Flags    // for every call
	Review   Flags    // for review mode, if it has one
	Programs []string // others on PATH that decide whether its sandbox works
}

// Flags is what a subcommand's help must list.
type Flags struct {
	Subcommand []string
	Names      string // separated by spaces
}

// Account is what can change about a CLI while its program stays the same.
type Account struct {
	LoggedIn bool           `json:"logged_in"`
	Billing  ledger.Billing `json:"billing"`
	Sandbox  bool           `json:"sandbox"`
	Models   []string       `json:"models"`
	Hidden   []string       `json:"hidden,omitempty"` // those of the models that the CLI offers to nobody who does not name them
	Model    string         `json:"model,omitempty"`  // the default of an agent that serves any family's
	Notes    []string       `json:"notes"`
}
