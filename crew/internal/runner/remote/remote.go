// Package remote is the runner for work in an image. Each workspace is a box: a container or a pod that idles
// until it is used, and ends by itself when nobody comes. A Backend starts boxes and opens a shell in them.
// All the rest is done here, through that shell, so the image needs no foreman.
//
// Source goes in and work comes back as git objects. A step runs under a supervisor in its box, so it goes on
// without a connection, and whoever next asks for its result copies its output to the user's machine.
package remote

import (
	"context"
	_ "embed"
	"errors"
	"os/exec"
	"time"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Backend is a container engine or a cluster, with the image that it runs.
type Backend interface {
	// Start makes a box, unless it exists, and returns its address once it runs. While something
	// holds it up, Start says why to blocked, and "" once that is over. A refusal is a *runner.NoWorkspace.
	Start(ctx context.Context, b Box, blocked func(why string)) (address string, err error)
	// Command returns a process of the user's machine whose streams are those of argv in the box.
	Command(ctx context.Context, b Box, terminal bool, argv ...string) *exec.Cmd
	// Check returns nil if the box runs, and a *runner.Evicted if it never will again.
	Check(ctx context.Context, b Box) error
	// Remove deletes the box, if it exists.
	Remove(ctx context.Context, b Box) error
	// Purge deletes what the boxes of a repository shared, once they are all gone.
	Purge(ctx context.Context, repository string) error
	// Examine adds lines about the engine or cluster and the user's rights there, and reports whether all is well. It starts nothing.
	Examine(ctx context.Context, s *section.Section) bool
}

// Box is one container or pod. Its JSON form is stored.
type Box struct {
	Name       string     `json:"name"`       // never used twice
	Repository string     `json:"repository"` // a digest that stands for it
	Run        string     `json:"run"`        // "none" outside a run
	Use        runner.Use `json:"use"`
	Root       string     `json:"root"` // its own folder, beneath Top
	Address    string     `json:"address,omitempty"`
	Made       time.Time  `json:"made"`
}

// Top is a folder that every box can write, and Home the HOME of its commands.
const (
	Top  = "/foreman"
	Home = Top + "/home"
)

// The lifetimes of a box, which hold even if foreman never comes back.
const (
	idleLife   = 15 * time.Minute // with no owner
	leasedLife = 24 * time.Hour   // with an owner who is not heard from, as when a laptop sleeps
	reuseLife  = 24 * time.Hour   // from its start, to get a new owner
	// Deadline is the most that any box lives.
	Deadline = 72 * time.Hour
)

//go:embed keeper.sh
var keeper string

// Keeper returns the box's first process.
func (b Box) Keeper() []string {
	return []string{"/bin/sh", "-c", keeper, "foreman-keeper", b.Root + "/limit", seconds(idleLife)}
}

// Labels returns what marks the box as foreman's, and as this run's.
func (b Box) Labels() map[string]string {
	return map[string]string{
		"app.kubernetes.io/managed-by": "foreman",
		"foreman/repository":           b.Repository, "foreman/run": b.Run, "foreman/workspace": b.Name,
	}
}

func evicted(err error) bool {
	_, gone := errors.AsType[*runner.Evicted](err)
	return gone
}
