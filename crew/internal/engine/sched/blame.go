package sched

import (
	"cmp"
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Excused reports whether a red result is only shown to the verifier: the user has allowed what is red on the
// baseline, and nothing else failed. Where the baseline's tests were not counted, that covers the whole gate.
func Excused(r *ledger.Run, g ledger.Gate, own []string) bool {
	base, _ := r.RedAtBaseline(g.Command)
	return Advisory(r, g.Command, own) && failsAlike(g, base)
}

// failsAlike reports whether g shows no failure that the red result base lacks.
func failsAlike(g, base ledger.Gate) bool {
	switch {
	case base.Tests == nil || !base.Tests.NamesAll():
		return true
	case base.Tests.Partial == "" && (g.Tests == nil || g.Tests.Partial != ""):
		return false // something failed that is no test, or kept tests from running
	}
	return len(newFailures(g, base)) == 0
}

// newFailures returns the tests that fail in g, and neither failed in base nor were kept from running there by a broken suite.
func newFailures(g, base ledger.Gate) []ledger.Test {
	return slices.DeleteFunc(g.Tests.Failing(), func(t ledger.Test) bool {
		return base.Tests != nil && (slices.Contains(base.Tests.Failures, t) || slices.Contains(base.Tests.Failures, ledger.Test{Suite: t.Suite}))
	})
}

// unexcused returns the failing tests that make a gate bind.
func unexcused(r *ledger.Run, g ledger.Gate, own []string) []ledger.Test {
	if base, _ := r.RedAtBaseline(g.Command); Advisory(r, g.Command, own) {
		return newFailures(g, base)
	}
	return g.Tests.Failing()
}

// whatIsRed words the results that stop the work, with the failing tests first. It is empty if there are none.
func whatIsRed(r *ledger.Run, gates []ledger.Gate, own []string) string {
	var red, failing []string
	for _, g := range gates {
		if g.Green() || Excused(r, g, own) {
			continue
		}
		red = append(red, "`"+g.Command+"`")
		for _, t := range unexcused(r, g, own) {
			failing = append(failing, text.Clip(cmp.Or(t.Name, t.Suite), 80))
		}
	}
	var said string
	switch failing = union(failing); {
	case len(red) == 0:
		return ""
	case len(failing) == 1:
		said = failing[0] + " fails, so "
	case len(failing) > 1:
		said = text.List(failing, 3) + " fail, so "
	}
	if len(red) == 1 {
		return said + "the gate " + red[0] + " is red"
	}
	return said + "the gates " + list(red) + " are red"
}

// whyRed is the reason that a ticket's own gates, or its integration's, are held against it.
func whyRed(r *ledger.Run, j *ledger.Job) ledger.Reason {
	if j.Kind == ledger.JobIntegrate {
		return Obstacle(r, j)
	}
	return ledger.Reason{Code: ledger.GateRed, Text: whatIsRed(r, j.Result.Gates, bindingGates(r, j))}
}

// failGates deals with a job whose gates are red. A second failure would buy a dearer model, or end the
// ticket, so before that the project's gates run once more without the change. The machine may have broken them.
func (c *core) failGates(t *ledger.Ticket, j *ledger.Job) {
	spec := &ledger.JobSpec{Kind: ledger.JobGates, Commit: cmp.Or(j.Base, c.Run.Tip)}
	for _, g := range j.Result.Gates {
		if binds(c.Run, j, g) && !slices.Contains(t.Gates, g.Command) {
			spec.Gates = append(spec.Gates, g.Command)
		}
	}
	if failures(t) == 0 || t.Loop != nil || len(spec.Gates) == 0 {
		c.fail(t, whyRed(c.Run, j))
		return
	}
	c.queue(t, ledger.StageBase, spec)
	if t.State != ledger.Verifying {
		c.move(t, ledger.Verifying, ledger.Reason{})
	}
}

// afterBase blames the worker for its red gates, unless they fail in the same way without its change.
func (c *core) afterBase(t *ledger.Ticket, base *ledger.Job) {
	if base.Result == nil {
		return
	}
	a := t.Last()
	switch red, alike := judgedBefore(a, base), redOnBase(c.Run, a, base); {
	case base.Result.Fault != "":
		c.park(t, introduce("the gates could not run without its change: ", needsUser(t, a.Seat, base.Result)))
	case len(alike) > 0:
		c.park(t, ledger.NewReason(ledger.BaselineRed, whatIsRed(c.Run, alike, nil)+" even without its change, so no worker can help",
			ledger.Action{Kind: ledger.ActionShow, Target: t.ID}, ledger.Action{Kind: ledger.ActionRetry, Target: t.ID, First: "mend the cause"}))
	case whyRed(c.Run, red).Text == "": // the user has allowed it meanwhile
		c.restartChecks(t, a.Accepted, false)
	default:
		c.fail(t, whyRed(c.Run, red))
	}
}

// judgedBefore returns the job whose red gates led to a run on the base.
func judgedBefore(a *ledger.Attempt, base *ledger.Job) *ledger.Job {
	before := a.Jobs[:slices.IndexFunc(a.Jobs, func(j *ledger.Job) bool { return j.Name == base.Name })]
	for _, j := range slices.Backward(before) {
		if decides(j) {
			return j
		}
	}
	return nil
}

// redOnBase returns the results of a run on the base that explain why the same gates are red with the change.
func redOnBase(r *ledger.Run, a *ledger.Attempt, base *ledger.Job) []ledger.Gate {
	changed := judgedBefore(a, base).Result.Gates
	return slices.DeleteFunc(slices.Clone(base.Result.Gates), func(b ledger.Gate) bool {
		return !binds(r, base, b) || !slices.ContainsFunc(changed, func(g ledger.Gate) bool { return g.Command == b.Command && failsAlike(g, b) })
	})
}

func wasRedOnBase(r *ledger.Run, command string) bool {
	return slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool {
		return j.Stage == ledger.StageBase && j.Result != nil &&
			slices.ContainsFunc(j.Result.Gates, func(g ledger.Gate) bool { return g.Command == command && binds(r, j, g) })
	})
}

// Blameless reports whether an attempt that was sent back for red gates turned out not to be the cause:
// the very same tree passed them later, they were found flaky too late to get their extra runs,
// or the next attempt found them red without any change.
func Blameless(r *ledger.Run, t *ledger.Ticket, a *ledger.Attempt) bool {
	if a.End == nil || a.End.Code != ledger.GateRed {
		return false
	}
	if next := t.Attempt(a.N + 1); next != nil && slices.ContainsFunc(next.Jobs, func(j *ledger.Job) bool {
		return j.Stage == ledger.StageBase && j.Result != nil && len(redOnBase(r, next, j)) > 0
	}) {
		return true
	}
	return !slices.ContainsFunc(a.Checks(), func(j *ledger.Job) bool {
		return decides(j) && j.Result != nil && len(j.Picks) <= 1 && slices.ContainsFunc(j.Result.Gates, func(g ledger.Gate) bool {
			latest, known := r.Gated(j.Result.Tree, g.Command)
			unproved := len(gatedTries(j)) <= r.Terms.Config.Reruns()+1 && knownFlaky(r, j, g)
			return !g.Green() && !unproved && (!known || binds(r, j, latest))
		})
	})
}
