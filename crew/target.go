package crew

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/landing"
	"github.com/foreman/foreman/ledger"
)

// SyncTarget takes the target's new commits into the run, through the gates, and reports whether there were any.
// It refuses if they are red, unless allowRed is set. If they conflict with the run, it proposes the ticket
// that resolves that, and refuses. progress, which may be nil, is told of each stage that takes time.
func (c *Crew) SyncTarget(ctx context.Context, allowRed bool, progress func(string)) (bool, error) {
	return landing.Sync(ctx, c.client, allowRed, orSilent(progress))
}

// Undoing is how the last landing would be taken back.
type Undoing struct {
	Run     *ledger.Run
	Tickets []*ledger.Ticket // those that can land again afterwards
	Commits []Commit         // what the target loses; none if the user has taken them off already
	Revert  bool             // a gated commit undoes them, since the target cannot move back
	Text    string           // says what will happen to the target, and why
	Newer   *ledger.Run      // a later run that stays the target's current one, or nil

	plan *landing.Undoing
}

// Undoing returns what Undo would do, or refuses if the last landing cannot be taken back.
func (c *Crew) Undoing(ctx context.Context) (*Undoing, error) {
	p, err := landing.PrepareUndo(ctx, c.client)
	if err != nil {
		return nil, err
	}
	u := &Undoing{
		Run: p.Run, Tickets: p.Tickets, Revert: p.Revert, Newer: p.Newer, plan: p,
		Commits: convert(p.Commits, func(c git.Commit) Commit { return Commit{ID: c.ID, Subject: c.Subject} }),
	}
	const reverted = "so a new commit reverts it, once that has passed the gates."
	switch target := p.Run.Target; {
	case p.Pushed:
		u.Text = "The landing was pushed, " + reverted
	case p.Revert:
		u.Text = target + " has changed since the landing, " + reverted
	case len(p.Commits) == 0:
		u.Text = target + " no longer has the landing, so it stays where it is."
	default:
		u.Text = fmt.Sprintf("%s moves back to %.10s.", target, p.Landing.From)
	}
	if p.Newer != nil && p.Newer.Open() {
		u.Text += fmt.Sprintf(" Run %s goes on, and takes in the undo like any change of yours.", p.Newer.ID)
	}
	return u, nil
}

// Undo takes back the last landing, and returns the commit that the target is then at. If the
// target is no longer as shown, nothing is done and the error is ErrChanged. progress may be nil.
func (c *Crew) Undo(ctx context.Context, shown *Undoing, progress func(string)) (string, error) {
	return landing.Undo(ctx, c.client, shown.plan, orSilent(progress))
}

// seeTarget records where the target is. A failure to must not stop a command that only looks,
// and those that depend on it look again.
func (c *Crew) seeTarget(ctx context.Context) {
	if c.mayRequest() == nil {
		_ = c.client.SeeTarget(ctx)
	}
}

// watchTarget records each move of the run's target until ctx ends.
func (c *Crew) watchTarget(ctx context.Context) {
	refFile := func() string {
		if _, run, err := c.current(); err == nil {
			return filepath.Join(c.site.Repo.Common, site.BranchRef(run.Target))
		}
		return c.site.Repo.HeadFile()
	}
	for ctx.Err() == nil {
		file := refFile()
		watching, stop := context.WithCancel(ctx)
		changed, err := c.site.Store.Watch(watching, file)
		for last := []byte(nil); err == nil && ctx.Err() == nil && refFile() == file; {
			if now, _ := os.ReadFile(file); !bytes.Equal(now, last) { // most signals are the journal's
				last = now
				c.seeTarget(ctx)
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		if stop(); err != nil {
			return
		}
	}
}
