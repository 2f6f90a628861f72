package pagesync

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// desk is a checkout with an open run: T1 has failed, T2 is pending, and T3 is proposed.
type desk struct {
	testing.TB
	checkout string
	store    *ledger.Store
	journal  *ledger.Journal
}

func newDesk(tb testing.TB) *desk {
	d := &desk{TB: tb, checkout: tb.TempDir(), store: ledger.NewStore(tb.TempDir())}
	d.open("r1", "main")
	d.add(proposal("T1"), proposal("T2"), proposal("T3"),
		&ledger.TicketMoved{Ticket: "T1", To: ledger.Failed}, &ledger.TicketMoved{Ticket: "T2", To: ledger.Pending})
	return d
}

func proposal(id string) ledger.Event {
	return &ledger.TicketProposed{Ticket: tickets.Ticket{
		ID: id, Title: "job", Kind: tickets.Build, Class: tickets.Workhorse, WriteSet: tickets.WriteSet{strings.ToLower(id) + ".go"}, Body: "job",
	}}
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) open(id, target string) {
	var err error
	d.journal, err = d.store.OpenRun(target, func(last *ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		return &ledger.RunOpened{ID: id, Target: target, Checkout: d.checkout}, sched.CarryOver(last), nil
	})
	d.check(err)
}

func (d *desk) add(events ...ledger.Event) {
	d.Helper()
	d.check(d.journal.Update(func(tx *ledger.Tx) error { tx.Add(events...); return nil }))
}

func (d *desk) run() *ledger.Run {
	r, err := d.journal.Read()
	d.check(err)
	return r
}

func (d *desk) path() string { return Path(d.checkout) }

func (d *desk) page() string {
	d.Helper()
	data, err := os.ReadFile(d.path())
	d.check(err)
	return string(data)
}

func (d *desk) sync() string {
	d.Helper()
	d.check(Sync(d.store, d.journal))
	return d.page()
}

// save writes the page as of a while ago, so that Sync need not wait for it to settle.
func (d *desk) save(page string) {
	d.Helper()
	d.check(os.WriteFile(d.path(), []byte(page), 0o600))
	d.check(os.Chtimes(d.path(), time.Time{}, time.Now().Add(-time.Minute)))
}

func (d *desk) edit(page string, pairs ...string) string {
	d.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(page, pair[0]) {
			d.Fatalf("no %q in:\n%s", pair[0], page)
		}
		page = strings.Replace(page, pair[0], pair[1], 1)
	}
	d.save(page)
	return page
}

// tableEnd is where a test types new rows.
const tableEnd = "\n## Attempts"

func (d *desk) wantTickets(want string) {
	d.Helper()
	var got []string
	for _, t := range d.run().Tickets {
		s := fmt.Sprintf("%s %s %s%s", t.ID, t.State, []string(t.WriteSet), t.After)
		if p := t.Proposal; p != nil {
			s += fmt.Sprintf(" then %s%s", []string(p.WriteSet), p.After)
		}
		got = append(got, strings.ReplaceAll(s, "[]", ""))
	}
	if strings.Join(got, "; ") != want {
		d.Errorf("tickets:\n got %s\nwant %s\nnotes: %v", strings.Join(got, "; "), want, d.run().Decisions)
	}
}

const untouched = "T1 FAILED [t1.go]; T2 PENDING [t2.go]; T3 PROPOSED [t3.go]"

func TestEditsBecomeRequestsExactlyOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	typed := d.edit(d.sync(), "FAILED", "retry", "`t2.go` | ", "`t2.go`, x/{a,b}.go | T1", "T3 | PROPOSED", "T3 | CANCELLED",
		tableEnd, "| N1 | | Comes second | n.go | N2 |\n| N2 | PENDING | Comes first | m.go |\n| | | Has no id | o.go |\n"+tableEnd)
	page := d.sync()
	const want = "T1 PENDING [t1.go]; T2 PENDING [t2.go] then [t2.go x/a.go x/b.go][T1]; T3 CANCELLED [t3.go]; " +
		"N2 PROPOSED [m.go]; N1 PROPOSED [n.go][N2]; T6 PROPOSED [o.go]"
	d.wantTickets(want)
	if n := d.run().Ticket("N1"); n.Title != "Comes second" || strings.TrimSpace(n.Body) != "Comes second" {
		t.Errorf("N1 is %+v", n.Ticket)
	}

	// This is what a kill between recording and rewriting leaves, and what a stale editor saves again.
	seq := d.run().Seq
	d.save(typed)
	d.store = ledger.NewStore(d.store.Dir())
	d.journal = d.store.Journal("r1")
	if d.sync() != page || d.run().Seq != seq {
		t.Errorf("the edits counted twice: %v", d.run().Decisions)
	}
	d.add(&ledger.TicketMoved{Ticket: "T1", To: ledger.Failed})
	d.edit(typed, "## Plan", "## Plan\nan afterthought")
	page = d.sync()
	d.wantTickets(strings.Replace(want, "T1 PENDING", "T1 FAILED", 1))
	d.edit(page, "FAILED", "RETRY")
	d.sync()
	d.wantTickets(want)
}

func TestWhatCannotBeDoneIsPutBackWithItsText(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"T3 | PROPOSED", "T3 | VERIFIED", "only a new row"},
		{"T3 | PROPOSED", "T3 | PENDING", "only a new row"},
		{"T3 | PROPOSED", "T3 | RETRY", "T3 is not approved"},
		{"`t2.go`", "../outside.go", "outside.go"},
		{"`t2.go` |", "   |", "T2 needs a write set"},
		{"`t2.go` | ", "`t2.go` | T2", "T2"},
		{"`t2.go` | ", "`t2.go` | nobody", "nobody"},
		{tableEnd, "| N1 | | no write set |\n" + tableEnd, "write"},
		{tableEnd, "| a/b | | odd id | n.go |\n" + tableEnd, "letters"},
		{tableEnd, "| N1 | | mine | .foreman/config.yaml |\n" + tableEnd, ".foreman"},
		{tableEnd, "| N1 | | caf\xe9 | n.go |\n" + tableEnd, "save the file as UTF-8"},
		{"## Decisions", "## Decisions\nWe ship on Friday.", "only a new row"},
	} {
		d := newDesk(t)
		d.edit(d.sync(), c[0], c[1])
		page := d.sync()
		d.wantTickets(untouched)
		notes := d.run().Decisions
		if len(notes) != 1 {
			t.Fatalf("%q: notes %v", c[1], notes)
		}
		why, kept, _ := strings.Cut(notes[0].Text, "It read: ")
		typed := strings.ToValidUTF8(strings.TrimPrefix(strings.TrimSuffix(c[1], "\n"+tableEnd), "## Decisions\n"), "\uFFFD")
		if !strings.Contains(why, c[2]) || !strings.Contains(kept, typed) || !strings.Contains(page, "| T3 | PROPOSED |") || !strings.Contains(page, "was put back") {
			t.Errorf("%q: noted %q on:\n%s", c[1], notes[0].Text, page)
		}
	}
}

func TestARemovedRowComesBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const row = "| T2 | PENDING | job | `t2.go` |  |  |  |  |  |\n"
	d.edit(d.sync(), row, "")
	if page := d.sync(); !strings.Contains(page, row) || !strings.Contains(page, "was put back: T2.") {
		t.Error(page)
	}
	d.wantTickets(untouched)
}

func TestAStaleSaveCountsOnlyForWhatWasChanged(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	stale := d.sync()
	d.add(&ledger.TicketMoved{Ticket: "T1", To: ledger.Pending}, &ledger.TicketWidened{Ticket: "T2", Paths: tickets.WriteSet{"wide.go"}}, proposal("T4"))
	fresh, seq := d.sync(), d.run().Seq
	d.save(stale)
	if d.sync() != fresh || d.run().Seq != seq {
		t.Fatal("an unchanged stale save was taken for an edit")
	}
	const rest = "; T3 PROPOSED [t3.go]; T4 PROPOSED [t4.go]"
	for _, name := range []string{"typo.go", "right.go"} {
		d.edit(stale, "`t2.go`", name, tableEnd, "| N1 | | new | "+name+" |\n| T4 | | taken | z.go |\n"+tableEnd)
		d.sync()
		d.wantTickets("T1 PENDING [t1.go]; T2 PENDING [t2.go wide.go] then [wide.go " + name + "]" + rest + "; N1 PROPOSED [" + name + "]")
	}
	if notes := d.run().Decisions; len(notes) != 1 || !strings.Contains(notes[0].Text, "has a ticket T4 already") {
		t.Errorf("notes: %v", notes)
	}
}

