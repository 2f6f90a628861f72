package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// mover is whatever the movement keys move in.
type mover interface {
	Move(n int)
	Page(n int)
	HalfPage(n int)
	Top()
	Bottom()
}

// content is what the pane shows.
type content interface {
	mover
	Pan(n int)
	Search(query string) bool
	NextMatch(dir int) bool
}

// editor is a dialog that takes text.
type editor interface {
	edit(m *model, key tea.KeyMsg)
	enter(m *model)
}

func (m *model) content() content {
	if m.tab == diffTab {
		return m.review.View
	}
	return &m.text
}

func (m *model) mover() mover {
	switch d := m.dialog().(type) {
	case mover:
		return d
	case *prompt:
		return &d.text
	}
	if m.paneFocused() {
		return m.content()
	}
	if m.crewShown() {
		return m.tiles()
	}
	return &m.table
}

// scope returns where the keys go now.
func (m *model) scope() scope {
	switch {
	case m.dialog() != nil:
		return m.dialog().scope()
	case m.paneFocused() && !m.boardEmpty():
		return inPane
	}
	return onBoard
}

// typed takes keys that came in one read, as they do from a quick typist or a slow link, one at a time.
func (m *model) typed(msg tea.KeyMsg) {
	if _, writing := m.dialog().(editor); writing || msg.Type != tea.KeyRunes || len(msg.Runes) == 1 && !msg.Alt {
		m.press(msg)
		return
	}
	if msg.Paste {
		return // pasted text is never a command
	}
	if msg.Alt { // esc, and a key right behind it
		m.press(tea.KeyMsg{Type: tea.KeyEscape})
	}
	for _, r := range msg.Runes {
		m.arrange()
		m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
}

func (m *model) press(msg tea.KeyMsg) {
	key := msg.String()
	m.notice = (notice{})
	if m.tooSmall() {
		if key == "q" || key == "ctrl+c" {
			m.leave()
		}
		return // the user cannot see what any other would do
	}
	in, writing := m.dialog().(editor)
	if writing && (msg.Type == tea.KeyRunes || msg.Type == tea.KeySpace) {
		in.edit(m, msg)
		return
	}
	if d, ok := m.dialog().(*menu); ok {
		if i := slices.IndexFunc(d.choices, func(c choice) bool { return c.key == key }); i >= 0 {
			d.pick(m, i)
			return
		}
	}
	var refusal string
	for _, b := range m.keys {
		i := slices.Index(b.keys, key)
		if i < 0 || b.scope&m.scope() == 0 || msg.Paste {
			continue
		}
		if why := b.refusal(m); why != "" {
			refusal = why
			continue
		}
		b.do(m, i)
		return
	}
	if writing {
		in.edit(m, msg)
	} else if refusal != "" && refusal != silent {
		m.remark(refusal)
	}
}

// back undoes the innermost thing that the user has opened.
func (m *model) back() {
	switch d := m.dialog(); {
	case d != nil:
		m.close(d)
		if d.scope() == searching {
			m.find("")
		}
	case m.tab == diffTab && m.review.Selecting():
		m.review.endSelection()
	case m.query != "":
		m.endSearch()
	case m.review.sheet != nil && m.inPane && !m.tab.ofRun():
		m.inPane = false
		m.openLanding()
	case m.tab.ofRun():
		m.tab, m.inPane = m.rowTab, false
	case m.review.mode == wholeRun:
		m.review.mode, m.inPane = wholeAttempt, false
	case m.zoomed:
		m.zoomed = false
	case m.inPane:
		m.inPane = false
	case m.tiled && m.table.Filter() == "":
		m.tiled = false
	default:
		m.table.Search("")
	}
}

func (m *model) switchFocus() {
	m.inPane = !m.paneFocused()
	if m.tab.ofRun() {
		m.tab = m.rowTab
	}
}

func (m *model) nextNeed() {
	m.table.NextNeed()
	if m.tab.ofRun() {
		m.tab, m.inPane = m.rowTab, false
	}
}

func (m *model) mouse(e tea.MouseEvent) {
	if e.Action != tea.MouseActionPress || m.tooSmall() {
		return
	}
	notches := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -1, tea.MouseButtonWheelDown: 1}[e.Button]
	rows, pane, click := m.frame.board, m.frame.pane, e.Button == tea.MouseButtonLeft
	x, y := e.X-pane.x-1, e.Y-pane.y-1
	switch {
	case m.dialog() != nil:
		m.mover().Move(notches)
	case m.crewShown() && click && m.frame.body.has(e.X, e.Y):
		m.tiles().Click(e.X, e.Y-m.frame.body.y)
	case m.crewShown():
		m.tiles().Move(notches)
	case rows.has(e.X, e.Y) && click:
		m.table.Click(e.Y - rows.y - 1)
		m.inPane = false
	case rows.has(e.X, e.Y):
		m.table.Move(notches)
	case !pane.has(e.X, e.Y):
	case click && y < 0:
		if t, ok := tabAt(x + 1); ok {
			m.openTab(t)
		}
	case click:
		m.inPane = true
		if m.tab == diffTab {
			m.review.Click(x, y)
		}
	case m.tab == diffTab:
		m.review.Wheel(x, notches)
	default:
		m.text.Move(3 * notches)
	}
}
