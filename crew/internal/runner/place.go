package runner

import (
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
