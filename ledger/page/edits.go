package page

import (
	"iter"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Edit is one thing that a person changed in a block. It is only a request.
type Edit struct {
	Kind   EditKind
	Ticket string // its id; a new row may have none
	Text   string // the lines as they were typed

	Task     string   // for Add
	WriteSet []string // for Add and SetWriteSet; not yet checked
	After    []string // for Add and SetAfter; not yet checked
	Was      []string // for SetWriteSet and SetAfter: the items that the cell showed
}

// EditKind says what an edit asks for.
type EditKind string

// The kinds of edit. One row may hold several.
const (
	Add         EditKind = "add"
	SetWriteSet EditKind = "write-set"
	SetAfter    EditKind = "after"
	Cancel      EditKind = "cancel"
	Retry       EditKind = "retry"
	Remove      EditKind = "remove"   // a ticket's row is gone, or with no Ticket, other lines
	Stray       EditKind = "stray"    // text that asks for nothing
	Overflow    EditKind = "overflow" // the lines from the first one that is more than a run can hold
)

// Edits compares the block with the run as it was at the block's revision. Spacing,
// alignment, the order of lines, and the letter case of all but paths count for nothing.
func (b *Block) Edits(was *ledger.Run) []Edit {
	missing, rows := map[string]bool{}, map[string]*ledger.Ticket{}
	for line := range strings.Lines(render(was)) {
		if !rule(line) {
			missing[fold(line)] = true
		}
	}
	for _, t := range was.Tickets {
		var w writer
		w.row(taskCells(t)...)
		rows[fold(w.String())] = t
		delete(missing, fold(w.String()))
	}
	// Untouched rows are claimed first, so that a changed copy of one is not taken for it.
	lines, seen := numbered(b.body), map[*ledger.Ticket]int{}
	for i, line := range lines {
		if t := rows[fold(line)]; t != nil && seen[t] == 0 {
			seen[t] = i + 1
		}
	}

	var edits []Edit
	var strays [][]string // adjacent lines stay together
	var overflow strings.Builder
	strayLines := 0
	inTasks, straying, room := false, false, tickets.MaxTickets-len(was.Tickets)
	for i, line := range lines {
		if rule(line) {
			continue
		}
		key, row := fold(line), cells(line)
		if strings.HasPrefix(key, "#") {
			inTasks = false
		}
		_, known := missing[key]
		t := rows[key]
		if len(row) > colState && t == nil && inTasks {
			t = was.Ticket(bare(row[colID]))
		}
		fits := inTasks && len(row) <= len(taskColumns)
		switch line = strings.TrimSpace(line); {
		case known:
			missing[key] = false
		case t != nil && (seen[t] == i+1 || seen[t] == 0 && fits):
			seen[t] = i + 1
			edits = append(edits, changes(t, row, line)...)
		case t == nil && fits && len(row) > colTask && room > 0:
			edits, room = append(edits, addition(row, line)...), room-1
		case t == nil && fits && len(row) > colTask, overflow.Len() > 0, strayLines == tickets.MaxTickets:
			overflow.WriteString(line + "\n")
		default:
			strayLines++
			if !straying {
				strays = append(strays, nil)
			}
			strays[len(strays)-1], straying = append(strays[len(strays)-1], line), true
			inTasks = inTasks || heads(row)
			continue
		}
		inTasks, straying = inTasks || heads(row), false
	}

	for _, group := range strays {
		edits = append(edits, Edit{Kind: Stray, Text: strings.Join(group, "\n")})
	}
	if overflow.Len() > 0 {
		edits = append(edits, Edit{Kind: Overflow, Text: strings.TrimSpace(overflow.String())})
	}
	for _, t := range was.Tickets {
		if seen[t] == 0 {
			edits = append(edits, Edit{Kind: Remove, Ticket: t.ID})
		}
	}
	for _, gone := range missing {
		if gone && len(strays) == 0 { // a line that was changed is not also removed
			return append(edits, Edit{Kind: Remove})
		}
	}
	return edits
}

// numbered yields a text's lines with their positions.
func numbered(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		i := 0
		for line := range strings.SplitSeq(s, "\n") {
			if !yield(i, line) {
				return
			}
			i++
		}
	}
}

// heads reports whether a row opens the Tasks table. Under any other header no cell's meaning is sure.
func heads(row []string) bool {
	return len(row) > colAfter && slices.EqualFunc(row[:colAfter+1], taskColumns[:colAfter+1], strings.EqualFold)
}

// fold returns what is left of a line when its form is set aside.
func fold(line string) string {
	if row := cells(line); row != nil {
		line = strings.Join(row, " | ")
	}
	return strings.ToLower(strings.Join(strings.Fields(line), " "))
}

// changes compares a ticket's row with what it showed. Cells left off its end count as unchanged.
func changes(t *ledger.Ticket, row []string, line string) (edits []Edit) {
	asked, stray := t.Latest(), false
	for i, old := range taskCells(t)[:len(row)] {
		e := Edit{Ticket: t.ID, Text: line}
		old = strings.ReplaceAll(old, `\|`, "|")
		switch word := strings.ToUpper(bare(row[i])); {
		case row[i] == old:
		case i == colWriteSet:
			e.Was, e.WriteSet = shown(asked.WriteSet), unlist(row[i], asked.WriteSet, plain(code))
			if !slices.Equal(e.Was, e.WriteSet) {
				e.Kind = SetWriteSet
			}
		case i == colAfter:
			e.Was, e.After = shown(asked.After), unlist(row[i], asked.After, plain(cell))
			if !slices.EqualFunc(e.Was, e.After, strings.EqualFold) {
				e.Kind = SetAfter
			}
		case fold(bare(row[i])) == fold(bare(old)):
		case i == colState && slices.Contains([]string{"CANCELLED", "CANCELED", "CANCEL"}, word):
			e.Kind = Cancel
		case i == colState && word == "RETRY":
			e.Kind = Retry
		default:
			stray = true
		}
		if e.Kind != "" {
			edits = append(edits, e)
		}
	}
	if stray {
		edits = append(edits, Edit{Kind: Stray, Ticket: t.ID, Text: line})
	}
	return edits
}

// plain spells an item as cells returns it.
func plain(spell func(string) string) func(string) string {
	return func(s string) string { return strings.ReplaceAll(spell(s), `\|`, "|") }
}

func addition(row []string, line string) []Edit {
	row = append(row, make([]string, len(taskColumns)-len(row))...)
	e := Edit{Kind: Add, Text: line, Task: row[colTask], WriteSet: unlist(row[colWriteSet], nil, code), After: split(row[colAfter])}
	if !blank(row[colID]) {
		e.Ticket = bare(row[colID])
	}
	state := bare(row[colState])
	if (blank(state) || strings.EqualFold(state, string(ledger.Proposed))) && blank(strings.Join(row[colAfter+1:], "")) {
		return []Edit{e}
	}
	return []Edit{e, {Kind: Stray, Ticket: e.Ticket, Text: line}}
}
