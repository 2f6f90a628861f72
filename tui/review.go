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
	"github.com/foreman/foreman/tui/internal/feed"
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
	mode        diffMode
	ignoreSpace bool
	sheet       *landing // the one that the user left to read a ticket

	run, name string // of the diff shown, and so of its bookmark
	subject   string
	authors   authors
	spaceless bool        // the diff shown ignores whitespace
	ends      *crew.Range // of the diff shown; nil until one has loaded
	partial   bool        // only its opening is here yet
	empty     bool
	err       error
	noted     int // the view that its notes and marks were last set from
}

func (m *model) wholeRunShown() bool { return m.tab == diffTab && m.review.mode == wholeRun }

func (m *model) toggleDiffMode(mode diffMode) {
	if m.review.mode == mode && m.tab == diffTab {
		mode = wholeAttempt
	}
	m.openTab(diffTab)
	m.review.mode, m.inPane = mode, m.inPane || mode == wholeRun // on the board, j would leave it
}

// keepBookmark remembers the reader's place in the diff that they are leaving.
func (m *model) keepBookmark() {
	r := &m.review
	if r.ends == nil || r.run != m.runID() {
		return
	}
	name, b := r.name, r.Bookmark()
	if _, had := m.memory.Places[name]; had || b.Path != "" || len(b.Opened)+len(b.Folds) > 0 {
		m.remember(func(r *memory.Run) { r.Places[name] = b })
	}
}

func (r *review) endSelection() {
	if r.Selecting() {
		r.ToggleSelect()
	}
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
	name := fmt.Sprintf("%s/%d/%d", of.ID, of.Attempt, r.mode)
	subject := m.runID() + "/" + name
	if subject != r.subject {
		m.keepBookmark()
		*r = review{View: r.View, mode: r.mode, ignoreSpace: r.ignoreSpace, sheet: r.sheet, run: m.runID(), name: name, subject: subject}
		r.SetDiff(diffview.Parse(nil))
		r.Restore(diffview.Bookmark{})
	}
	if r.noted != m.views {
		m.annotate()
	}
	if run == nil || r.mode != wholeRun && row.Ticket == nil && row.Flow == nil {
		m.slots.diff.idle()
		r.ends, r.empty = &crew.Range{}, true
		return
	}
	if !m.slots.diff.due(fmt.Sprint(subject, r.ignoreSpace), version) {
		return
	}
	read, have, by, ask := m.reader, r.ends, m.authors(), feed.DiffOf{DiffOf: of, IgnoreSpace: r.ignoreSpace}
	if have != nil && r.spaceless != r.ignoreSpace {
		have = &crew.Range{From: "another diff"}
	}
	m.load(&m.slots.diff, func(ctx context.Context, post poster) {
		diff, ends, err := read.Diff(ctx, ask, have, func(opening *diffview.Diff) {
			post(func(*model) {
				r.partial = true
				r.SetDiff(opening)
				r.Top()
			})
		})
		post(func(m *model) {
			r.err = err
			if diff != nil {
				files, _, _ := diff.Size()
				r.ends, r.empty, r.spaceless = &ends, files == 0, ask.IgnoreSpace
				r.SetDiff(diff)
			}
			if err == nil {
				r.authors = by
				m.annotate()
			}
			if diff != nil && have == nil && (!r.partial || r.Bookmark().Path == "") {
				r.Restore(m.memory.Places[name])
			}
			r.partial = false
		})
	})
}

// reviewed returns the tickets whose work the diff pane shows.
func (m *model) reviewed() []*ledger.Ticket {
	if m.wholeRunShown() && m.view.Run != nil {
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
					Kind: diffview.Remark, Path: f.Path, Line: f.Line, Old: f.Removed(), Label: "flagged",
					Text: strings.ReplaceAll(string(f.Kind), "_", " "),
				})
			}
		}
		for i, c := range m.memory.Comments[t.ID] {
			note := diffview.Note{ID: t.ID + "/" + strconv.Itoa(i), Path: c.Path, Line: c.Line, Old: c.Old, Text: c.Text}
			if c.From > 0 {
				note.Label = fmt.Sprintf("lines %d-%d", c.From, c.Line)
			}
			notes = append(notes, note)
		}
	}
	if row.Flow != nil && r.mode != wholeRun {
		find(m.view.Findings(row.Flow))
	}
	r.SetNotes(notes)
	r.SetUntested(untested)
	if r.SetOwners(nil); r.mode == wholeRun {
		r.SetOwners(r.authors.tickets)
	}
	m.showSeen()
	r.noted = m.views
}

