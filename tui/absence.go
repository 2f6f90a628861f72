package tui

import (
	"time"

	"github.com/foreman/foreman/tickets/text"
)

// briefAbsence is how long the window may be out of focus before coming back to it counts as a return.
const briefAbsence = time.Minute

// absence is what the user missed while they were not looking.
type absence struct {
	began   time.Time // when the window lost the focus; zero while it has it
	summary string    // of the last one, until the user has read it
}

// lookedAt returns the last time that the user could see the screen.
func (m *model) lookedAt() time.Time {
	if m.away.began.IsZero() {
		return m.clock()
	}
	return m.away.began
}

// lookAway notes that the terminal is out of focus, or that another program has it.
func (m *model) lookAway() { m.away.began = m.lookedAt() }

func (m *model) lookBack() {
	looked := m.lookedAt()
	if m.away.began = (time.Time{}); m.clock().Sub(looked) >= briefAbsence {
		m.catchUpSince(looked)
	}
}

// catchUpSince says what has happened since a time, and marks those rows. With a zero time there is no news.
func (m *model) catchUpSince(looked time.Time) {
	if m.markRead(); looked.IsZero() {
		return
	}
	if what := m.table.MarkSince(looked); what != "" {
		m.away.summary = "while you were away (" + text.Span(m.clock().Sub(looked)) + "): " + what
	}
}

func (m *model) markRead() {
	m.away.summary = ""
	m.table.Unmark()
}
