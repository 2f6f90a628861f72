// Package spec is the workflow in which an author and the lead, of different
// families where possible, write a design until both would ship it and the user signs it off.
package spec

import (
	"embed"
	"fmt"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// maxBytes bounds a spec and a goals file. Both go into prompts, and a spec into its ticket.
const maxBytes = 256 << 10

//go:embed *.md
var files embed.FS

var prompts = prompt.NewSet(files)

// Input is what a spec starts from.
type Input struct {
	Topic   string         `json:"topic"`
	Path    string         `json:"path"`
	Scope   Scope          `json:"scope,omitempty"` // empty leaves it to the intake
	Goals   *Goals         `json:"goals,omitempty"` // set when there is no intake
	Experts Experts        `json:"experts"`
	Panel   []tickets.Seat `json:"panel,omitempty"` // its quorum is all of them
	Waits   Waits          `json:"waits"`
}

// Waits is how patient the workflow is with one turn.
type Waits struct {
	Empty []time.Duration `json:"empty"` // before each retry of an empty reply
	Stall time.Duration   `json:"stall"` // a turn past this is shown as stalled
}

// defaultWaits returns the waits of a real spec.
func defaultWaits() Waits {
	return Waits{Empty: []time.Duration{30 * time.Second, 5 * time.Minute}, Stall: 15 * time.Minute}
}

// Output is what came of a spec.
type Output struct {
	Signed *plan.Spec `json:"signed,omitempty"`
	Plan   string     `json:"plan,omitempty"` // the plan that was started for it
}

// Kind returns the workflow.
func Kind() flow.Kind[Input, Output] {
	return flow.Kind[Input, Output]{Name: "spec", Run: run, Next: next}
}

func next(run *ledger.Run, f *ledger.Flow, out Output) string {
	if out.Signed == nil {
		return ""
	}
	return out.Signed.Next(run, f)
}

// desk is one spec in the making. Its exported fields are what the prompts show.
type desk struct {
	Input
	Said        []plan.Said // since the goals were fixed
	Contentions []contention
	Last        *round   // the latest that was recorded
	Earlier     []string // the critiques of the rounds before Last, for a conversation that is lost
	Round       int

	f         *flow.Flow
	pair      plan.Pairing
	base      string
	copied    string                     // where the user can read the last draft
	pass      int                        // one more than the times that the user has sent it back
	sessions  map[string]*ledger.Session // by who
	latest    map[string]*plan.Verdict   // each reader's last verdict
	consulted int                        // the last pass in which the experts read a first draft
}

func run(f *flow.Flow, in Input) (end flow.End[Output], err error) {
	d := &desk{Input: in, f: f, sessions: map[string]*ledger.Session{}, latest: map[string]*plan.Verdict{}}
	if d.base, err = flow.Remember(f, "base", func() (string, error) {
		run, err := plan.Settled(f)
		if err != nil {
			return "", err
		}
		return run.Tip, nil
	}); err != nil {
		return end, err
	}
	if d.pair, err = flow.Remember(f, "pair", func() (plan.Pairing, error) { return plan.Pair(f) }); err != nil {
		return end, err
	}
	if err := plan.NoteLead(f); err != nil {
		return end, err
	}
	if warning := d.pair.Warning(&f.Terms); warning != "" { // no sheet is shown where nothing new needs approval
		if err := f.Note(warning); err != nil {
			return end, err
		}
	}
	if d.Goals == nil {
		if err := d.intake(); err != nil {
			return end, err
		}
	}
	for d.pass = 1; ; d.pass++ { // only the user's word begins another
		for d.Round = 1; ; d.Round++ {
			if err := d.playRound(); err != nil {
				return end, err
			}
			if d.Last.ships() || d.Round == plan.MaxRounds {
				break
			}
		}
		if end, again, err := d.signOff(); err != nil || !again {
			return end, err
		}
	}
}

// key names the present round in the journal.
func (d *desk) key() string { return fmt.Sprintf("pass-%d/round-%d", d.pass, d.Round) }

// label names it for people.
func (d *desk) label() string {
	if d.pass > 1 {
		return fmt.Sprintf("pass %d, round %d", d.pass, d.Round)
	}
	return fmt.Sprintf("round %d", d.Round)
}
