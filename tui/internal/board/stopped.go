package board

import (
	"strings"
	"time"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Waited says how long ago something stopped for the user. It counts in minutes, so that a screen that only waits is drawn once a minute.
func Waited(since, now time.Time) string {
	span, _, minutes := strings.Cut(text.Span(now.Sub(since).Truncate(time.Minute)), "m")
	switch {
	case since.IsZero():
		return ""
	case minutes:
		span += "m"
	case span == "0s":
		span = "<1m"
	}
	return "waited " + span
}

// lastWords keeps the end of s, from the start of a word if it can.
func lastWords(s string, width int) string {
	end := theme.TruncateLeft(s, width)
	if _, words, found := strings.Cut(end, " "); end != s && found {
		return "… " + words
	}
	return end
}

// toll says how long a stopped row has waited, and how many tickets wait for it.
func (r *Row) toll(t *theme.Theme, now time.Time) string {
	waited, strands := t.Paint(theme.Muted, Waited(r.Since, now)), ""
	if r.Strands > 0 {
		strands = t.Paint(theme.Warn, "strands "+text.Count(r.Strands, "ticket"))
	}
	return Join(t.Paint(theme.Faint, " · "), waited, strands)
}

// drawStopped draws a row that needs the user. Its cause comes first, after lead. Only the selected
// row names a key, since that is the row that a key acts on.
func (b *Table) drawStopped(t *theme.Theme, r *Row, now time.Time, lead string, selected bool) []string {
	_, _, role := r.Look(now)
	dot, width, cause, toll := t.Paint(theme.Faint, " · "), b.width-2, r.Question(), r.toll(t, now)
	if b.tight && !b.tall {
		if room := width - theme.Width(lead) - theme.Width(toll); room <= min(theme.Width(cause), 32) {
			toll = ""
		}
		return []string{theme.Spread(lead+t.Paint(role, cause), toll, width)}
	}
	var hint string
	if keys := r.Keys(); len(keys) > 0 && (selected || r.Baseline != nil) { // the baseline's key is the whole run's
		hint = keys[0].Draw(t)
	}
	first := theme.Wrap(cause, width-theme.Width(lead))[0]
	room := width - 4 - theme.Width(hint) - 1
	rest := strings.TrimSpace(cause[len(first):])
	if fits := room - theme.Width(toll) - 3; r.Need == overview.NeedsAnswer { // a question comes last
		rest = lastWords(rest, fits)
	} else {
		rest = theme.Truncate(rest, fits)
	}
	below := Join(dot, t.Paint(role, rest), toll)
	room -= theme.Width(below) + 3
	if paths := r.paths(room / 2); room >= 40 && paths != "" {
		below = Join(dot, below, theme.Truncate(r.Title, room-theme.Width(paths)-3), t.Paint(theme.Muted, paths))
	} else if room >= 12 {
		below = Join(dot, below, theme.Truncate(r.Title, room))
	}
	return []string{lead + t.Paint(role, first), theme.Spread("  "+t.Paint(role, "└ ")+below, hint, width)}
}
