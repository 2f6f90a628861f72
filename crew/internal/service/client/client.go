// Package client finds the run that a request means, and records requests in its journal.
// The services and the workflows make all their changes through it.
package client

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

// Client makes requests in one repository. It is safe for concurrent use.
type Client struct {
	Site  *site.Site
	RunID string // empty for the current branch's run

	Confirmed Confirmation // nil unless the next request is bound to what the user saw
}

// Confirmation is what the user said yes to.
type Confirmation interface {
	Check(*ledger.Run) error // refuses if the run is no longer as it was shown
	Accept()                 // the request is recorded, so later changes may be its own
}

// Open finds the repository around dir, and checks that the run exists if one is named. It changes nothing.
func Open(ctx context.Context, dir, run string) (*Client, error) {
	s, err := site.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepo) || errors.Is(err, os.ErrNotExist) {
		return nil, refuse.AsInput(err)
	} else if err != nil {
		return nil, err
	}
	c := &Client{Site: s, RunID: run}
	if run != "" {
		_, err = c.Latest()
	}
	return c, err
}

// On returns a client whose requests mean another run.
func (c *Client) On(run string) *Client { return &Client{Site: c.Site, RunID: run} }

// Root returns the top of the checkout.
func (c *Client) Root() string { return c.Site.Repo.Root }

// Runs returns the repository's runs, oldest first.
func (c *Client) Runs() ([]*ledger.Run, error) {
	entries, err := c.Site.Store.Runs()
	runs := make([]*ledger.Run, 0, len(entries))
	for _, e := range entries {
		run, readErr := c.Site.Store.Journal(e.ID).Read()
		if readErr == nil {
			runs = append(runs, run)
		}
		err = errors.Join(err, readErr)
	}
	return runs, err
}

// Latest returns the journal that requests mean, open or not, or nil if there is none.
func (c *Client) Latest() (*ledger.Journal, error) {
	if c.RunID == "" && c.Site.Repo.Current != "" {
		return c.Site.Store.Latest(c.Site.Repo.Current)
	}
	entries, err := c.Site.Store.Runs()
	if err != nil {
		return nil, err
	}
	if c.RunID == "" { // a detached HEAD has no run of its own, but one live run leaves no doubt
		if entries = slices.DeleteFunc(entries, func(e ledger.RunEntry) bool { return e.Retired }); len(entries) != 1 {
			return nil, nil
		}
		return c.Site.Store.Journal(entries[0].ID), nil
	}
	var ids []string
	for _, e := range entries {
		if e.ID == c.RunID {
			return c.Site.Store.Journal(e.ID), nil
		}
		ids = append(ids, e.ID)
	}
	return nil, refuse.Input("there is no run %q; the latest are [%s]", c.RunID, strings.Join(ids[max(len(ids)-5, 0):], ", "))
}

// Current returns the run that requests mean, or refuses if there is none.
func (c *Client) Current() (*ledger.Journal, *ledger.Run, error) {
	j, err := c.Latest()
	if err != nil {
		return nil, nil, err
	}
	if j == nil {
		return nil, nil, refuse.Input("this branch has no run yet; %s", cmp.Or(c.Elsewhere(), "start one with foreman do, plan or run"))
	}
	run, err := j.Read()
	return j, run, err
}

// Elsewhere points to the latest open run, for a user who has switched away from its branch.
func (c *Client) Elsewhere() string {
	entries, _ := c.Site.Store.Runs()
	for _, e := range slices.Backward(entries) {
		if e.Retired {
			continue
		}
		if run, err := c.Site.Store.Journal(e.ID).Read(); err == nil && run.Open() {
			return fmt.Sprintf("run %s is open on %s: switch to that branch, or give --run %[1]s", e.ID, e.Target)
		}
	}
	return ""
}

