package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/ledger"
)

// SeeTarget records how far an open run is behind its target, and marks the work that has reached it as landed.
func (s *Site) SeeTarget(ctx context.Context, j *ledger.Journal) error {
	run, err := j.Read()
	if err != nil || !run.Open() || run.Landing != nil {
		return err
	}
	head, err := s.Repo.Resolve(ctx, BranchRef(run.Target))
	if errors.Is(err, git.ErrNoCommit) || head == run.Seen.Head && run.Seen.Synced == run.Synced {
		return nil
	} else if err != nil {
		return err
	}
	seen := &ledger.TargetSeen{Head: head, Synced: run.Synced}
	gained, err := s.Repo.Log(ctx, run.Synced, head)
	if err != nil {
		return err
	}
	seen.Ahead = len(slices.DeleteFunc(gained, func(c git.Commit) bool { return slices.Contains(run.Made, c.ID) }))
	// A commit that git no longer has was dropped from the target long ago.
	kept, _ := s.Repo.IsAncestor(ctx, run.Common, head)
	seen.Rewritten = !kept
	from := run.Seen.Head
	if _, err := s.Repo.Resolve(ctx, from); err != nil {
		from = run.Synced
	}
	return s.markArrived(ctx, j, run, from, head, seen)
}

// MarkArrived marks as landed the work that reached some branch, such as a remote's, between two of its commits.
func (s *Site) MarkArrived(ctx context.Context, j *ledger.Journal, from, to string) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	return s.markArrived(ctx, j, run, from, to)
}

// markArrived records nothing if the run has changed meanwhile in a way that matters. The next look then does.
func (s *Site) markArrived(ctx context.Context, j *ledger.Journal, run *ledger.Run, from, to string, also ...ledger.Event) error {
	work, err := line.Unlanded(ctx, s.Repo, run)
	if err != nil {
		return err
	}
	arrived, err := line.Arrived(ctx, s.Repo, run, work, from, to)
	if err != nil {
		return err
	}
	return markLanded(j, run, work, arrived, from, to, also...)
}

// MarkMerged marks as landed those commits of the run branch, which a pull request took to a branch that is now at to.
// A change that redid others counts once all of those do.
func (s *Site) MarkMerged(ctx context.Context, j *ledger.Journal, commits []string, to string) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	work, err := line.Unlanded(ctx, s.Repo, run)
	if err != nil {
		return err
	}
	stays := func(commit string) bool {
		_, d := run.Delivery(commit)
		return d.Landable() && !slices.Contains(commits, commit)
	}
	var merged line.Work
	for _, c := range work {
		if !stays(c.ID) || len(c.Replaces) > 0 && !slices.ContainsFunc(c.Replaces, stays) {
			merged = append(merged, c)
			continue
		}
		for _, commit := range c.Replaces {
			if t, _ := run.Delivery(commit); !stays(commit) { // it lands, and the change that redid it stays
				part := line.Change{Touch: git.Touch{ID: commit}, Ticket: t}
				merged, work = append(merged, part), append(work, part)
			}
		}
	}
	return markLanded(j, run, work, merged, to, to)
}

func markLanded(j *ledger.Journal, run *ledger.Run, work, arrived line.Work, from, to string, also ...ledger.Event) error {
	return j.Update(func(tx *ledger.Tx) error {
		now := tx.Run
		if !now.Open() || now.Landing != nil || now.Landed != run.Landed || now.Seen != run.Seen || now.Synced != run.Synced {
			return nil
		}
		tx.Add(also...)
		arrived = slices.DeleteFunc(arrived, func(c line.Change) bool {
			t, d := now.Delivery(c.ID)
			return t != nil && (t.Reverting || !d.Landable())
		})
		if len(arrived) == 0 {
			return nil
		}
		if ids := arrived.Tickets(); len(ids) > 0 {
			tx.Add(&ledger.RunNoted{Text: fmt.Sprintf("the work of %s was found on %s at %.10s, so it counts as landed", strings.Join(ids, ", "), run.Target, to)})
		}
		tx.Add(&ledger.Landing{Tip: run.Tip, From: from, Commit: to, Commits: arrived.Commits(), Partial: len(arrived) < len(work), Noticed: true})
		sched.EndLanding(tx, true)
		return nil
	})
}

// Resolution prepares the ticket that redoes a line's conflicting work, for sched.ProposeResolver.
func (s *Site) Resolution(ctx context.Context, run *ledger.Run, l *line.Line) (*ledger.Resolution, error) {
	r, err := l.Resolution(ctx)
	if err != nil {
		return nil, err
	}
	ref := RefPrefix(run.ID) + "conflict.start/" + r.Base
	return r, errors.Join(s.Repo.Keep(ctx, ref, r.Start), s.Repo.Keep(ctx, strings.Replace(ref, "conflict.start/", "conflict.base/", 1), r.Base))
}
