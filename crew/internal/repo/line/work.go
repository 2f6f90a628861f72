// Package line lays a run's work on a commit as a straight line, one commit for each delivery.
// Landing, taking in the target and proposing a pull request all build on it. It moves no branch.
package line

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
)

// Change is a commit of the run branch whose work has not landed.
type Change struct {
	git.Touch
	Ticket   *ledger.Ticket // nil for a commit that the user adopted
	Replaces []string       // the commits whose work it redoes, since they conflicted with the target

	undo bool // it takes a landing back, and is on no branch
}

// Work is changes in the order of the run branch.
type Work []Change

// Unlanded returns all of the run's work that has not landed. That leaves out
// what it took from the target, and a cancelled ticket's commits with their revert.
func Unlanded(ctx context.Context, repo *git.Repo, run *ledger.Run) (Work, error) {
	since, gone := run.Baseline, map[string]bool{}
	for _, l := range run.Landings {
		if !l.Partial {
			since = l.Tip
		}
		for _, commit := range l.Commits {
			gone[commit] = true
		}
	}
	owners, replaces := map[string]*ledger.Ticket{}, map[string][]string{}
	for _, t := range run.Tickets {
		for _, d := range t.Deliveries {
			owners[d.Commit], gone[d.RevertedBy] = t, true
			gone[d.Commit] = !d.Landable()
			if t.Resolves != nil && d.Commit == t.Deliveries[0].Commit {
				replaces[d.Commit] = t.Resolves.Replaces
			}
		}
	}
	for _, commits := range replaces {
		for _, commit := range commits {
			gone[commit] = true
		}
	}
	log, err := repo.Touches(ctx, since, run.Tip, true)
	var work Work
	for _, c := range log {
		if took := len(c.Parents) == 2 && slices.Contains(run.Syncs, c.Parents[1]); !took && !gone[c.ID] {
			work = append(work, Change{Touch: c, Ticket: owners[c.ID], Replaces: replaces[c.ID]})
		}
	}
	return work, err
}

// Of returns the work of some tickets, and of all that they come after.
func (w Work) Of(run *ledger.Run, chosen ...*ledger.Ticket) Work {
	wanted := map[*ledger.Ticket]bool{}
	var want func(*ledger.Ticket)
	want = func(t *ledger.Ticket) {
		if t == nil || wanted[t] {
			return
		}
		wanted[t] = true
		for _, id := range t.After {
			want(run.Ticket(id))
		}
		for _, d := range t.Deliveries {
			if d.Landable() && d.ReplacedBy != "" {
				by, _ := run.Delivery(d.ReplacedBy)
				want(by)
			}
		}
	}
	for _, t := range chosen {
		want(t)
	}
	return slices.DeleteFunc(slices.Clone(w), func(c Change) bool { return !wanted[c.Ticket] })
}

// Without returns the work less some of its commits.
func (w Work) Without(commits []string) Work {
	return slices.DeleteFunc(slices.Clone(w), func(c Change) bool { return slices.Contains(commits, c.ID) })
}

// Commits returns every commit of the run branch that counts as landed once the work has.
func (w Work) Commits() (commits []string) {
	for _, c := range w {
		commits = append(append(commits, c.Replaces...), c.ID)
	}
	return commits
}

// Paths returns all that the work changes.
func (w Work) Paths() (paths []string) {
	for _, c := range w {
		paths = append(paths, c.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Touching returns the changes to any of the paths.
func (w Work) Touching(paths []string) Work {
	set := setOf(paths)
	return slices.DeleteFunc(slices.Clone(w), func(c Change) bool {
		return !slices.ContainsFunc(c.Paths, func(p string) bool { return set[p] })
	})
}

// Tickets returns the ids of the tickets whose work it is.
func (w Work) Tickets() (ids []string) {
	for _, c := range w {
		if c.Ticket != nil && !slices.Contains(ids, c.Ticket.ID) {
			ids = append(ids, c.Ticket.ID)
		}
	}
	return ids
}

// redoneFirst puts each change that redoes others before the tickets that come after those others.
func (w Work) redoneFirst(run *ledger.Run) (ordered Work, moved bool) {
	for _, c := range w {
		at := -1
		if len(c.Replaces) > 0 {
			at = slices.IndexFunc(ordered, func(o Change) bool {
				return o.Ticket != nil && slices.ContainsFunc(o.Ticket.After, func(id string) bool {
					dep := run.Ticket(id)
					return dep != nil && slices.Contains(c.Ticket.After, dep.ID)
				})
			})
		}
		if at < 0 {
			ordered = append(ordered, c)
		} else {
			ordered, moved = slices.Insert(ordered, at, c), true
		}
	}
	return ordered, moved
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
