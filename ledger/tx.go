package ledger

import "time"

// Tx gathers the events of one journal line, which are recorded together or not
// at all. Each is folded as it is added, so that Run always shows the outcome so far.
type Tx struct {
	Run *Run
	Now time.Time

	events []Event
	err    error
}

// Begin starts a transaction on a run that the caller owns. Journal.Update does
// this under the journal's lock; a simulation may do it on a zero Run.
func Begin(r *Run, now time.Time) *Tx { return &Tx{Run: r, Now: now} }

// Add folds events into the run. The caller must not change them afterwards. An
// event that does not fit the state fails the whole transaction.
func (tx *Tx) Add(events ...Event) {
	for _, e := range events {
		if tx.err != nil {
			return
		}
		if len(tx.events) == 0 {
			tx.Run.Seq, tx.Run.updated = tx.Run.Seq+1, tx.Now
		}
		e = complete(tx.Run, e)
		tx.events = append(tx.events, e)
		tx.err = e.apply(tx.Run)
	}
}

// Events returns what was added, and the first event's error that did not fit.
func (tx *Tx) Events() ([]Event, error) { return tx.events, tx.err }
