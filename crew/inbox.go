package crew

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
)

// ErrNoRepository is how Open turns down a folder that is in no git checkout.
var ErrNoRepository = git.ErrNoRepo

// History sums up the repository's runs, newest first. One that cannot be read has a Problem.
func (c *Crew) History() (all []overview.Summary, err error) {
	entries, err := c.site.Store.Runs()
	for _, e := range slices.Backward(entries) {
		s, err := summarize(c.site, e.ID)
		if err != nil {
			s = overview.Summary{Repository: c.Root(), Problem: err.Error()}
		}
		all = append(all, s)
	}
	return all, err
}

func summarize(s *site.Site, id string) (overview.Summary, error) {
	run, err := s.Store.Journal(id).Read()
	if err != nil {
		return overview.Summary{}, err
	}
	world, err := s.World()
	if err != nil {
		return overview.Summary{}, err
	}
	v := &View{waits: sched.Waits(run, world, time.Now())}
	active := sched.Active(run, world, time.Now())
	summary := overview.Summarize(run, overview.Of(run, active, v.Why))
	if summary.Repository = s.Repo.Root; active && summary.Need == "" && run.Hold == nil && s.Scheduler() == 0 {
		summary.Phase, summary.Need, summary.NeedsSince = overview.Stopped, overview.NeedsUser, run.Updated()
		summary.Cause = "its scheduler is not running; opening the run starts it"
	}
	return summary, nil
}

// Inbox sums up the open runs of all the user's repositories, those that need the user first.
// A repository that is gone or damaged is one summary with a Problem. It starts no scheduler.
func Inbox(ctx context.Context) ([]overview.Summary, error) {
	all, _, err := readInbox(ctx)
	return all, err
}

// readInbox also returns the stores that it read.
func readInbox(ctx context.Context) (all []overview.Summary, stores []*ledger.Store, err error) {
	entries, err := site.Env(os.Environ()).Registered()
	var gone []site.Registered
	fail := func(e site.Registered, problem, leftover string) {
		if !slices.ContainsFunc(all, func(s overview.Summary) bool { return s.Repository == e.Checkout && s.Problem != "" }) {
			all = append(all, overview.Summary{Repository: e.Checkout, Problem: problem, Leftover: leftover})
		}
	}
	for _, e := range entries {
		var s *site.Site
		var summary overview.Summary
		_, err := os.Stat(e.Checkout)
		if err == nil {
			s, err = site.Open(ctx, e.Checkout)
		}
		if err == nil {
			_, err = os.Stat(s.Store.Journal(e.Run).Dir())
		}
		if err == nil {
			summary, err = summarize(s, e.Run)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, git.ErrNoRepo):
			gone = append(gone, e)
		case err != nil:
			fail(e, err.Error(), "")
		case summary.State != "open":
			_ = os.Remove(e.File) // or the next reader does
		default:
			all, stores = append(all, summary), append(stores, s.Store)
		}
	}
	for _, e := range gone {
		if moved := slices.ContainsFunc(all, func(s overview.Summary) bool { return s.ID == e.Run }); moved {
			_ = os.Remove(e.File)
		} else {
			fail(e, fmt.Sprintf("run %s is no longer there. If you moved the repository, run foreman status in it; to forget the run: rm %q", e.Run, e.File), e.File)
		}
	}
	slices.SortFunc(all, overview.ByUrgency)
	return all, stores, errors.Join(err, ctx.Err())
}

// WatchInbox shows the inbox to see, and again after each change to it, until ctx ends.
func WatchInbox(ctx context.Context, see func([]overview.Summary)) error {
	register := site.Env(os.Environ()).RegisterDir()
	if err := os.MkdirAll(register, 0o700); err != nil {
		return err
	}
	changed, watched := make(chan struct{}, 1), map[string]bool{}
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	relay := func(signals <-chan struct{}) {
		for {
			select {
			case <-signals:
				signal()
			case <-ctx.Done():
				return
			}
		}
	}
	entered, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = entered.Close() }()
	if err := entered.Add(register); err != nil {
		return err
	}
	for {
		all, stores, err := readInbox(ctx)
		if err != nil {
			return err
		}
		see(all)
		for _, store := range stores {
			if watched[store.Dir()] {
				continue
			}
			signals, err := store.Watch(ctx)
			if err != nil {
				return err
			}
			watched[store.Dir()] = true
			go relay(signals)
			signal() // it may have changed between the read and the watch
		}
		select {
		case <-changed:
		case <-entered.Events:
		case <-entered.Errors: // events were lost
		case <-ctx.Done():
			return nil
		}
		select { // a busy run changes many times a second, and each round reads every repository
		case <-time.After(300 * time.Millisecond):
		case <-ctx.Done():
			return nil
		}
	}
}
