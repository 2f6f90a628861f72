package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

const maxFaults = 40

// version is one plan as the lead gave it.
type version struct {
	tickets   []tickets.Ticket
	goal      string
	covers    []string
	questions Questions
}

// read returns the plan in a reply, and all that is wrong with it whatever the run holds.
func (p *planner) read(reply string) (v *version, faults []string) {
	block, err := verify.Block[struct {
		Tickets   yaml.Node
		Covers    verify.Lines
		Questions Questions
	}](reply)
	if err != nil {
		return nil, []string{err.Error()}
	}
	v = &version{goal: p.Goal, questions: block.Questions}
	for i, node := range items(&block.Tickets) {
		t, err := p.ticket(node)
		if err == nil {
			v.tickets = append(v.tickets, t)
			continue
		}
		for _, fault := range lines(err) {
			faults = append(faults, fmt.Sprintf("entry %d of `tickets`: %s", i+1, fault))
		}
	}
	if len(v.tickets)+len(faults) == 0 {
		faults = []string{"`tickets` is empty; if there is nothing to do, answer BLOCKED and say why"}
	}
	if p.Spec != nil {
		faults = append(faults, p.tie(v, Given(block.Covers))...)
	}
	return v, faults[:min(len(faults), maxFaults)]
}

func (p *planner) ticket(node *yaml.Node) (t tickets.Ticket, err error) {
	var d tickets.Draft
	if err := node.Decode(&d); err != nil {
		return t, err
	}
	if t, err = d.Ticket(); err != nil {
		return t, err
	}
	// The lead may name its own copy of a file, or copy the path from a ticket that it revises.
	t.Attach = append(slices.DeleteFunc(t.Attach, func(path string) bool {
		return slices.ContainsFunc(p.Files, func(file string) bool { return filepath.Base(file) == filepath.Base(path) })
	}), p.Files...)
	if t.Section("expected_outcome") == "" {
		return t, fmt.Errorf("ticket %s: it has no expected_outcome; say what a stranger could check to know that it is done", t.ID)
	}
	if _, known := p.f.Terms.Agent(t.Seat.Agent); !known && !t.Seat.IsZero() {
		err = fmt.Errorf("ticket %s: there is no agent %s here; give a class, not a seat", t.ID, t.Seat.Agent)
	}
	return t, err
}

func lines(err error) []string { return strings.Split(err.Error(), "\n") }

// admit returns why a plan cannot join the run as it is now. If there is no
// reason and propose is set, the plan takes the old one's place in the same journal line.
func (p *planner) admit(v *version, propose bool) ([]string, error) {
	return flow.Record(p.f, fmt.Sprintf("admit-%d-%t", p.calls, propose), func(tx *ledger.Tx) ([]string, error) {
		for _, old := range p.Old {
			if t := tx.Run.Ticket(old.ID); t == nil || t.State != ledger.Proposed || !t.Equal(old) {
				return nil, Stop(ledger.Revised, "%s changed while the lead was revising the plan, so nothing was replaced; give foreman plan --revise again", old.ID)
			}
		}
		if faults := clashes(tx.Run, p.Old, v.tickets); len(faults) > 0 || !propose {
			return faults[:min(len(faults), maxFaults)], nil
		}
		for _, old := range p.Old {
			tx.Add(&ledger.TicketDropped{Ticket: old.ID})
		}
		return nil, sched.Propose(tx, v.tickets, ledger.Origin{Goal: v.goal, Source: p.Source, Flow: p.f.ID, Material: p.Material, Issue: p.Issue})
	})
}

// clashes lists what is wrong with putting fresh in the place of old.
func clashes(run *ledger.Run, old, fresh []tickets.Ticket) []string {
	var errs []error
	rest := slices.DeleteFunc(run.Asked(), func(t tickets.Ticket) bool { return has(old, t.ID) })
	for _, t := range fresh {
		if has(rest, t.ID) || run.Flow(strings.ToLower(t.ID)) != nil {
			errs = append(errs, fmt.Errorf("ticket %s: the run has that id already; choose another", t.ID))
		}
		for _, id := range t.After {
			if dep := run.Ticket(id); dep != nil && dep.State == ledger.Cancelled {
				errs = append(errs, fmt.Errorf("ticket %s: it comes after %s, which is cancelled, so it would never start", t.ID, dep.ID))
			}
		}
	}
	for _, t := range rest {
		for _, id := range t.After {
			if has(old, id) && !has(fresh, id) && run.Ticket(t.ID).State != ledger.Cancelled {
				errs = append(errs, fmt.Errorf("keep a ticket with the id %s: %s, which is not yours to change, comes after it", id, t.ID))
			}
		}
	}
	if err := errors.Join(append(errs, tickets.Check(rest, fresh))...); err != nil {
		return lines(err)
	}
	return nil
}

func has(ts []tickets.Ticket, id string) bool {
	return slices.ContainsFunc(ts, func(t tickets.Ticket) bool { return strings.EqualFold(t.ID, id) })
}
