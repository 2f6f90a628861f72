package pane

import (
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

const (
	maxLedger = 1 << 20
	maxColumn = 60
)

// Ledger draws ledger.md, with its tables lined up, beneath the warnings about the whole run.
func (p Paper) Ledger(v *crew.View) pager.Page {
	pen := p.pen()
	if v.Warning != "" {
		pen.toned(crew.Bad, v.Warning)
	}
	if v.Run != nil {
		for _, note := range (&crew.Landing{Run: v.Run}).RunNotes() {
			pen.toned(note.Tone, note.Text)
		}
	}
	var table [][]string
	titled := false
	for line := range strings.SplitSeq(strings.ReplaceAll(text.Plain(text.Clip(v.Page, maxLedger)), "`", "")+"\n", "\n") {
		line = strings.TrimRight(line, " ")
		if strings.HasPrefix(line, "|") {
			table = append(table, strings.Split(strings.ReplaceAll(strings.Trim(line, "|"), `\|`, "¦"), "|"))
			continue
		}
		pen.table(table)
		if line == "" && (!titled || table != nil) {
			pen.gap()
		}
		table, titled = nil, strings.HasPrefix(line, "#")
		switch line = strings.ReplaceAll(line, `\|`, "|"); {
		case line == "":
		case strings.HasPrefix(line, "<!-- foreman:"):
		case titled:
			pen.title(strings.TrimLeft(line, "# "))
		case strings.HasPrefix(line, "- "):
			pen.hang(pen.Paint(theme.Faint, "· "), theme.Text, line[2:])
		default:
			pen.hang("", theme.Text, line)
		}
	}
	if len(v.Page) > maxLedger {
		pen.toned(crew.Doubt, "The rest is in .foreman/ledger.md.")
	}
	if len(pen.lines) == 0 {
		return p.Words(theme.Muted, ".foreman/ledger.md is written when the first ticket is proposed.")
	}
	return pen.page()
}

func (p *pen) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i])
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], theme.Width(row[i])), maxColumn)
		}
	}
	for n, row := range rows {
		if n == 1 && strings.Trim(strings.Join(row, ""), "-:") == "" {
			continue
		}
		for i := range row[:len(row)-1] {
			row[i] = theme.Fit(row[i], widths[i])
		}
		if line := strings.TrimRight(strings.Join(row, "  "), " "); n == 0 {
			p.line(p.Paint(theme.Muted, line))
		} else {
			p.line(line)
		}
	}
}
