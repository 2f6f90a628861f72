package daemon

import (
	"context"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
)

// settle lets an editor finish saving, and a burst of changes share one rendering.
const settle = 50 * time.Millisecond

// After a rendering, the next one waits restFactor times as long as that took, up to longestRest.
// The page of a large and busy run therefore takes little CPU from its workers.
const restFactor, longestRest = 30, 500 * time.Millisecond

// pages keeps each live run's ledger.md and its journal in step, off the scheduler's own loop.
type pages struct {
	site *site.Site
	runs chan []*ledger.Run

	mu  sync.Mutex
	due map[string]bool // runs to be synced

	syncing  sync.Mutex
	lastFail string
}

func newPages(ctx context.Context, s *site.Site) *pages {
	p := &pages{site: s, runs: make(chan []*ledger.Run, 1), due: map[string]bool{}}
	go p.follow(ctx)
	return p
}

// show asks for the runs' pages to be brought up to date soon.
func (p *pages) show(runs []*ledger.Run) {
	p.mark(runs)
	select {
	case <-p.runs:
	default:
	}
	p.runs <- runs // only the scheduler's loop sends
}

func (p *pages) mark(runs []*ledger.Run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range runs {
		p.due[r.ID] = true
	}
}

// flush syncs what is due now.
func (p *pages) flush() { p.finish()() }

// finish syncs what is due now, and nothing more until resume is called.
func (p *pages) finish() (resume func()) {
	p.syncing.Lock()
	p.mu.Lock()
	due := p.due
	p.due = map[string]bool{}
	p.mu.Unlock()
	for id := range due {
		err := pagesync.Sync(p.site.Store, p.site.Store.Journal(id))
		if err != nil && err.Error() != p.lastFail {
			p.lastFail = err.Error()
			log.Print(err)
		}
	}
	return p.syncing.Unlock
}

func (p *pages) follow(ctx context.Context) {
	var runs []*ledger.Run
	var paths []string
	var edited <-chan struct{}
	var timer <-chan time.Time
	var rested time.Time
	unwatch := func() {}
	for {
		select {
		case <-ctx.Done():
			unwatch()
			return
		case <-timer:
			began := time.Now()
			p.flush()
			timer, rested = nil, time.Now().Add(min(restFactor*time.Since(began), longestRest))
			continue
		case <-edited:
			p.mark(runs)
		case runs = <-p.runs:
			if now := pagePaths(runs); !slices.Equal(now, paths) {
				unwatch()
				paths = now
				edited, unwatch = p.watch(ctx, paths)
			}
		}
		if timer == nil {
			timer = time.After(max(settle, time.Until(rested)))
		}
	}
}

func (p *pages) watch(ctx context.Context, paths []string) (<-chan struct{}, func()) {
	ctx, cancel := context.WithCancel(ctx)
	edited, err := p.site.Store.Watch(ctx, paths...)
	if err != nil {
		log.Printf("cannot watch ledger.md, so edits wait for the next change or command: %v", err)
	}
	return edited, cancel
}

func pagePaths(runs []*ledger.Run) (paths []string) {
	for _, r := range runs {
		paths = append(paths, pagesync.Path(r.Checkout))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
