// Package crew decides what happens next. It is the one way in for the commands,
// the dashboard and the MCP server: each request is checked against a run's
// journal and recorded there, and a scheduler in a process of its own acts on it.
package crew

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
)

// The two ways in which a request is turned down, for errors.Is. Any other error is a failure of foreman or a tool.
var (
	ErrInput   = refuse.ErrInput // it makes no sense, or lacks an approval
	ErrRefused = refuse.ErrGuard // it would break a promise
)

// Crew is a client of one repository. It is safe for concurrent use.
type Crew struct {
	site      *site.Site
	run       string        // empty for the current branch's run
	confirmed *confirmation // see AsShown
}

// Open finds the repository around dir. With a run id, requests mean that run
// rather than the current branch's. It changes nothing.
func Open(ctx context.Context, dir, run string) (*Crew, error) {
	s, err := site.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepo) || errors.Is(err, os.ErrNotExist) {
		return nil, refuse.AsInput(err)
	} else if err != nil {
		return nil, err
	}
	c := &Crew{site: s, run: run}
	if run != "" {
		_, err = c.latest()
	}
	return c, err
}

// On returns a client whose requests mean another run.
func (c *Crew) On(run string) *Crew { return &Crew{site: c.site, run: run} }

// Root returns the top of the checkout.
func (c *Crew) Root() string { return c.site.Repo.Root }

// Desk returns the folder, in foreman's own state, where the dashboard keeps drafts and its place. It may not exist yet.
func (c *Crew) Desk() string { return filepath.Join(c.site.Store.Dir(), "dashboard") }

// Runs returns the repository's runs, oldest first.
func (c *Crew) Runs() ([]*ledger.Run, error) {
	entries, err := c.site.Store.Runs()
	runs := make([]*ledger.Run, 0, len(entries))
	for _, e := range entries {
		run, readErr := c.site.Store.Journal(e.ID).Read()
		if readErr == nil {
			runs = append(runs, run)
		}
		err = errors.Join(err, readErr)
	}
	return runs, err
}

// latest returns the journal that requests mean, open or not, or nil if there is none.
func (c *Crew) latest() (*ledger.Journal, error) {
	if c.run == "" && c.site.Repo.Current != "" {
		return c.site.Store.Latest(c.site.Repo.Current)
	}
	entries, err := c.site.Store.Runs()
	if err != nil {
		return nil, err
	}
	if c.run == "" { // a detached HEAD has no run of its own, but one live run leaves no doubt
		if entries = slices.DeleteFunc(entries, func(e ledger.RunEntry) bool { return e.Retired }); len(entries) != 1 {
			return nil, nil
		}
		return c.site.Store.Journal(entries[0].ID), nil
	}
	var ids []string
	for _, e := range entries {
		if e.ID == c.run {
			return c.site.Store.Journal(e.ID), nil
		}
		ids = append(ids, e.ID)
	}
	return nil, refuse.Input("there is no run %q; the latest are [%s]", c.run, strings.Join(ids[max(len(ids)-5, 0):], ", "))
}

// current returns the run that requests mean, or refuses if there is none.
func (c *Crew) current() (*ledger.Journal, *ledger.Run, error) {
	j, err := c.latest()
	if err != nil {
		return nil, nil, err
	}
	if j == nil {
		return nil, nil, refuse.Input("this branch has no run yet; %s", cmp.Or(c.elsewhere(), "start one with foreman do, plan or run"))
	}
	run, err := j.Read()
	return j, run, err
}

// elsewhere points to the latest open run, for a user who has switched away from its branch.
func (c *Crew) elsewhere() string {
	entries, _ := c.site.Store.Runs()
	for _, e := range slices.Backward(entries) {
		if e.Retired {
			continue
		}
		if run, err := c.site.Store.Journal(e.ID).Read(); err == nil && run.Open() {
			return fmt.Sprintf("run %s is open on %s: switch to that branch, or give --run %[1]s", e.ID, e.Target)
		}
	}
	return ""
}

