package pagesync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/ledger/page"
)

// source is the Origin.Source of what the page proposes.
const source = ".foreman/ledger.md"

var errClosed = errors.New("the run is closed")

// pickUp records a block's edits in the latest run of its target. That is its own
// run, unless an editor has kept the page open since an earlier one.
func pickUp(store *ledger.Store, b page.Block) error {
	j := store.Journal(b.Run)
	from, err := j.Read()
	if err != nil {
		return err
	}
	was := from
	if b.Rev < from.Seq {
		if was, err = j.At(b.Rev); err != nil {
			return err
		}
	}
	p := &pickup{block: b, from: from, edits: b.Edits(was), typed: map[string]bool{}}
	for _, e := range p.edits {
		p.typed[strings.ToLower(e.Ticket)] = true
	}
	if len(p.edits) == 0 {
		return nil
	}
	for range 3 { // the run may close between finding it and changing it
		// A closed run's proposals carry over to the next. Recording them where that
		// one would be opened keeps it from opening meanwhile, and missing them.
		j, err = store.OpenRun(from.Target, func(last *ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
			if last == nil {
				return nil, nil, fmt.Errorf("run %s is gone", from.ID)
			}
			return nil, nil, cmp.Or(store.Journal(last.ID).Update(p.record), errClosed)
		})
		if errors.Is(err, errClosed) {
			return p.busy
		} else if err != nil {
			return err
		}
		err = j.Update(func(tx *ledger.Tx) error {
			if !tx.Run.Open() {
				return errClosed
			}
			return p.record(tx)
		})
		if !errors.Is(err, errClosed) {
			return cmp.Or(err, p.busy)
		}
	}
	return refuse.ErrBusy
}

type pickup struct {
	block page.Block
	from  *ledger.Run // the block's run, as it is now
	edits []page.Edit
	typed map[string]bool // the ids in those edits, in lower case

	tx   *ledger.Tx
	read map[string][]string // the edits that are recorded already
	busy error               // some edit must be tried again
}

// record turns each edit that is new into its request, or into a note of why not.
func (p *pickup) record(tx *ledger.Tx) error {
	p.tx, p.read = tx, p.from.EditsRead()
	for key, value := range tx.Run.EditsRead() {
		p.read[key] = value
	}
	todo := slices.DeleteFunc(slices.Clone(p.edits), func(e page.Edit) bool {
		read := p.receipt(e)
		value, ok := p.read[read.Key]
		return ok && slices.Equal(value, read.Value)
	})
	slices.SortStableFunc(todo, func(a, b page.Edit) int { return p.rank(a) - p.rank(b) })
	proposals := len(todo)
	if i := slices.IndexFunc(todo, func(e page.Edit) bool { return p.rank(e) > 0 }); i >= 0 {
		proposals = i
	}
	// One proposal may be possible only after another, so they are tried until none more succeeds.
	waiting, rest := inOrder(todo[:proposals]), todo[proposals:]
	for before := len(waiting) + 1; len(waiting) < before; {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(e page.Edit) bool {
			if p.perform(e) != nil {
				return false
			}
			tx.Add(p.receipt(e))
			return true
		})
	}
	var removed []string
	for _, e := range slices.Concat(waiting, rest) {
		if e.Kind == page.Remove {
			removed = append(removed, cmp.Or(e.Ticket, "lines outside the Tasks table"))
		} else if err := p.perform(e); errors.Is(err, refuse.ErrBusy) {
			p.busy = err
			continue
		} else if err != nil {
			tx.Add(&ledger.RunNoted{Text: fmt.Sprintf("an edit to ledger.md was put back: %v. It read: %s", err, e.Text)})
		}
		tx.Add(p.receipt(e))
	}
	if len(removed) > 0 {
		tx.Add(&ledger.RunNoted{Text: fmt.Sprintf("what was removed from ledger.md was put back: %s. To end a ticket, change its state to cancel",
			strings.Join(removed, ", "))})
	}
	return nil
}

// rank orders the edits: cancelling an approved ticket may close the run, so that comes last.
func (p *pickup) rank(e page.Edit) int {
	switch e.Kind {
	case page.Add, page.SetWriteSet, page.SetAfter:
		return 0
	case page.Cancel:
		if t := p.tx.Run.Ticket(e.Ticket); t != nil && t.State != ledger.Proposed {
			return 2
		}
	default:
	}
	return 1
}

// receipt names what an edit is about, and holds what it asks of that.
func (p *pickup) receipt(e page.Edit) *ledger.EditRead {
	subject, value := strings.ToLower(e.Ticket), slices.Concat(e.WriteSet, e.After)
	switch e.Kind {
	case page.Stray, page.Overflow:
		subject = digest([]byte(strings.Map(withoutSpace, e.Text)))
	case page.Add:
		task := digest([]byte(e.Task))
		subject, value = cmp.Or(subject, task), append(value, task)
	default:
	}
	return &ledger.EditRead{Key: fmt.Sprintf("%s@%d %s %s", p.block.Run, p.block.Rev, e.Kind, subject), Value: value}
}

func withoutSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return -1
	}
	return r
}

// inOrder puts each edit after those of the rows that it waits for, and otherwise keeps the order.
func inOrder(edits []page.Edit) (ordered []page.Edit) {
	rows, visited := map[string]int{}, make([]bool, len(edits))
	for i, e := range slices.Backward(edits) {
		rows[strings.ToLower(e.Ticket)] = i
	}
	var visit func(int)
	visit = func(i int) {
		if visited[i] {
			return
		}
		visited[i] = true
		for _, id := range ids(edits[i].After) {
			if j, ok := rows[strings.ToLower(id)]; ok && edits[j].Kind == page.Add {
				visit(j)
			}
		}
		ordered = append(ordered, edits[i])
	}
	for i := range edits {
		visit(i)
	}
	return ordered
}

// perform adds all of an edit's events or, with the reason, none.
func (p *pickup) perform(e page.Edit) error {
	switch {
	case e.Kind == page.Stray:
		return errors.New("only a new row, a write set, an after, or a state of cancel or retry means anything")
	case e.Kind == page.Overflow:
		return errors.New("these lines are over the limit of 2,000 tickets in a run; add them to a later run")
	case e.Kind == page.Add && strings.ContainsRune(e.Text, utf8.RuneError):
		return errors.New("the row is not UTF-8 text; save the file as UTF-8")
	case e.Kind == page.Add:
		return p.add(e)
	case p.tx.Run.ID != p.block.Run:
		return fmt.Errorf("run %s is closed; load the page again", p.block.Run)
	case e.Kind == page.SetWriteSet || e.Kind == page.SetAfter:
		return p.revise(e)
	}
	// A request may add events before it finds cause to refuse.
	trial := ledger.Begin(p.tx.Run.Clone(), p.tx.Now)
	var err error
	switch e.Kind {
	case page.Cancel:
		err = sched.Cancel(trial, e.Ticket)
	case page.Retry:
		err = sched.Retry(trial, e.Ticket, sched.RetryMode{})
	default:
		err = fmt.Errorf("an edit of kind %s asks for nothing", e.Kind)
	}
	events, misfit := trial.Events()
	if err = cmp.Or(err, misfit); err == nil {
		p.tx.Add(events...)
	}
	return err
}
