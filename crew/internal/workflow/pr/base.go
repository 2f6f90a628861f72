package pr

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/service/landing"
	"github.com/foreman/foreman/ledger"
)

const mergeKey = "merge "

// restack points a pull request past the one below it, which was merged. After a squash or
// a rebase its branch still holds the other's commits, which a merge of the base takes out of its diff.
func (s *shipment) restack(p, below *part) error {
	base := stack(s.Parts).base(p, s.Input)
	if p.Pull.Base == below.Branch { // GitHub does this itself if that branch is deleted
		return s.client.SetBase(s.ctx, p.Pull.Number, base)
	}
	tip, err := s.tip(s.ctx, s.f.Site.Repo, p.Pull.Base)
	if err != nil {
		return err
	}
	p.Below = below.Below
	if merged, _ := s.f.Site.Repo.IsAncestor(s.ctx, below.Head, tip); merged {
		return nil
	}
	return s.takeBase(p)
}

// takeBase merges the base into a pull request's branch. Paths that conflict are taken
// from the run's work as it lies on that base, once a resolving ticket has made it fit.
func (s *shipment) takeBase(p *part) error {
	repo := s.f.Site.Repo
	head, err := s.tip(s.ctx, repo, p.Branch)
	if err != nil {
		return err
	}
	base, err := s.tip(s.ctx, repo, p.Pull.Base)
	if err != nil {
		return err
	}
	key := fmt.Sprintf("%s%.10s %.10s", mergeKey, head, base)
	if has, err := repo.IsAncestor(s.ctx, base, head); has || err != nil || slices.Contains(p.Handled, key) {
		return err
	}
	run, err := s.f.Run()
	if err != nil {
		return err
	}
	m, err := repo.Merge(s.ctx, head, base)
	if err != nil {
		return err
	}
	if len(m.Conflicts) > 0 {
		if slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return t.Resolving() && t.State != ledger.Cancelled }) {
			return nil // a run resolves one conflict at a time
		}
		if m.Tree, err = s.settleConflict(run, p, m, head, base, key); err != nil || m.Tree == "" {
			return err
		}
	}
	p.once(key)
	merge, err := repo.CommitTree(s.ctx, m.Tree, []string{head, base}, p.mergeMessage(), true)
	if err != nil {
		return err
	}
	p.Sending = &push{Head: merge, Commits: []carried{{Commit: merge}}}
	return keep(s.ctx, repo, run, merge)
}

func (p *part) mergeMessage() string {
	return fmt.Sprintf("Merge branch '%s' into %s", p.Pull.Base, p.Branch)
}

// settleConflict returns the tree of a merge that conflicts. It returns none if it has begun a ticket for that.
// The run takes in the base if it can, so that later fixes start from it. Where the run's
// version of the files is not the pull request's, the conflict is resolved apart from the run.
func (s *shipment) settleConflict(run *ledger.Run, p *part, m git.Merged, head, base, key string) (tree string, err error) {
	repo := s.f.Site.Repo
	apart := func() (string, error) {
		fork, err := repo.MergeBase(s.ctx, head, base)
		if err != nil {
			return "", err
		}
		p.once(key)
		return "", s.resolveApart(run, p, clash{from: fork, to: head, onto: base, name: p.Pull.Base, work: p.sources()},
			resolver{Parents: []string{head, base}, Message: p.mergeMessage()})
	}
	if p.Pull.Base != s.Base {
		return apart()
	}
	work, err := line.Unlanded(s.ctx, repo, run)
	if err != nil {
		return "", err
	}
	l, err := lay(s.ctx, repo, run, work, base)
	if err != nil {
		return "", err
	}
	own, err := repo.Touches(s.ctx, base, head, true)
	if err != nil {
		return "", err
	}
	paths, err := s.redone(work, p, m.Conflicts)
	if err != nil {
		return "", err
	}
	for _, c := range work.Touching(paths) {
		if c.Replaces == nil && !slices.Contains(p.sources(), c.ID) {
			return apart()
		}
	}
	for _, c := range own {
		if s.foreign(c) && len(line.Work{{Touch: c}}.Touching(paths)) > 0 {
			return apart()
		}
	}
	if len(l.Aside.Touching(paths)) == 0 {
		var sources []git.Commit
		for _, c := range work.Touching(paths).Without(p.sources()) {
			sources = append(sources, git.Commit{ID: c.ID})
		}
		if _, err := scan(s.ctx, repo, sources, redaction(s.f.Site, s.client), nil); err != nil {
			p.once(key)
			return "", err
		}
		return repo.Overlay(s.ctx, m.Tree, l.Tree, paths)
	}
	if p.Rounds >= s.Follow.Rounds {
		return apart() // which says that no round is left
	}
	return "", s.beginResolver(run, p, l, key)
}

// redone returns the conflicting paths, with those of the part that a resolving ticket has changed.
func (s *shipment) redone(work line.Work, p *part, paths []string) ([]string, error) {
	for _, c := range work {
		for _, commit := range c.Replaces {
			if !slices.Contains(p.sources(), commit) {
				continue
			}
			changes, err := s.f.Site.Repo.Changes(s.ctx, commit+"^", commit)
			if err != nil {
				return nil, err
			}
			for _, change := range changes {
				paths = union(paths, []string{change.Path})
			}
		}
	}
	return paths, nil
}

// foreign reports whether a commit of the branch holds a change that someone else made.
func (s *shipment) foreign(c git.Touch) bool {
	for _, q := range s.Parts { // a stacked branch also has the commits of those below
		if slices.ContainsFunc(q.Commits, func(own carried) bool { return own.Commit == c.ID }) {
			return false
		}
	}
	if len(c.Parents) != 2 {
		return true
	}
	m, err := s.f.Site.Repo.Merge(s.ctx, c.Parents[0], c.Parents[1])
	tree, _ := s.f.Site.Repo.Tree(s.ctx, c.ID)
	return err != nil || m.Tree != tree // GitHub's "Update branch" adds nothing of its own
}

// beginResolver starts the ticket that redoes the run's conflicting work on the base.
func (s *shipment) beginResolver(run *ledger.Run, p *part, l *line.Line, key string) error {
	if err := landing.Gate(s.ctx, s.requests(), run, l.Onto, nil, s.Base+" alone, which conflicts with the pull request", s.tell); err != nil {
		p.once(key)
		return refused(gateRed, err)
	}
	resolution, err := s.f.Site.Resolution(s.ctx, run, l)
	if err != nil {
		return err
	}
	resolution.Remote = true
	return s.startFix(p, &fix{Cause: conflict, Items: []item{{Keys: []string{key}, Where: "the conflict with " + s.Base}}}, func(tx *ledger.Tx) (string, error) {
		return sched.ProposeResolver(tx, resolution), nil
	})
}
