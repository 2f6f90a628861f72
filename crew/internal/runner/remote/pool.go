package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Pool is the runner.Runner for all of a repository's boxes, wherever each is. Its leases are files on the user's machine.
type Pool struct {
	repo     *git.Repo
	dir      string
	top      string
	backend  func(runner.Place) Backend
	turn     sync.Mutex // before the file lock
	sessions sessions
}

// New returns the pool of a repository. It creates nothing yet. top is Top, except in tests.
func New(repo *git.Repo, top string, backend func(runner.Place) Backend) *Pool {
	return &Pool{
		repo: repo, dir: leasesDir(repo), top: top, backend: backend,
		sessions: sessions{idle: map[string][]*session{}},
	}
}

func leasesDir(repo *git.Repo) string { return filepath.Join(repo.Common, "foreman", "remote") }

// Disown makes a copy of a repository forget the original's boxes.
func Disown(repo *git.Repo) error { return os.RemoveAll(leasesDir(repo)) }

func (p *Pool) home() string { return path.Join(p.top, path.Base(Home)) }

func (p *Pool) root(slot int) string { return path.Join(p.top, strconv.Itoa(slot)) }

// repository stands for this checkout in labels, which others on a cluster can read.
func (p *Pool) repository() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(host+"\x00"+cmp.Or(p.repo.First, p.repo.Common))))
}

// lease fills in the folders.
func (p *Pool) lease(rec record) runner.Lease {
	l := rec.Lease
	l.Dir, l.Scratch, l.Cache = p.root(l.Slot)+"/work", p.root(l.Slot)+"/tmp", p.home()+"/.cache"
	return l
}

// Acquire implements runner.Runner. The box is left for Reset to start, since that can be stopped.
func (p *Pool) Acquire(ctx context.Context, c runner.Claim, use runner.Use, prefer string) (runner.Workspace, error) {
	run, _, inRun := strings.Cut(c.Owner, "/")
	if !inRun {
		run = "none"
	}
	err := p.locked(func() error {
		all, err := p.records()
		if err != nil || slices.ContainsFunc(all, func(r record) bool { return r.Lease.Owner == c.Owner }) {
			return err
		}
		rec := record{Lease: runner.Lease{Slot: 1, Use: use}, Place: c.Place, Run: run}
		for _, r := range all {
			if r.Lease.Slot == rec.Lease.Slot {
				rec.Lease.Slot++
			}
		}
		free := slices.DeleteFunc(all, func(r record) bool {
			return r.Lease.Owner != "" || r.Lease.Use != use || r.Place != c.Place || r.Run != run
		})
		if len(free) > 0 {
			rec = free[max(slices.IndexFunc(free, func(r record) bool { return p.lease(r).Dir == prefer }), 0)]
		}
		rec.Lease.Owner, rec.Lease.Token = c.Owner, rand.Text()
		return p.save(rec)
	})
	if err != nil {
		return nil, err
	}
	return p.Adopt(ctx, c)
}

// Adopt implements runner.Runner.
func (p *Pool) Adopt(_ context.Context, c runner.Claim) (runner.Workspace, error) {
	all, err := p.records()
	for _, rec := range all {
		if rec.Lease.Owner == c.Owner {
			return &workspace{pool: p, lease: p.lease(rec), wait: c.Wait}, nil
		}
	}
	return nil, cmp.Or(err, runner.ErrNoLease)
}

// Leases implements runner.Runner.
func (p *Pool) Leases(context.Context) (leases []runner.Lease, err error) {
	all, err := p.records()
	for _, rec := range all {
		if rec.Lease.Owner != "" {
			leases = append(leases, p.lease(rec))
		}
	}
	return leases, err
}

// Release implements runner.Runner. The box stays warm, unless it is of no use or another waits for its room.
func (p *Pool) Release(ctx context.Context, c runner.Claim) error {
	all, err := p.records()
	i := slices.IndexFunc(all, func(r record) bool { return r.Lease.Owner == c.Owner })
	if i < 0 {
		return err
	}
	// The scheduler waits for this. What fails here, the next Reset, a Trim or the keeper does.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	rec := all[i]
	warm := rec.Box.Address != "" && rec.Gone == "" && !slices.ContainsFunc(all, func(r record) bool { return r.Blocked })
	if warm {
		_ = p.try(ctx, rec, request{call: []string{"eval", "vacate; keep " + seconds(idleLife)}, output: io.Discard})
	}
	w := &workspace{pool: p, lease: rec.Lease}
	err = w.update(func(r *record) { r.Lease.Owner, r.Lease.Token, r.Blocked = "", "", false })
	if errors.Is(err, runner.ErrNoLease) {
		return nil
	} else if err == nil && !warm {
		_ = p.discard(ctx, rec.Lease.Slot)
	}
	return err
}

// discard removes a slot's box and then its record, unless the slot has an owner.
func (p *Pool) discard(ctx context.Context, slot int) error {
	var rec record
	err := p.locked(func() (err error) {
		if rec, err = p.record(slot); err != nil || rec.Lease.Slot == 0 || rec.Lease.Owner != "" {
			rec = record{}
			return err
		}
		rec.Gone = "it was removed" // whoever gets the slot from now on starts another box
		return p.save(rec)
	})
	if err != nil || rec.Lease.Slot == 0 {
		return err
	}
	if err := p.remove(ctx, rec); err != nil {
		return err
	}
	return p.locked(func() error {
		if now, err := p.record(slot); err != nil || now.Lease != rec.Lease || now.Box.Name != rec.Box.Name {
			return err
		}
		return os.Remove(p.slotFile(slot, ".json"))
	})
}

func (p *Pool) remove(ctx context.Context, rec record) error {
	if rec.Box.Name == "" {
		return nil
	}
	p.sessions.close(rec.Box.Name)
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	if err := p.backend(rec.Place).Remove(ctx, rec.Box); err != nil {
		return fmt.Errorf("cannot remove the workspace %s: %w", rec.Box.Name, err)
	}
	return nil
}

// DiscardIdle removes the boxes that have no owner.
func (p *Pool) DiscardIdle(ctx context.Context) error {
	all, err := p.records()
	var g errgroup.Group
	g.SetLimit(4)
	for _, rec := range all {
		g.Go(func() error { return p.discard(ctx, rec.Lease.Slot) })
	}
	return errors.Join(err, g.Wait())
}

// Trim implements runner.Runner. Unlike a folder, an idle box takes up memory or quota, so none is kept.
// Their caches stay unless keep is zero.
func (p *Pool) Trim(ctx context.Context, keep int) error {
	if err := p.DiscardIdle(ctx); err != nil || keep > 0 {
		return err
	}
	var used []runner.Place
	all, err := p.records()
	if err = errors.Join(err, durable.Load(p.placesFile(), &used)); err != nil || len(all) > 0 || len(used) == 0 {
		return err
	}
	for _, place := range used {
		if err := p.backend(place).Purge(ctx, p.repository()); err != nil {
			return err
		}
	}
	return os.Remove(p.placesFile())
}

// placesFile lists where boxes have run since the last purge.
func (p *Pool) placesFile() string { return filepath.Join(p.dir, "places.json") }

func (p *Pool) notePlace(place runner.Place) error {
	return p.locked(func() error {
		var used []runner.Place
		if err := durable.Load(p.placesFile(), &used); err != nil || slices.Contains(used, place) {
			return err
		}
		return durable.Save(p.placesFile(), append(used, place))
	})
}

// Size implements runner.Runner. The boxes' files are the engine's or the cluster's.
func (*Pool) Size() int64 { return 0 }
