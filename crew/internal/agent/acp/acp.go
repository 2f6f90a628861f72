// Package acp is the adapter for agents that speak version 1 of the Agent Client Protocol.
//
// The protocol runs both ways, and a step has to outlive the scheduler. So the step's process is foreman
// itself, as the client in client.go. It starts the agent, answers its requests and prints what it hears,
// for stream.go to read. opencode.go and qwen.go hold what those two agents need beyond the protocol.
package acp

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/ledger"
)

// ErrContained says why such an agent cannot run in an image.
var ErrContained = errors.New("an ACP agent needs foreman beside it as its client, and an image has no foreman")

// Adapter is the adapter for any agent that speaks the protocol.
type Adapter struct{}

// Capabilities implements adapter.Adapter. An agent chooses when to ask permission, so the protocol confines nothing.
func (Adapter) Capabilities() adapter.Capabilities {
	return adapter.Capabilities{ReportsActivity: true, RetriesSilently: true, NeedsForeman: true}
}

// CanResume implements adapter.Adapter. Whether the agent resumes at all shows only once it runs.
func (Adapter) CanResume(s ledger.Session, dir string) bool {
	return s.ID != "" && !strings.HasPrefix(s.ID, "-") && s.Dir == dir
}

// NewStream implements adapter.Adapter.
func (Adapter) NewStream() adapter.Stream { return &stream{} }

// Prepare implements adapter.Adapter. It puts the client in the agent's place.
func (Adapter) Prepare(c adapter.Call, p *adapter.Process) error { return prepare(c, p, "") }

// prepare also takes the path of a file that the agent rewrites as it starts, if there is one.
func prepare(c adapter.Call, p *adapter.Process, rewrites string) error {
	if c.Agent.Contained {
		return ErrContained
	}
	stdin, _, err := c.Stdin(adapter.PromptHandling{})
	if err != nil {
		return err
	}
	o := order{Argv: p.Argv, Dir: c.Dir, Write: c.Write, Model: c.Seat.Model, Effort: c.Seat.Effort, Rewrites: rewrites}
	if c.Session != nil {
		o.Session = c.Session.ID
	}
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	path, err := c.Save("acp.json", data)
	p.Argv, p.Stdin = []string{step.Self(), Word, path}, stdin
	return err
}
