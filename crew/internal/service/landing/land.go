package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
)

// Options are how a run lands.
type Options struct {
	IDs      []string // the tickets to land, with what they come after; none for all
	Squash   bool
	Progress func(string) // told of each stage that takes time

	// Shown are the commits of the Plan that the user agreed to. If others would land
	// by now, Land refuses with refuse.ErrChanged. Nil lands whatever is integrated.
	Shown []string
}

// session is one request that has the scheduler run gates, or moves the target.
type session struct {
	client   *client.Client
	journal  *ledger.Journal
	repo     *git.Repo
	progress func(string)
	lock     *lock.Lock // held by a session that may move the target
}

// begin returns a session that alone may move the run's target, until it is released.
func begin(ctx context.Context, c *client.Client, progress func(string)) (_ *session, release func(), err error) {
	j, _, err := c.Current()
	if err = errors.Join(err, c.MayRequest()); err != nil {
		return nil, nil, err
	}
	held, err := lock.Take(ctx, site.LandLock(j))
	if err != nil {
		return nil, nil, err
	}
	if err := c.Site.EndLanding(ctx, j); err != nil {
		held.Release()
		return nil, nil, err
	}
	return &session{client: c, journal: j, repo: c.Site.Repo, progress: progress, lock: held}, held.Release, nil
}

// maxLandings bounds how often the target or the run branch may move under one landing.
const maxLandings = 5

// Land takes integrated work to the target branch, and returns the commit that the target is then at.
func Land(ctx context.Context, c *client.Client, how Options) (string, error) {
	s, release, err := begin(ctx, c, how.Progress)
	if err != nil {
		return "", err
	}
	defer release()
	for range maxLandings {
		commit, err := s.land(ctx, how)
		if stray, ok := errors.AsType[*site.Stray](err); ok {
			return "", errors.Join(refuse.Guard("%v", stray), c.Site.Reconcile(ctx, s.journal))
		}
		if commit != "" || err != nil {
			return commit, errors.Join(err, c.Announce(ctx, s.journal))
		}
	}
	return "", refuse.Guard("the branches keep moving; land again when they are still")
}

// land lands, or does one thing that must come first and returns no commit.
func (s *session) land(ctx context.Context, how Options) (string, error) {
	_, run, err := seeTarget(ctx, s.client)
	if err != nil {
		return "", err
	}
	if last := run.Landed; last != nil && last.Noticed && !last.Partial && last.Tip == run.Tip { // the user has taken it all by hand
		return s.client.TargetHead(ctx, s.journal)
	}
	p, err := Prepare(ctx, s.client, how.IDs)
	if err != nil {
		return "", err
	}
	if err := s.client.Site.CheckTip(ctx, s.journal); err != nil {
		return "", err
	}
	run = p.Run
	if how.Shown != nil && !slices.EqualFunc(p.Work, how.Shown, func(c line.Change, shown string) bool { return c.ID == shown }) {
		return "", refuse.Guard("what would land has %w", refuse.ErrChanged)
	}
	if ok, err := s.ready(ctx, run); !ok {
		return "", err
	}
	l, err := s.candidate(ctx, p, how.Squash)
	if err != nil {
		return "", nothingWas("landed", err)
	}
	if head, err := s.client.TargetHead(ctx, s.journal); err != nil || head != l.From {
		return "", err
	}
	var changed bool
	err = s.journal.Update(func(tx *ledger.Tx) error {
		if changed = tx.Run.Tip != run.Tip || tx.Run.Landed != run.Landed; changed {
			return nil
		}
		return sched.BeginLanding(tx, l)
	})
	if err != nil || changed {
		return "", err
	}
	if err := s.move(ctx, run.Target, l, "landed"); err != nil {
		return "", err
	}
	return l.Commit, nil
}

// move carries out a landing, or its undoing, that has been recorded, and records how it ended.
func (s *session) move(ctx context.Context, target string, l *ledger.Landing, done string) (err error) {
	// Not even Ctrl-C may stop git halfway through the user's files.
	ctx = context.WithoutCancel(ctx)
	if repo := s.repo.Holding(s.lock.File); len(l.Made) > 0 {
		err = repo.Land(ctx, target, l.Commit)
	} else if l.From != l.Commit {
		err = repo.Unland(ctx, target, l.From, l.Commit)
	}
	if refusal, ok := errors.AsType[*git.Refusal](err); ok {
		err = refuse.Guard("nothing was %s: %v", done, refusal)
	}
	return errors.Join(err, s.client.Site.EndLanding(ctx, s.journal))
}

// candidate returns the landing, once the commit that the target would move to has passed its checks.
func (s *session) candidate(ctx context.Context, p *Plan, squash bool) (*ledger.Landing, error) {
	l := &ledger.Landing{Tip: p.Run.Tip, From: p.line.Onto, Commit: p.line.Onto, Commits: p.Work.Commits(), Partial: p.partial()}
	made, err := s.build(ctx, p)
	if l.Noticed = len(made) == 0; err != nil || l.Noticed {
		return l, err
	}
	l.Made, l.Commit = made, made[len(made)-1]
	if _, err := s.passReview(ctx, p.Run, p.Review, p.line.Onto, l.Commit); err != nil || !squash || len(made) == 1 {
		return l, err
	}
	l.Commit, err = s.squash(ctx, p)
	l.Made = []string{l.Commit}
	return l, err
}

// ready reports whether the tip is settled and has passed its gates. It waits for what is on its way.
func (s *session) ready(ctx context.Context, run *ledger.Run) (bool, error) {
	reverting := func(r *ledger.Run) bool {
		return slices.ContainsFunc(r.Tickets, func(t *ledger.Ticket) bool { return t.Reverting })
	}
	unheld := run.Clone()
	unheld.Hold = nil
	switch why := sched.Blocker(unheld); {
	case why.Code == "" && !reverting(run):
		return true, nil
	case run.Hold != nil:
		return false, refuse.Guard("the run branch still has to pass its gates, but %s", run.Hold.Text)
	case why.Code != "" && why.Code != ledger.BaselineRunning:
		return false, refuse.Guard("%s", why.Text)
	}
	s.progress("waiting for the gates")
	_, err := s.client.Site.Follow(ctx, s.journal, func(r *ledger.Run) (bool, error) {
		why := sched.Blocker(r)
		return !r.Open() || why.Code != ledger.BaselineRunning && (why.Code != "" || !reverting(r)), nil
	})
	return false, err
}

func (s *session) squash(ctx context.Context, p *Plan) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (and %d more)\n\n", p.Work[0].Subject, len(p.Work)-1)
	for _, c := range p.Work {
		fmt.Fprintf(&b, "- %s\n", c.Subject)
	}
	message, _ := redact.Text(b.String(), s.client.Site.Redaction())
	return s.repo.CommitTree(ctx, p.line.Tree, []string{p.line.Onto}, message, true)
}
