package pr

import (
	"errors"
	"fmt"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// resolver is a ticket for a conflict that only a pull request's branch has, so that the run branch cannot settle it.
type resolver struct {
	Ticket string `json:"ticket"`
	Marked string `json:"marked"` // a commit with the conflict markers

	// The commit that its result becomes.
	Parents []string `json:"parents"`
	Message string   `json:"message"`
	Source  string   `json:"source,omitempty"` // the fix's commit on the run branch; none for a merge of the base
}

// clash is a change, from one commit to another, that does not fit on a third.
type clash struct {
	from, to, onto string
	name           string   // of onto, for people
	work           []string // the run branch's commits that the change holds
}

// resolveApart starts a resolver, if a round is left.
func (s *shipment) resolveApart(run *ledger.Run, p *part, c clash, r resolver) error {
	repo := s.f.Site.Repo
	side := func(commit, message string) (string, error) {
		tree, err := repo.Tree(s.ctx, commit)
		if err != nil {
			return "", err
		}
		return s.scaffold(run, tree, c.from, message)
	}
	base, baseErr := side(c.onto, c.name)
	start, err := side(c.to, "the work that conflicts")
	if err = errors.Join(baseErr, err); err != nil {
		return err
	}
	m, err := repo.Merge(s.ctx, base, start)
	if err != nil {
		return err
	}
	if p.Rounds >= s.Follow.Rounds {
		return incomplete(conflicts, "", "its rounds are used up, so the conflict with %s in %s is left to you; foreman pr --follow gives it more",
			c.name, text.List(m.Conflicts, 6))
	}
	if r.Marked, err = s.scaffold(run, m.Tree, base, "the conflict"); err != nil {
		return err
	}
	changes, err := repo.Changes(s.ctx, base, r.Marked)
	if err != nil {
		return err
	}
	conflict := &ledger.Resolution{Target: c.onto, Base: base, Start: start, Replaces: c.work, Paths: m.Conflicts, Conflicts: m.Conflicts}
	for _, change := range changes {
		conflict.Paths = union(conflict.Paths, []string{change.Path})
	}
	p.Resolver = &r
	err = s.start(p, func(tx *ledger.Tx) (string, error) {
		r.Ticket = sched.ProposeApart(tx, conflict, c.name, s.f.ID)
		return r.Ticket, nil
	})
	if err != nil {
		p.Resolver = nil
	}
	return err
}

// scaffold makes a commit that goes on no branch.
func (s *shipment) scaffold(run *ledger.Run, tree, parent, message string) (string, error) {
	commit, err := s.f.Site.Repo.CommitTree(s.ctx, tree, []string{parent}, "foreman: "+message, false)
	if err != nil {
		return "", err
	}
	return commit, keep(s.ctx, s.f.Site.Repo, run, commit)
}

// takeResolved makes the resolver's checked files the next push, once it has stopped moving.
func (s *shipment) takeResolved(p *part) error {
	run, err := s.f.Run()
	if err != nil {
		return err
	}
	r, t := p.Resolver, run.Ticket(p.Resolver.Ticket)
	if t.State != ledger.Reported && t.State != ledger.Cancelled {
		return s.requests().Announce(s.ctx, s.f.Journal) // if it has stopped, the ticket itself calls the user
	}
	next, err := s.pushOf(run, r, t)
	if p.Resolver = nil; err == nil {
		p.Sending = &next
		return nil
	}
	if p.Fix != nil {
		p.Fix.Failed = true
	}
	s.tell(fmt.Sprintf("#%d: nothing of %s is pushed", p.Pull.Number, t.ID))
	return err
}

func (s *shipment) pushOf(run *ledger.Run, r *resolver, t *ledger.Ticket) (next push, err error) {
	if t.State == ledger.Cancelled {
		cure := "foreman pr --follow tries again"
		if r.Source != "" {
			cure = fmt.Sprintf("bring the fix, %.10s, to the branch by hand", r.Source)
		}
		return next, blocked(conflicts, mend, "%s was cancelled, so the conflict in %s is left to you; %s", t.ID, text.List(t.Apart.Conflicts, 6), cure)
	}
	repo := s.f.Site.Repo
	tree, err := repo.Tree(s.ctx, t.Last().ResultOf(ledger.StageCommit).Commit)
	if err != nil {
		return next, err
	}
	written, err := s.scaffold(run, tree, r.Marked, fmt.Sprint("what ", t.ID, " wrote")) // the rest was scanned, or is on the remote
	if err == nil {
		_, err = scan(s.ctx, repo, []git.Commit{{ID: written}}, redaction(s.f.Site, s.client), nil)
	}
	if err == nil {
		next.Head, err = repo.CommitTree(s.ctx, tree, r.Parents, r.Message, true)
	}
	if err != nil {
		return next, err
	}
	next.Commits = []carried{{next.Head, r.Source}}
	if fixed, _ := run.Delivery(r.Source); fixed != nil {
		next.Tickets = []string{fixed.ID}
	}
	return next, keep(s.ctx, repo, run, next.Head)
}
