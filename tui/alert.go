package tui

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/memory"
	"github.com/foreman/foreman/tui/internal/theme"
)

// banner is a line under the header, about the run as a whole.
type banner struct {
	role theme.Role
	text string
	keys []board.Key
}

// banners lists what the run asks of the user, most pressing first. What single rows ask is on the board.
func (m *model) banners() (all []banner) {
	v, n := m.view, m.counts()
	add := func(role theme.Role, words string, keys ...board.Key) {
		all = append(all, banner{role, text.Line(words), keys})
	}
	if m.broken != nil {
		add(theme.Bad, "this is not live: "+m.broken.Error())
	}
	if v.Warning != "" {
		add(theme.Warn, v.Warning)
	}
	if v.Run == nil {
		return all
	}
	read := board.Key{Press: "u", Does: "read"}
	if m.hasNewAlarm() {
		keys := []board.Key{{Press: "7", Does: "ledger"}}
		if m.away.summary == "" { // which that key clears first
			keys = append(keys, read)
		}
		add(theme.Bad, v.Overview.Alarms[len(v.Overview.Alarms)-1], keys...)
	}
	resume := board.KeyFor(ledger.Action{Kind: ledger.ActionResume})
	switch hold := v.Overview.Hold; {
	case hold.Code == ledger.Paused:
		add(theme.Warn, "paused: all work is saved", board.Key{Press: resume.Press, Does: "resume"})
	case hold.Code == ledger.TipMoved: // its own words open with a long name
		add(theme.Needs, "the run branch was moved from outside foreman", resume)
	case hold.Code != "" && !slices.ContainsFunc(m.table.All(), func(r board.Row) bool { return r.Baseline != nil && r.NeedsUser() }):
		add(theme.Needs, board.Explain(hold), resume)
	}
	switch behind, sync := v.Overview.Behind, board.KeyFor(ledger.Action{Kind: ledger.ActionSync}); behind.Code {
	case "":
	case ledger.TargetRed:
		add(theme.Needs, board.Explain(behind), sync)
	default:
		add(theme.Warn, board.Explain(behind), sync)
	}
	if m.away.summary != "" {
		add(theme.Warn, m.away.summary, read)
	}
	if n.Proposed > 0 {
		add(theme.Needs, text.Count(n.Proposed, "ticket")+" to approve", board.Key{Press: "a", Does: "see the fan-out"})
	}
	switch plan := (board.Key{Press: "P", Does: "plan the next goal"}); {
	case n.Landable > 0 && !v.Active:
		add(theme.Good, text.Count(n.Landable, "ticket")+" checked and ready for "+v.Run.Target, board.KeyFor(ledger.Action{Kind: ledger.ActionLand}))
	case !v.Run.Open() && v.Run.Landed != nil:
		add(theme.Good, fmt.Sprintf("landed on %s at %.7s", v.Run.Target, v.Run.Landed.Commit), plan)
	case !v.Run.Open():
		add(theme.Muted, "this run is closed", plan)
	}
	return all
}

func (m *model) hasNewAlarm() bool {
	return m.view.Run != nil && m.view.Run.Open() && len(m.view.Overview.Alarms) > m.memory.AlarmsRead
}

// readAlarms puts the alarms' banner away, until there is another alarm.
func (m *model) readAlarms() {
	n := len(m.view.Overview.Alarms)
	m.remember(func(r *memory.Run) { r.AlarmsRead = max(r.AlarmsRead, n) })
}

// alerts is what the user was last told outside the screen.
type alerts struct {
	known bool // the run was on screen before, so a new reason deserves a notification
	title string
	told  overview.Told
}

// alert keeps the window's title true, and notifies the terminal of each new reason to come back.
func (m *model) alert() {
	needs := 0
	for _, r := range m.table.All() {
		if r.NeedsUser() {
			needs++
		}
	}
	var state string
	switch run, o, n := m.view.Run, m.view.Overview, m.counts(); {
	case run == nil:
	case needs > 0:
		state = fmt.Sprintf("needs you (%d)", needs)
	case o.Phase == overview.Stopped:
		state = "needs you"
	case o.Phase == overview.Running:
		state = fmt.Sprintf("working, %d/%d", n.Delivered, n.Tickets)
	case o.Need == overview.NeedsApproval:
		state = "needs your approval"
	case o.Phase == overview.Waiting:
		state = "paused"
	case n.Tickets == 0 && len(run.Flows) > 0 && run.Flows[len(run.Flows)-1].End != nil:
		f := run.Flows[len(run.Flows)-1]
		state = text.Line(f.ID + " " + string(f.End.Ending))
	default:
		state = "done"
	}
	title := board.Join(": ", "foreman", state)
	if m.view.Run != nil {
		title += " · " + text.Line(filepath.Base(m.view.Run.Checkout))
	}
	if title != m.alerted.title {
		m.later(tea.SetWindowTitle(title))
	}
	known := m.alerted.known
	if m.alerted.known, m.alerted.title = true, title; !known {
		m.alerted.told = overview.Told{}
	}
	if m.view.Run == nil {
		return
	}
	if fresh := m.alerted.told.Fresh(m.view.Overview.News(m.view.Run, m.view.Active)); known && len(fresh) > 0 {
		news := headline(fresh[0])
		m.later(func() tea.Msg {
			_, _ = io.WriteString(m.out, ansi.Notify("foreman: "+text.Clip(news, 200))+"\a") // the bell is for terminals that ignore the rest
			return nil
		})
	}
}

func headline(n overview.News) string {
	subject := n.Title
	if n.ID != "" && n.Occasion == overview.OnDone {
		subject = n.ID + " is done"
	} else if n.ID != "" {
		subject = n.ID + " needs you"
	}
	return text.Line(subject + ": " + n.Text)
}
