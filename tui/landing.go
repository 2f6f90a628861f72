package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pane"
)

// landing is the sheet on which the user chooses what lands, and confirms it.
type landing struct {
	pane.LandingSheet
	only  []string // the tickets that the user chose: nil for all, and empty for none
	paper pane.Paper
	page  int // tickets on screen
}

func (m *model) landing() *landing { return m.dialog().(*landing) }

// openLanding opens a new sheet, or the one that the user left to read a ticket.
func (m *model) openLanding() {
	d := m.review.sheet
	if m.review.sheet = nil; d == nil || d.Plan.Run.ID != m.runID() {
		d = &landing{}
	}
	m.open(d)
	m.loadLanding(d)
}

// loadLanding asks what the user's choice would land. Until the answer is there, the sheet takes no yes.
func (m *model) loadLanding(d *landing) {
	read, only := m.reader, slices.Clone(d.only)
	d.Stale = true
	for i := range d.Tickets {
		t := &d.Tickets[i]
		t.Goes = only == nil || slices.Contains(only, t.ID)
	}
	if only != nil && len(only) == 0 {
		m.slots.sheet.idle()
		return
	}
	m.load(&m.slots.sheet, func(ctx context.Context, post poster) {
		plan, err := read.Landing(ctx, only)
		if err != nil {
			post(func(m *model) { m.close(d); m.fail(err) })
			return
		}
		post(func(m *model) { d.show(plan, m.memory.Marks()) })
	})
}

// show takes in a plan. Tickets keep their places, so that nothing moves under the cursor, and new ones come first.
func (d *landing) show(plan *crew.Landing, marked map[string]bool) {
	var selected string
	place := map[string]int{}
	for i, t := range d.Tickets {
		if place[t.ID] = i + 1; i == d.Cursor {
			selected = t.ID
		}
	}
	d.Plan, d.Stale, d.Tickets, d.Notes = plan, false, nil, plan.RunNotes()
	if d.Subjects == nil {
		d.Subjects = map[string]string{}
	}
	for _, c := range plan.Commits {
		d.Subjects[c.ID] = c.Subject
	}
	if plan.IDs == nil {
		d.Own = slices.DeleteFunc(slices.Clone(plan.Commits), func(c crew.Commit) bool { return c.Ticket != nil })
	}
	for _, c := range plan.Candidates() {
		t := pane.LandingTicket{Candidate: c}
		for _, a := range c.Attempts {
			for _, change := range changesOf(a) {
				t.Files, t.Plus, t.Minus = t.Files+1, t.Plus+change.Plus, t.Minus+change.Minus
				if marked[changeMark(a, change.Path)] {
					t.Seen++
				} else if t.Unread == nil {
					t.Unread = a
				}
			}
		}
		d.Tickets = append(d.Tickets, t)
	}
	slices.SortStableFunc(d.Tickets, func(a, b pane.LandingTicket) int {
		return cmp.Or(cmp.Compare(place[a.ID], place[b.ID]), cmp.Compare(b.Doubt(), a.Doubt()),
			cmp.Compare(min(b.Files-b.Seen, 1), min(a.Files-a.Seen, 1)), cmp.Compare(b.Plus+b.Minus, a.Plus+a.Minus))
	})
	d.Cursor = max(slices.IndexFunc(d.Tickets, func(t pane.LandingTicket) bool { return t.ID == selected }), 0)
}

func (d *landing) Move(n int)     { d.Cursor = max(min(d.Cursor+n, len(d.Tickets)-1), 0) }
func (d *landing) Page(n int)     { d.Move(n * max(d.page-1, 1)) }
func (d *landing) HalfPage(n int) { d.Move(n * max(d.page/2, 1)) }
func (d *landing) Top()           { d.Cursor = 0 }
func (d *landing) Bottom()        { d.Move(len(d.Tickets)) }

