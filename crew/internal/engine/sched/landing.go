package sched

import (
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
)

// BeginLanding records that the target is about to move.
func BeginLanding(tx *ledger.Tx, l *ledger.Landing) error {
	r := tx.Run
	if err := stillOpen(r); err != nil {
		return err
	}
	undone := slices.IndexFunc(r.Tickets, func(t *ledger.Ticket) bool { return t.Reverting })
	switch baseline := baselineBlocker(r); {
	case r.Landing != nil:
		return refuse.ErrBusy
	case l.Undo:
	case r.Tip != l.Tip:
		return refuse.Guard("the run branch changed meanwhile; look again, then land")
	case undone >= 0:
		return refuse.Guard("%s is cancelled, and its revert is not on the run branch yet; land once it is", r.Tickets[undone].ID)
	case baseline.Code == "" || r.Tip == r.Baseline:
	case baseline.Code != ledger.BaselineRunning:
		return refuse.Guard("nothing lands while %s", baseline.Text)
	default:
		return refuse.Guard("the gates have yet to run on the run branch; run foreman resume, and land once they pass")
	}
	tx.Add(l)
	return nil
}

// EndLanding records whether the target moved, and closes a run that has nothing left to do.
func EndLanding(tx *ledger.Tx, moved bool) {
	l := tx.Run.Landing
	if l == nil {
		return
	}
	tx.Add(&ledger.LandingEnded{Moved: moved})
	if !moved && !l.Undo {
		return
	}
	c := &core{Tx: tx}
	for _, t := range tx.Run.Tickets {
		if t.State == ledger.Integrated && len(t.Commits) == 0 {
			c.move(t, ledger.Landed, ledger.Reason{})
		} else if t.State == ledger.Landed && len(t.Commits) > 0 {
			c.move(t, ledger.Integrated, ledger.Reason{})
		}
	}
	c.retireStaleResolver()
	c.closeIfDone()
}

// CloseIfDone closes a run that has nothing left to do.
func CloseIfDone(tx *ledger.Tx) { (&core{Tx: tx}).closeIfDone() }
