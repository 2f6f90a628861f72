package crew

import (
	"context"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Sheet is all that an approval would cover. Whoever asks the user shows its
// tickets, waves, facts and warnings; approving it records exactly what it holds.
type Sheet struct {
	Tickets  []SheetTicket
	Waves    [][]string
	Facts    []Fact // as they hold with no option chosen; see FactsUnder
	Warnings []string
	Problems []string // while there is one, it cannot be approved

	// Consent lists the agents that would take part, but bill another account and
	// lack consent. Without it they stay out; after Crew.Consent, make the sheet again.
	Consent []ledger.Agent

	Ask bool // the user must agree; if not, giving the command was approval enough

	made approval.Sheet
}

// SheetTicket is a ticket as it would be approved.
type SheetTicket struct {
	tickets.Ticket
	Revised bool           // it changes a ticket that was approved before
	Seats   []tickets.Seat // who may take it
	Why     string
}

// Fact is one labelled part of a sheet. Its lines are safe for a terminal.
type Fact struct {
	Label string
	Lines []string
}

// Approval is how a sheet is approved.
type Approval struct {
	OneAtATime bool // a crew of one, which is cheaper
	AllowRed   bool // gates that are red on the baseline become advisory
	ShareAll   bool // no ticket waits for another's paths, for the rest of the run
	AutoWiden  bool // as widen: auto, for the rest of the run
}

// Offers says what choosing each option of an Approval would gain. One is empty if it is in force already, or would gain nothing.
type Offers struct {
	ShareAll, AutoWiden string
}

// Sheet returns what approving those tickets would cover, or all that are proposed.
func (c *Crew) Sheet(ctx context.Context, ids ...string) (*Sheet, error) {
	history := approval.History{}
	records, _ := c.Stats() // an old run that cannot be read only thins the sample
	for _, r := range records {
		sum := history[r.Class]
		history[r.Class] = approval.Totals{
			Integrated: sum.Integrated + r.Integrated, Usage: sum.Usage.Plus(r.Usage), Time: sum.Time + r.Time*time.Duration(r.Integrated),
		}
	}
	return exportSheet(approval.ForTickets(ctx, c.client, history, ids...))
}

// WorkflowSheet returns what starting a workflow would cover. One that builds
// runs tickets of its own, and so needs the gates and the rest approved.
func (c *Crew) WorkflowSheet(ctx context.Context, builds bool) (*Sheet, error) {
	return exportSheet(approval.ForWorkflow(ctx, c.client, builds))
}

// FactsUnder returns the facts as they will hold if the sheet is approved in that way.
func (s *Sheet) FactsUnder(how Approval) []Fact {
	return exportFacts(s.internal().FactsUnder(approval.Options(how)))
}

// WavesUnder returns the waves as they will be if the sheet is approved in that way.
func (s *Sheet) WavesUnder(how Approval) [][]string {
	if made := s.made.WavesUnder(approval.Options(how)); how.ShareAll && made != nil {
		return made
	}
	return s.Waves
}

// WarningsUnder returns the warnings that still hold if the sheet is approved in that way.
func (s *Sheet) WarningsUnder(how Approval) []string {
	return slices.DeleteFunc(slices.Clone(s.Warnings), func(w string) bool { return s.made.Moot(w, approval.Options(how)) })
}

// OffersUnder returns the offers that are left if the sheet is approved in that way.
func (s *Sheet) OffersUnder(how Approval) Offers {
	return Offers(s.made.OffersUnder(approval.Options(how)))
}

// Err returns the refusal that approving the sheet would meet, or nil.
func (s *Sheet) Err() error { return s.internal().Err() }

// Approve records the sheet and starts the scheduler. It refuses if a ticket no longer reads as the sheet has it.
func (c *Crew) Approve(ctx context.Context, s *Sheet, how Approval) error {
	return s.internal().Approve(ctx, c.client, approval.Options(how))
}

// ApproveByHand approves a sheet whose tickets the user will do themselves, so
// that it needs no agent. They wait, parked, for Takeover.
func (c *Crew) ApproveByHand(ctx context.Context, s *Sheet) error {
	return s.internal().ApproveByHand(ctx, c.client)
}

// Consent lets foreman call agents that bill another account, in this repository, from now on.
// Naming an agent that needs no consent does nothing.
func (c *Crew) Consent(ctx context.Context, agents ...string) error {
	return approval.Consent(ctx, c.client, agents...)
}

func exportSheet(s *approval.Sheet, err error) (*Sheet, error) {
	if err != nil {
		return nil, err
	}
	return &Sheet{
		Tickets: convert(s.Tickets, func(t approval.Ticket) SheetTicket { return SheetTicket(t) }), Facts: exportFacts(s.Facts),
		Waves: s.Waves, Warnings: s.Warnings, Problems: s.Problems, Consent: s.Consent, Ask: s.Ask, made: *s,
	}, nil
}

func exportFacts(facts []approval.Fact) []Fact {
	return convert(facts, func(f approval.Fact) Fact { return Fact{string(f.Kind), f.Lines} })
}

// internal returns the sheet for the services, with any change that the caller has made to it.
func (s *Sheet) internal() *approval.Sheet {
	made := s.made
	made.Tickets = convert(s.Tickets, func(t SheetTicket) approval.Ticket { return approval.Ticket(t) })
	made.Facts = convert(s.Facts, func(f Fact) approval.Fact { return approval.Fact{Kind: approval.Kind(f.Label), Lines: f.Lines} })
	made.Problems = s.Problems
	return &made
}
