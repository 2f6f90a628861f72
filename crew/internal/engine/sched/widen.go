package sched

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

const (
	maxTaken    = 50 // paths that a ticket may take without the user; more is no oversight, but another job
	maxRequests = 4  // times that a worker may ask for paths and be given them without the user
)

// outOfScope deals with work that changed paths outside its write set. The first time, they may be scratch
// files, so the worker gets the work back. After that another call could only fail in the same way.
func (c *core) outOfScope(t *ledger.Ticket, scope *ledger.Result) {
	var renumbered tickets.WriteSet
	outside := slices.DeleteFunc(lacking(t, scope.Paths), func(p string) bool {
		if isLiteral(p) && verify.Renumbered(t.WriteSet, p, scope.Changes) {
			renumbered = append(renumbered, p)
		}
		return slices.Contains(renumbered, p)
	})
	if len(renumbered) > 0 {
		c.take(t, renumbered)
	}
	// A script or a link is not taken: a gate may run it without naming it.
	special := slices.ContainsFunc(scope.Changes, func(ch verify.Change) bool { return ch.Special && slices.Contains(outside, ch.Path) })
	if len(outside) > 0 && !special && c.mayTake(t, outside) {
		c.take(t, outside)
	}
	why := reason(ledger.OutOfScope, "it changed %s, outside its write set", faultPaths(scope))
	a := t.Last()
	switch {
	case widenedOver(t, scope):
		c.restartChecks(t, a.Accepted, false)
	case c.asksForPaths(t) && (len(lacking(t, verify.PathsAsked(a.Outcome().Reply))) > 0 || lackedPaths(t)):
		c.end(t, why, false)
		c.park(t, c.offerWiden(t, why, outside))
	default:
		c.fail(t, why)
	}
}

// widenedOver reports whether the write set now covers all that a scope check found outside it.
func widenedOver(t *ledger.Ticket, scope *ledger.Result) bool {
	return scope.Fault == ledger.OutOfScope && len(scope.Paths) > 0 && len(lacking(t, scope.Paths)) == 0
}

// lacking returns those of the paths that the ticket's write set does not cover.
func lacking(t *ledger.Ticket, paths []string) []string {
	return slices.DeleteFunc(union(paths), t.WriteSet.Covers)
}

func (c *core) asksForPaths(t *ledger.Ticket) bool {
	return t.Kind == tickets.Build && t.Loop == nil && c.Run.Terms.Widening() != config.WidenNever
}

// lackedPaths reports whether an earlier attempt changed, or asked for, paths that the ticket still lacks.
func lackedPaths(t *ledger.Ticket) bool {
	return slices.ContainsFunc(unmerged(t), func(a *ledger.Attempt) bool {
		if a.End == nil {
			return false
		}
		if a.End.Code == ledger.OutOfScope {
			return !widenedOver(t, a.ResultOf(ledger.StageCommit))
		}
		return stillAsks(t, *a.End, true)
	})
}

func offersWiden(why ledger.Reason) bool {
	return slices.ContainsFunc(why.Next(), func(a ledger.Action) bool { return a.Kind == ledger.ActionWiden })
}

// stillAsks reports whether a reason offers to widen the ticket with paths that it lacks. Unnamed is the answer if it names none.
func stillAsks(t *ledger.Ticket, why ledger.Reason, unnamed bool) bool {
	return slices.ContainsFunc(why.Next(), func(a ledger.Action) bool {
		return a.Kind == ledger.ActionWiden && (a.Paths == "" && unnamed || len(lacking(t, a.PathList())) > 0)
	})
}

// requestPaths deals with a worker that stopped to ask for paths, which may be unnamed.
func (c *core) requestPaths(t *ledger.Ticket, why ledger.Reason, paths []string) {
	if len(paths) > 0 && uncountedEndings(t, ledger.Blocked, ledger.NeedsContext) < maxRequests && c.mayTake(t, paths) {
		// They are taken once they have changed: only then is it known that they are plain files, and not folders.
		c.Add(&ledger.TicketTold{Ticket: t.ID, Via: "foreman", Text: "Go ahead and change " + strings.Join(paths, ", ") + ". Such files join the write set when you finish."})
		c.requeue(t, why)
		return
	}
	why = c.offerWiden(t, why, paths)
	c.end(t, why, false)
	c.park(t, why)
}

// mentionsScope reports whether an agent's own words speak of the write set.
func mentionsScope(words string) bool {
	return strings.Contains(strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(words)), "write set")
}

// offerWiden gives a reason the two answers to a need for paths.
func (c *core) offerWiden(t *ledger.Ticket, why ledger.Reason, paths []string) ledger.Reason {
	const most = 10
	widen := ledger.Action{Kind: ledger.ActionWiden, Target: t.ID}
	if len(paths) <= most && !slices.ContainsFunc(paths, func(p string) bool { return !isLiteral(p) }) {
		widen.Paths = tickets.WriteSet(paths).String()
	}
	if holder, _ := heldPaths(c.Run).holder(t, paths); holder != nil {
		widen.First = "wait until " + holder.ID + " is integrated"
	}
	return advise(why, widen, ledger.Action{Kind: ledger.ActionTell, Target: t.ID, Goal: "say what to do instead"})
}

// mayTake reports whether the ticket may add all the paths to its write set without the user.
func (c *core) mayTake(t *ledger.Ticket, paths []string) bool {
	terms := c.Run.Terms
	if !terms.WidensItself(t) || len(t.Taken)+len(paths) > maxTaken {
		return false
	}
	commands := slices.Concat(terms.Config.Gates, terms.Config.FinalGates, terms.Config.Setup)
	for _, other := range c.Run.Tickets {
		commands = append(commands, other.Gates...)
	}
	for _, g := range terms.Config.Regenerate {
		commands = append(commands, g.Command)
	}
	for _, a := range terms.Config.Agents {
		commands = append(commands, a.Command...)
	}
	said := []string{t.Goal}
	for _, m := range t.Messages {
		if m.FromUser() {
			said = append(said, m.Text)
		}
	}
	if slices.ContainsFunc(paths, func(p string) bool { return !isLiteral(p) || verify.Guarded(p, commands) || t.Forbids(p, said...) }) {
		return false
	}
	holder, _ := heldPaths(c.Run).holder(t, paths)
	return holder == nil
}

func (c *core) take(t *ledger.Ticket, paths tickets.WriteSet) {
	c.Add(&ledger.TicketWidened{Ticket: t.ID, Paths: paths, Auto: true})
	c.note(t.ID + " took " + list(paths) + " into its write set")
}

// isLiteral reports whether a name that an agent chose stands for itself alone in a write set.
func isLiteral(path string) bool {
	read, err := tickets.ParseWriteSet(tickets.WriteSet{path}.String())
	return err == nil && len(read) == 1 && read[0] == path && !strings.Contains(path, "*")
}
