package sched

import (
	"cmp"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Refusal says why an action on a ticket is not allowed now, or returns nil if it is. Every
// steering request asks it first. What the user types with an action (a message, paths) is
// checked by the request itself. refuse.ErrBusy means that the request would wait a moment and ask again.
func Refusal(r *ledger.Run, a ledger.Action) error {
	t, err := steerable(r, a.Target)
	if err != nil {
		return err
	}
	switch a.Kind {
	case ledger.ActionRetry:
		return cmp.Or(refuseRunning(t), refuseRetry(t, a.Option))
	case ledger.ActionTell:
		return cmp.Or(refuseRunning(t), refuseCancelled(t))
	case ledger.ActionAccept:
		return cmp.Or(refuseRunning(t), refuseCancelled(t), refuseAccept(t))
	case ledger.ActionTakeover:
		return cmp.Or(refuseRunning(t), refuseScout(t, "and has no files to work on"), refuseStart(r, t))
	case ledger.ActionWiden:
		return cmp.Or(refuseScout(t, "so it has no write set to widen"), refuseLanded(t))
	case ledger.ActionEdit:
		return refuseLanded(t)
	case ledger.ActionCancel:
		return refuseCancel(r, t)
	default:
		return nil
	}
}

// allowed returns the ticket if Refusal has nothing against the action.
func allowed(r *ledger.Run, kind ledger.ActionKind, id string) (*ledger.Ticket, error) {
	return r.Ticket(id), Refusal(r, ledger.Action{Kind: kind, Target: id})
}

// Find returns a run's ticket, or a refusal.
func Find(r *ledger.Run, id string) (*ledger.Ticket, error) {
	if t := r.Ticket(id); t != nil {
		return t, nil
	}
	return nil, refuse.Input("run %s has no ticket %q; foreman status lists them", r.ID, id)
}

// steerable returns a ticket that a request may change now.
func steerable(r *ledger.Run, id string) (*ledger.Ticket, error) {
	t, err := Find(r, id)
	switch {
	case err != nil:
		return nil, err
	case !r.Open():
		return nil, stillOpen(r)
	case t.Reverting:
		return nil, refuse.Guard("%s is cancelled, and its revert is going through the gates", t.ID)
	case !slices.ContainsFunc(OpenJobs(t), advancing):
		return t, nil
	case r.Hold != nil && !slices.ContainsFunc(OpenJobs(t), (*ledger.Job).Running):
		return nil, refuse.WithNext(refuse.ErrGuard, t.ID+" is half integrated, and "+r.Hold.Cause(), r.Hold.Next()...)
	}
	return nil, refuse.ErrBusy
}

func stillOpen(r *ledger.Run) error {
	if r.Open() {
		return nil
	}
	return refuse.Input("run %s is closed; add a ticket to open a new one", r.ID)
}

// refuseRunning applies to every action that would have the ticket run.
func refuseRunning(t *ledger.Ticket) error {
	switch {
	case t.State == ledger.Proposed:
		return refuse.WithNext(refuse.ErrInput, t.ID+" is not approved", ledger.Action{Kind: ledger.ActionApprove, Target: t.ID})
	case t.Resolving() && t.State == ledger.Cancelled: // the conflict may be another by now
		return refuse.WithNext(refuse.ErrInput, t.ID+" is cancelled", ledger.Action{Kind: ledger.ActionSync, Goal: "get a new ticket for the conflict"})
	case t.Apart != nil && (t.State == ledger.Cancelled || t.State == ledger.Reported):
		return refuse.Input("%s has ended, and its pull request has gone on; comment there in a review, or give foreman pr --follow again", t.ID)
	case t.Reason.Code == ledger.Unapproved:
		return refuse.Input("%s was cancelled before it was approved; add it again", t.ID)
	}
	return refuseLanded(t)
}

func refuseLanded(t *ledger.Ticket) error {
	if t.State == ledger.Landed {
		return refuse.Input("%s has landed; add a new ticket", t.ID)
	}
	return nil
}

func refuseCancelled(t *ledger.Ticket) error {
	if t.State == ledger.Cancelled {
		return refuse.WithNext(refuse.ErrInput, t.ID+" is cancelled", ledger.Action{Kind: ledger.ActionRetry, Target: t.ID, Goal: "bring it back"})
	}
	return nil
}

func refuseScout(t *ledger.Ticket, lack string) error {
	if t.Kind == tickets.Scout {
		return refuse.Input("%s is a scout, %s", t.ID, lack)
	}
	return nil
}

func refuseRetry(t *ledger.Ticket, option ledger.ActionOption) error {
	up := option == ledger.RetryUp || option == retryUpAndGates
	gates := option == ledger.RetryGates || option == retryUpAndGates
	switch _, canRise := nextClass(t); {
	case t.State.Delivered():
		return refuse.WithNext(refuse.ErrInput, t.ID+" is "+string(t.State), ledger.Action{Kind: ledger.ActionTell, Target: t.ID, Goal: "change it"})
	case t.State.Moving() && t.State != ledger.Pending && !up:
		return refuse.Input("%s is %s, and has not stopped; tell it something, or cancel it first", t.ID, t.State)
	case up && !canRise:
		return refuseHigher(t)
	case gates && (t.Last() == nil || len(t.Last().ResultOf(ledger.StageGates).Gates) == 0):
		return refuse.Input("the last attempt at %s did not reach its gates", t.ID)
	case gates && len(unmerged(t)) == 0:
		return refuse.Input("the last attempt at %s is on the run branch already", t.ID)
	}
	return nil
}

func refuseHigher(t *ledger.Ticket) error {
	if t.Seat.IsZero() {
		return refuse.Input("%s has no class above it: it is in the frontier class, which is the highest", t.ID)
	}
	return refuse.WithNext(refuse.ErrInput, t.ID+" has no class above it: it is pinned to a seat",
		ledger.Action{Kind: ledger.ActionEdit, Target: t.ID, Goal: "change that"})
}

func refuseAccept(t *ledger.Ticket) error {
	switch a := t.Last(); {
	case t.State.Delivered() || t.State == ledger.Verified:
		return refuse.Input("%s is %s already", t.ID, t.State)
	case t.State == ledger.Dispatched:
		return refuse.WithNext(refuse.ErrGuard, "a worker is still on "+t.ID, ledger.Action{Kind: ledger.ActionPause, Goal: "wait for it, or stop it"})
	case len(unmerged(t)) == 0 || len(a.Outcome().Changes) == 0:
		return refuse.Guard("the last attempt at %s left no change to accept", t.ID)
	case a.End != nil && slices.Contains([]ledger.Code{ledger.OutOfScope, ledger.GateRed, ledger.HookRejected, ledger.Conflict, ledger.SetupFailed}, a.End.Code):
		return refuse.Guard("accept waives only the verdict, never scope or gates, and %s stopped because %s", t.ID, a.End.Text)
	}
	return nil
}

// refuseStart says why the user cannot begin work on a ticket by hand. A pause does not stop that; any other hold does.
func refuseStart(r *ledger.Run, t *ledger.Ticket) error {
	switch {
	case r.Terms == nil:
		return refuse.WithNext(refuse.ErrInput, "the config is not approved", ledger.Action{Kind: ledger.ActionApprove})
	case r.Hold != nil && r.Hold.Code != ledger.Paused:
		return refuse.WithNext(refuse.ErrGuard, t.ID+" cannot start yet: "+r.Hold.Cause(), r.Hold.Next()...)
	}
	if why := cmp.Or(prerequisite(r, t), heldPaths(r).clash(t, t.WriteSet)); why.Code != "" {
		return refuse.WithNext(refuse.ErrGuard, t.ID+" cannot start yet: "+why.Cause(), why.Next()...)
	}
	return nil
}

func refuseCancel(r *ledger.Run, t *ledger.Ticket) error {
	switch {
	case t.State == ledger.Cancelled && t.Proposal == nil:
		return refuseCancelled(t)
	case t.State == ledger.Landed:
		return refuse.Guard("%s has landed; take the last landing back with foreman undo, or revert its commit on your branch", t.ID)
	case r.Landing != nil:
		return refuse.ErrBusy
	}
	for _, d := range builtOn(r, t) {
		if len(d.Commits) > 0 {
			return refuse.Guard("%s comes after %s and is integrated; cancel %s first", d.ID, t.ID, d.ID)
		}
		if _, err := steerable(r, d.ID); err != nil {
			return err
		}
	}
	return nil
}

// builtOn returns the tickets that come after t and have begun on, or been integrated over, its landable commits.
func builtOn(r *ledger.Run, t *ledger.Ticket) (dependents []*ledger.Ticket) {
	if len(t.Commits) == 0 {
		return nil
	}
	for _, d := range r.Tickets {
		begun := len(d.Commits) > 0 || d.State.Moving() && d.State != ledger.Pending
		if begun && slices.ContainsFunc(d.After, func(id string) bool { return strings.EqualFold(id, t.ID) }) {
			dependents = append(dependents, d)
		}
	}
	return dependents
}
