// Package config reads foreman's config files. It does no I/O.
package config

import (
	"time"

	"github.com/foreman/foreman/tickets"
)

// Config is the settings of a run. Its JSON form is stored in journals.
type Config struct {
	Gates        []string             `json:"gates,omitempty"`
	FinalGates   []string             `json:"final_gates,omitempty"`
	GateJobs     int                  `json:"gate_jobs,omitempty"`    // zero means by cores
	GateRetries  *int                 `json:"gate_retries,omitempty"` // nil means the default; see Reruns
	Reports      []string             `json:"reports,omitempty"`
	Setup        []string             `json:"setup,omitempty"`
	Teardown     []string             `json:"teardown,omitempty"`
	Notify       string               `json:"notify,omitempty"`
	Copy         []string             `json:"copy,omitempty"`
	Env          []Variable           `json:"env,omitempty"`
	Crew         int                  `json:"crew"`
	Timeout      time.Duration        `json:"timeout"`
	Stall        time.Duration        `json:"stall"`
	Outages      Outages              `json:"outages,omitempty"`
	Budget       Budget               `json:"budget,omitzero"`
	Prices       []Price              `json:"prices,omitempty"`
	Shell        Shell                `json:"shell"`
	Allow        []string             `json:"allow,omitempty"`
	Network      bool                 `json:"network,omitempty"`
	Services     []int                `json:"services,omitempty"`
	Inherit      *[]Inheritance       `json:"inherit,omitempty"` // nil means the default; see Inherits
	Verify       tickets.Verification `json:"verify"`
	RedProof     bool                 `json:"red_proof,omitempty"`
	CompareTests *bool                `json:"compare_tests,omitempty"` // nil means true; see ComparesTests
	Revise       tickets.Revision     `json:"revise"`
	Review       Review               `json:"review"`
	Seats        Seats                `json:"seats"`
	Roles        Roles                `json:"roles"`
	Agents       []Agent              `json:"agents,omitempty"`
	Runner       Runner               `json:"runner,omitempty"`
	Image        string               `json:"image,omitempty"`
	Kubernetes   Kubernetes           `json:"kubernetes,omitzero"`

	Widen      Widening         `json:"widen,omitempty"`
	Shared     tickets.WriteSet `json:"shared,omitempty"`
	Regenerate []Generator      `json:"regenerate,omitempty"`
}

// Default returns the settings that hold where no file says otherwise.
func Default() Config {
	return Config{
		Crew:     4,
		Timeout:  45 * time.Minute,
		Stall:    10 * time.Minute,
		Shell:    Confined,
		Verify:   tickets.Blind,
		RedProof: true,
		Revise:   tickets.ReviseNever,
		Review:   reviewNone,
	}
}

// Reruns returns how often a red gate runs again before it counts.
func (c Config) Reruns() int {
	if c.GateRetries == nil {
		return 1
	}
	return *c.GateRetries
}

// ComparesTests reports whether a verifier must answer for what a change did to the existing tests.
func (c Config) ComparesTests() bool { return c.CompareTests == nil || *c.CompareTests }

// SeatsFor returns who plays a role: the seats named for it, else the frontier seats.
func (c Config) SeatsFor(role tickets.Role) []tickets.Seat {
	if seats := c.Roles.of(role); seats != nil && len(*seats) > 0 {
		return *seats
	}
	if role == tickets.RoleWorker {
		return c.Seats.Workhorse
	}
	return c.Seats.Frontier
}

// Variable is an environment variable for agents, setup and gates. Its value may name others.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Budget bounds what a run spends over all roles. Zero is no bound.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

// Shell says how far an agent's commands are confined.
type Shell string

// The shell settings.
const (
	Confined Shell = "confined"
	Open     Shell = "open"
)

// Review names the reader that a run passes before it lands.
type Review string

// The review settings.
const (
	reviewNone  Review = "none"
	ReviewCodex Review = "codex"
)

// Seats lists, in order of preference, who takes each class of ticket.
type Seats struct {
	Fast      []tickets.Seat `json:"fast,omitempty"`
	Workhorse []tickets.Seat `json:"workhorse,omitempty"`
	Frontier  []tickets.Seat `json:"frontier,omitempty"`
}

// Of returns the seats of a class.
func (s Seats) Of(class tickets.Class) []tickets.Seat {
	if seats := s.of(class); seats != nil {
		return *seats
	}
	return nil
}

func (s *Seats) of(class tickets.Class) *[]tickets.Seat {
	switch class {
	case tickets.Fast:
		return &s.Fast
	case tickets.Workhorse:
		return &s.Workhorse
	case tickets.Frontier:
		return &s.Frontier
	}
	return nil
}

// Roles lists who plays each part. An empty list means the frontier seats or, for the worker, the ticket's class.
type Roles struct {
	Lead     []tickets.Seat `json:"lead,omitempty"`
	Verifier []tickets.Seat `json:"verifier,omitempty"`
	Reviewer []tickets.Seat `json:"reviewer,omitempty"`
	Author   []tickets.Seat `json:"author,omitempty"`
	Worker   []tickets.Seat `json:"worker,omitempty"` // in place of the fast and workhorse seats
}

// of returns the list of a role, or nil for one that is seated by class.
func (r *Roles) of(role tickets.Role) *[]tickets.Seat {
	switch role {
	case tickets.RoleLead:
		return &r.Lead
	case tickets.RoleVerifier:
		return &r.Verifier
	case tickets.RoleReviewer:
		return &r.Reviewer
	case tickets.RoleAuthor:
		return &r.Author
	case tickets.RoleWorker:
		return &r.Worker
	case tickets.RoleScout:
	}
	return nil
}

// Protocol is how foreman talks to a configured agent. With none, the agent takes a prompt on stdin and replies on stdout.
type Protocol string

// ACP is the Agent Client Protocol.
const ACP Protocol = "acp"

var protocols = []Protocol{"plain", ACP}

// Agent is a CLI that the config adds.
type Agent struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	Family  string   `json:"family"` // empty for an ACP agent whose family is that of its model

	Protocol Protocol `json:"protocol,omitempty"`
}
