package page

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/tickets/text"
)

// Row is a task that a person or an agent wrote outside the markers. It is only
// ever shown, and its fields are safe for a terminal.
type Row struct {
	ID    string
	State string // one word of the cell in UPPER_SNAKE, untranslated; it may be empty
	Text  string // the other cells
}

var (
	stateHeaders = strings.Fields("status state estado état etat statut stato stan durum статус 状态 狀態 状態 상태")
	otherTopics  = strings.Fields("PLAN ROUTING ATTEMPTS")
	stateLabels  = strings.Fields("VERIFY VERIFIER VERIFICATION VERDICT REVIEW RESULT STATUS STATE GATE GATES TESTS CI QA")

	// With no header, only its word tells a state from a seat or a goal.
	stateWords = strings.Fields(`PROPOSED PENDING DISPATCHED VERIFYING VERIFIED INTEGRATED LANDED REPORTED NEEDS_USER
		FAILED CANCELLED DONE DONE_WITH_CONCERNS NEEDS_CONTEXT BLOCKED LOST PASS PASS_WITH_NOTES FAIL
		ACCEPTED IN_PROGRESS RUNNING QUEUED READY MERGED CLOSED COMPLETE COMPLETED DEFERRED SKIPPED`)
)

// External returns the task rows outside the markers, in file order: those of any
// table with a status column, and the pipe-separated lines under a Tasks heading.
func External(data []byte) []Row { return slices.Collect(ExternalSeq(data)) }

// ExternalSeq yields what External returns, and reads no further than its caller asks.
func ExternalSeq(data []byte) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		blocks, sure, _ := scan(data)
		enc := encodingOf(data)
		from := enc.mark
		for _, b := range append(blocks, Block{start: sure}) {
			if from < b.start && !taskRows(enc.decode(data[from:b.start]), yield) {
				return
			}
			from = b.end
		}
	}
}

// taskRows reports whether yield took all the rows of the text.
func taskRows(rest string, yield func(Row) bool) bool {
	topic, fenced, more := "", false, true
	id, state := 0, -1 // columns, which hold until the next header or heading: rows get stranded after prose
	for rest != "" && more {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		next, _, _ := strings.Cut(rest, "\n")
		line = strings.TrimSpace(line)
		fenced = fenced != strings.HasPrefix(line, "```")
		row := cells(line)
		header := slices.IndexFunc(row, func(c string) bool { return slices.Contains(stateHeaders, strings.ToLower(bare(c))) })
		switch {
		case strings.HasPrefix(line, "#") && row == nil && !fenced:
			topic, id, state = leadingWord(line), 0, -1
		case len(row) == 0 || rule(line) || slices.Contains(otherTopics, topic) || fenced && topic != "TASKS":
		case len(row) > 1 && (header >= 0 || underlines(next)):
			id, state = slices.IndexFunc(row, func(c string) bool { return strings.EqualFold(bare(c), "id") }), header
			if id < 0 && state == 0 {
				id = 1
			}
			id = max(id, 0)
		case state >= 0 && max(id, state) < len(row):
			more = yield(external(row, id, state))
		case topic == "TASKS" && len(row) > 1 || state >= 0 && strings.HasPrefix(line, "|"):
			// There is no header, or a cell is missing, so only its word tells which cell is the state.
			more = yield(external(row, 0, 1+slices.IndexFunc(row[1:], func(c string) bool {
				return slices.Contains(stateWords, stateWord(c))
			})))
		}
	}
	return more
}

func underlines(line string) bool {
	return rule(line) && strings.Contains(line, "|") && strings.Contains(line, "-")
}

// external makes a Row of cells. A state column that is the id's stands for none.
func external(row []string, id, state int) Row {
	r := Row{ID: bare(strings.TrimPrefix(row[id], "- "))}
	var rest []string
	// An id may share its cell with the task, as in "W1 the queue" or "T-SMS: the texts".
	if word, task, ok := strings.Cut(r.ID, " "); ok && strings.ContainsAny(word, "0123456789:") {
		r.ID, rest = strings.TrimRight(word, "*`:"), []string{task}
	}
	for i, c := range row {
		if i == state && i != id {
			r.State = text.Clip(stateWord(c), cellBytes)
		} else if i != id && !blank(c) {
			rest = append(rest, c)
		}
	}
	r.ID, r.Text = text.Clip(text.Line(r.ID), cellBytes), text.Clip(text.Line(strings.Join(rest, " · ")), 4*cellBytes)
	return r
}

// stateWord is a cell's leading word or, in a cell such as "verify FAIL", the state that follows a label.
func stateWord(cell string) string {
	word := leadingWord(cell)
	if slices.Contains(stateLabels, word) {
		_, rest, _ := strings.Cut(strings.ToUpper(cell), word)
		if next := leadingWord(rest); slices.Contains(stateWords, next) {
			return next
		}
	}
	return word
}

func leadingWord(s string) string {
	words := strings.FieldsFunc(strings.ToUpper(text.Line(text.Clip(s, cellBytes))), func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	if len(words) == 0 {
		return ""
	}
	if len(words) > 1 && slices.Contains([]string{"IN", "NEEDS", "NOT"}, words[0]) {
		return words[0] + "_" + words[1]
	}
	return strings.Trim(words[0], "_")
}