func (m *model) drawDiff() (lines []string, status string) {
	r, paper := &m.review, pane.Paper{Theme: m.theme, Width: m.frame.pane.w - 2}
	status = [...]string{sinceLast: "since the last attempt", wholeRun: "the whole run"}[r.mode]
	if j := m.row().Running(); j != nil && j.Call != nil && j.Call.Write && r.mode != wholeRun && m.attempt == 0 {
		status = board.Join(" · ", "live", status)
	}
	if r.spaceless {
		status = board.Join(" · ", status, "whitespace ignored")
	}
	if d := m.docked(); d != nil {
		return append(r.Lines(), d.draw(m)...), board.Join(" · ", status, r.Status())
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
	switch place := m.review.commented(); {
	case place.Path == "":
		return "there is no line here to comment on"
	case m.owner(place.Path) == nil || m.owner(place.Path).State == ledger.Landed:
		return "no open ticket made this change; + writes a new one"
	}
	return ""
}

// maxQuote is how many lines of a range go with its comment.
const maxQuote = 40

// commented returns the place that a comment would be on now: the selection, or else the cursor's.
func (r *review) commented() memory.Comment {
	place := r.Place()
	c := memory.Comment{Path: place.Path, Line: place.Line, Old: place.Old, Quote: place.Text}
	if s := r.Selection(); r.Selecting() && len(s.Lines) > 0 {
		c = memory.Comment{Path: s.Path, Line: s.Last, Old: s.Old, Quote: text.Clip(strings.Join(s.Lines[:min(len(s.Lines), maxQuote)], "\n"), 8<<10)}
		if s.First < s.Last {
			c.From = s.First
		}
	} else if n := place.Note; n != nil && n.Kind == diffview.Comment {
		c.Path, c.Line, c.Old = n.Path, n.Line, n.Old
	}
	return c
}

// draftComment returns the comment on the selection or the cursor's line, which is empty if there is none yet.
// save gives it new words, and reports whether it could.
func (m *model) draftComment() (c memory.Comment, save func(m *model, words string) bool) {
	c = m.review.commented()
	id, run := m.owner(c.Path).ID, m.runID()
	same := func(o memory.Comment) bool { return o.Path == c.Path && o.Line == c.Line && o.Old == c.Old }
	if i := slices.IndexFunc(m.memory.Comments[id], same); i >= 0 && m.review.Selecting() {
		c.Text = m.memory.Comments[id][i].Text
	} else if i >= 0 {
		c = m.memory.Comments[id][i]
	}
	return c, func(m *model, words string) bool {
		c.Text = words
		if m.runID() != run {
			m.remark("the run has changed, so the comment has nowhere to go")
			return false
		}
		m.remember(func(r *memory.Run) {
			r.Comments[id] = slices.DeleteFunc(r.Comments[id], same)
			if words != "" {
				r.Comments[id] = append(r.Comments[id], c)
			}
		})
		m.review.endSelection()
		m.annotate()
		return true
	}
}

// comment writes the comment on the selection or the cursor's line, or changes the one that is there.
func (m *model) comment() {
	c, save := m.draftComment()
	m.inPane = true
	m.prompt(&prompt{title: "Comment on " + commentPlace(c), docked: true, value: c.Text, mayBeEmpty: true, submit: func(m *model, words string, done func(*model)) {
		if save(m, words) {
			done(m)
		}
	}})
}

// suggestion returns a function that adds a patch to the comment at the cursor's present place.
func (m *model) suggestion() func(m *model, patch string) {
	c, save := m.draftComment()
	return func(m *model, patch string) {
		if save(m, board.Join("\n\n", c.Text, "Make this change:\n"+strings.TrimSuffix(patch, "\n"))) {
			m.succeed("your change is now a comment; C sends it to the worker")
		}
	}
}

// docked returns the comment box, if it is open. It takes the foot of the diff pane, so that it covers no code.
func (m *model) docked() *prompt {
	if d, ok := m.dialog().(*prompt); ok && d.docked && m.tab == diffTab && m.frame.pane.h > 0 {
		return d
	}
	return nil
}

// dockedLines is how many lines the comment box has for text.
const dockedLines = 3

// fitDiff sizes the diff to what the pane has left for it.
func (m *model) fitDiff() {
	h := m.frame.pane.h - 2
	if m.docked() != nil {
		h -= dockedLines + 2
	}
	m.review.SetSize(m.frame.pane.w-2, h)
}

func commentPlace(c memory.Comment) string {
	if c.Line == 0 {
		return text.Line(c.Path)
	}
	if c.From > 0 {
		return fmt.Sprintf("%s:%d-%d", text.Line(c.Path), c.From, c.Line)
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
		if c.From > 0 {
			b.WriteString("\n> " + strings.ReplaceAll(c.Quote, "\n", "\n> "))
		} else if quote := strings.TrimSpace(c.Quote); quote != "" {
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
