package sched

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// noteSideEffects tells the user what a try's result shows beside the work itself.
func (c *core) noteSideEffects(j *ledger.Job, res *ledger.Result) {
	seat := j.Last().Seat
	if len(res.Touched) > 0 {
		c.Add(&ledger.RunNoted{Alarm: !c.sawToo(j, res.Touched), Text: fmt.Sprintf(
			"your own checkout changed while %s ran %s: %s. If that was not you, the agent left its worktree; foreman reverted nothing",
			seat, j.Name, listPart(res.Touched, res.MoreTouched))})
	}
	if res.Damage != nil && res.Damage.Noticed == "" {
		c.Add(&ledger.RunNoted{Alarm: true, Text: res.Damage.String()})
	}
	if res.Rebuilt {
		c.note(fmt.Sprintf("%s: the conversation with %s was lost or full, and was rebuilt from the journal", j.Name, seat.Agent))
	}
	if j.Call == nil || j.Call.Role != tickets.RoleLead || res.Model == "" {
		return
	}
	for _, earlier := range slices.Backward(c.Run.Jobs) {
		if earlier != j && earlier.Call != nil && earlier.Call.Role == tickets.RoleLead && earlier.Result != nil && earlier.Result.Model != "" {
			if earlier.Result.Model != res.Model {
				c.note(fmt.Sprintf("the lead is now served by %s; before, by %s", res.Model, earlier.Result.Model))
			}
			return
		}
	}
}

// sawToo reports whether another job, which ended while j ran, has reported the same paths.
// Every agent at work sees one change to the user's checkout, and one alarm is enough.
func (c *core) sawToo(j *ledger.Job, touched []string) bool {
	return slices.ContainsFunc(c.Run.Jobs, func(other *ledger.Job) bool {
		try := other.Last()
		return other.Name != j.Name && try.Result != nil && !try.Ended.Before(j.Last().Started) && slices.Equal(try.Result.Touched, touched)
	})
}
