package tui

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
)

// pinned is the rank of the bindings at the footer's right end, which are never cut.
const pinned = 100

// names returns a binding's keys as people know them.
func (b binding) names() []string {
	names := slices.Clone(b.keys)
	for i, key := range names {
		if name, ok := map[string]string{" ": "space", "down": "↓", "up": "↑", "right": "→", "left": "←"}[key]; ok {
			names[i] = name
		}
	}
	return names
}

// drawFooter shows what works now, and cuts between entries.
func (m *model) drawFooter() string {
	var hints []string
	var left, right string
	for _, b := range m.footerBindings() {
		names := b.names()
		if len(names) == 2 && !strings.ContainsAny(names[0], "Jn") {
			slices.Reverse(names) // brackets read best facing each other
		}
		if hint := board.Hint(m.theme, strings.Join(names, ""), b.label); b.rank(m) == pinned {
			right += hint + "  "
		} else {
			hints = append(hints, hint)
		}
	}
	if d, ok := m.dialog().(*search); ok {
		left = d.draw(m)[0] + " "
	}
	right = strings.TrimSuffix(right, " ")
	for _, hint := range hints {
		if theme.Width(left)+theme.Width(hint)+theme.Width(right)+3 > m.width {
			break
		}
		left += " " + hint + " "
	}
	return theme.Spread(left, right, m.width)
}

// help lists every key.
type help struct {
	scroll
	groups []pane.KeyGroup
}

// openHelp puts the keys of the place where the user is first.
func (m *model) openHelp() {
	here := map[scope]string{approving: fanoutGroup, landingRun: landingGroup}[m.scope()]
	if m.scope() == inPane && m.tab == diffTab {
		here = diffGroup
	}
	groups := keyGroups(m.keys)
	if i := slices.IndexFunc(groups, func(g pane.KeyGroup) bool { return g.Name == here }); i > 0 {
		groups = slices.Concat(groups[i:i+1], groups[:i], groups[i+1:])
	}
	m.open(&help{groups: groups})
}

func (d *help) scope() scope { return helping }

func keyGroups(keys []binding) (groups []pane.KeyGroup) {
	for _, b := range keys {
		if len(groups) == 0 || groups[len(groups)-1].Name != b.group {
			groups = append(groups, pane.KeyGroup{Name: b.group})
		}
		if g := &groups[len(groups)-1]; b.help != "" {
			g.Keys = append(g.Keys, [2]string{strings.Join(b.names(), " "), b.help})
		}
	}
	return groups
}

func (d *help) arrange(m *model) {
	d.fit(m.paper(176), m.frame.body.h-2, func(p pane.Paper) pager.Page { return p.Keys(d.groups) })
}

func (d *help) draw(m *model) []string { return m.box("Keys", d.Status(), d.paper, d.Lines(m.theme)) }
