package crew

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/ledger/page"
)

// View is a run at one moment, with what follows from it. It never changes.
type View struct {
	Run    *ledger.Run // nil before the branch's first run
	Repo   *ledger.Repo
	Branch string // the one checked out; empty if HEAD is detached

	Elsewhere string   // with no run here, a line that points to one which is open on another branch
	Beside    []string // the other open runs on this run's target, which an undo can leave

	Active    bool          // something runs, or will without the user, given a scheduler
	Scheduler int           // its pid, or zero
	Blocker   ledger.Reason // why no ticket may start, if that is so

	Overview overview.Overview // where each ticket and workflow stands, and what it needs

	Page     string     // the text of ledger.md
	External []page.Row // its task rows outside foreman's markers
	Warning  string     // what is wrong with that file

	waits map[string]ledger.Reason
}

// Why says why a ticket or a workflow waits or has stopped. It is empty for one that runs or is done.
func (v *View) Why(id string) ledger.Reason {
	if why, ok := v.waits[id]; ok {
		return why
	}
	return v.waits[sched.FlowKey(id)]
}

// Advisory reports whether a ticket's gate was red at baseline and is allowed to be.
func (v *View) Advisory(t *ledger.Ticket, command string) bool {
	return sched.Advisory(v.Run, command, t.Gates)
}

// Excused reports whether a gate's result is red only in the ways that the user has allowed: see Advisory.
// Where tests are counted, any test that was not red at baseline still binds.
func (v *View) Excused(t *ledger.Ticket, g ledger.Gate) bool { return sched.Excused(v.Run, g, t.Gates) }

// View reads the run. It starts no process and changes nothing.
func (c *Crew) View() (*View, error) {
	j, err := c.latest()
	if err != nil {
		return nil, err
	}
	world, err := c.site.World()
	if err != nil {
		return nil, err
	}
	v := &View{Repo: world.Repo, Branch: c.site.Repo.Current, Scheduler: c.site.Scheduler()}
	checkout := c.Root()
	if j != nil {
		if v.Run, err = j.Read(); err != nil {
			return nil, err
		}
		now := time.Now()
		v.waits, v.Active, checkout = sched.Waits(v.Run, world, now), sched.Busy(v.Run, world, now), v.Run.Checkout
		v.Overview = overview.Of(v.Run, v.Active, v.Why)
		v.Beside = c.client.Beside(v.Run)
		if v.Run.Open() {
			v.Blocker = sched.Blocker(v.Run)
		}
	} else {
		v.Elsewhere = c.elsewhere()
	}
	if v.Page, v.External, err = pagesync.Read(checkout); err != nil {
		v.Warning = err.Error()
	}
	return v, nil
}

// Sync picks up what happened while no foreman was looking: edits to ledger.md,
// a landing that was cut short, a run branch that has strayed, and a target that has moved.
// Every command calls it first.
func (c *Crew) Sync(ctx context.Context) error {
	j, err := c.latest()
	if err != nil || j == nil {
		return err
	}
	before, err := j.Read()
	if err != nil {
		return err
	}
	c.site.Register(ctx, before) // its repository may have moved, or an earlier release may have opened it
	settle := c.site.Reconcile
	if c.site.Scheduler() != 0 { // it looks at the branch before each use
		settle = c.site.SettleLanding
	}
	err = settle(ctx, j)
	for _, id := range c.client.Beside(before) {
		err = errors.Join(err, c.site.SettleLanding(ctx, c.site.Store.Journal(id)))
	}
	c.seeTarget(ctx)
	if err := errors.Join(err, c.syncPage(j)); err != nil {
		return err
	}
	after, err := j.Read()
	if err != nil || after.Seq == before.Seq || c.mayRequest() != nil {
		return err
	}
	return c.announce(ctx, j) // a RETRY on the page is steering, whichever command finds it
}

// Watch signals, until ctx ends, whenever a View may differ from the last, or another branch is checked out. Signals coalesce.
func (c *Crew) Watch(ctx context.Context) (<-chan struct{}, error) {
	checkout := c.Root()
	if _, run, err := c.current(); err == nil {
		checkout = run.Checkout
	}
	return c.site.Store.Watch(ctx, pagesync.Path(checkout), c.site.LifeLock(), c.site.Repo.HeadFile())
}

// Follow shows each new View to until, keeping a scheduler alive, and returns the first for which that says true.
func (c *Crew) Follow(ctx context.Context, until func(*View) bool) (v *View, err error) {
	j, run, err := c.current()
	if err != nil {
		return nil, err
	}
	pinned := c.On(run.ID)
	_, err = c.site.Follow(ctx, j, func(*ledger.Run) (_ bool, err error) {
		v, err = pinned.View()
		return err == nil && until(v), err
	})
	return v, err
}

// Attend syncs, then keeps a scheduler alive until ctx ends, as a dashboard does, so that
// edits to ledger.md take effect at once. While there is no open run it starts none.
func (c *Crew) Attend(ctx context.Context) error {
	if err := c.Sync(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	changed, err := c.Watch(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { c.watchTarget(ctx) })
	defer func() { cancel(); watching.Wait() }()
	var viewing *lock.Lock
	defer func() { viewing.Release() }()
	for ctx.Err() == nil {
		j, run, err := c.current()
		if err != nil || !run.Open() || c.mayRequest() != nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		if viewing == nil {
			viewing, err = lock.Share(ctx, c.site.ViewerLock())
		}
		if err == nil {
			err = c.site.Wake(ctx)
		}
		if err == nil {
			err = c.site.Tend(ctx, j)
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
		select { // the scheduler died with nothing to do; the next change is soon enough for another
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}
