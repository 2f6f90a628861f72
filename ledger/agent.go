package ledger

import (
	"fmt"
	"time"

	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Agent is a CLI as it was found when the user approved its use.
type Agent struct {
	Name    string   `json:"name"`
	Family  string   `json:"family"`
	Version string   `json:"version,omitempty"`
	Command []string `json:"command"`           // the program's path, or a configured agent's whole command
	Custom  bool     `json:"custom,omitempty"`  // from the config's agents
	Billing Billing  `json:"billing,omitempty"` // empty when unknown
	Sandbox bool     `json:"sandbox,omitempty"` // its own sandbox works on this machine
	Metered bool     `json:"metered,omitempty"` // it reports dollars
	Consent bool     `json:"consent,omitempty"` // it bills another account, so it needs consent
	// Contained says that it runs in an image, where the container is its sandbox. Command is a program there.
	Contained bool `json:"contained,omitempty"`

	Protocol config.Protocol `json:"protocol,omitempty"` // what a configured agent speaks, unless that is plain text
	// AnyModel says that it serves models of any family. Family is then empty, and a seat's family is that of its model.
	AnyModel bool   `json:"any_model,omitempty"`
	Model    string `json:"model,omitempty"` // with AnyModel: the one that its settings choose, if that is known
}

// Billing is how an agent's account pays.
type Billing string

// The kinds of billing.
const (
	Subscription Billing = "subscription"
	APIKey       Billing = "api-key"
)

// Usage is what agent calls consumed. A call that did not report a figure is
// counted in the matching Unknown field, so that a sum never passes for complete.
type Usage struct {
	Tokens        int64   `json:"tokens,omitempty"`
	USD           float64 `json:"usd,omitempty"`
	Calls         int     `json:"calls,omitempty"`
	UnknownTokens int     `json:"unknown_tokens,omitempty"`
	UnknownUSD    int     `json:"unknown_usd,omitempty"`

	// Parts of Tokens, from an agent that reports no dollars. The rest is fresh input.
	CachedTokens int64 `json:"cached_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
	EstimatedUSD int   `json:"estimated_usd,omitempty"` // calls whose dollars were worked out from the config's prices
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Tokens:        u.Tokens + v.Tokens,
		USD:           u.USD + v.USD,
		Calls:         u.Calls + v.Calls,
		UnknownTokens: u.UnknownTokens + v.UnknownTokens,
		UnknownUSD:    u.UnknownUSD + v.UnknownUSD,
		CachedTokens:  u.CachedTokens + v.CachedTokens,
		OutputTokens:  u.OutputTokens + v.OutputTokens,
		EstimatedUSD:  u.EstimatedUSD + v.EstimatedUSD,
	}
}

// Priced returns one call's usage with its dollars estimated, if it reported tokens and no dollars.
func (u Usage) Priced(p config.Price) Usage {
	if u.UnknownUSD == 0 || u.UnknownTokens > 0 {
		return u
	}
	fresh := max(u.Tokens-u.CachedTokens-u.OutputTokens, 0)
	u.USD = (float64(fresh)*p.Input + float64(u.CachedTokens)*p.Cached + float64(u.OutputTokens)*p.Output) / 1e6
	u.UnknownUSD, u.EstimatedUSD = 0, u.Calls
	return u
}

// Cost returns the dollars for people: "$1.20", "$1.20+" when some calls gave no
// figure, "unknown" when none did, and "-" when there was no call. "~$1.20" holds an estimate.
func (u Usage) Cost() string {
	dollars := text.Dollars(u.USD)
	if u.EstimatedUSD > 0 {
		dollars = "~" + dollars
	}
	return u.figure(dollars, u.UnknownUSD)
}

// Count returns the tokens for people, in the manner of Cost.
func (u Usage) Count() string {
	switch n := float64(u.Tokens); {
	case n >= 1e6:
		return u.figure(fmt.Sprintf("%.1fM", n/1e6), u.UnknownTokens)
	case n >= 1e4:
		return u.figure(fmt.Sprintf("%.0fk", n/1e3), u.UnknownTokens)
	}
	return u.figure(fmt.Sprint(u.Tokens), u.UnknownTokens)
}

func (u Usage) figure(known string, unknown int) string {
	switch {
	case u.Calls == 0:
		return "-"
	case unknown >= u.Calls:
		return "unknown"
	case unknown > 0:
		return known + "+"
	}
	return known
}

// Session is a conversation that an agent can continue.
type Session struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
	Dir   string `json:"dir,omitempty"`  // where it last ran
	Total Usage  `json:"total,omitzero"` // the CLI's running total, where it counts across resumes
}

// Allowance is how much of an account's weekly limit is used.
type Allowance struct {
	UsedPercent float64   `json:"used_percent"`
	Resets      time.Time `json:"resets,omitzero"`
}

// Activity is one readable step of an agent's stream.
type Activity struct {
	Kind   ActivityKind
	Text   string // the message, the command or the path
	Output string // the end of a command's output
	Exit   *int   // a finished command's exit code
}

// ActivityKind says what an Activity is.
type ActivityKind string

// The kinds of activity. A command appears twice: as Running, then as Ran.
const (
	Said    ActivityKind = "said"
	Thought ActivityKind = "thought"
	Running ActivityKind = "running"
	Ran     ActivityKind = "ran"
	Edited  ActivityKind = "edited"
	Looked  ActivityKind = "looked" // read or searched files
	Warned  ActivityKind = "warned"
	Printed ActivityKind = "printed" // a line of plain output
)
