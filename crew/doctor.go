package crew

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/doctor"
	"github.com/foreman/foreman/ledger"
)

// Checkup is how far Doctor goes.
type Checkup struct {
	Live    bool     // make one tiny call a seat
	Consent []string // agents that may bill another account

	// Approve is shown what the repository supplies, and says whether that may run. Nil approves nothing.
	Approve func([]Fact) bool
	// ApproveTickets is shown the agents and the cost, and says whether Live may go on to give each agent
	// one tiny ticket in a scratch repository. With nil it does not go on.
	ApproveTickets func([]Fact) bool
	// Progress is told of each slow stage. It may be nil.
	Progress func(stage string)
}

// Health is what Doctor found. A Bad line is a fault that would stop a run, and its detail is the cure.
type Health struct {
	Sections []Section
	Agents   []ledger.Agent // those that can be started
}

// Usable reports whether there is no fault.
func (h *Health) Usable() bool {
	return !slices.ContainsFunc(h.Sections, func(s Section) bool {
		return slices.ContainsFunc(s.Lines, func(l Line) bool { return l.Tone == Bad })
	})
}

// Doctor examines this machine and the repository around dir, if there is one.
// Whatever is wrong with them is in the result, not in the error.
func Doctor(ctx context.Context, dir string, how Checkup) (*Health, error) {
	approve := func(facts []approval.Fact) bool { return how.Approve != nil && how.Approve(exportFacts(facts)) }
	options := doctor.Options{Live: how.Live, Consent: how.Consent, Approve: approve, Progress: orSilent(how.Progress)}
	if how.ApproveTickets != nil {
		options.ApproveTrials = func(facts []approval.Fact) bool { return how.ApproveTickets(exportFacts(facts)) }
	}
	found, agents, err := doctor.Examine(ctx, dir, options)
	if found == nil {
		return nil, err
	}
	return &Health{convert(found, exportSection), agents}, err
}
