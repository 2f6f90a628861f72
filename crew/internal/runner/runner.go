// Package runner says what foreman needs from a place where work runs. A Runner leases out
// workspaces, and a Workspace holds one copy of the project and runs commands in it.
//
// The journal, the repository and the record of each Step are always on the user's machine.
// A workspace may be elsewhere. Its paths are therefore only text, to be shown or handed to its
// commands, and callers reach its files and processes through these interfaces alone.
//
// Any foreman process may be killed at any instant, so leases and commands outlive the process
// that began them, and every method is safe to call again. Package runnertest checks a Runner.
package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"slices"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/tickets"
)

// Runner keeps the workspaces of one repository. Several processes may use it at once.
type Runner interface {
	// Acquire leases a workspace, whose files mean nothing until Reset. It takes the one whose Dir is
	// prefer, if that is free. An owner who has a workspace already gets that one, untouched.
	Acquire(ctx context.Context, c Claim, use Use, prefer string) (Workspace, error)
	// Adopt returns the workspace that an owner has, or ErrNoLease. It changes nothing.
	Adopt(ctx context.Context, c Claim) (Workspace, error)
	// Leases lists the workspaces that have an owner.
	Leases(ctx context.Context) ([]Lease, error)
	// Stop ends a step that has started, and returns once all its processes are dead.
	Stop(ctx context.Context, s Step) error
	// Release ends an owner's lease, if there is one, and deletes its scratch folder.
	// The caller has stopped its steps and saved any work.
	Release(ctx context.Context, c Claim) error
	// Trim removes all but keep of the workspaces that have no owner.
	Trim(ctx context.Context, keep int) error
	// Size returns the bytes that the workspaces take on the user's disk.
	Size() int64
}

// Workspace is one leased copy of the project.
type Workspace interface {
	Lease() Lease
	Health(ctx context.Context) Health

	// Reset leaves the workspace in a state, with nothing of its last owner except what setup made.
	// It does nothing if this lease was last reset to the same state, since an agent may be at work.
	Reset(ctx context.Context, s State) error
	// SetUp calls run, unless a setup with the same commands, configured variables and manifests
	// is in place. What run made is kept for later leases, and its edits to tracked files are undone.
	SetUp(ctx context.Context, commands, env []string, run func() error) error
	// Undo puts the tracked files back as Reset left them. All other files stay.
	Undo(ctx context.Context) error

	// Run returns a step's result. It calls command only if the step has never started: it waits for
	// one that is running, and reads the record of one that has ended. When ctx ends, the step is stopped.
	// After an error there is no result yet.
	Run(ctx context.Context, s Step, command func() (Command, error)) (Exit, error)
	// Terminal returns a process of the user's machine that runs a command here. The caller gives it a terminal.
	Terminal(c Command) *exec.Cmd

	// Environ returns the variables that commands start from, or nil if those are the user's own.
	Environ(ctx context.Context) ([]string, error)

	// Machine reads and writes files where the commands run, and finds programs there.
	Machine() adapter.Machine
	// Files reads a folder at or beneath the lease's Dir or Scratch, with its files' times.
	Files(dir string) fs.FS
	// CopyIn replaces path with a copy of a file or folder of the user's machine.
	CopyIn(ctx context.Context, path, from string) error

	// Head returns the commit that is checked out, which is then in the user's repository.
	Head(ctx context.Context) (string, error)
	// Changed reports whether HEAD has left head, or a file differs from what Reset and setup left.
	// Ignored files do not count. An empty head means the one that was given to Reset.
	Changed(ctx context.Context, head string) (bool, error)
	// Supplied lists the paths that Reset copied in and that setup made. They are nobody's work.
	Supplied() []string
	// Snapshot saves the files as a commit in the user's repository, even from a damaged workspace.
	Snapshot(ctx context.Context, s Snapshot) (git.Snap, error)
}

// ErrNoLease says that an owner has no workspace, or no longer has this one.
var ErrNoLease = errors.New("the worktree is no longer leased to this owner")

// Leak is the error of a command that was not started, because it would test the user's
// checkout or change their tools. Its first line is the cause, and the rest the cure.
type Leak string

func (l Leak) Error() string { return string(l) }

// Claim says whose workspace is meant.
type Claim struct {
	Owner string
	Dir   string // the lease's Dir, if the journal has it; this finds a workspace that was made under other settings
	Place Place  // where Acquire is to make the workspace
	Wait  *Wait  // nil if the owner will not wait for a place that is out of reach
}

// Use says what a workspace is for. It never changes, so no check runs where a worker has been.
type Use string

// The uses of a workspace.
const (
	Work  Use = "work"
	Check Use = "check"
)

// Lease describes a workspace and its owner. Its JSON form is stored.
type Lease struct {
	Slot  int    `json:"slot"` // unique among the repository's workspaces, from 1
	Use   Use    `json:"kind"`
	Owner string `json:"owner,omitempty"`
	Token string `json:"token,omitempty"` // differs from that of every other lease, even of the same owner

	Dir     string `json:"-"` // the project's files
	Scratch string `json:"-"` // a folder for this owner alone, outside the project; it may not exist yet
	Port    int    `json:"-"` // the first of ten ports that are this workspace's alone; 0 if it shares no network
	Cache   string `json:"-"` // a folder for confined agents' build caches, which outlasts the lease
}

// Health says what is wrong with a workspace. The zero value means that nothing is.
type Health struct {
	Gone     bool // its lease or its folder was deleted, so nothing can be saved from it
	Damaged  bool // it is no longer a checkout of the repository
	DiskFull bool // its disk has next to no room
	// Evicted says why its container or pod was taken away. Snapshot then gives the files as they were last saved.
	Evicted string
}

// State is what a workspace should hold. Head and Tree are object ids. Its JSON form is stored.
type State struct {
	Head   string   `json:"head"`
	Tree   string   `json:"tree,omitempty"`   // the files, as a tree or commit; Head's when empty
	Staged bool     `json:"staged,omitempty"` // whether the index holds Tree, or Head
	Copy   []string `json:"copy,omitempty"`   // paths and patterns of untracked files to copy in
	Hooks  []string `json:"hooks,omitempty"`  // the same, for a commit's hooks
	From   string   `json:"from,omitempty"`   // the user's checkout to copy from; the runner's own when empty

	// Include is what the workspace must hold even if the user's checkout is sparse and leaves it out.
	Include tickets.WriteSet `json:"-"`
	// Commands are those that will run here. Like the project's manifests, they may name folders beside the checkout.
	Commands []string `json:"-"`
}

// Files returns the tree or commit whose files the workspace holds.
func (s State) Files() string { return cmp.Or(s.Tree, s.Head) }

// Same leaves From out: a restarted process may have been started in another checkout.
func (s State) Same(o State) bool {
	return s.Head == o.Head && s.Files() == o.Files() && s.Staged == o.Staged && slices.Equal(s.Copy, o.Copy) && slices.Equal(s.Hooks, o.Hooks)
}

// Snapshot says how to save a workspace's files.
type Snapshot struct {
	Base    string   // the commit's parent
	Exclude []string // new files at or beneath these paths are left out
	Message string
	// Live says that an agent may be at work, so nothing may be touched.
	// Otherwise the runner first removes what a killed agent's sandbox left behind.
	Live bool
}
