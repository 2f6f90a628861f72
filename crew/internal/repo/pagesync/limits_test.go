package pagesync

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/foreman/foreman/tickets"
)

// paste types n new rows, each of which waits for the one below it.
func (d *desk) paste(n int) {
	var rows strings.Builder
	for i := n - 1; i >= 0; i-- {
		after := ""
		if i > 0 {
			after = fmt.Sprint("P", i-1)
		}
		fmt.Fprintf(&rows, "| P%d | | job | p%d.go | %s |\n", i, i, after)
	}
	d.edit(d.sync(), tableEnd, rows.String()+tableEnd)
}

func TestAPasteOverTheLimitFillsTheRunAndKeepsTheRest(t *testing.T) {
	d := newDesk(t)
	d.edit(d.sync(), tableEnd, strings.Repeat("| | | job | a.go |\n", 2500)+"| Last | | job | z.go |\n"+tableEnd)
	d.sync()
	run := d.run()
	if len(run.Tickets) != tickets.MaxTickets || len(run.Decisions) != 1 {
		t.Fatalf("%d tickets and %d notes", len(run.Tickets), len(run.Decisions))
	}
	if note := run.Decisions[0].Text; !strings.Contains(note, "limit of 2,000") || !strings.HasSuffix(note, "| Last | | job | z.go |") {
		t.Errorf("the note is %.200s", note)
	}
}

func TestPastedRowsMayWaitForRowsBelowThem(t *testing.T) {
	d := newDesk(t)
	d.paste(400)
	d.sync()
	if run := d.run(); len(run.Tickets) != 403 || len(run.Decisions) != 0 {
		t.Errorf("%d tickets, with the notes %.300v", len(run.Tickets), run.Decisions)
	}
}

func TestExternalRowsStopAtTheLimit(t *testing.T) {
	d := newDesk(t)
	d.save(d.sync() + "## Tasks\n" + strings.Repeat("a|b\n", 5000))
	if _, rows, err := Read(d.checkout); len(rows) != tickets.MaxTickets || !errors.Is(err, errTooManyRows) {
		t.Errorf("%d rows, and %v", len(rows), err)
	}
}

func BenchmarkPaste(b *testing.B) {
	for _, rows := range []int{200, 2000 - 3} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				d := newDesk(b)
				d.paste(rows)
				b.StartTimer()
				d.sync()
			}
		})
	}
}
