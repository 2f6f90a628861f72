package perform

import (
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/tickets/config"
)

// beforehand holds the pictures that are being taken, by checkout.
var beforehand singleflight.Group

// pictureCheckout begins to picture the user's checkout, which in a large one takes as long as
// preparing the worktree and so runs beside it. The function that it returns waits for the end.
func (t *try) pictureCheckout() (wait func()) {
	if who, _ := t.terms.Agent(t.Last().Seat.Agent); !t.Call.Write && agent.CapabilitiesOf(who).Confinable {
		return func() {}
	}
	t.before = sync.OnceValues(func() (git.Fingerprint, error) {
		return remember(t.steps, "checkout", func() (git.Fingerprint, error) {
			// Tries that start together share one picture. The one afterwards cannot be shared: it must begin after the agent's end.
			shared, err, _ := beforehand.Do(t.run.Checkout, func() (any, error) { return t.picture() })
			return shared.(git.Fingerprint), err
		})
	})
	wait = func() { _, _ = t.before() }
	go wait()
	return wait
}

func (t *try) picture() (git.Fingerprint, error) { return t.Repo.In(t.run.Checkout).Fingerprint(t.ctx) }

// watchCheckout waits for that picture, and returns the function that
// reports what has changed since. Nobody can tell the agent's hand from the
// user's, so a sandboxed agent is suspected only of paths in its write set. It is
// a warning, and a checkout that cannot be read gives none.
func (t *try) watchCheckout() (report func()) {
	if t.before == nil {
		return func() {}
	}
	who, _ := t.terms.Agent(t.Last().Seat.Agent)
	before, err := t.before()
	return func() {
		after, afterErr := t.picture()
		now, readErr := t.journal.Read()
		if err != nil || afterErr != nil || readErr != nil || now.Landing != nil || now.Landed != t.run.Landed {
			return
		}
		touched := after.Since(before)
		if who.Sandbox && t.config.Shell == config.Confined {
			touched = slices.DeleteFunc(touched, func(p string) bool { return t.Ticket == "" || !t.ticket().WriteSet.Covers(p) })
		}
		t.res.Touched = listed(touched)
	}
}