// choose has just those tickets land.
func (m *model) choose(ids []string) {
	d := m.landing()
	if d.only = append([]string{}, ids...); !slices.ContainsFunc(d.Tickets, func(t pane.LandingTicket) bool { return !slices.Contains(ids, t.ID) }) {
		d.only = nil
	}
	m.loadLanding(d)
}

// toggleLanding leaves the cursor's ticket out with all that needs it, or puts it back with all that it needs.
func (m *model) toggleLanding() {
	d := m.landing()
	at := d.Tickets[d.Cursor]
	needs := d.Plan.Needs(at.ID)
	var ids, also []string
	for _, t := range d.Tickets {
		goes := t.Goes || slices.Contains(needs, t.ID)
		if at.Goes {
			goes = t.Goes && !slices.Contains(d.Plan.Needs(t.ID), at.ID)
		}
		if goes {
			ids = append(ids, t.ID)
		}
		if goes != t.Goes && t.ID != at.ID {
			also = append(also, t.ID)
		}
	}
	if len(also) > 0 && at.Goes {
		m.remark(text.List(also, 5) + " cannot land without " + at.ID + ", and so stayed out too")
	} else if len(also) > 0 {
		m.remark(at.ID + " needs " + text.List(also, 5) + ", which came back too")
	}
	m.choose(ids)
}

// landOnlySelected narrows the sheet to the cursor's ticket and what it needs, or widens it to all again.
func (m *model) landOnlySelected() {
	d := m.landing()
	if ids := d.Plan.Needs(d.Tickets[d.Cursor].ID); !slices.Equal(ids, d.only) {
		m.choose(ids)
		return
	}
	d.only = nil
	m.loadLanding(d)
}

// readFromLanding opens the diff of the cursor's ticket, and keeps the sheet for the way back.
func (m *model) readFromLanding() {
	d := m.landing()
	t := d.Tickets[d.Cursor]
	m.close(d)
	m.table.Search("")
	m.seek(t.ID)
	m.openTab(diffTab)
	m.review.mode, m.review.sheet, m.inPane = wholeAttempt, d, true
	m.attempt, m.attemptOf = 0, t.ID
	if n := len(t.Attempts); n > 0 && cmp.Or(t.Unread, t.Attempts[n-1]) != t.Last() { // what lands is not the latest attempt
		m.attempt = cmp.Or(t.Unread, t.Attempts[n-1]).N
	}
}

func (d *landing) scope() scope { return landingRun }

func (d *landing) arrange(m *model) {
	d.paper, d.Unsent, d.page = m.paper(150), 0, m.frame.body.h/2
	for _, comments := range m.unsent() {
		d.Unsent += len(comments)
	}
}

func (d *landing) draw(m *model) []string {
	lines, status := d.paper.Landing(&d.LandingSheet, m.frame.body.h-2)
	return m.box("Land on "+m.view.Run.Target+"?", status, d.paper, lines)
}

const sheetNotReady = "the sheet is still being made; read it first"

func (m *model) whyNoLandingTicket() string {
	if len(m.landing().Tickets) == 0 {
		return sheetNotReady
	}
	return ""
}

func (m *model) whyNoLanding() string {
	switch d := m.landing(); {
	case d.only != nil && len(d.only) == 0:
		return "every ticket is left out; space puts one back"
	case d.Plan == nil || d.Stale:
		return sheetNotReady
	}
	return ""
}

func (m *model) land() {
	d := m.landing()
	m.close(d)
	plan, squash := d.Plan, d.Squash
	m.request("landing", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		commit, err := c.Land(ctx, crew.Land{Shown: plan, Squash: squash, Progress: m.progress})
		if errors.Is(err, crew.ErrChanged) {
			return func(m *model) {
				if m.dialog() == nil { // else the user has gone on to something else
					m.open(d)
					m.loadLanding(d)
				}
			}, err
		} else if err != nil {
			return nil, err
		}
		return func(m *model) { m.succeed(fmt.Sprintf("landed: %s is at %.7s", text.Line(plan.Run.Target), commit)) }, nil
	})
}
