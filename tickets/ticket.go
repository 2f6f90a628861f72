// Package tickets describes what is asked: tickets, their write sets and the
// graph that orders them. It does no I/O.
package tickets

import (
	"cmp"
	"slices"
)

// Kind says whether a ticket changes files or only reports.
type Kind string

// The kinds of ticket.
const (
	Build Kind = "build"
	Scout Kind = "scout"
)

// Verification says who reads a ticket's diff.
type Verification string

// The ways to verify.
const (
	Blind Verification = "blind"
	Panel Verification = "panel"
)

// Revision says whether the lead asks for a second version before the checks.
type Revision string

// The revision policies.
const (
	ReviseNever Revision = "never"
	ReviseOnce  Revision = "once"
)

// Shell says how far the commands of one ticket's worker are confined. Its words are those of the config's shell.
type Shell string

const (
	shellConfined Shell = "confined"
	shellOpen     Shell = "open"
)

// Ticket is one revision of one piece of work. Its JSON form is stored in journals.
type Ticket struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Kind     Kind     `json:"kind"`
	Class    Class    `json:"class"`
	Seat     Seat     `json:"seat,omitzero"` // when set, the only seat that may take it
	After    []string `json:"after,omitempty"`
	WriteSet WriteSet `json:"write_set,omitempty"`
	Gates    []string `json:"gates,omitempty"`
	Attach   []string `json:"attach,omitempty"`
	Commit   string   `json:"commit,omitempty"`

	// Shared says that it holds none of its paths, so it waits for no other ticket and none waits for it.
	Shared bool `json:"shared,omitempty"`

	// Network, Shell, Verify and Revise override the config when they are set.
	Network *bool        `json:"network,omitempty"`
	Shell   Shell        `json:"shell,omitempty"`
	Verify  Verification `json:"verify,omitempty"`
	Revise  Revision     `json:"revise,omitempty"`

	// Body is the author's text after the front matter, verbatim.
	Body string `json:"body"`

	origin origin
}

// origin is where a parsed ticket came from, for errors about the whole graph.
type origin struct {
	file  string
	after int // the line of the after key
}

// Message returns the message of the ticket's commit.
func (t Ticket) Message() string { return cmp.Or(t.Commit, t.Title) }

// Equal reports whether two tickets ask for the same, wherever they were read.
func (t Ticket) Equal(o Ticket) bool {
	return t.ID == o.ID && t.Title == o.Title && t.Kind == o.Kind && t.Class == o.Class && t.Seat == o.Seat &&
		slices.Equal(t.After, o.After) && slices.Equal(t.WriteSet, o.WriteSet) &&
		slices.Equal(t.Gates, o.Gates) && slices.Equal(t.Attach, o.Attach) && t.Commit == o.Commit &&
		(t.Network == nil) == (o.Network == nil) && (t.Network == nil || *t.Network == *o.Network) &&
		t.Shared == o.Shared && t.Shell == o.Shell && t.Verify == o.Verify && t.Revise == o.Revise && t.Body == o.Body
}
