package flow

import (
	"encoding/json"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
)

// Await returns the run once it satisfies done and is not paused.
func (f *Flow) Await(done func(*ledger.Run) bool) (*ledger.Run, error) {
	return f.Site.Await(f.ctx, f.Journal, func(r *ledger.Run) (bool, error) {
		if r.Flow(f.ID).End != nil {
			return false, errEnded
		}
		return r.Hold == nil && done(r), nil
	})
}

// Run returns the run as it is now, once it is not paused. A replay sees a later
// state, so whatever decides the workflow's course belongs in Remember or Record.
func (f *Flow) Run() (*ledger.Run, error) { return f.Await(func(*ledger.Run) bool { return true }) }

// Remember returns what was recorded under key, or else computes and records it.
// A kill in between computes it again, so compute must be safe to repeat.
func Remember[T any](f *Flow, key string, compute func() (T, error)) (value T, err error) {
	run, err := f.Run()
	if err != nil {
		return value, err
	}
	if data, ok := run.Flow(f.ID).Recall(key); ok {
		err = json.Unmarshal(data, &value)
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	return Record(f, key, func(*ledger.Tx) (T, error) { return value, nil })
}

// Record changes the run exactly once: change's events and its value go into one
// journal line, or none does.
func Record[T any](f *Flow, key string, change func(*ledger.Tx) (T, error)) (value T, err error) {
	err = f.Journal.Update(func(tx *ledger.Tx) error {
		state := tx.Run.Flow(f.ID)
		if state.End != nil {
			return errEnded
		}
		data, ok := state.Recall(key)
		if !ok {
			fresh, err := change(tx)
			if err != nil {
				return err
			}
			if data, err = json.Marshal(fresh); err != nil {
				return err
			}
			tx.Add(&ledger.FlowRemembered{Flow: f.ID, Key: key, Value: data})
		}
		return json.Unmarshal(data, &value) // so that the first time sees just what a replay will
	})
	return value, err
}

// Once is Record for a change with no value.
func (f *Flow) Once(key string, change func(*ledger.Tx) error) error {
	_, err := Record(f, key, func(tx *ledger.Tx) (bool, error) { return true, change(tx) })
	return err
}

// Stage tells the user what the workflow is doing. The same text is shown once.
func (f *Flow) Stage(text string) error {
	return f.add("stage: "+text, &ledger.FlowStaged{Flow: f.ID, Text: text})
}

// Note adds a line to the run's decisions. The same text is added once.
func (f *Flow) Note(text string) error {
	return f.add("note: "+text, &ledger.RunNoted{Text: f.ID + ": " + text})
}

func (f *Flow) add(key string, events ...ledger.Event) error {
	return f.Once(key, func(tx *ledger.Tx) error { tx.Add(events...); return nil })
}

// Ask waits for the user's answer: one of the question's choices or, if it is free, any text.
func (f *Flow) Ask(q ledger.Question) (answer string, err error) {
	if err := f.add("ask: "+q.Key, &ledger.FlowAsked{Flow: f.ID, Question: q}); err != nil {
		return "", err
	}
	_, err = f.Await(func(r *ledger.Run) bool {
		for _, asked := range r.Flow(f.ID).Questions {
			if asked.Key == q.Key {
				answer = asked.Answer
			}
		}
		return answer != ""
	})
	return answer, err
}

// Sleep waits until d after the first time that it was reached.
func (f *Flow) Sleep(key string, d time.Duration) error {
	until, err := Record(f, "sleep: "+key, func(tx *ledger.Tx) (time.Time, error) { return tx.Now.Add(d), nil })
	if err != nil {
		return err
	}
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-f.ctx.Done():
		return f.ctx.Err()
	}
}

// AwaitTicket returns a ticket once it is no longer under way, or was never approved.
func (f *Flow) AwaitTicket(id string) (*ledger.Ticket, error) {
	run, err := f.Await(func(r *ledger.Run) bool { return r.Ticket(id) == nil || !sched.Underway(r.Ticket(id)) })
	if err != nil {
		return nil, err
	}
	if run.Ticket(id) == nil {
		return nil, &Stop{ledger.Reason{Code: ledger.UserCancelled, Text: "ticket " + id + " was withdrawn"}}
	}
	return run.Ticket(id), nil
}
