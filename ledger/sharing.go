package ledger

import (
	"cmp"
	"slices"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

// Shared returns the paths on which tickets need not take turns. The terms may be nil.
func (t *Terms) Shared() tickets.WriteSet {
	switch {
	case t == nil:
		return nil
	case t.ShareAll:
		return tickets.WriteSet{"**"}
	}
	return t.Config.Shared
}

// Widening returns what happens when a ticket needs a path outside its write set.
func (t *Terms) Widening() config.Widening {
	if t.WidenAuto {
		return config.WidenAuto
	}
	return cmp.Or(t.Config.Widen, config.WidenAsk)
}

// WidensItself reports whether a ticket may take paths without asking. A loop may not, nor a ticket
// in which a stranger's words could have steered the worker.
func (t *Terms) WidensItself(ticket *Ticket) bool {
	return t.Widening() == config.WidenAuto && ticket.Loop == nil && !ticket.Untrusted
}

// TakenIn returns the paths that an attempt changed, and that the ticket took without the user.
func (t *Ticket) TakenIn(a *Attempt) (paths []string) {
	for _, c := range a.ResultOf(StageCommit).Changes {
		for _, path := range []string{c.From, c.Path} {
			if t.Taken.Covers(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Combined returns the attempt's files that its latest integration put together with other changes, or remade.
func (a *Attempt) Combined() (paths []string) {
	for _, j := range a.Checks() {
		if j.Purpose == ForIntegration && j.Kind == JobIntegrate && j.Result != nil {
			paths = j.Result.Combined
		}
	}
	changes := a.ResultOf(StageCommit).Changes
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		return !slices.ContainsFunc(changes, func(c verify.Change) bool { return c.Path == path })
	})
}
