package tui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/diffview"
	"github.com/foreman/foreman/tui/internal/memory"
	"github.com/foreman/foreman/tui/internal/pane"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

// diffMode is which diff the pane shows.
type diffMode int

const (
	wholeAttempt diffMode = iota
	sinceLast
	wholeRun
)

// review is the diff pane.
type review struct {
	*diffview.View
	mode    diffMode
	subject string
	ends    *crew.Range // of the diff shown; nil until one has loaded
	partial bool        // only its opening is here yet
	empty   bool
	err     error
	noted   int // the view that its notes and marks were last set from
}

func (m *model) toggleDiffMode(mode diffMode) {
	if m.review.mode == mode && m.tab == diffTab {
		mode = wholeAttempt
	}
	m.openTab(diffTab)
	m.review.mode, m.inPane = mode, m.inPane || mode == wholeRun // on the board, j would leave it
}

// seenKey names the diff's marks in the memory.
func (m *model) seenKey() string {
	if m.review.mode == wholeRun {
		return "run.diff"
	}
	return m.row().Key
}

func (m *model) loadDiff() {
	r, row, run := &m.review, m.row(), m.view.Run
	if m.tab != diffTab || m.frame.pane.h == 0 {
		m.slots.diff.idle()
		return
	}
	of, version := crew.DiffOf{ID: row.ID, Attempt: m.attempt, SinceLast: r.mode == sinceLast}, ""
	for _, j := range row.Jobs(m.attempt) {
		version += fmt.Sprint(j.Name, j.Last().Dir, j.Running(), m.live.Edits[j.Name].Tree)
	}
	if r.mode == wholeRun && run != nil {
		of, version = crew.DiffOf{}, run.Tip
	}
	subject := fmt.Sprint(m.runID(), m.seenKey(), of)
	if subject != r.subject {
		*r = review{View: r.View, mode: r.mode, subject: subject}
		r.SetDiff(diffview.Parse(nil))
	}
	if r.noted != m.views {
		m.annotate()
	}
	if run == nil || r.mode != wholeRun && row.Ticket == nil && row.Flow == nil {
		m.slots.diff.idle()
		r.ends, r.empty = &crew.Range{}, true
		return
	}
	if !m.slots.diff.due(subject, version) {
		return
	}
	read, have := m.reader, r.ends
	m.load(&m.slots.diff, func(ctx context.Context, post poster) {
		diff, ends, err := read.Diff(ctx, of, have, func(opening *diffview.Diff) {
			post(func(*model) {
				r.partial = true
				r.SetDiff(opening)
				r.Top()
			})
		})
		post(func(*model) {
			r.err = err
			if diff != nil {
				files, _, _ := diff.Size()
				r.ends, r.empty = &ends, files == 0
				r.SetDiff(diff)
				if have == nil && !r.partial {
					r.Top()
				}
			}
			r.partial = false
		})
	})
}

// reviewed returns the tickets whose work the diff pane shows.
func (m *model) reviewed() []*ledger.Ticket {
	if m.review.mode == wholeRun && m.tab == diffTab && m.view.Run != nil {
		return slices.DeleteFunc(slices.Clone(m.view.Run.Tickets), func(t *ledger.Ticket) bool { return len(t.Commits) == 0 })
	}
	if t := m.row().Ticket; t != nil {
		return []*ledger.Ticket{t}
	}
	return nil
}

// annotate gives the diff its findings, comments, marks and write set.
func (m *model) annotate() {
	r, row := &m.review, m.row()
	var notes []diffview.Note
	find := func(findings []verify.Finding) {
		for _, f := range findings {
			notes = append(notes, diffview.FindingNote(f))
		}
	}
	r.SetOutside(nil)
	untested := map[string][]int{}
	for _, t := range m.reviewed() {
		a := row.Attempt(m.attempt)
		if r.mode == wholeRun {
			a = t.Attempt(t.Deliveries[len(t.Deliveries)-1].Attempt) // a later attempt is not on the run branch
		} else {
			r.SetOutside(func(path string) bool { return !t.WriteSet.Covers(path) })
		}
		if a != nil {
			if a.Review != nil {
				find(a.Review.Findings)
			}
			for file, lines := range a.Uncovered() {
				if r.mode != wholeRun || m.owner(file) == t { // a later ticket may have moved the lines
					untested[file] = lines
				}
			}
			for _, f := range a.ResultOf(ledger.StageCommit).Flags {
				notes = append(notes, diffview.Note{
					Kind: diffview.Remark, Path: f.Path, Line: f.Line, Label: "flagged", Text: strings.ReplaceAll(string(f.Kind), "_", " "),
				})
			}
		}
		for i, c := range m.memory.Comments[t.ID] {
			notes = append(notes, diffview.Note{ID: t.ID + "/" + strconv.Itoa(i), Path: c.Path, Line: c.Line, Old: c.Old, Text: c.Text})
		}
	}
	if row.Flow != nil && r.mode != wholeRun {
		find(m.view.Findings(row.Flow))
	}
	r.SetNotes(notes)
	r.SetUntested(untested)
	r.SetSeen(m.memory.Seen[m.seenKey()])
	r.noted = m.views
}

