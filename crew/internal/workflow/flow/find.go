package flow

import (
	"reflect"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// claimedKey marks a workflow whose result the user has been given.
const claimedKey = "claimed"

// StartedWith reports whether f is a workflow of this kind with that very input.
func (k Kind[In, Out]) StartedWith(f *ledger.Flow, in In) bool {
	was, err := k.Input(f)
	return f.Kind == k.Name && err == nil && reflect.DeepEqual(was, in)
}

// Unfinished returns the id of the run's workflow with that input, if there is one and it has not ended.
func (k Kind[In, Out]) Unfinished(run *ledger.Run, in In) string {
	for _, f := range run.Flows {
		if f.End == nil && k.StartedWith(f, in) {
			return f.ID
		}
	}
	return ""
}

// Unclaimed reports whether a workflow has a result that the user has not been given, as when its
// command was killed. A failure does not count: the same command should then try again.
func Unclaimed(run *ledger.Run, f *ledger.Flow) bool {
	_, claimed := f.Recall(claimedKey)
	return run.Open() && !claimed && f.End != nil && len(f.End.Output) > 0 && f.End.Ending != ledger.Errored
}

// Claim records that the user has been given a workflow's result, if it has one.
func Claim(tx *ledger.Tx, id string) {
	if f := tx.Run.Flow(id); f != nil && Unclaimed(tx.Run, f) {
		tx.Add(&ledger.FlowRemembered{Flow: id, Key: claimedKey, Value: []byte("true")})
	}
}

// Title makes a workflow's title of the user's words.
func Title(words string) string { return text.Clip(text.Line(words), 120) }
