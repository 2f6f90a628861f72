package line

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
)

// Arrived returns the work that reached a branch while it moved from one commit to another:
// by a merge, a squash, a rebase or a cherry-pick. It counts even if a later commit undid it.
func Arrived(ctx context.Context, repo *git.Repo, run *ledger.Run, work Work, from, to string) (Work, error) {
	if len(work) == 0 {
		return nil, nil
	}
	gained, err := repo.Touches(ctx, from, to, false)
	if err != nil {
		return nil, err
	}
	picked, err := repo.Picked(ctx, from, to)
	if err != nil {
		return nil, err
	}
	s := search{repo: repo, rules: rulesOf(run), work: work, found: setOf(picked), touched: map[string]bool{}, changes: map[string]int{}}
	for _, c := range work {
		for _, p := range c.Paths {
			s.changes[p]++
		}
	}
	gained = slices.DeleteFunc(gained, func(c git.Touch) bool { return slices.Contains(run.Made, c.ID) })
	for _, c := range gained {
		s.found[c.ID] = true
	}
	for _, c := range gained {
		if err := s.look(ctx, c); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(work), func(c Change) bool { return !s.found[c.ID] }), nil
}

type search struct {
	repo    *git.Repo
	rules   rules
	work    Work
	found   map[string]bool // by commit
	touched map[string]bool // paths that the branch has changed so far
	changes map[string]int  // how many changes of the work touch each path
}

// look finds the changes whose content a commit brought. It takes each one out again,
// newest first, so that it also finds those that a later change in the same squash wrote over.
func (s *search) look(ctx context.Context, at git.Touch) error {
	for _, p := range at.Paths {
		s.touched[p] = true
	}
	likely := slices.DeleteFunc(s.work.Touching(at.Paths), func(c Change) bool {
		return slices.ContainsFunc(c.Paths, func(p string) bool { return !s.touched[p] && s.changes[p] < 2 })
	})
	if !slices.ContainsFunc(likely, func(c Change) bool { return !s.found[c.ID] }) || len(at.Parents) == 0 {
		return nil
	}
	tree, err := s.repo.Tree(ctx, at.ID)
	if err != nil {
		return err
	}
	var there Work
	for _, c := range slices.Backward(s.work.Touching(likely.Paths())) {
		if has, err := s.has(ctx, tree, c); err != nil {
			return err
		} else if !has {
			continue
		}
		there = slices.Insert(there, 0, c)
		if m, err := s.repo.Revert(ctx, tree, c.ID); err != nil {
			return err
		} else if len(m.Conflicts) == 0 {
			tree = m.Tree
		}
	}
	return s.confirm(ctx, at, there)
}

// confirm drops the changes that were there before the commit, unless what they build on has arrived:
// one that only takes back an earlier change is there on any branch that has neither.
func (s *search) confirm(ctx context.Context, at git.Touch, there Work) error {
	before, err := s.repo.Tree(ctx, at.Parents[0])
	if err != nil {
		return err
	}
	for _, c := range there {
		had, err := s.has(ctx, before, c)
		if err != nil {
			return err
		}
		earlier := s.work[:slices.IndexFunc(s.work, func(o Change) bool { return o.ID == c.ID })].Touching(c.Paths)
		if !had || !slices.ContainsFunc(earlier, func(o Change) bool { return !s.found[o.ID] }) {
			s.found[c.ID] = true
		}
	}
	return nil
}

func (s *search) has(ctx context.Context, tree string, c Change) (bool, error) {
	m, err := s.rules.apply(ctx, s.repo, tree, c)
	return err == nil && len(m.Conflicts) == 0 && m.Tree == tree, err
}
