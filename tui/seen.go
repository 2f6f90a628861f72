package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/diffview"
	"github.com/foreman/foreman/tui/internal/memory"
	"github.com/foreman/foreman/verify"
)

// Marking a file as seen leaves two kinds of mark. One is the key of its very patch, which also serves
// a diff that is still changing. The others name each finished attempt's change to the file. Those
// carry between a ticket's diff and the run's, and are what the landing sheet counts.

func changeMark(a *ledger.Attempt, path string) string {
	return fmt.Sprintf("%s/%d:%s", a.Ticket, a.N, path)
}

func changesOf(a *ledger.Attempt) []verify.Change {
	if committed := a.ResultOf(ledger.StageCommit).Changes; len(committed) > 0 {
		return committed
	}
	return a.Outcome().Changes
}

// authors are the finished attempts whose whole change to each path is in a diff.
type authors map[string][]*ledger.Attempt

// authors returns those of the diff that the pane should show now.
func (m *model) authors() authors {
	by := authors{}
	add := func(a *ledger.Attempt) {
		for _, c := range changesOf(a) {
			by[c.Path] = append(by[c.Path], a)
		}
	}
	for _, t := range m.reviewed() {
		if a := m.row().Attempt(m.attempt); m.review.mode == wholeAttempt && a != nil {
			add(a)
		}
		for _, d := range t.Deliveries {
			if m.review.mode == wholeRun && d.RevertedBy == "" {
				add(t.Attempt(d.Attempt))
			}
		}
	}
	return by
}

func (by authors) tickets(path string) string {
	var ids []string
	for _, a := range by[path] {
		ids = append(ids, a.Ticket)
	}
	return strings.Join(slices.Compact(ids), ", ")
}

func (by authors) marks(path string) (marks []string) {
	for _, a := range by[path] {
		marks = append(marks, changeMark(a, path))
	}
	return marks
}

// showSeen gives the diff its marks. A patch that was seen while its worker still ran now counts for the attempt too.
func (m *model) showSeen() {
	r, marked, seen := &m.review, m.memory.Marks(), map[string]bool{}
	var earned []string
	for _, f := range r.Files() {
		marks := r.authors.marks(f.Path)
		missing := slices.DeleteFunc(slices.Clone(marks), func(mark string) bool { return marked[mark] })
		seen[f.Path] = marked[f.Key] || len(marks) > 0 && len(missing) == 0
		if marked[f.Key] && r.mode != wholeRun {
			earned = append(earned, missing...)
		}
	}
	r.SetSeen(seen)
	if len(earned) > 0 {
		m.mark(earned, true)
	}
}

func (m *model) toggleSeen() {
	if f, seen := m.review.ToggleSeen(); f != (diffview.File{}) {
		marks := m.review.authors.marks(f.Path)
		// In the run's diff a file follows its tickets' marks, so it needs none of its own.
		if !seen || len(marks) == 0 || m.review.mode != wholeRun {
			marks = append(marks, f.Key)
		}
		m.mark(marks, seen)
	}
	if !m.review.AllSeen() {
		return
	}
	switch {
	case m.review.sheet != nil && m.inPane:
		m.succeed("every file is seen; esc goes back to the landing sheet")
	case m.wholeRunShown():
		m.succeed("every file is seen; L opens the landing sheet")
	default:
		m.succeed("every file is seen; J goes to the next ticket")
	}
}

func (m *model) mark(marks []string, seen bool) {
	row := m.row().Key
	m.remember(func(r *memory.Run) { r.Mark(row, marks, seen) })
}
