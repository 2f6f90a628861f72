package pane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/theme"
)

const (
	maxStepLines = 4000 // kept of one step; foreman logs has the rest
	outputLines  = 4    // shown of a command that passed; one that failed has three times as many
)

// Activity draws the steps of a row's attempt as they come. It belongs to one goroutine.
type Activity struct {
	Paper   Paper
	Row     board.Row
	Attempt int

	steps   []*stream
	dropped int
}

type stream struct {
	feed.Chunk
	pen     *pen
	answer  answer
	running []string // commands that have not ended
}

// Add takes in what is new, and returns the whole page.
func (a *Activity) Add(chunks []feed.Chunk) pager.Page {
	for _, c := range chunks {
		i := slices.IndexFunc(a.steps, func(s *stream) bool { return s.Step.Name == c.Step.Name })
		if i < 0 {
			i, a.steps = len(a.steps), append(a.steps, &stream{pen: a.Paper.pen()})
		}
		s := a.steps[i]
		s.Job, s.Step, s.Skipped = c.Job, c.Step, s.Skipped || c.Skipped
		for _, item := range c.New {
			s.add(item)
			if over := len(s.pen.lines) - maxStepLines; over > maxStepLines/4 {
				s.pen.lines, s.Skipped, a.dropped = slices.Delete(s.pen.lines, 0, over), true, a.dropped+over
				s.answer = answer{}
			}
		}
	}
	slices.SortStableFunc(a.steps, func(x, y *stream) int { return cmp.Or(x.rank()-y.rank(), x.Step.Started.Compare(y.Step.Started)) })
	p := a.Paper.pen()
	a.opening(p)
	id := a.Row.ID
	if a.Row.Baseline != nil {
		id = "baseline" // as foreman logs knows it
	}
	for i, s := range a.steps {
		s.draw(p, id, i > 0 && a.steps[i-1].Job.Name == s.Job.Name)
	}
	a.closing(p)
	return pager.Page{Lines: p.lines, Dropped: a.dropped}
}

// rank puts a live step last, where the reader who follows is looking, even if one that began later has ended.
func (s *stream) rank() int {
	if s.Job.Running() && s.Step.Ended.IsZero() {
		return 1
	}
	return 0
}

func (s *stream) add(item ledger.Activity) {
	p := s.pen
	sign, role := board.Sign(item.Kind)
	lead := p.Paint(role, sign) + " "
	switch item.Kind {
	case ledger.Running:
		s.running = append(s.running[max(len(s.running)-7, 0):], item.Text)
	case ledger.Ran:
		if i := slices.Index(s.running, item.Text); i >= 0 {
			s.running = slices.Delete(s.running, i, i+1)
		}
		ending, most := "", outputLines
		if item.Exit != nil {
			ending = exit(p, *item.Exit)
			if *item.Exit != 0 {
				most *= 3
			}
		}
		p.command(item.Text, ending)
		p.quote(item.Output, most)
	case ledger.Said:
		if res := s.Job.Result; res != nil && s.answers() && strings.HasPrefix(res.Reply, strings.TrimSuffix(item.Text, "…")) && strings.HasSuffix(item.Text, "…") {
			item.Text = text.Clip(res.Reply, 256<<10) // the stream's copy was cut
		}
		s.answer = answer{}
		for line := range strings.SplitSeq(strings.TrimSpace(item.Text), "\n") {
			s.words(lead, line)
			lead = "  "
		}
	case ledger.Thought:
		p.hang(lead, theme.Muted, text.Clip(text.Line(item.Text), 2*p.width))
	case ledger.Edited:
		p.hang(lead, theme.Warn, item.Text)
	case ledger.Warned:
		p.hang(lead, theme.Warn, strings.TrimSpace(item.Text))
	case ledger.Looked:
		p.hang(lead, theme.Muted, item.Text)
	case ledger.Printed:
		s.words("  ", item.Text)
	}
}

// answers reports whether the step's yaml is an answer to foreman, rather than a quotation.
func (s *stream) answers() bool {
	return s.Step.Command == "" && s.Job.Call != nil && s.Job.Purpose != ledger.ForWork
}

func (s *stream) words(lead, line string) {
	switch {
	case s.answers():
		s.answer.add(s.pen, lead, line)
	case s.Job.Kind == ledger.JobProof: // its failures are no news
		s.pen.hang(s.pen.Paint(theme.Faint, "  │ "), theme.Faint, line)
	default:
		s.pen.hang(lead, theme.Text, line)
	}
}

func exit(p *pen, code int) string {
	if code == 0 {
		return p.Paint(theme.Good, "✓ exit 0")
	}
	return p.Bold(theme.Bad, fmt.Sprint("✗ exit ", code))
}

// command adds the first lines of a command, with how it ended on the right.
func (p *pen) command(command, ending string) {
	lines := theme.Wrap(text.Plain(strings.TrimSpace(command)), p.width-14)
	if len(lines) > 4 {
		lines = append(lines[:3], "…")
	}
	p.line(theme.Spread(p.Paint(theme.Accent, "$ "+lines[0]), ending, p.width))
	for _, line := range lines[1:] {
		p.line("  " + p.Paint(theme.Accent, line))
	}
}

