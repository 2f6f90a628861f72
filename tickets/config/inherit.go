package config

import (
	"slices"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/internal/form"
)

// Inheritance is a part of the user's own agent set-up that workers may get.
type Inheritance string

// The parts that workers may get.
const (
	InheritSkills Inheritance = "skills"
	InheritMCP    Inheritance = "mcp"
	InheritHooks  Inheritance = "hooks"
)

var inheritances = []Inheritance{InheritSkills, InheritMCP, InheritHooks}

// Inherits reports whether workers get that part.
func (c Config) Inherits(part Inheritance) bool {
	if c.Inherit == nil {
		return part == InheritSkills
	}
	return slices.Contains(*c.Inherit, part)
}

// For returns the config under which a ticket's worker runs: with the ticket's own shell and network.
func (c Config) For(t tickets.Ticket) Config {
	if t.Network != nil {
		c.Network = *t.Network
	}
	if t.Shell != "" {
		c.Shell = Shell(t.Shell)
	}
	return c
}

func (r *reader) inherit(v form.Value) {
	parts := []Inheritance{} // not nil, which a journal would read back as the default
	for _, item := range v.Items() {
		parts = append(parts, word(item, inheritances))
	}
	r.Inherit = &parts
}