// Beside returns the other open runs on a run's target. There are some only after an undo.
func (c *Client) Beside(run *ledger.Run) (ids []string) {
	entries, _ := c.Site.Store.Runs()
	for _, e := range entries {
		if e.Retired || e.Target != run.Target || e.ID == run.ID {
			continue
		}
		if other, err := c.Site.Store.Journal(e.ID).Read(); err == nil && other.Open() {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// Opened returns the open run that requests mean. If there is none it begins one,
// into which the last one's proposed tickets carry over.
func (c *Client) Opened(ctx context.Context) (*ledger.Journal, error) {
	target := c.Site.Repo.Current
	if c.RunID != "" {
		j, run, err := c.Current()
		if err == nil && !run.Open() {
			err = refuse.Input("run %s is closed", run.ID)
		}
		return j, err
	}
	if target == "" {
		return nil, refuse.AsInput(git.ErrDetached)
	}
	return c.Site.Store.OpenRun(target, func(last *ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		head, err := c.Site.Repo.Resolve(ctx, site.BranchRef(target))
		if errors.Is(err, git.ErrNoCommit) {
			err = refuse.Input("%s has no commits yet, and workers start from one; make a first commit", target)
		}
		if err != nil {
			return nil, nil, err
		}
		if err := c.Site.NoteHome(); err != nil {
			return nil, nil, err
		}
		c.dropOrphanedBranches(ctx, head)
		id := NewRunID()
		branch, err := c.Site.Repo.NewBranch(ctx, id, head)
		return &ledger.RunOpened{ID: id, Target: target, Baseline: head, Branch: branch, Checkout: c.Root()}, sched.CarryOver(last), err
	})
}

// dropOrphanedBranches deletes run branches whose process was killed before it recorded their runs.
// They hold no commit that head lacks.
func (c *Client) dropOrphanedBranches(ctx context.Context, head string) {
	unused, _ := c.Site.Repo.UnusedBranches(ctx, head, func(name string) bool {
		_, err := os.Stat(c.Site.Store.Journal(name[:min(len(name), len(NewRunID()))]).Dir())
		return errors.Is(err, os.ErrNotExist)
	})
	for _, ref := range unused {
		_ = c.Site.Repo.DropRef(ctx, ref) // a branch that cannot be deleted must not stop a new run
	}
}

// NewRunID returns the time, with a random ending.
func NewRunID() string {
	return time.Now().Format("20060102-1504-") + strings.ToLower(rand.Text()[:4])
}

// maxBusy bounds how often a request waits for the run branch to finish moving.
const maxBusy = 100

// Request records a change, waiting out any move of the run branch that is in
// its way, and sees to it that the change is acted on.
func (c *Client) Request(ctx context.Context, j *ledger.Journal, change func(*ledger.Tx) error) error {
	if err := c.MayRequest(); err != nil {
		return err
	}
	for range maxBusy {
		var seq int
		err := j.Update(func(tx *ledger.Tx) error {
			if c.Confirmed != nil {
				if err := c.Confirmed.Check(tx.Run); err != nil {
					return err
				}
			}
			seq = tx.Run.Seq
			return change(tx)
		})
		if err == nil {
			if c.Confirmed != nil {
				c.Confirmed.Accept()
			}
			return c.Announce(ctx, j)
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

func (c *Client) awaitChange(ctx context.Context, j *ledger.Journal, seq int) error {
	if err := c.Site.SettleLanding(ctx, j); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, refuse.ErrBusy)
	defer cancel()
	_, err := c.Site.Follow(ctx, j, func(r *ledger.Run) (bool, error) { return r.Seq > seq, nil })
	return err
}

// Announce starts the scheduler if the run now has work, and renders its page.
func (c *Client) Announce(ctx context.Context, j *ledger.Journal) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	c.Site.Register(ctx, run)
	if active, err := c.Site.Active(run); err != nil {
		return err
	} else if active || c.Site.OlderScheduler() { // which may have work in another run, and cannot read on
		// The request is recorded, so an interrupt comes too late for it, and is for the caller's next step.
		if err := c.Site.Wake(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return c.SyncPage(j)
}

// SyncPage renders ledger.md. It ignores warnings about that file, since every View reports them.
func (c *Client) SyncPage(j *ledger.Journal) error {
	err := pagesync.Sync(c.Site.Store, j)
	if _, warning := errors.AsType[*pagesync.Warning](err); warning {
		return nil
	}
	return err
}

// MayRequest refuses the agents and commands that foreman itself runs. It stops
// an honest mistake; what stops a hostile agent is its sandbox.
func (c *Client) MayRequest() error {
	_, err := os.Stat(filepath.Join(filepath.Dir(c.Root()), git.PoolMark))
	if c.Site.Env.Get("FOREMAN_ROLE") != "" || c.Site.Env.Get("FOREMAN_STEP") != "" || err == nil {
		return refuse.Input("an agent or command that foreman runs, or anything in one of its worktrees, " +
			"may not start, approve or steer work; do that from your own checkout")
	}
	return nil
}

// Checkout returns the checkout whose config an approval would read.
func (c *Client) Checkout() string {
	if _, run, err := c.Current(); err == nil && run.Open() {
		return run.Checkout
	}
	return c.Root()
}

// SeeTarget brings the open run, if there is one, up to date with where its target is.
func (c *Client) SeeTarget(ctx context.Context) error {
	j, err := c.Latest()
	if err != nil || j == nil {
		return err
	}
	return c.Site.SeeTarget(ctx, j)
}

// TargetHead returns the commit that the run's target branch is at.
func (c *Client) TargetHead(ctx context.Context, j *ledger.Journal) (string, error) {
	run, err := j.Read()
	if err != nil {
		return "", err
	}
	head, err := c.Site.Repo.Resolve(ctx, site.BranchRef(run.Target))
	if err != nil {
		return "", refuse.Guard("the run's target branch %s is gone (%v); make it again, or foreman close", run.Target, err)
	}
	return head, nil
}
