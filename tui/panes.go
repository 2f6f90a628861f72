package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

// tab is what the pane shows. A new one needs a name here, and a case in page.
type tab int

const (
	activityTab tab = iota
	diffTab
	evidenceTab
	ticketTab
	mapTab
	timelineTab
	ledgerTab
)

var tabNames = [...]string{"Activity", "Diff", "Evidence", "Ticket", "Map", "Timeline", "Ledger"}

// ofRun reports whether the tab is about the whole run, and so takes the board's room too.
func (t tab) ofRun() bool { return t >= mapTab }

func (m *model) paneFocused() bool { return m.inPane || m.tab.ofRun() }

func (m *model) openTab(t tab) {
	m.endSearch()
	if m.review.mode == wholeRun {
		m.review.mode = wholeAttempt
	}
	m.tab = t
	if !t.ofRun() {
		m.rowTab = t
	}
	m.inPane = m.inPane || m.zoomed || m.tiled && !t.ofRun()
}

func tabLabel(t tab) string { return fmt.Sprint(t+1, " ", tabNames[t]) }

// tabAt returns the tab whose label is at a column of the pane's border.
func tabAt(x int) (tab, bool) {
	x -= 3
	for t := range tab(len(tabNames)) {
		x -= len(tabLabel(t)) + 2
		if x < 0 {
			return t, true
		}
	}
	return 0, false
}

func (m *model) drawPane() []string {
	t, box := m.theme, theme.Box{Width: m.frame.pane.w, Height: m.frame.pane.h, Focused: m.paneFocused()}
	labels := make([]string, len(tabNames))
	for i := range tab(len(tabNames)) {
		digit, name, _ := strings.Cut(tabLabel(i), " ")
		labels[i] = t.Paint(theme.Faint, digit) + " " + t.Paint(theme.Muted, name)
		if i == m.tab {
			labels[i] = t.On(theme.Selected, t.Paint(theme.Focus, tabLabel(i)))
		}
	}
	box.Title = strings.Join(labels, "  ")
	var lines []string
	var place string
	if m.tab == diffTab {
		lines, place = m.drawDiff()
	} else {
		lines, place = m.text.Lines(t), m.text.Status()
	}
	if m.tab == activityTab && place != "" && m.text.Below() == 0 && m.row().Running() != nil && m.attempt == 0 {
		place = "following"
	}
	var subject, delivery string
	if row := m.row(); !m.tab.ofRun() && !m.wholeRunShown() {
		subject = t.Paint(theme.Strong, row.ID)
		if row.Retried() && m.tab != ticketTab {
			subject += t.Paint(theme.Warn, fmt.Sprintf(" attempt %d of %d", row.Attempt(m.attempt).N, len(row.Ticket.Attempts)))
		}
		if m.tab != diffTab && m.attempt == 0 {
			delivery = row.MessageStatus(t)
		}
	}
	box.Status = board.Join(t.Paint(theme.Faint, " · "), subject, delivery, t.Paint(theme.Muted, place))
	return t.Box(box, lines)
}

// stepAttempt shows the attempt before or after the one shown.
func (m *model) stepAttempt(dir int) {
	row := m.row()
	m.attempt = max(row.Attempt(m.attempt).N+dir, 1)
	if m.attempt >= len(row.Ticket.Attempts) {
		m.attempt = 0
	}
}

// loadText keeps the pane's page in step with the selection and the run. Pages are drawn in the background.
func (m *model) loadText() {
	row := *m.row()
	if m.tab == diffTab || m.frame.pane.h == 0 {
		m.slots.text.idle()
		return
	}
	subject := fmt.Sprint(m.runID(), m.tab)
	if !m.tab.ofRun() {
		subject = fmt.Sprint(subject, row.Key, m.attempt)
	}
	if subject != m.textOf {
		m.textOf = subject
		m.text.Reset(m.tab == activityTab)
	}
	paper := pane.Paper{Theme: m.theme, Width: m.frame.pane.w - 2}
	subject = fmt.Sprint(subject, paper.Width, m.theme.Dark(), m.wholeOutput)
	version := fmt.Sprint(m.views)
	switch {
	case row.Key == "" && !m.tab.ofRun():
		m.slots.text.idle()
	case m.tab == activityTab:
		m.follow(subject, paper, row)
	case m.tab == timelineTab && m.counts().Jobs > 0:
		version += fmt.Sprint("@", m.live.Now.Unix())
		fallthrough
	default:
		if m.slots.text.due(subject, version) {
			draw := m.page(paper, row)
			m.load(&m.slots.text, func(_ context.Context, post poster) { post(setPage(draw())) })
		}
	}
}

func setPage(page pager.Page) func(*model) { return func(m *model) { m.text.Set(page) } }

// page returns the function that draws the tab's page from the state as it is now.
func (m *model) page(paper pane.Paper, row board.Row) func() pager.Page {
	v, rows, now, read, t, attempt, whole := m.view, m.table.All(), m.live.Now, m.reader, m.tab, m.attempt, m.wholeOutput
	return func() pager.Page {
		switch {
		case t == ledgerTab:
			return paper.Ledger(v)
		case t == ticketTab:
			return paper.Ticket(row)
		case v.Run == nil:
			return paper.Words(theme.Muted, "This branch has no run yet.")
		case t == mapTab:
			return paper.Map(v.Run)
		case t == timelineTab:
			return paper.Timeline(v, rows, now)
		}
		return paper.Evidence(v, row, attempt, whole, func(step string) feed.Chunk { return read.Output(v.Run, step) })
	}
}

// follow streams the row's activity, and starts again whenever the journal has news of it.
func (m *model) follow(subject string, paper pane.Paper, row board.Row) {
	jobs, run, read := row.Jobs(m.attempt), m.view.Run, m.reader
	subject = fmt.Sprint(subject, row.State, row.Title, row.Why.Text)
	for _, j := range jobs {
		subject += fmt.Sprint(j.Name, len(j.Tries), j.Running())
	}
	if row.Flow != nil {
		subject += row.Flow.Stage
	}
	if !m.slots.text.due(subject, "") {
		return
	}
	activity := &pane.Activity{Paper: paper, Row: row, Attempt: m.attempt}
	m.load(&m.slots.text, func(ctx context.Context, post poster) {
		if err := read.Transcript(ctx, run, jobs, func(chunks []feed.Chunk) { post(setPage(activity.Add(chunks))) }); err != nil {
			post(func(m *model) { m.fail(fmt.Errorf("the activity is not live: %w", err)) })
		}
	})
}
