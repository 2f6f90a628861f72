package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

// few is how many tickets keep their write sets unfolded on any screen.
const few = 3

// fanout is the approval sheet. It never changes unless the user asks, so what they approve is what they read.
type fanout struct {
	scroll
	sheet   *crew.Sheet // nil until it has loaded
	stale   bool        // another is on its way
	left    []crew.SheetTicket
	how     crew.Approval
	entries []pane.Entry
	chosen  string // the id of the entry under the cursor
	height  int    // of the page on screen

	// Write sets are folded if there are more than a few, and they would not fit on the screen. This turns that round.
	refolded bool

	// start is set if the sheet is a workflow's, and starts that.
	start func(m *model, s *crew.Sheet)
}

func (m *model) fanout() *fanout {
	for _, d := range m.dialogs {
		if f, ok := d.(*fanout); ok {
			return f
		}
	}
	return nil
}

func (m *model) openFanout() {
	m.open(&fanout{})
	m.loadFanout(nil)
}

// loadFanout makes the open sheet again, if there is one, without the tickets that are left out.
func (m *model) loadFanout(left []crew.SheetTicket) {
	d, c := m.fanout(), m.crew
	if d == nil {
		return
	}
	out := func(t crew.SheetTicket) bool {
		return slices.ContainsFunc(left, func(o crew.SheetTicket) bool { return o.ID == t.ID })
	}
	d.left, d.stale = left, true
	m.load(&m.slots.sheet, func(ctx context.Context, post poster) {
		var s *crew.Sheet
		var err error
		if d.start != nil {
			s, err = c.WorkflowSheet(ctx, false)
		} else {
			s, err = c.Sheet(ctx)
		}
		var ids []string
		var away []crew.SheetTicket
		if err == nil && len(left) > 0 {
			for _, t := range s.Tickets {
				if out(t) {
					away = append(away, t)
				} else {
					ids = append(ids, t.ID)
				}
			}
			if len(ids) == 0 {
				away = nil // the rest have gone meanwhile
			} else {
				s, err = c.Sheet(ctx, ids...)
			}
		}
		post(func(m *model) {
			switch {
			case err != nil:
				m.close(d)
				m.fail(err)
			case !s.Ask && d.start == nil:
				m.close(d)
				m.remark("nothing waits for approval; P plans a goal, and + writes a ticket")
			default:
				d.sheet, d.left, d.stale, d.paper = s, away, false, pane.Paper{}
			}
		})
	})
}

func (d *fanout) scope() scope { return approving }

// arrange keeps the cursor in sight whenever a ticket is, since keys act on it: the page follows
// a ticket that has moved, and the cursor a page that has.
func (d *fanout) arrange(m *model) {
	var was pane.Entry
	if d.inSight() {
		was = d.entry()
	}
	d.height = m.frame.body.h - 2
	d.fit(m.paper(116), d.height, func(p pane.Paper) (page pager.Page) {
		if d.sheet == nil {
			return p.Words(theme.Muted, "Looking at the repository and the agents…")
		}
		page, d.entries = p.Fanout(d.sheet, d.left, d.how, false)
		if tooLong := len(page.Lines) > d.height && len(d.entries) > few; tooLong != d.refolded {
			page, d.entries = p.Fanout(d.sheet, d.left, d.how, true)
		}
		return page
	})
	if len(d.entries) == 0 {
		return
	}
	if e := d.entry(); was.To > 0 && (e.From != was.From || e.To != was.To) {
		d.Reveal(e.From-1, e.To)
	}
	at := d.cursor()
	for at < len(d.entries)-1 && d.entries[at].To <= d.First() {
		at++
	}
	for at > 0 && d.entries[at].From >= d.First()+d.height {
		at--
	}
	d.chosen = d.entries[at].ID
}

// inSight reports whether the ticket under the cursor is on screen. None is while the summary fills it.
func (d *fanout) inSight() bool { return len(d.entries) > 0 && d.entry().From < d.First()+d.height }

func (d *fanout) cursor() int {
	return max(slices.IndexFunc(d.entries, func(e pane.Entry) bool { return e.ID == d.chosen }), 0)
}

func (d *fanout) entry() pane.Entry { return d.entries[d.cursor()] }

