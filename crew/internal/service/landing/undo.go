package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Undoing is how the last landing would be taken back.
type Undoing struct {
	Run     *ledger.Run
	Tickets []*ledger.Ticket // those that can land again afterwards
	Commits []git.Commit     // what the landing put on the target, and is still there
	Head    string           // where the target is
	Pushed  bool             // a remote has some of the commits
	Revert  bool             // a new commit undoes them, since the target cannot move back
	Newer   *ledger.Run      // a run that is open on the target, and stays the one that requests mean

	Landing ledger.Landing // the run's last, with what the first release did not record
}

// PrepareUndo returns what Undo would do, or refuses if the last landing cannot be taken back.
func PrepareUndo(ctx context.Context, c *client.Client) (*Undoing, error) {
	run, err := lastLanded(ctx, c)
	if err != nil {
		return nil, err
	}
	repo, l := c.Site.Repo, run.Landed
	u := &Undoing{Run: run}
	if u.Head, err = c.TargetHead(ctx, c.Site.Store.Journal(run.ID)); err != nil {
		return nil, err
	}
	for _, t := range run.Tickets {
		if slices.ContainsFunc(t.Deliveries, func(d ledger.Delivery) bool { return d.Landing == l }) {
			u.Tickets = append(u.Tickets, t)
		}
	}
	if _, err := repo.Resolve(ctx, run.Tip); err != nil {
		return nil, refuse.Guard("git no longer has the commits of run %s, so they could not land again; take the landing back with git revert", run.ID)
	}
	if newer, err := c.Site.Store.Latest(run.Target); err != nil {
		return nil, err
	} else if r, err := newer.Read(); err != nil {
		return nil, err
	} else if r.ID != run.ID && (r.Open() || run.Open()) {
		u.Newer = r
	}
	if u.Landing, err = recorded(ctx, repo, run); err != nil {
		return nil, err
	}
	l = &u.Landing
	if gone, err := takenBack(ctx, repo, l, u.Head); gone || err != nil {
		return u, err
	}
	if l.Noticed {
		return nil, refuse.Guard("the last work to land reached %s by your own merge or cherry-pick, so take that back with git", run.Target)
	}
	if u.Commits, err = repo.Log(ctx, l.From, l.Commit); err != nil {
		return nil, err
	}
	u.Pushed, err = repo.Pushed(ctx, l.Made[0])
	u.Revert = u.Pushed || u.Head != l.Commit
	return u, err
}

// recorded returns the run's last landing. The first release did not note where the target was. That is
// the commit, of those at which the run knew the target, after which there is only the landing's own work.
func recorded(ctx context.Context, repo *git.Repo, run *ledger.Run) (ledger.Landing, error) {
	l, known := *run.Landed, slices.Clone(run.Syncs)
	if l.From != "" {
		return l, nil
	}
	for _, earlier := range run.Landings {
		known = append(known, earlier.Commit)
	}
	own := slices.Clone(l.Commits)
	for _, t := range run.Tickets {
		for _, d := range t.Deliveries {
			if d.RevertedBy != "" {
				own = append(own, d.Commit, d.RevertedBy)
			}
		}
	}
	foreign := func(c git.Commit) bool {
		squash := c.ID == l.Commit && l.Commit != l.Tip
		return !slices.Contains(own, c.ID) && !squash && !c.Merge
	}
	for _, from := range slices.Backward(known) {
		if before, _ := repo.IsAncestor(ctx, from, l.Commit); !before || from == l.Commit {
			continue
		}
		log, err := repo.Log(ctx, from, l.Commit)
		if err != nil {
			return l, err
		}
		if !slices.ContainsFunc(log, foreign) {
			for _, c := range log {
				l.From, l.Made = from, append(l.Made, c.ID)
			}
			return l, nil
		}
	}
	return l, refuse.Guard("an earlier release made the last landing, and did not record where %s was; take it back with git revert", run.Target)
}

// takenBack reports whether the user has taken the landing off the target already.
func takenBack(ctx context.Context, repo *git.Repo, l *ledger.Landing, head string) (bool, error) {
	if there, _ := repo.IsAncestor(ctx, l.Commit, head); there {
		return false, nil
	}
	m, err := repo.Apply(ctx, head, l.Commit, l.From) // a rebase keeps the work under other ids
	if err != nil {
		return false, err
	}
	tree, err := repo.Tree(ctx, head)
	return len(m.Conflicts) == 0 && m.Tree == tree, err
}

