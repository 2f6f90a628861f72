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
	"github.com/foreman/foreman/tui/internal/theme"
)

// banner is a line under the header, about the run as a whole.
type banner struct {
	role theme.Role
	text string
	key  board.Key
}

// banners lists what the run asks of the user, most pressing first. What single rows ask is on the board.
func (m *model) banners() (all []banner) {
	v, n := m.view, m.counts()
	add := func(role theme.Role, words string, key board.Key) {
		all = append(all, banner{role, text.Line(words), key})
	}
	if m.broken != nil {
		add(theme.Bad, "this is not live: "+m.broken.Error(), board.Key{})
	}
	if v.Warning != "" {
		add(theme.Warn, v.Warning, board.Key{})
	}
	if v.Run == nil {
		return all
	}
	if alarms := v.Overview.Alarms; len(alarms) > 0 && v.Run.Open() {
		add(theme.Bad, alarms[len(alarms)-1], board.Key{Press: "7", Does: "ledger"})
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
		add(theme.Warn, m.away.summary, board.Key{Press: "u", Does: "read"})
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

// alerts is what the user was last told outside the screen.
type alerts struct {
	known  bool // the run was on screen before, so a new reason deserves a notification
	title  string
	wanted map[string]bool // the reasons that they have been notified of

	longWait ledger.Reason // the latest, kept so that the same wait is not news again after each try
}

// alert keeps the window's title true, and notifies the terminal of each new reason to come back.
func (m *model) alert() {
	wanted, news, needs := map[string]bool{}, "", 0
	want := func(key, why string) {
		wanted[key] = true
		if m.alerted.known && !m.alerted.wanted[key] && news == "" {
			news = why
		}
	}
	for _, r := range m.table.All() {
		if r.NeedsUser() {
			needs++
			want(r.Key, r.ID+" needs you: "+r.Question())
		}
	}
	if why := m.view.Overview.LongWait; why.Code != "" {
		m.alerted.longWait = why
	}
	if why := m.alerted.longWait; why.Code != "" {
		want("run.wait."+why.Wait.Since.String(), "the run waits: "+board.Explain(why))
	}
	var state string
	switch run, o, n := m.view.Run, m.view.Overview, m.counts(); {
	case run == nil:
	case needs > 0:
		state = fmt.Sprintf("needs you (%d)", needs)
	case o.Phase == overview.Stopped:
		state = "needs you"
		want("run.hold", "the run needs you: "+board.Explain(o.Hold))
	case o.Phase == overview.Running:
		state = fmt.Sprintf("working, %d/%d", n.Delivered, n.Tickets)
	case o.Need == overview.NeedsApproval:
		state = "needs your approval"
		want("run.approval", text.Count(n.Proposed, "ticket")+" to approve")
	case o.Phase == overview.Waiting:
		state = "paused"
	case n.Tickets == 0 && len(run.Flows) > 0 && run.Flows[len(run.Flows)-1].End != nil:
		f := run.Flows[len(run.Flows)-1]
		state = text.Line(f.ID + " " + string(f.End.Ending))
		want("flow."+f.ID+".end", state)
	default:
		state = "done"
		if run.Open() {
			want("run.done", fmt.Sprintf("the run is done: %d of %d delivered", n.Delivered, n.Tickets))
		}
	}
	title := board.Join(": ", "foreman", state)
	if m.view.Run != nil {
		title += " · " + text.Line(filepath.Base(m.view.Run.Checkout))
	}
	if title != m.alerted.title {
		m.later(tea.SetWindowTitle(title))
	}
	m.alerted = alerts{true, title, wanted, m.alerted.longWait}
	if news != "" {
		m.later(func() tea.Msg {
			_, _ = io.WriteString(m.out, ansi.Notify("foreman: "+text.Clip(news, 200))+"\a") // the bell is for terminals that ignore the rest
			return nil
		})
	}
}