// Move goes from ticket to ticket, and scrolls on beyond the first and the last.
func (d *fanout) Move(n int) {
	to := d.cursor() + n
	if n > 0 && len(d.entries) > 0 && !d.inSight() && d.entry().To <= d.First()+2*d.height {
		to = d.cursor() // no line is passed over
	} else if !d.inSight() {
		to = -1
	}
	if to < 0 || to >= len(d.entries) || n < 0 && d.entry().From < d.First() {
		d.Pager.Move(n)
		return
	}
	d.chosen = d.entries[to].ID
	d.Reveal(d.entries[to].From-1, d.entries[to].To)
}

func (d *fanout) draw(m *model) []string {
	lines, title := d.Lines(m.theme), "Fan-out"
	if len(d.entries) > 0 {
		for i := max(d.entry().From-d.First(), 0); i < min(d.entry().To-d.First(), len(lines)); i++ {
			lines[i] = m.theme.On(theme.Selected, theme.Fit(m.theme.Paint(theme.Focus, "▌")+lines[i][1:], d.paper.Width))
		}
		title = fmt.Sprintf("Fan-out: %s in %s", text.Count(len(d.sheet.Tickets), "ticket"), text.Count(len(d.sheet.WavesUnder(d.how)), "wave"))
	} else if d.start != nil {
		title = "Before the lead starts"
	}
	status := d.Status()
	if d.Below() > 0 && (len(d.entries) == 0 || d.entries[0].From-2 > d.First()+d.height) { // a gap and a heading come before the tickets
		status = m.theme.Paint(theme.Warn, status+", with more of the terms")
	}
	return m.box(title, status, d.paper, lines)
}

func (m *model) whyNoSheet() string {
	if d := m.fanout(); d.sheet == nil || d.stale {
		return "the sheet is still being made; read it first"
	}
	return ""
}

func (m *model) whyNoEntry() string {
	if len(m.fanout().entries) == 0 {
		return "there is no ticket on this sheet"
	}
	return ""
}

func (m *model) whyNoApproval() string {
	if why := m.whyNoSheet(); why != "" {
		return why
	}
	return strings.Join(m.fanout().sheet.Problems, "\n")
}

func (m *model) approve() {
	d := m.fanout()
	if m.close(d); d.start != nil {
		d.start(m, d.sheet)
		return
	}
	done := "approved " + text.Count(len(d.sheet.Tickets), "ticket")
	if len(d.sheet.Tickets) == 0 {
		done = "approved the terms"
	} else if m.row().Ticket == nil { // the plan's row has no more to show
		m.table.Select(d.sheet.Tickets[0].ID)
	}
	m.ask("approving", done, func(ctx context.Context, c *crew.Crew) error { return c.Approve(ctx, d.sheet, d.how) })
}

func (m *model) approveByHand() {
	d := m.fanout()
	m.close(d)
	m.ask("approving", "approved, for you to do by hand: T opens a ticket's worktree",
		func(ctx context.Context, c *crew.Crew) error { return c.ApproveByHand(ctx, d.sheet) })
}

func (d *fanout) toggle(option *bool) { *option, d.paper = !*option, pane.Paper{} }

func (m *model) leaveOut() {
	d := m.fanout()
	t := d.entry().SheetTicket
	d.chosen = t.ID
	switch rest := slices.DeleteFunc(slices.Clone(d.left), func(o crew.SheetTicket) bool { return o.ID == t.ID }); {
	case len(rest) < len(d.left):
		m.loadFanout(rest)
	case len(rest)+1 == len(d.entries):
		m.remark("that is the last ticket on the sheet; esc approves nothing")
	default:
		m.loadFanout(append(rest, t))
	}
}

// refreshFanout shows on the sheet, if it is open, a change that the user has made.
func (m *model) refreshFanout() {
	if d := m.fanout(); d != nil {
		m.loadFanout(d.left)
	}
}

