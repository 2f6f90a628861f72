package pane

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
)

// maxBlock is the most lines of an answer's data that are laid out.
const maxBlock = maxStepLines / 2

// answer draws the words of a role that answers with data in a yaml block. They come a line at a time and
// are drawn as they are, until the block closes and gives way to its fields. One that is not valid stays as it is.
type answer struct {
	block []string // from its opening fence on
	from  int      // the pen's line that the fence is on
}

func (a *answer) add(p *pen, lead, line string) {
	switch word := strings.ToLower(strings.TrimSpace(line)); {
	case a.block == nil && (word == "```yaml" || word == "```yml"):
		a.block, a.from = []string{line}, len(p.lines)
	case a.block == nil:
	case word == "```" && strings.Index(line, "`") <= strings.Index(a.block[0], "`"): // a deeper one is inside a value
		var doc yaml.Node
		err := yaml.Unmarshal([]byte(strings.Join(a.block[1:], "\n")), &doc)
		a.block = nil
		if err == nil && len(doc.Content) > 0 && doc.Content[0].Kind == yaml.MappingNode {
			p.lines = p.lines[:a.from]
			p.data("  ", doc.Content[0])
			return
		}
	case len(a.block) < maxBlock:
		a.block = append(a.block, text.Clip(line, 4<<10))
	default:
		a.block = nil
	}
	p.hang(lead, theme.Text, line)
}

// data adds a value after a painted lead: a mapping as a table of its filled fields, and a list as points.
func (p *pen) data(lead string, n *yaml.Node) {
	indent := theme.Spaces(theme.Width(lead))
	switch {
	case n.Kind == yaml.ScalarNode || n.Kind == yaml.AliasNode || len(indent) > p.width*3/4:
		p.hang(lead, theme.Text, strings.TrimSpace(n.Value))
	case n.Kind == yaml.SequenceNode:
		for i, item := range n.Content {
			if i > 0 && item.Kind == yaml.MappingNode {
				p.gap()
			}
			p.data(lead+p.Paint(theme.Accent, "· "), item)
			lead = indent
		}
	default:
		column, label := 0, strings.NewReplacer("_", " ")
		var fields [][]*yaml.Node
		for f := range slices.Chunk(n.Content, 2) {
			if f[1].Value != "" && f[1].Tag != "!!null" || len(f[1].Content) > 0 {
				fields, column = append(fields, f), min(max(column, len(f[0].Value)+2), 22)
			}
		}
		for _, f := range fields {
			name, value := text.Line(text.Clip(label.Replace(f[0].Value), 60)), f[1]
			if slices.ContainsFunc(value.Content, func(c *yaml.Node) bool { return c.Kind != yaml.ScalarNode }) {
				p.line(lead + p.Paint(theme.Muted, name)) // its fields need the width
				p.data(indent, value)
			} else {
				if value.Kind == yaml.SequenceNode && len(value.Content) == 1 {
					value = value.Content[0]
				}
				p.data(lead+p.Paint(theme.Muted, theme.Fit(name, column-1))+" ", value)
			}
			lead = indent
		}
	}
}
