package pane

import (
	"github.com/foreman/foreman/tui/internal/theme"
)

// Welcome draws the first screen of a repository with nothing on its board.
func (p Paper) Welcome() []string {
	pen := p.pen()
	pen.hang("", theme.Strong, "Give the crew something to do.")
	pen.gap()
	for _, step := range [][2]string{
		{"P", "Say your goal in a sentence. The lead reads the repository and proposes tickets."},
		{"+", "Or write a ticket yourself, in your editor."},
		{},
		{"a", "See what would run, and approve it. Each ticket gets its own worktree, your gates and a blind verifier."},
		{"L", "Land what passed. Until then your branch does not change."},
	} {
		pen.hang("  "+pen.Bold(theme.Accent, step[0])+"  ", theme.Text, step[1])
	}
	pen.title("From the shell")
	for _, c := range [][2]string{
		{"foreman add tickets/*.md", "propose ticket files"},
		{"foreman doctor", "check git, agents and gates"},
		{"foreman demo", "watch a whole run, at no cost"},
	} {
		pen.line("  " + pen.Paint(theme.Accent, theme.Fit(c[0], 28)) + pen.Paint(theme.Muted, c[1]))
	}
	return pen.lines
}