// lastLanded returns the run that requests mean or, if none is named, the last on its target to have landed anything.
func lastLanded(ctx context.Context, c *client.Client) (*ledger.Run, error) {
	_, run, err := seeTarget(ctx, c)
	if err != nil {
		return nil, err
	}
	entries, err := c.Site.Store.Runs()
	if err != nil {
		return nil, err
	}
	var last *ledger.Run
	for _, e := range slices.Backward(entries) {
		if e.Target != run.Target || c.RunID != "" && c.RunID != e.ID {
			continue
		}
		switch r, err := c.Site.Store.Journal(e.ID).Read(); {
		case err != nil && last == nil:
			return nil, err
		case err == nil && r.Landed != nil && (last == nil || r.LandedAt().After(last.LandedAt())):
			last = r
		}
	}
	if last == nil {
		return nil, refuse.Guard("nothing has landed on %s, so there is nothing to undo", run.Target)
	}
	return last, nil
}

// Undo takes back the last landing as it was shown, and returns the commit that the target is then at.
func Undo(ctx context.Context, c *client.Client, shown *Undoing, progress func(string)) (commit string, err error) {
	s, release, err := begin(ctx, c.On(shown.Run.ID), progress)
	if err != nil {
		return "", err
	}
	defer release()
	u, err := PrepareUndo(ctx, c)
	if err != nil {
		return "", err
	}
	if u.Run.ID != shown.Run.ID || u.Run.Landed.Commit != shown.Run.Landed.Commit || u.Head != shown.Head || u.Revert != shown.Revert {
		return "", refuse.Guard("%s has %w", u.Run.Target, refuse.ErrChanged)
	}
	if !u.Run.Open() {
		if err := s.reopen(ctx, u.Run); err != nil {
			return "", err
		}
	}
	defer func() { // if nothing was undone, the run is as finished as it was
		if err != nil && !u.Run.Open() {
			err = errors.Join(err, s.journal.Update(func(tx *ledger.Tx) error { sched.CloseIfDone(tx); return nil }))
		}
		err = errors.Join(err, s.client.Announce(ctx, s.journal))
	}()
	undo := &ledger.Landing{Tip: u.Run.Tip, From: u.Head, Commit: u.Head, Undo: true}
	if u.Revert {
		if undo.Commit, err = s.revert(ctx, u); err != nil {
			return "", nothingWas("undone", err)
		}
		undo.Made = []string{undo.Commit}
	} else if len(u.Commits) > 0 {
		undo.Commit = u.Landing.From
	}
	err = s.journal.Update(func(tx *ledger.Tx) error {
		if tx.Run.Landed == nil || tx.Run.Landed.Commit != u.Run.Landed.Commit {
			return refuse.Guard("the run has %w", refuse.ErrChanged)
		}
		return sched.BeginLanding(tx, undo)
	})
	if err != nil {
		return "", err
	}
	if err = s.move(ctx, u.Run.Target, undo, "undone"); err == nil && u.Newer != nil {
		err = c.On(u.Newer.ID).SeeTarget(ctx)
	}
	return undo.Commit, err
}

// reopen opens a closed run again, and makes its branch again if foreman clean has removed that.
func (s *session) reopen(ctx context.Context, run *ledger.Run) error {
	if _, err := s.repo.Resolve(ctx, site.BranchRef(run.Branch)); errors.Is(err, git.ErrNoCommit) {
		if err := s.repo.MoveRef(ctx, site.BranchRef(run.Branch), "", run.Tip); err != nil {
			return err
		}
	}
	return errors.Join(s.client.Site.Store.Reopen(run), s.client.Site.SeeTarget(ctx, s.journal))
}

// revert returns one gated commit, on top of the target, that undoes the landing.
func (s *session) revert(ctx context.Context, u *Undoing) (string, error) {
	l, what := u.Landing, u.Run.Target+" without the landing"
	back, err := line.Revert(ctx, s.repo, u.Run, l.From, l.Commit, u.Head)
	if err == nil {
		back, err = s.remake(ctx, back, nil, what)
	}
	if err != nil {
		return "", err
	}
	if len(back.Conflicts) > 0 {
		return "", refuse.Guard("later commits on %s build on the landing in %s; revert it by hand with git revert %.10s..%.10s",
			u.Run.Target, text.List(back.Conflicts, 6), l.From, l.Commit)
	}
	subject := fmt.Sprintf("Revert \"%s\"", u.Commits[0].Subject)
	if more := len(u.Commits) - 1; more > 0 {
		subject += fmt.Sprintf(" and %d more", more)
	}
	commit, err := s.repo.CommitTree(ctx, back.Tree, []string{u.Head}, subject+"\n\nThis reverts commit "+strings.Join(l.Made, ",\nand ")+".", true)
	if err != nil {
		return "", err
	}
	return commit, s.gate(ctx, u.Run, commit, nil, what)
}
