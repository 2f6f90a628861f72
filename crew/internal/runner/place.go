package runner

import (
	"context"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Place is where the user has agreed that work may run. The zero value is their own machine. Its JSON form is stored.
type Place struct {
	Runner     config.Runner     `json:"runner"`
	Image      string            `json:"image"`
	Kubernetes config.Kubernetes `json:"kubernetes,omitzero"`
	Pod        string            `json:"pod,omitempty"` // the text of the pod template
}

// PlaceOf returns the place that terms name.
func PlaceOf(t *ledger.Terms) Place {
	if t.Config.Runner == "" {
		return Place{}
	}
	return Place{Runner: t.Config.Runner, Image: t.Config.Image, Kubernetes: t.Config.Kubernetes, Pod: t.Pod}
}

// Wait is an owner's patience with a place that has no room for it, or cannot be reached.
type Wait struct {
	Stop context.Context  // ends the wait
	Tell func(why string) // gets each new reason, and "" when the wait is over
}

// NoWorkspace says that a container or pod cannot be had, in the engine's or the cluster's words. It says nothing of the work.
type NoWorkspace struct{ Why string }

func (e *NoWorkspace) Error() string { return e.Why }

// Evicted says that a container or pod was taken away, with all that it held.
type Evicted struct{ Why string }

func (e *Evicted) Error() string { return e.Why }
