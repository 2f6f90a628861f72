package perform

import (
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// fingerprints lets tries that start together share one fingerprint of the user's checkout.
var fingerprints singleflight.Group

// noteCheckout starts to take a fingerprint of the user's checkout, and returns a function that waits for it.
// In a large checkout that takes as long as preparing the workspace, so the two run side by side.
func (t *try) noteCheckout() (wait func()) {
	if who, _ := t.terms.Agent(t.Last().Seat.Agent); who.Contained || !t.Call.Write && agent.CapabilitiesOf(who).Confinable {
		return func() {}
	}
	t.before = sync.OnceValues(func() (git.Fingerprint, error) {
		return remember(t.steps, "checkout", func() (git.Fingerprint, error) {
			// Only this one can be shared. The one afterwards must begin after this try's agent has ended.
			shared, err, _ := fingerprints.Do(t.run.Checkout, func() (any, error) { return t.fingerprint() })
			return shared.(git.Fingerprint), err
		})
	})
	wait = func() { _, _ = t.before() }
	go wait()
	return wait
}

func (t *try) fingerprint() (git.Fingerprint, error) {
	return t.Repo.In(t.run.Checkout).Fingerprint(t.ctx)
}

// watchCheckout waits for that fingerprint, and returns a function that reports what has changed since.
// The user's own edits look the same as an agent's, so a sandboxed agent is suspected only of paths
// in its write set. The report is only a warning, and a checkout that cannot be read gives none.
func (t *try) watchCheckout() (report func()) {
	if t.before == nil {
		return func() {}
	}
	who, _ := t.terms.Agent(t.Last().Seat.Agent)
	before, err := t.before()
	return func() {
		after, afterErr := t.fingerprint()
		now, readErr := t.journal.Read()
		if err != nil || afterErr != nil || readErr != nil || now.Landing != nil || now.Landed != t.run.Landed {
			return
		}
		touched := after.Since(before)
		if who.Sandbox && t.callConfig().Shell == config.Confined {
			touched = slices.DeleteFunc(touched, func(p string) bool { return t.Purpose == ledger.ForWorkflow || !t.ticket().WriteSet.Covers(p) })
		}
		t.res.Touched = listed(touched)
		t.res.MoreTouched = len(touched) - len(t.res.Touched)
	}
}
