package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

const (
	minWidth, minHeight = 80, 24
	leastPane           = 5   // lines, with its border
	roomForBanners      = 30  // lines; with fewer, a review takes the banners' room too
	sideBySide          = 200 // from this width on, a long board is beside the pane rather than above it
)

// rect is a box on the screen, with its border. One that is not shown is empty.
type rect struct{ x, y, w, h int }

func (r rect) has(x, y int) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }

// frame is where everything goes.
type frame struct {
	top               []string // the header, and the banners
	body, board, pane rect
}

func (m *model) tooSmall() bool { return m.width < minWidth || m.height < minHeight }

// boardEmpty reports whether there is nothing to show but the welcome.
func (m *model) boardEmpty() bool { return len(m.table.All()) == 0 }

// reviewing reports whether the user is on the landing sheet or in a diff.
func (m *model) reviewing() bool {
	_, sheet := m.dialog().(*landing)
	return sheet || m.inPane && (m.tab == diffTab || m.review.sheet != nil)
}

func (m *model) bannersHidden() bool {
	return m.height < roomForBanners && m.reviewing() && m.broken == nil
}

func (m *model) arrange() {
	w, h := max(m.width, minWidth), max(m.height, minHeight)
	f := frame{top: board.Header(m.theme, m.view, m.options.Banner, m.memory.AlarmsRead > 0, m.live.Now, w)}
	banners := m.banners()
	if m.bannersHidden() {
		banners = nil
	}
	for _, c := range banners {
		var hint string
		for _, key := range c.keys {
			if key.Press != "" {
				hint += "  " + key.Draw(m.theme)
			}
		}
		f.top = append(f.top, " "+m.theme.Bold(c.role, theme.Truncate("» "+c.text, w-2-theme.Width(hint)))+hint)
	}
	f.body = rect{0, len(f.top), w, h - len(f.top) - 1}
	// Whether rows may take two lines depends on their number alone, so that the board keeps its shape as they change.
	switch body, rows := f.body, len(m.table.All()); {
	case m.boardEmpty(), m.crewShown():
	case m.tab.ofRun() || (m.zoomed || m.tiled || m.review.sheet != nil || m.wholeRunShown()) && m.inPane:
		f.pane = body
	case m.zoomed:
		f.board = body
		m.table.SetSize(w-2, body.h-2, 2*rows+9 <= h)
	case w >= sideBySide && rows > body.h/3:
		left := min(w-100, 150)
		if m.inPane && m.tab == diffTab {
			left = minWidth
		}
		f.board, f.pane = rect{0, body.y, left, body.h}, rect{left, body.y, w - left, body.h}
		m.table.SetSize(left-2, body.h-2, left > minWidth && 2*rows+9 <= h)
	default:
		most, roomy := body.h*11/20, !m.inPane && 4*rows+6 <= h
		if m.inPane { // the board makes room for reading
			most = min(max(body.h-24, 3), most)
		} else if roomy {
			most = body.h * 2 / 3
		} else { // the pane makes room for the crew
			most = max(most, min(m.table.Wants()+2, body.h-leastPane))
		}
		upper := m.table.SetSize(w-2, most-2, roomy) + 2
		f.board, f.pane = rect{0, body.y, w, upper}, rect{0, body.y + upper, w, body.h - upper}
	}
	m.frame = f
	if f.pane.h > 0 {
		m.text.SetSize(f.pane.w-2, f.pane.h-2)
		m.fitDiff()
	}
	for _, d := range m.dialogs {
		d.arrange(m)
	}
}

// View implements tea.Model.
func (m *model) View() string {
	if m.tooSmall() {
		words := fmt.Sprintf("foreman needs %dx%d, and this terminal is %dx%d. Work goes on meanwhile; q quits.", minWidth, minHeight, m.width, m.height)
		return strings.Join(theme.Wrap(board.Join("\n", text.Line(m.options.Banner), words), m.width), "\n")
	}
	body := m.drawBody()
	if d := m.dialog(); d != nil && d.scope() != searching && m.docked() == nil {
		body = m.overlay(body, d.draw(m))
	}
	m.drawNotice(body)
	return strings.Join(slices.Concat(m.frame.top, body, []string{m.drawFooter()}), "\n")
}

func (m *model) drawBody() []string {
	f, t := m.frame, m.theme
	if m.boardEmpty() {
		const column = 72
		lines := pane.Paper{Theme: t, Width: column}.Welcome()
		for i := range lines {
			lines[i] = theme.Spaces((f.body.w-column)/2) + lines[i]
		}
		return t.Box(theme.Box{Width: f.body.w, Height: f.body.h}, append(make([]string, max(f.body.h-2-len(lines), 0)/2), lines...))
	}
	if m.crewShown() {
		return m.tiles().Lines(t, m.live)
	}
	var rows, detail []string
	if f.board.h > 0 {
		focused := !m.paneFocused()
		box := theme.Box{Title: "Board", Status: m.table.Status(t, m.live), Width: f.board.w, Height: f.board.h, Focused: focused}
		rows = t.Box(box, m.table.Lines(t, m.live, focused))
	}
	if f.pane.h > 0 {
		detail = m.drawPane()
	}
	if f.pane.x > 0 {
		return theme.Columns(rows, detail)
	}
	return append(rows, detail...)
}

// overlay puts a box in the middle of the body, which fades behind it.
func (m *model) overlay(body, box []string) []string {
	w := theme.Width(box[0])
	x, y := (m.width-w)/2, max(len(body)-len(box), 0)/2
	for i, line := range body {
		line = ansi.Strip(line)
		if i < y || i >= y+len(box) {
			body[i] = m.theme.Paint(theme.Faint, line)
			continue
		}
		body[i] = m.theme.Paint(theme.Faint, theme.Fit(ansi.Truncate(line, x, ""), x)) + box[i-y] + m.theme.Paint(theme.Faint, theme.From(line, x+w))
	}
	return body
}

// drawNotice covers whole lines at the foot of the body, so that nothing moves when it comes and goes.
// It stays inside the border, which has a label of its own.
func (m *model) drawNotice(body []string) {
	n := m.notice
	if n.text == "" && len(m.pending) > 0 {
		n = notice{sign: "…", text: strings.Join(m.pending, ", "), role: theme.Accent}
	}
	if n.text == "" {
		return
	}
	lines := theme.Wrap(text.Plain(text.Clip(strings.TrimSpace(n.text), 4000)), m.width-6)
	lines = lines[:min(len(lines), m.frame.body.h/2)]
	for i, line := range lines {
		under, w := &body[len(body)-1-len(lines)+i], m.width-2
		*under = ansi.Truncate(*under, 1, "") + m.theme.On(theme.Bar, theme.Fit(" "+m.theme.Bold(n.role, n.sign)+" "+m.theme.Paint(n.role, line), w)) + theme.From(*under, w+1)
		n.sign = " "
	}
}