// opened returns the open run that requests mean. If there is none it begins one,
// into which the last one's proposed tickets carry over.
func (c *Crew) opened(ctx context.Context) (*ledger.Journal, error) {
	target := c.site.Repo.Current
	if c.run != "" {
		j, run, err := c.current()
		if err == nil && !run.Open() {
			err = refuse.Input("run %s is closed", run.ID)
		}
		return j, err
	}
	if target == "" {
		return nil, refuse.AsInput(git.ErrDetached)
	}
	return c.site.Store.OpenRun(target, func(last *ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		head, err := c.site.Repo.Resolve(ctx, site.BranchRef(target))
		if errors.Is(err, git.ErrNoCommit) {
			err = refuse.Input("%s has no commits yet, and workers start from one; make a first commit", target)
		}
		if err != nil {
			return nil, nil, err
		}
		c.dropStillborn(ctx, head)
		id := newRunID()
		branch, err := c.site.Repo.NewBranch(ctx, id, head)
		return &ledger.RunOpened{ID: id, Target: target, Baseline: head, Branch: branch, Checkout: c.Root()}, sched.CarryOver(last), err
	})
}

// dropStillborn deletes the branches that a kill left before their runs were recorded. They hold nothing that head lacks.
func (c *Crew) dropStillborn(ctx context.Context, head string) {
	unused, _ := c.site.Repo.UnusedBranches(ctx, head, func(name string) bool {
		_, err := os.Stat(c.site.Store.Journal(name[:min(len(name), len(newRunID()))]).Dir())
		return errors.Is(err, os.ErrNotExist)
	})
	for _, ref := range unused {
		_ = c.site.Repo.DropRef(ctx, ref) // litter is no reason not to open a run
	}
}

func newRunID() string {
	return time.Now().Format("20060102-1504-") + strings.ToLower(rand.Text()[:4])
}

// maxBusy bounds how often a request waits for the run branch to finish moving.
const maxBusy = 100

// request records a change, waiting out any move of the run branch that is in
// its way, and sees to it that the change is acted on.
func (c *Crew) request(ctx context.Context, j *ledger.Journal, change func(*ledger.Tx) error) error {
	if err := c.mayRequest(); err != nil {
		return err
	}
	for range maxBusy {
		var seq int
		err := j.Update(func(tx *ledger.Tx) error {
			if err := c.confirmed.check(tx.Run); err != nil {
				return err
			}
			seq = tx.Run.Seq
			return change(tx)
		})
		if err == nil {
			c.confirmed.accept()
			return c.announce(ctx, j)
		}
		if !errors.Is(err, refuse.ErrBusy) {
			return err
		}
		if err := c.awaitChange(ctx, j, seq); err != nil {
			return err
		}
	}
	return refuse.ErrBusy
}

func (c *Crew) awaitChange(ctx context.Context, j *ledger.Journal, seq int) error {
	if err := c.site.SettleLanding(ctx, j); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, refuse.ErrBusy)
	defer cancel()
	_, err := c.site.Follow(ctx, j, func(r *ledger.Run) (bool, error) { return r.Seq > seq, nil })
	return err
}

// announce starts the scheduler if the run now has work, and renders its page.
func (c *Crew) announce(ctx context.Context, j *ledger.Journal) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	if active, err := c.site.Active(run); err != nil {
		return err
	} else if active {
		// The request is recorded, so an interrupt comes too late for it, and is for the caller's next step.
		if err := c.site.Wake(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return c.syncPage(j)
}

// syncPage leaves out the page's own troubles, which every View reports.
func (c *Crew) syncPage(j *ledger.Journal) error {
	err := pagesync.Sync(c.site.Store, j)
	if _, warning := errors.AsType[*pagesync.Warning](err); warning {
		return nil
	}
	return err
}

// mayRequest refuses the agents and commands that foreman itself runs. It stops
// an honest mistake; what stops a hostile agent is its sandbox.
func (c *Crew) mayRequest() error {
	_, err := os.Stat(filepath.Join(filepath.Dir(c.Root()), git.PoolMark))
	if c.site.Env.Get("FOREMAN_ROLE") != "" || c.site.Env.Get("FOREMAN_STEP") != "" || err == nil {
		return refuse.Input("an agent or command that foreman runs, or anything in one of its worktrees, " +
			"may not start, approve or steer work; do that from your own checkout")
	}
	return nil
}
