package tui

import "github.com/foreman/foreman/tui/internal/board"

// crewShown reports whether the crew's tiles have the screen. A pane that is opened from a tile leads back to them.
func (m *model) crewShown() bool { return m.tiled && !m.paneFocused() && !m.boardEmpty() }

func (m *model) tiles() board.Crew {
	return board.Crew{Table: &m.table, Width: m.frame.body.w, Height: m.frame.body.h}
}

func (m *model) toggleCrew() {
	if m.tiled = !m.crewShown(); !m.tiled {
		return
	}
	m.endSearch()
	m.openTab(m.rowTab)
	m.inPane, m.zoomed = false, false
	m.tiles().Start()
}