func (m *model) drawDiff() (lines []string, status string) {
	r, paper := &m.review, pane.Paper{Theme: m.theme, Width: m.frame.pane.w - 2}
	status = [...]string{sinceLast: "since the last attempt", wholeRun: "the whole run"}[r.mode]
	if j := m.row().Running(); j != nil && j.Call != nil && j.Call.Write && r.mode != wholeRun && m.attempt == 0 {
		status = board.Join(" · ", "live", status)
	}
	switch {
	case r.err != nil:
		return paper.Words(theme.Bad, r.err.Error()).Lines, status
	case r.partial:
		return r.Lines(), board.Join(" · ", status, "reading the rest…")
	case r.ends == nil:
		return paper.Words(theme.Muted, "Reading the diff…").Lines, status
	case r.empty:
		return paper.Words(theme.Muted, "No changes.").Lines, status
	}
	return r.Lines(), board.Join(" · ", status, r.Status())
}

func (m *model) toggleSeen() {
	m.review.ToggleSeen()
	key, marks := m.seenKey(), m.review.Seen()
	m.remember(func(r *memory.Run) { r.Seen[key] = marks })
}

// owner returns the ticket that answers for a path of the diff: in the whole run's, the last to change it.
func (m *model) owner(path string) *ledger.Ticket {
	var last *ledger.Ticket
	for _, t := range m.reviewed() {
		changed := slices.ContainsFunc(t.Attempts, func(a *ledger.Attempt) bool {
			return slices.ContainsFunc(a.Outcome().Changes, func(c verify.Change) bool { return c.Path == path })
		})
		if (changed || m.review.mode != wholeRun) && (last == nil || t.Since.After(last.Since)) {
			last = t
		}
	}
	return last
}

func (m *model) whyNoComment() string {
	switch place := m.review.Place(); {
	case place.Path == "":
		return "there is no line here to comment on"
	case m.owner(place.Path) == nil || m.owner(place.Path).State == ledger.Landed:
		return "no open ticket made this change; + writes a new one"
	}
	return ""
}

// comment writes the comment on the cursor's line, or changes the one that is there.
func (m *model) comment() {
	place := m.review.Place()
	id, run := m.owner(place.Path).ID, m.runID()
	c := memory.Comment{Path: place.Path, Line: place.Line, Old: place.Old, Quote: place.Text}
	same := func(o memory.Comment) bool { return o.Path == c.Path && o.Line == c.Line && o.Old == c.Old }
	if place.Note != nil && place.Note.Kind == diffview.Comment {
		c.Path, c.Line, c.Old = place.Note.Path, place.Note.Line, place.Note.Old
	}
	if i := slices.IndexFunc(m.memory.Comments[id], same); i >= 0 {
		c = m.memory.Comments[id][i]
	}
	m.inPane = true
	m.prompt(&prompt{title: "Comment on " + commentPlace(c), about: strings.TrimSpace(c.Quote), value: c.Text, mayBeEmpty: true, submit: func(m *model, words string, done func(*model)) {
		c.Text = words
		if m.runID() != run {
			m.remark("the run has changed, so the comment has nowhere to go")
			return
		}
		m.remember(func(r *memory.Run) {
			r.Comments[id] = slices.DeleteFunc(r.Comments[id], same)
			if words != "" {
				r.Comments[id] = append(r.Comments[id], c)
			}
		})
		m.annotate()
		done(m)
	}})
}

func commentPlace(c memory.Comment) string {
	if c.Line == 0 {
		return text.Line(c.Path)
	}
	return fmt.Sprintf("%s:%d", text.Line(c.Path), c.Line)
}

// unsent returns, by ticket, the comments that a worker could still be given.
func (m *model) unsent() map[string][]memory.Comment {
	unsent := map[string][]memory.Comment{}
	for id, comments := range m.memory.Comments {
		if it, ok := m.view.Overview.Item(id); ok && len(comments) > 0 && it.Refusal(ledger.Action{Kind: ledger.ActionTell}).Text == "" {
			unsent[id] = slices.Clone(comments)
		}
	}
	return unsent
}

// commentsMessage words comments as one message to a worker.
func commentsMessage(comments []memory.Comment) string {
	var b strings.Builder
	b.WriteString("Address the review comments. I wrote them on your diff.")
	for _, c := range comments {
		b.WriteString("\n\n" + commentPlace(c))
		if c.Old {
			b.WriteString(" (a removed line, numbered as in the old file)")
		}
		if quote := strings.TrimSpace(c.Quote); quote != "" {
			b.WriteString("\n> " + quote)
		}
		b.WriteString("\n" + c.Text)
	}
	return b.String()
}

func (m *model) sendComments() {
	unsent, shown := m.unsent(), m.view
	if id := m.row().ID; len(unsent[id]) > 0 && m.review.mode != wholeRun {
		unsent = map[string][]memory.Comment{id: unsent[id]} // the user may be halfway through another's diff
	}
	ids, list := slices.Sorted(maps.Keys(unsent)), []string{}
	for _, id := range ids {
		for _, c := range unsent[id] {
			list = append(list, commentPlace(c)+"  "+text.Clip(text.Line(c.Text), 120))
		}
	}
	title := fmt.Sprintf("Send %s to %s?", text.Count(len(list), "comment"), strings.Join(ids, ", "))
	m.confirm(title, strings.Join(list, "\n"), "Send, for a fix attempt that is checked like any other", func(m *model) {
		for id, comments := range unsent {
			m.tell(shown, id, commentsMessage(comments), func(m *model) {
				m.remember(func(r *memory.Run) {
					r.Comments[id] = slices.DeleteFunc(r.Comments[id], func(c memory.Comment) bool { return slices.Contains(comments, c) })
				})
				m.review.noted = 0
			})
		}
	})
}