func (m *model) reseat() {
	t := m.fanout().entry().Ticket
	revise := func(m *model, class tickets.Class, seat tickets.Seat, done func(*model)) {
		t.Class, t.Seat = class, seat
		m.request("reseating "+t.ID, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
			if err := c.Propose(ctx, []tickets.Ticket{t}, "", source); err != nil {
				return nil, err
			}
			return func(m *model) { done(m); m.refreshFanout() }, nil
		})
	}
	class := func(key string, class tickets.Class, about string) choice {
		return choice{key, string(class) + ": " + about, func(m *model) { revise(m, class, tickets.Seat{}, func(*model) {}) }}
	}
	pin := &prompt{title: "Pin " + t.ID + " to a seat", about: "agent[:model][@effort], such as claude:opus@high or codex", value: t.Seat.String(), short: true}
	pin.submit = func(m *model, words string, done func(*model)) {
		if seat, err := tickets.ParseSeat(words); err != nil {
			m.prompt(pin)
			m.fail(err)
		} else {
			revise(m, t.Class, seat, done)
		}
	}
	m.open(&menu{title: "Who takes " + t.ID + "?", choices: []choice{
		class("1", tickets.Fast, "mechanical work"),
		class("2", tickets.Workhorse, "ordinary work"),
		class("3", tickets.Frontier, "work that needs the most judgement"),
		{"s", "one seat, and no other", func(m *model) { m.prompt(pin) }},
	}})
}

func (m *model) consent() {
	agent := m.fanout().sheet.Consent[0].Name
	about := agent + " bills its own account, and is sent this repository's code. Consent holds for this repository from now on."
	m.confirm("Let foreman call "+agent+"?", about, "I consent", func(m *model) {
		m.request("recording consent", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
			return (*model).refreshFanout, c.Consent(ctx, agent)
		})
	})
}

// plan opens the goal box, or with revise set, asks the lead for a change to its plan.
func (m *model) plan(revise bool) {
	d := &prompt{
		title: "What should the crew do?",
		about: "The lead reads the repository and proposes tickets, which costs one frontier call. No ticket runs until you approve it. " +
			"To start from a GitHub issue, give only its number or URL.",
		takesFiles: true,
	}
	if revise {
		d.title, d.about = "What should change in the plan?", `The lead proposes it again. For example: "split T2".`
	} else if f := m.row().Flow; f != nil && f.End != nil && f.End.Ending != ledger.Completed {
		d.value = m.drafts[f.ID]
		if _, begun := m.drafts[d.title]; !begun {
			m.drafts[d.filesKey()] = m.drafts[f.ID+d.filesKey()]
		}
	}
	d.submit = func(m *model, words string, done func(*model)) {
		plan := crew.Plan{Goal: words}
		if revise {
			plan = crew.Plan{Feedback: words}
			m.close(m.fanout())
		}
		plan.With = &crew.Enclosures{Attach: d.files(m)}
		sheet := &fanout{}
		sheet.start = func(m *model, s *crew.Sheet) {
			before := m.view.Run
			m.request("starting the lead", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
				id, err := c.Plan(ctx, s, plan)
				if errors.Is(err, crew.ErrInput) && len(s.Consent) > 0 {
					return func(m *model) { sheet.sheet = s; m.offer(sheet) }, err
				} else if err != nil {
					return nil, err
				}
				return func(m *model) {
					done(m)
					m.drafts[id] = plan.Goal // for another try, should the lead stop short
					m.drafts[id+d.filesKey()] = strings.Join(plan.With.Attach, "\n") + "\n"
					m.seek("flow." + id)
					m.succeed(planning(before, id))
				}, nil
			})
		}
		m.request("looking at the agents", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
			s, err := c.WorkflowSheet(ctx, false)
			if err != nil {
				return nil, err
			}
			return func(m *model) {
				if sheet.sheet = s; s.Ask || s.Err() != nil {
					m.offer(sheet)
				} else {
					sheet.start(m, s)
				}
			}, nil
		})
	}
	m.prompt(d)
}

// planning says what came of a goal, given the run as it was before. The same goal is never planned twice.
func planning(before *ledger.Run, id string) string {
	switch {
	case before == nil || !before.Open() || before.Flow(id) == nil:
		return "sent to the lead, as " + id
	case before.Flow(id).End == nil:
		return id + " has this goal already, and goes on"
	}
	return id + " has planned this already, so the lead was not called again"
}

// offer opens a workflow's sheet, unless the user has gone on to something else.
func (m *model) offer(sheet *fanout) {
	if m.dialog() != nil {
		m.remark("the lead has not started, since its terms need a look; P has your words")
		return
	}
	m.quitting = false
	m.open(sheet)
}

// seek selects a row, now or as soon as it is on the board.
func (m *model) seek(key string) {
	if m.table.Select(key); m.row().Key != key {
		m.sought = key
	}
}
