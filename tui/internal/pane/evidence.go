package pane

import (
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Evidence draws why a row's attempt can be trusted, or cannot. output reads what a gate
// printed: its end is shown, or with whole set, all that was read.
func (p Paper) Evidence(v *crew.View, row board.Row, attempt int, whole bool, output func(step string) feed.Chunk) pager.Page {
	pen := p.pen()
	var sections []crew.Section
	switch {
	case row.Ticket != nil:
		sections = v.Evidence(row.Ticket, row.Attempt(attempt))
	case row.Flow != nil:
		pen.answers(row.Flow)
		pen.outcome(&row)
		sections = v.WorkflowEvidence(row.Flow)
	case row.Baseline != nil && row.Baseline.Result != nil:
		sections = []crew.Section{baseline(row.Baseline.Result)}
	}
	if row.NeedsUser() && row.Flow == nil {
		pen.question(&row)
	}
	for _, s := range sections {
		pen.title(s.Title)
		for _, line := range s.Lines {
			if line.Step == "" {
				pen.point(line)
				continue
			}
			pen.toned(line.Tone, line.Text)
			pen.gateOutput(line, output(line.Step), whole)
		}
	}
	if len(pen.lines) == 0 {
		return p.Words(theme.Muted, "There is no evidence yet: nothing has been tried.")
	}
	return pen.page()
}

func (p *pen) gateOutput(gate crew.Line, output feed.Chunk, whole bool) {
	var b strings.Builder
	if output.Skipped {
		fmt.Fprintf(&b, "… the whole output is in %s\n", output.Step.Output)
	}
	for _, item := range output.New {
		b.WriteString(item.Text + "\n")
	}
	most := 5 * outputLines
	if whole {
		most = len(output.New) + maxStepLines
	} else if gate.Tone == crew.Good {
		most = outputLines
	}
	if len(output.New) == 0 { // clean has removed the step, but the journal has a red gate's end
		b.WriteString(gate.Detail)
	}
	p.quote(b.String(), most)
}

func baseline(res *ledger.Result) crew.Section {
	s := crew.Section{Title: "Gates"}
	for _, g := range res.Gates {
		line := crew.Line{Tone: crew.Good, Text: g.Command + ": passed", Step: g.Step, Detail: g.Tail}
		if !g.Green() {
			line.Tone, line.Text = crew.Bad, fmt.Sprintf("%s: red, exit %d", g.Command, g.Exit)
		}
		s.Lines = append(s.Lines, line)
	}
	if res.Fault != "" {
		s.Lines = append(s.Lines, crew.Line{Tone: crew.Bad, Text: strings.ReplaceAll(string(res.Fault), "_", " "), Detail: res.Detail})
	}
	return s
}

func (p *pen) answers(f *ledger.Flow) {
	for i, q := range f.Questions {
		if q.Answer == "" {
			continue
		}
		if i == 0 {
			p.title("Questions")
		}
		p.hang(p.Paint(theme.Muted, "? "), theme.Muted, q.Text)
		p.hang(p.Paint(theme.Needs, "  you: "), theme.Text, q.Answer)
	}
}

// Ticket draws what a row asks for, as it was written.
func (p Paper) Ticket(row board.Row) pager.Page {
	pen := p.pen()
	switch t := row.Ticket; {
	case t != nil:
		if t.Proposal != nil {
			pen.heading(pen.Bold(theme.Warn, "Proposed revision"), board.Hint(p.Theme, "a", "approve"))
			pen.ticket(*t.Proposal)
			pen.title("As approved")
		}
		pen.ticket(t.Ticket)
		if t.Goal != "" || t.Source != "" {
			pen.title("Origin")
			pen.field("Goal", t.Goal)
			pen.field("Proposed by", t.Source)
			pen.field("Issue", t.Issue.URL)
		}
		if t.Material != "" {
			pen.title("Material, which someone else wrote")
			pen.hang("  ", theme.Muted, t.Material)
		}
	case row.Flow != nil:
		pen.field("Workflow", row.Flow.Kind)
		pen.field("Asked", row.Flow.Title)
		pen.answers(row.Flow)
	case row.Baseline != nil:
		pen.field("Gates", row.Baseline.Gates...)
		pen.field("Commit", row.Baseline.Commit)
	default:
		pen.external(&row)
	}
	return pen.page()
}

func (p *pen) ticket(t tickets.Ticket) {
	p.hang("", theme.Strong, t.Title)
	if t.Kind == tickets.Scout {
		p.field("Kind", "scout: it reads, and reports")
	}
	p.field("Seat", t.Seat.String())
	if t.Seat.IsZero() {
		p.field("Class", string(t.Class))
	}
	p.field("After", strings.Join(t.After, ", "))
	p.field("Write set", t.WriteSet.String())
	p.field("Gates", t.Gates...)
	p.field("Attached", t.Attach...)
	p.field("Commit", t.Commit)
	if t.Network != nil {
		p.field("Network", fmt.Sprint(*t.Network))
	}
	p.field("Shell", string(t.Shell))
	p.field("Verify", string(t.Verify))
	p.field("Revise", string(t.Revise))
	p.gap()
	p.prose(text.Plain(t.Body))
}
