// Package notify tells a user who is away what a run needs: by their own command, or else on their desktop.
package notify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
)

const (
	settle  = time.Second     // lets news that comes together be sent together
	spacing = 3 * time.Second // from the end of one sending to the next
)

// Notifier belongs to the scheduler's loop, and never makes it wait.
type Notifier struct {
	// Sent signals that a sending has ended, so that the loop takes another turn.
	Sent chan struct{}

	site    *site.Site
	desktop string         // the program that shows a notification, if there is one
	seen    map[string]int // each run's length at the last look
	changed []string       // the runs that may have news
	due     time.Time
	sending chan time.Time // gives the time at which the sending under way ends
	quiet   time.Time      // nothing is sent before then
}

// New returns a repository's notifier.
func New(s *site.Site) *Notifier {
	return &Notifier{Sent: make(chan struct{}, 1), site: s, desktop: findDesktop(), seen: map[string]int{}}
}

// Busy reports whether the scheduler must stay for the notifier's sake.
func (n *Notifier) Busy() bool { return len(n.changed) > 0 || n.sending != nil }

// Turn notes which runs have changed, and starts to send what is due. It returns when it wants its next turn, if ever.
func (n *Notifier) Turn(runs []*ledger.Run, now time.Time) (wake time.Time) {
	for _, run := range runs {
		if n.seen[run.ID] != run.Seq && command(run)+n.desktop != "" && !slices.Contains(n.changed, run.ID) {
			if n.changed = append(n.changed, run.ID); len(n.changed) == 1 {
				n.due = now.Add(settle)
			}
		}
		n.seen[run.ID] = run.Seq
	}
	select {
	case ended := <-n.sending:
		n.sending, n.quiet = nil, ended.Add(spacing)
	default:
	}
	if len(n.changed) == 0 || n.sending != nil {
		return wake
	}
	for _, at := range []time.Time{n.due, n.quiet} {
		if now.Before(at) {
			return at
		}
	}
	if letters := n.collect(); len(letters) > 0 {
		ended := make(chan time.Time, 1)
		n.sending = ended
		go func() {
			n.send(letters)
			ended <- time.Now()
			n.Sent <- struct{}{}
		}()
	}
	return wake
}

// Flush sends the runs' news at once, for a scheduler that cannot go on.
func (n *Notifier) Flush(runs []*ledger.Run) {
	for _, run := range runs {
		n.changed = append(n.changed, run.ID)
	}
	n.send(n.collect())
}

// command returns the notify command that the user has approved for a run, if any.
func command(run *ledger.Run) string {
	if run.Terms != nil {
		return run.Terms.Config.Notify
	}
	for _, f := range slices.Backward(run.Flows) {
		if approval.Granted(f) {
			return f.Terms.Config.Notify
		}
	}
	return ""
}

// letter is all that one run has to tell.
type letter struct {
	run  *ledger.Run
	news []overview.News
}

func (n *Notifier) collect() (letters []letter) {
	for _, id := range n.changed {
		l, err := n.takeNews(n.site.Store.Journal(id))
		if err != nil {
			log.Printf("notify: run %s: %v", id, err)
		}
		// An open dashboard tells the user itself.
		if len(l.news) > 0 && (command(l.run) != "" || n.desktop != "" && !lock.Shared(n.site.ViewerLock())) {
			letters = append(letters, l)
		}
	}
	n.changed = nil
	return letters
}

// takeNews returns what has not been told, and records it as told. That comes first, so that nothing is sent twice after a kill.
func (n *Notifier) takeNews(j *ledger.Journal) (l letter, err error) {
	if l.run, err = j.Read(); err != nil {
		return l, err
	}
	world, err := n.site.World()
	if err != nil {
		return l, err
	}
	path := filepath.Join(j.Dir(), "notified.json")
	told := overview.Told{}
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return l, err
	}
	_ = json.Unmarshal(before, &told) // with no record, or a damaged one, all is news
	now := time.Now()
	waits, active := sched.Waits(l.run, world, now), sched.Busy(l.run, world, now)
	why := func(id string) ledger.Reason { return cmp.Or(waits[id], waits[sched.FlowKey(id)]) }
	l.news = told.Fresh(overview.Of(l.run, active, why).News(l.run, active))
	after, err := json.Marshal(told)
	if err != nil || bytes.Equal(before, after) {
		return l, err
	}
	return l, durable.WriteFile(path, after)
}
