package plan

import (
	"slices"

	"github.com/foreman/foreman/ledger"
)

// Made is a plan that proposed tickets, and where they stand now.
type Made struct {
	Flow    string
	Key     string // tells it from the plans of other runs
	In      Input
	Out     Output
	Pending []string // its tickets that are still proposed
	Holds   bool     // it was not revised, and none of its tickets came to nothing
}

// History returns the plans of one branch's runs, oldest first.
func History(runs []*ledger.Run) (made []Made) {
	for i, run := range runs {
		for _, f := range run.Flows {
			out, ok := Kind().Output(f)
			in, err := Kind().Input(f)
			if !ok || err != nil || len(out.Tickets) == 0 {
				continue
			}
			m := Made{Flow: f.ID, Key: run.ID + "/" + f.ID, In: in, Out: out, Holds: true}
			for _, id := range out.Tickets {
				t, live := Trace(runs[i:], id)
				if m.Holds = m.Holds && t != nil && (live || t.State == ledger.Landed || t.State == ledger.Reported); live && t.State == ledger.Proposed {
					m.Pending = append(m.Pending, t.ID)
				}
			}
			if at := slices.IndexFunc(made, func(old Made) bool { return old.Key == in.Revises }); at >= 0 {
				made[at].Holds = false
			}
			made = append(made, m)
		}
	}
	return made
}

// Trace follows a ticket of the first run into those that it carried over to.
// It is live if it is in the last run, or on its way there, and has neither landed nor come to nothing.
func Trace(runs []*ledger.Run, id string) (t *ledger.Ticket, live bool) {
	for i, run := range runs {
		if t = run.Ticket(id); t == nil {
			break
		}
		if t.State != ledger.Proposed || i == len(runs)-1 {
			ended := t.State == ledger.Landed || t.State == ledger.Cancelled || t.State == ledger.Failed
			return t, t.State == ledger.Proposed || run.Open() && !ended
		}
	}
	return nil, false
}