func TestAWideningCanBeUndone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.add(&ledger.TicketWidened{Ticket: "T2", Paths: tickets.WriteSet{"wide.go"}})
	d.edit(d.sync(), ", `wide.go`", "")
	d.sync()
	d.wantTickets("T1 FAILED [t1.go]; T2 PENDING [t2.go wide.go] then [t2.go]; T3 PROPOSED [t3.go]")
}

func TestAnEditWaitsForABusyTicket(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.add(&ledger.Landing{})
	typed := d.edit(d.sync(), "T3 | PROPOSED", "T3 | CANCELLED", "FAILED", "RETRY")
	if d.sync() != typed {
		t.Error("the waiting edit was overwritten")
	}
	d.add(&ledger.LandingEnded{})
	d.sync()
	d.wantTickets("T1 PENDING [t1.go]; T2 PENDING [t2.go]; T3 CANCELLED [t3.go]")
	if notes := d.run().Decisions; len(notes) != 2 {
		t.Errorf("notes: %v", notes)
	}
}

func TestRowsAddedToAClosedRunReachTheNext(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.sync()
	d.add(&ledger.RunClosed{})
	typed := d.edit(d.sync(), tableEnd, "| N1 | | before the next run | n.go |\n"+tableEnd)
	d.sync()
	d.open("r2", "main")
	if page := d.sync(); strings.Contains(page, "run=r1") || strings.Count(page, "foreman:begin") != 1 {
		t.Errorf("the block was not taken over:\n%s", page)
	}
	d.edit(typed, "T3 | PROPOSED", "T3 | CANCELLED", tableEnd, "| N2 | | from an editor left open | m.go |\n"+tableEnd)
	page := d.sync()
	d.wantTickets("T3 PROPOSED [t3.go]; N1 PROPOSED [n.go]; N2 PROPOSED [m.go]")
	if notes := d.run().Decisions; len(notes) != 1 || !strings.Contains(notes[0].Text, "run r1 is closed") {
		t.Errorf("notes: %v", notes)
	}
	d.check(Sync(d.store, d.store.Journal("r1")))
	if d.page() != page {
		t.Error("the closed run came back")
	}
}

func TestOpenRunsHaveABlockEach(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const foreign = "<!-- foreman:begin run=../elsewhere rev=1 -->\n| X | RETRY |\n<!-- foreman:end -->\n"
	d.save(foreign + d.sync())
	d.open("d1", "dev")
	d.add(proposal("D1"))
	d.edit(d.sync(), "FAILED", "RETRY", "D1 | PROPOSED", "D1 | CANCELLED")
	page := d.sync()
	if !strings.HasPrefix(page, foreign) || !strings.Contains(page, "| T1 | PENDING") || !strings.Contains(page, "| D1 | CANCELLED") {
		t.Error(page)
	}
	d.wantTickets("D1 CANCELLED [d1.go]")
}

func BenchmarkSync(b *testing.B) {
	d := newDesk(b)
	var events []ledger.Event
	for i := range 1000 {
		events = append(events, proposal(fmt.Sprint("B", i)))
	}
	d.add(events...)
	d.sync()
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			d.check(Sync(d.store, d.journal))
		}
	})
	b.Run("append and rewrite", func(b *testing.B) {
		for b.Loop() {
			d.add(&ledger.RunResumed{})
			d.check(Sync(d.store, d.journal))
		}
	})
	b.Run("save and pick up", func(b *testing.B) {
		for b.Loop() {
			d.check(os.WriteFile(d.path(), []byte(strings.Replace(d.page(), "| job |", "| other |", 1)), 0o600))
			d.add(&ledger.RunResumed{})
			d.check(Sync(d.store, d.journal))
		}
	})
}
