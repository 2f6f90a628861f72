package sched

import (
	"errors"
	"fmt"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// Triage is the lead's answer on a worker that is stuck. It cannot change a gate or accept
// work, and its paths are only a request, as the worker's own would be.
type Triage struct {
	Cause    string `yaml:"cause"`
	Context  string `yaml:"context"`
	Question string `yaml:"question"`

	Paths verify.Lines `yaml:"paths"` // those that the worker lacks
}

// The causes of a Triage.
const (
	causeTicket     = "ticket"
	causeCapability = "capability"
	causeOutside    = "outside"
)

// ParseTriage reads the lead's reply.
func ParseTriage(reply string) (Triage, error) {
	if _, err := verify.ParseStatus(reply); err != nil {
		return Triage{}, err
	}
	t, err := verify.Block[Triage](reply)
	switch t.Cause = strings.ToLower(strings.TrimSpace(t.Cause)); {
	case err != nil:
	case t.Cause == causeTicket && strings.TrimSpace(t.Context) == "":
		err = errors.New("`cause: ticket` needs `context`")
	case t.Cause != causeTicket && t.Cause != causeCapability && t.Cause != causeOutside:
		err = errors.New("`cause` must be ticket, capability or outside")
	}
	return t, err
}

func (c *core) askLead(t *ledger.Ticket, stage ledger.Stage) *ledger.Result {
	a := t.Last()
	spec := ledger.JobSpec{Kind: ledger.JobAgent, Base: a.Base, Commit: a.Outcome().Snapshot, Call: &ledger.Call{
		Role: tickets.RoleLead, Seats: c.Run.Terms.Config.SeatsFor(tickets.RoleLead),
	}}
	if spec.Commit == "" {
		spec.Commit = a.Base
	}
	return c.await(t, stage, spec)
}

// triage lets the lead unstick a worker that needs context or is blocked, or else asks the user.
func (c *core) triage(t *ledger.Ticket) {
	a := t.Last()
	why := reason(ledger.Blocked, "the worker is blocked")
	if a.Status() == verify.NeedsContext {
		why = reason(ledger.NeedsContext, "the worker needs context")
	}
	why.Text = withDetail(why.Text, afterWord(a.Outcome().Reply, a.Outcome().Word))
	if paths := lacking(t, verify.PathsAsked(a.Outcome().Reply)); len(paths) > 0 && c.asksForPaths(t) {
		c.requestPaths(t, introduce("it needs "+list(paths)+", outside its write set: ", why), paths)
		return
	}
	var answer Triage
	if t.Loop == nil && uncountedEndings(t, ledger.Blocked, ledger.NeedsContext) < maxTriages {
		res := c.askLead(t, ledger.StageTriage)
		if res == nil {
			return
		}
		if res.Fault == "" {
			answer, _ = ParseTriage(res.Reply) // a reply that does not parse is a fault
		}
	}
	switch up, canRise := nextClass(t); {
	case answer.Cause == causeTicket:
		c.Add(&ledger.TicketTold{Ticket: t.ID, Text: answer.Context, Lead: true})
		c.note(fmt.Sprintf("the lead added context to %s: %s", t.ID, brief(answer.Context)))
		c.requeue(t, why)
	case answer.Cause == causeCapability && canRise:
		c.Add(&ledger.TicketRaised{Ticket: t.ID, Class: up})
		c.note(fmt.Sprintf("the lead moved %s up to %s", t.ID, up))
		c.requeue(t, why)
	default:
		ended := why
		if answer.Question != "" {
			why = reason(why.Code, `%s, and the lead asks "%s"`, why.Text, brief(answer.Question))
		}
		paths := lacking(t, answer.Paths)
		if c.asksForPaths(t) && (len(paths) > 0 || mentionsScope(a.Outcome().Reply+"\n"+answer.Question)) {
			c.requestPaths(t, why, paths)
			return
		}
		c.end(t, ended, false)
		c.park(t, advise(why, ledger.Action{Kind: ledger.ActionTell, Target: t.ID, Goal: "answer", Question: brief(answer.Question)}))
	}
}
