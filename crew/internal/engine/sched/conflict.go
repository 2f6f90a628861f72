package sched

import (
	"slices"

	"github.com/foreman/foreman/ledger"
)

// conflict sends work that does not merge back to its worker. Where tickets share paths that is
// expected, and never a failure. It still ends, since each conflict takes another ticket's delivery.
func (c *core) conflict(t *ledger.Ticket, res *ledger.Result) {
	why := ledger.Reason{Code: ledger.Conflict, Text: "it conflicts with the run branch in " + faultPaths(res)}
	if t.Shared || slices.ContainsFunc(res.Paths, c.Run.Terms.Shared().Covers) || uncountedEndings(t, ledger.Conflict) < maxConflicts {
		c.requeue(t, why)
	} else {
		c.fail(t, why)
	}
}

// contested says which ticket is resolving a conflict in each path. Tickets that have conflicted twice
// take turns on those paths: if eight change one line, each delivery would otherwise send all the rest back.
type contested map[string]*ledger.Ticket

func contestedPaths(r *ledger.Run) contested {
	all := contested{}
	for _, t := range r.Tickets {
		if t.State.Moving() && t.State != ledger.Pending {
			all.add(t)
		}
	}
	return all
}

func (c contested) add(t *ledger.Ticket) {
	for _, path := range repeatedConflicts(t) {
		c[path] = t
	}
}

func (c contested) clash(t *ledger.Ticket) ledger.Reason {
	for _, path := range repeatedConflicts(t) {
		if other := c[path]; other != nil && other != t {
			return ledger.Reason{Code: ledger.PathHeld, Text: other.ID + " is resolving a conflict in " + path}
		}
	}
	return ledger.Reason{}
}

// repeatedConflicts returns the paths in which the ticket's work has conflicted, if that happened more than once.
func repeatedConflicts(t *ledger.Ticket) (paths []string) {
	times := 0
	for _, a := range unmerged(t) {
		if a.End != nil && a.End.Code == ledger.Conflict {
			res := a.Jobs[len(a.Jobs)-1].Result
			if times++; res != nil {
				paths = slices.Concat(paths, res.Paths, res.Combined)
			}
		}
	}
	if times < 2 {
		return nil
	}
	return paths
}
