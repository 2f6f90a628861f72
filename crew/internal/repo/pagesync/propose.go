package pagesync

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/ledger/page"
	"github.com/foreman/foreman/tickets"
)

// add proposes a new row. One that an editor saves again, changed, revises the ticket that it made.
func (p *pickup) add(e page.Edit) error {
	id, run := e.Ticket, p.tx.Run
	if id == "" {
		id = p.freeID()
	}
	_, again := p.read[p.receipt(e).Key]
	if t := run.Ticket(id); t != nil && (!again || t.Source != source) {
		return fmt.Errorf("the run has a ticket %s already; give the row another id", t.ID)
	}
	paths, err := tickets.ParseWriteSet(e.WriteSet...)
	if err != nil {
		return err
	}
	// Going through a ticket file gives a row the same defaults and checks.
	name := id + ".md"
	t, err := tickets.Parse(name, []byte(tickets.Ticket{WriteSet: paths, After: ids(e.After), Body: e.Task + "\n"}.Markdown()))
	switch {
	case err != nil:
	case t.ID != id:
		return errors.New("an id holds only letters, digits, _ and -")
	default:
		err = p.propose(t)
	}
	if err != nil && strings.HasPrefix(err.Error(), name) { // the user knows of no such file
		first, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), name), "\n")
		return errors.New(strings.TrimLeft(first, ":0123456789 "))
	}
	return err
}

// propose also serves a closed run, which takes no requests but hands its proposals to the next.
func (p *pickup) propose(t tickets.Ticket) error {
	origin := ledger.Origin{Source: source}
	if p.standsAlone(t) {
		p.tx.Add(&ledger.TicketProposed{Ticket: t, Origin: origin})
		return nil
	}
	if p.tx.Run.Open() {
		return sched.Propose(p.tx, []tickets.Ticket{t}, origin)
	}
	if old := p.tx.Run.Ticket(t.ID); old != nil && old.State != ledger.Proposed {
		return fmt.Errorf("run %s is closed; add a row with a new id", p.tx.Run.ID)
	}
	err := tickets.Check(p.tx.Run.Asked(), []tickets.Ticket{t})
	if err == nil {
		p.tx.Add(&ledger.TicketProposed{Ticket: t, Origin: origin})
	}
	return err
}

// standsAlone reports whether a ticket can join the run with no check of the whole graph, which
// would make a long paste slow. Nothing waits for a new ticket yet, so it can close no cycle.
func (p *pickup) standsAlone(t tickets.Ticket) bool {
	run := p.tx.Run
	return run.Ticket(t.ID) == nil && len(run.Tickets) < tickets.MaxTickets &&
		!slices.ContainsFunc(t.After, func(id string) bool { return run.Ticket(id) == nil })
}

// freeID returns an id of the form T7 that neither a ticket nor another row has.
func (p *pickup) freeID() string {
	for n := len(p.tx.Run.Tickets) + 1; ; n++ {
		id := "T" + strconv.Itoa(n)
		if p.tx.Run.Ticket(id) == nil && !p.typed[strings.ToLower(id)] {
			return id
		}
	}
}

// revise proposes what the person changed in a list, on top of the ticket as it reads now.
func (p *pickup) revise(e page.Edit) error {
	t, err := sched.Find(p.tx.Run, e.Ticket)
	if err != nil {
		return err
	}
	earlier, again := p.read[p.receipt(e).Key]
	if !again {
		earlier = e.Was
	}
	next := t.Latest()
	if e.Kind == page.SetAfter {
		next.After = merge(next.After, e.Was, ids(earlier), ids(e.After))
	} else {
		typed, err := patterns(e.WriteSet, e.Was)
		if err != nil {
			return err
		}
		earlier, _ = patterns(earlier, e.Was) // if it was refused, it added nothing
		next.WriteSet = merge(next.WriteSet, e.Was, earlier, typed)
	}
	if _, err := tickets.ParseWriteSet(next.WriteSet.String()); err != nil {
		return err // too many patterns in all
	}
	switch {
	case next.Kind == tickets.Scout && len(next.WriteSet) > 0:
		return fmt.Errorf("%s is a scout, which writes nothing", t.ID)
	case next.Kind == tickets.Build && len(next.WriteSet) == 0:
		return fmt.Errorf("%s needs a write set", t.ID)
	case next.Equal(t.Latest()):
		return nil
	}
	if err := p.propose(next); err != nil {
		return err
	}
	if !next.Equal(t.Latest()) {
		// Propose takes the text last filed for no revision, even once it was widened. Here it is one.
		p.tx.Add(&ledger.TicketProposed{Ticket: next})
	}
	return nil
}

// merge applies to a list as it is now the change from what a cell showed to what
// was typed in it. earlier is what the same editor saved in it last.
func merge(now, showed, earlier, typed []string) []string {
	out := slices.DeleteFunc(slices.Clone(now), func(item string) bool {
		return !slices.Contains(typed, item) && (slices.Contains(showed, item) || slices.Contains(earlier, item))
	})
	for _, item := range typed {
		untouched := slices.Contains(showed, item) && slices.Contains(earlier, item)
		if !untouched && !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}

// patterns checks and expands the items of a write set that are not among the checked ones.
func patterns(items, checked []string) (out []string, err error) {
	for _, item := range items {
		set := tickets.WriteSet{item}
		if !slices.Contains(checked, item) {
			if set, err = tickets.ParseWriteSet(item); err != nil {
				return nil, err
			}
		}
		out = append(out, set...)
	}
	return out, nil
}

// ids reads ids that commas or only spaces separate.
func ids(items []string) []string {
	return strings.Fields(strings.NewReplacer("`", "", "[", "", "]", "").Replace(strings.Join(items, " ")))
}