func (s *stream) draw(p *pen, id string, sameJob bool) {
	what, ending := text.Line(s.Step.Command), p.Paint(theme.Accent, "● live")
	if n := s.Step.Try; what == "" && s.Job.Kind == ledger.JobAgent && n >= 1 && n <= len(s.Job.Tries) {
		what = text.Line(s.Job.Tries[n-1].Seat.String())
		what += map[string]string{"again": ", asked again", "anew": ", in a new conversation"}[s.Step.Label]
	}
	if !s.Step.Ended.IsZero() {
		ending = p.Paint(theme.Muted, text.Span(s.Step.Ended.Sub(s.Step.Started)))
		if s.Job.Kind == ledger.JobProof { // over the old code, red is what is hoped for
			ending += p.Paint(theme.Muted, fmt.Sprint(" exit ", s.Step.Exit))
		} else if s.Step.Command != "" || s.Step.Exit != 0 {
			ending += " " + exit(p, s.Step.Exit)
		}
	}
	phase := board.JobWord(s.Job)
	if s.Step.Setup {
		phase, _, _ = strings.Cut(s.Step.Label, "-") // setup or teardown
	}
	if s.Job.Kind == ledger.JobCommit && len(s.pen.lines) == 0 && s.Step.Exit == 0 {
		return // the hooks had nothing to say
	}
	if !sameJob {
		p.gap()
	}
	p.rule(board.Join(" ", p.Paint(theme.Strong, phase), p.Paint(theme.Muted, what)), ending)
	if s.Skipped {
		p.hang("  ", theme.Faint, "… earlier output is left out; foreman logs "+id+" has it all")
	}
	p.lines = append(p.lines, s.pen.lines...)
	if s.Job.Kind == ledger.JobProof && s.Step.Exit != 0 && !s.Step.Setup {
		p.hang("  ", theme.Muted, "This ran without the change, so it should be red.")
	}
	if s.Step.Ended.IsZero() {
		for _, command := range s.running {
			p.command(command, p.Paint(theme.Accent, "running"))
		}
	}
}

// opening says why the attempt was made.
func (a *Activity) opening(p *pen) {
	attempt := a.Row.Attempt(a.Attempt)
	if attempt == nil {
		return
	}
	if attempt.N > 1 {
		if before := a.Row.Attempt(attempt.N - 1); before.End != nil {
			p.hang(p.Paint(theme.Warn, "↻ "), theme.Muted, fmt.Sprintf("after attempt %d: %s", before.N, board.Explain(*before.End)))
		}
	}
	for _, m := range a.Row.Ticket.Messages {
		if m.Attempt == attempt.N {
			from := "you: "
			if m.Lead {
				from = "lead: "
			} else if m.Via != "" {
				from = m.Via + ": "
			}
			p.hang(p.Paint(theme.Needs, from), theme.Text, m.Text)
		}
	}
}

// closing says how things stand, at the end, where the reader who follows is looking.
func (a *Activity) closing(p *pen) {
	row, attempt := &a.Row, a.Row.Attempt(a.Attempt)
	switch {
	case row.External():
		p.external(row)
	case row.Flow != nil:
		p.outcome(row)
	case attempt != nil && attempt != row.Ticket.Last() && attempt.End != nil:
		p.gap()
		p.toned(crew.Doubt, attempt.End.Cause())
	case row.NeedsUser():
		p.question(row)
	case row.Why.Text != "":
		p.gap()
		p.hang(p.Paint(theme.Muted, "○ "), theme.Muted, board.Explain(row.Why))
	case attempt != nil && row.Ticket.State.Delivered():
		p.gap()
		p.line(p.Bold(theme.Good, "✓ "+strings.ToLower(row.State)) + "  " + board.Outcome(p.Theme, attempt, p.width))
	}
	if row.Ticket != nil && attempt == nil {
		p.gap()
		p.hang("", theme.Strong, row.Title)
		p.prose(text.Clip(row.Ticket.Section("task"), 600))
	}
	if len(p.lines) == 0 {
		p.line(p.Paint(theme.Muted, "Nothing is printed yet."))
	}
}

func (p *pen) question(row *board.Row) {
	var hints []string
	for _, key := range row.Keys() {
		hints = append(hints, key.Draw(p.Theme))
	}
	p.heading(p.Paint(theme.Needs, "needs you"), strings.Join(hints, "  "))
	if row.Flow != nil {
		p.prose(text.Plain(row.Flow.Asking().Text))
	} else {
		p.hang("", theme.Text, board.Explain(row.Why))
	}
}

func (p *pen) external(row *board.Row) {
	p.field("State", row.State)
	p.field("Task", row.Title)
	p.gap()
	p.hang("", theme.Muted, "This row is in .foreman/ledger.md, outside foreman's markers. It is shown here, and never acted on.")
}

// outcome adds a workflow's result, its question, or what it is doing.
func (p *pen) outcome(row *board.Row) {
	switch f := row.Flow; {
	case f.End != nil:
		_, word, role := row.Look(f.Ended)
		p.heading(p.Bold(role, strings.ToLower(word)), "")
		p.prose(row.Summary)
	case f.Asking() != nil:
		p.question(row)
		for i, choice := range f.Asking().Choices {
			p.hang(p.Paint(theme.Accent, fmt.Sprintf("%2d. ", i+1)), theme.Text, choice)
		}
	case row.Why.Text != "" || f.Stage != "":
		p.gap()
		p.hang(p.Paint(theme.Muted, "○ "), theme.Muted, board.Join(": ", f.Stage, board.Explain(row.Why)))
	}
}
