package crew

import (
	"cmp"
	"context"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/workflow/pr"
	"github.com/foreman/foreman/ledger"
)

// The limits of the wall clock, in minutes.
const (
	minWait = 15
	maxWait = 120
)

// The limits of following.
const (
	maxFixRounds = 20
	maxHours     = 7 * 24
)

// PullRequest is how a run is proposed on GitHub.
type PullRequest struct {
	Gate    bool
	Minutes int    // the wall clock, from 15 to 120
	Remote  string // default: the target branch's, else origin
	Base    string // default: the target branch

	// AllowSecrets names places that only look like secrets, as COMMIT:PATH:LINE.
	AllowSecrets []string

	Upstream string // the remote to propose to, if Remote is a fork of it
	Draft    bool

	IDs  []string // the tickets to propose, with what they come after; none for the whole run
	Each bool     // one pull request for each ticket

	Follow bool // see them through checks and reviews, in the background
	Rounds int  // of fixes for each, from 0 to 20
	Hours  int  // from 1 to 168
}

// DefaultPullRequest returns the request for one pull request of the whole run, with the usual limits.
func DefaultPullRequest() PullRequest { return PullRequest{Minutes: 45, Rounds: 5, Hours: 24} }

// PullDraft is what a pull request would send out.
type PullDraft struct {
	Facts []Fact
	Ask   bool // the user must agree; if not, something is in the way, and Ship only reports that

	draft   *pr.Draft
	journal *ledger.Journal
	run     string
}

// PullDraft reads GitHub and the remote, and writes to neither.
func (c *Crew) PullDraft(ctx context.Context, p PullRequest) (*PullDraft, error) {
	switch {
	case p.Minutes < minWait || p.Minutes > maxWait:
		return nil, refuse.Input("the wall clock must be from %d to %d minutes", minWait, maxWait)
	case p.Gate && (len(p.IDs) > 0 || p.Each || p.Draft || p.Follow):
		return nil, refuse.Input("--gate takes the whole run as one pull request that is ready for review; give it without tickets, --each, --draft and --follow")
	case p.Follow && (p.Rounds < 0 || p.Rounds > maxFixRounds || p.Hours < 1 || p.Hours > maxHours):
		return nil, refuse.Input("--rounds must be from 0 to %d, and --hours from 1 to %d", maxFixRounds, maxHours)
	}
	j, run, err := c.current()
	if err = cmp.Or(c.mayRequest(), err); err != nil {
		return nil, err
	}
	draft, err := pr.Prepare(ctx, c.site, j, pr.Request{
		Gate: p.Gate, Wait: time.Duration(p.Minutes) * time.Minute, Remote: p.Remote, Base: p.Base, Allow: p.AllowSecrets,
		Upstream: p.Upstream, Draft: p.Draft, IDs: p.IDs, Each: p.Each, Follow: p.Follow, Rounds: p.Rounds, Time: time.Duration(p.Hours) * time.Hour,
	})
	if err != nil {
		return nil, err
	}
	d := &PullDraft{Ask: !draft.Blocked(), draft: draft, journal: j, run: run.ID}
	for _, f := range draft.Facts {
		d.Facts = append(d.Facts, Fact(f))
	}
	return d, nil
}

// Ship carries out a draft, showing each new View to watch, and returns the result once
// there is one. It runs in this process, whose environment has the token; the scheduler
// takes over only if the process dies. The end of ctx ends the workflow, and pauses a correction.
func (c *Crew) Ship(ctx context.Context, d *PullDraft, watch func(*View)) (Result, error) {
	on := c.On(d.run)
	id, err := d.draft.Ship(ctx, c.client, d.journal, func(ctx context.Context) error {
		_, err := on.Follow(ctx, func(v *View) bool { watch(v); return false })
		return err
	})
	if err != nil {
		return Result{}, err
	}
	v, err := on.View()
	if err != nil {
		return Result{}, err
	}
	return v.Result(v.Run.Flow(id), ""), nil
}
