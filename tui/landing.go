package tui

import (
	"context"
	"errors"
	"fmt"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

// landing is the sheet that confirms a landing.
type landing struct {
	scroll
	plan   *crew.Landing // nil until it has loaded
	notes  crew.Section
	squash bool
	only   []string // the tickets to land; none for all
}

func (m *model) landing() *landing { return m.dialog().(*landing) }

func (m *model) openLanding() {
	d := &landing{}
	m.open(d)
	m.loadLanding(d)
}

func (m *model) loadLanding(d *landing) {
	c, only := m.crew, d.only
	m.load(&m.slots.sheet, func(ctx context.Context, post poster) {
		plan, err := c.LandingOf(ctx, only...)
		if err != nil {
			post(func(m *model) { m.close(d); m.fail(err) })
			return
		}
		notes := (&crew.View{Run: plan.Run}).Notes()
		post(func(*model) { d.plan, d.notes, d.paper = plan, notes, pane.Paper{} })
	})
}

// landOnlySelected narrows the sheet to the board's selected ticket, or widens it to all again.
func (m *model) landOnlySelected() {
	d := m.landing()
	if d.only == nil {
		d.only = []string{m.row().ID}
	} else {
		d.only = nil
	}
	d.plan, d.paper = nil, pane.Paper{}
	m.loadLanding(d)
}

func (m *model) whyNotOnlySelected() string {
	if t := m.row().Ticket; m.landing().only == nil && (t == nil || len(t.Commits) == 0) {
		return "the selected row has nothing to land; select an integrated ticket before you press L"
	}
	return ""
}

func (d *landing) scope() scope { return landingRun }

func (d *landing) arrange(m *model) {
	d.fit(m.paper(106), m.frame.body.h-2, func(p pane.Paper) pager.Page {
		if d.plan == nil {
			return p.Words(theme.Muted, "Reading the run branch…")
		}
		unsent := 0
		for _, comments := range m.unsent() {
			unsent += len(comments)
		}
		return p.Landing(d.plan, d.notes, unsent, d.squash)
	})
}

func (d *landing) draw(m *model) []string {
	return m.box("Land on "+m.view.Run.Target+"?", d.Status(), d.paper, d.Lines(m.theme))
}

func (m *model) whyNoLanding() string {
	if m.landing().plan == nil {
		return "the sheet is still being made; read it first"
	}
	return ""
}

func (m *model) land() {
	d := m.landing()
	m.close(d)
	m.request("landing", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		commit, err := c.Land(ctx, crew.Land{Shown: d.plan, Squash: d.squash, Progress: m.progress})
		if errors.Is(err, crew.ErrChanged) {
			return func(m *model) {
				if m.dialog() == nil { // else the user has gone on to something else
					d.plan, d.paper = nil, pane.Paper{}
					m.open(d)
					m.loadLanding(d)
				}
			}, err
		} else if err != nil {
			return nil, err
		}
		return func(m *model) { m.succeed(fmt.Sprintf("landed: %s is at %.7s", text.Line(d.plan.Run.Target), commit)) }, nil
	})
}
