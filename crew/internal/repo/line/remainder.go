package line

import (
	"context"
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// Remainder is the rest of a ticket's work, of which the target has a part. The user may have left that out on purpose.
type Remainder struct {
	Ticket string
	Paths  []string
}

// Remainders finds the tickets of which the user's own commits have taken a part, as an edited squash does.
func (l *Line) Remainders(ctx context.Context) (found []Remainder, err error) {
	theirs, err := l.usersPaths(ctx)
	if err != nil || len(theirs) == 0 {
		return nil, err
	}
	for _, c := range l.work {
		commits := c.Replaces // what redid them may have brought the rest back
		if len(commits) == 0 && slices.ContainsFunc(c.Paths, func(p string) bool { return theirs[p] }) {
			commits = []string{c.ID}
		}
		for _, commit := range commits {
			paths, err := l.remainder(ctx, commit, theirs)
			if err != nil {
				return nil, err
			}
			if t, _ := l.run.Delivery(commit); t != nil && len(paths) > 0 {
				found = append(found, Remainder{t.ID, paths})
			}
		}
	}
	return found, nil
}

// usersPaths returns what has changed on the target since the run began, other than by a landing. Generated files say nothing.
func (l *Line) usersPaths(ctx context.Context) (map[string]bool, error) {
	log, err := l.repo.Touches(ctx, l.run.Baseline, l.Onto, false)
	var paths []string
	for _, c := range log {
		if !slices.ContainsFunc(l.run.Landings, func(made *ledger.Landing) bool { return slices.Contains(made.Made, c.ID) }) {
			paths = append(paths, c.Paths...)
		}
	}
	return setOf(slices.DeleteFunc(paths, rulesOf(l.run).generated.Covers)), err
}

// remainder returns the paths that a commit would still change, if it would change less than it did in one of the user's.
func (l *Line) remainder(ctx context.Context, commit string, theirs map[string]bool) ([]string, error) {
	whole, err := l.repo.Changes(ctx, commit+"~1", commit)
	if err != nil {
		return nil, err
	}
	m, err := l.repo.Pick(ctx, l.Onto, commit)
	if err != nil {
		return nil, err
	}
	rest, err := l.repo.Changes(ctx, l.Onto, m.Tree)
	if err != nil {
		return nil, err
	}
	size := func(c verify.Change) int { return 1 + c.Plus + c.Minus }
	left, all := map[string]int{}, 0
	for _, c := range rest {
		left[c.Path] = size(c)
		all += size(c)
	}
	for _, c := range whole {
		all -= size(c)
	}
	shrunk := func(c verify.Change) bool {
		return theirs[c.Path] && left[c.Path] < size(c) && !slices.Contains(m.Conflicts, c.Path)
	}
	// Where the user has only renamed a file, as much is left to change as before.
	if all == 0 && len(m.Conflicts) == 0 || !slices.ContainsFunc(whole, shrunk) {
		return nil, nil
	}
	return verify.Outside(nil, rest), nil
}
