package pr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// sorter drafts the orders: it sorts the run's work into pull requests. A ticket is in one at most.
type sorter struct {
	*Draft
	ctx     context.Context
	site    *site.Site
	journal *ledger.Journal
	client  *github.Client
	earlier Progress
	request Request
	dropped bool // the run branch must not go out as it is

	run     *ledger.Run
	work    line.Work
	parts   stack // as they will be once the orders are done
	leftOut []string
}

func (s *sorter) fill() (err error) {
	if err := s.catchUp(); err != nil {
		return err
	}
	if s.work, err = line.Unlanded(s.ctx, s.site.Repo, s.run); err != nil {
		return err
	}
	r := s.request
	switch whole := slices.ContainsFunc(s.parts, func(p *part) bool { return p.Whole && !p.ended() }); {
	case len(r.IDs) > 0 || r.Each:
		err = s.chosen()
	case !whole && r.Follow && slices.ContainsFunc(s.parts, (*part).open):
		for _, p := range s.parts {
			if p.open() && err == nil {
				err = s.update(p)
			}
		}
	default:
		err = s.whole()
	}
	if err != nil {
		return err
	}
	if len(s.input.Orders) == 0 {
		return blocked(nullDiff, "See foreman status.", "there is nothing to propose: %s",
			cmp.Or(strings.Join(s.leftOut, "; "), "that work is on "+s.input.Base+" already"))
	}
	return s.confirmation()
}

// catchUp finds out what has been merged or closed since the last command.
func (s *sorter) catchUp() (err error) {
	if s.run, err = s.journal.Read(); err != nil {
		return err
	}
	s.parts = s.earlier.Parts
	for _, p := range slices.Backward(s.parts) { // one may have been merged into the one below it
		if p.Pull == nil || p.Merged {
			continue
		}
		now, err := s.client.State(s.ctx, p.Pull.Number)
		if err == nil {
			err = s.parts.see(s.ctx, s.site, s.journal, s.input, p, now)
		}
		if err != nil {
			return err
		}
	}
	fork, err := s.input.forkPoint(s.ctx, s.site.Repo, s.run.Synced)
	if err == nil {
		err = s.site.MarkArrived(s.ctx, s.journal, fork, s.input.Onto)
	}
	if err != nil {
		return err
	}
	if s.run, err = s.journal.Read(); err == nil && !s.run.Open() {
		err = refuse.Guard("all of run %s has been merged into %s, so it is closed; git pull brings that work here", s.run.ID, s.input.Base)
	}
	return err
}

// partOf returns the part that has a ticket, unless its pull request has ended.
func (s *sorter) partOf(id string) *part {
	for _, p := range s.parts {
		if !p.Whole && !p.ended() && slices.Contains(p.Tickets, id) {
			return p
		}
	}
	return nil
}

// unsent returns the work that no part has. Work that redoes a part's reaches it by a merge of the base.
func (s *sorter) unsent(w line.Work, parts ...*part) line.Work {
	var sent []string
	for _, p := range parts {
		sent = append(sent, p.sources()...)
	}
	return slices.DeleteFunc(w.Without(sent), func(c line.Change) bool {
		return slices.ContainsFunc(c.Replaces, func(commit string) bool { return slices.Contains(sent, commit) })
	})
}

func (s *sorter) live() []*part {
	return slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return p.Whole || p.ended() })
}

// chosen orders the named tickets, or all, with what they come after.
func (s *sorter) chosen() error {
	named := s.run.Tickets
	if len(s.request.IDs) > 0 {
		named = nil
	}
	for _, id := range s.request.IDs {
		t, err := sched.Find(s.run, id)
		if err != nil {
			return err
		}
		if len(t.Commits) == 0 && t.State != ledger.Landed {
			return refuse.Guard("%s is %s and has no commit to propose; see foreman show %[1]s", t.ID, t.State)
		}
		named = append(named, t)
	}
	wanted := s.work.Of(s.run, named...)
	for _, p := range s.live() {
		if slices.ContainsFunc(named, func(t *ledger.Ticket) bool { return s.partOf(t.ID) == p }) {
			if err := s.update(p); err != nil {
				return err
			}
		}
	}
	fresh := slices.DeleteFunc(s.unsent(wanted, s.live()...), func(c line.Change) bool { return s.partOf(c.Ticket.ID) != nil })
	if !s.request.Each {
		return s.add(fresh)
	}
	ids := fresh.Tickets()
	depth := func(id string) int { return len(s.work.Of(s.run, s.run.Ticket(id))) }
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	for _, id := range ids {
		if err := s.add(only(fresh, id)); err != nil {
			return err
		}
	}
	return nil
}

func only(w line.Work, ids ...string) line.Work {
	return slices.DeleteFunc(slices.Clone(w), func(c line.Change) bool { return c.Ticket == nil || !slices.Contains(ids, c.Ticket.ID) })
}

// add orders a new pull request, on top of the one that has what its work needs.
func (s *sorter) add(w line.Work) error {
	ids := w.Tickets()
	if len(ids) == 0 {
		return nil
	}
	var own []*ledger.Ticket
	for _, id := range ids {
		own = append(own, s.run.Ticket(id))
	}
	needs := s.work.Of(s.run, own...).Without(w.Commits()).Tickets()
	below, why := s.support(needs)
	l, err := s.lay(w, below)
	if why == "" && err == nil && len(l.Aside) > 0 { // it may build on a ticket that it does not name
		earlier := s.work[:slices.IndexFunc(s.work, func(c line.Change) bool { return c.ID == l.Aside[0].ID })]
		if below, why = s.support(union(needs, earlier.Without(w.Commits()).Touching(l.Conflicts).Tickets())); why == "" {
			l, err = s.lay(w, below)
		}
	}
	if err != nil {
		return err
	}
	if why == "" && len(l.Aside) > 0 {
		why = fmt.Sprintf("does not fit %s in %s; push your own commits first, or take in the remote's with git pull and foreman sync", s.input.Base, text.List(l.Conflicts, 6))
	}
	if why != "" {
		s.leftOut = append(s.leftOut, text.List(ids, 6)+" "+why)
		return nil
	}
	if len(l.Fitted()) == 0 {
		return nil
	}
	p := &part{Branch: s.freeBranch(s.run.Branch + "-" + ids[len(ids)-1])}
	if below != nil {
		p.Below = below.Branch
	}
	s.parts = append(s.parts, p)
	return s.orderLine(p, l, w)
}

// support returns the part on which work that needs those tickets can be stacked, or why there is none.
func (s *sorter) support(needs []string) (below *part, why string) {
	if len(needs) == 0 {
		return nil, ""
	}
	for _, id := range needs {
		if s.partOf(id) == nil {
			return nil, fmt.Sprintf("builds on %s, which is in no pull request; name that too", id)
		}
	}
	if s.input.Upstream != "" {
		return nil, fmt.Sprintf("comes after %s, and a fork's pull requests cannot be stacked; give the command again once that is merged", text.List(needs, 6))
	}
	for _, id := range needs {
		top := s.partOf(id)
		pile := append(s.parts.beneath(top), top)
		if !slices.ContainsFunc(needs, func(other string) bool { return !slices.Contains(pile, s.partOf(other)) }) {
			return top, ""
		}
	}
	return nil, fmt.Sprintf("comes after %s, which are in separate pull requests; give the command again once they are merged", text.List(needs, 6))
}

// lay puts work on a part, or on the base. If the base has since changed the same lines,
// the work goes on the commit from which it began, and GitHub shows the conflict.
func (s *sorter) lay(w line.Work, below *part) (*line.Line, error) {
	repo := s.site.Repo
	if below != nil {
		return lay(s.ctx, repo, s.run, w, below.Head)
	}
	l, err := lay(s.ctx, repo, s.run, w, s.input.Onto)
	if err != nil || len(l.Aside) == 0 {
		return l, err
	}
	fork, err := s.input.forkPoint(s.ctx, repo, s.run.Synced)
	if err != nil {
		return nil, err
	}
	return lay(s.ctx, repo, s.run, w, fork)
}

func (s *sorter) freeBranch(want string) string {
	branch := want
	for n := 2; s.parts.on(branch) != nil; n++ {
		branch = fmt.Sprintf("%s-%d", want, n)
	}
	return branch
}

// update orders a part's newer work, on top of whatever anyone has pushed there.
func (s *sorter) update(p *part) error {
	w := s.work
	if !p.Whole {
		w = only(w, p.Tickets...)
	}
	head, err := s.input.tip(s.ctx, s.site.Repo, p.Branch)
	if err != nil {
		return err
	}
	w = s.unsent(w, p)
	l, err := lay(s.ctx, s.site.Repo, s.run, w, head)
	if err != nil {
		return err
	}
	if len(l.Aside) > 0 {
		return blocked(conflicts, "Bring that change to the branch by hand.", "the newer work of %s does not fit %s, in %s",
			text.List(l.Aside.Tickets(), 6), p.Branch, text.List(l.Conflicts, 6))
	}
	return s.orderLine(p, l, w)
}

// whole orders one pull request for all of the run: its branch as it is, where that may go out.
func (s *sorter) whole() error {
	if i := slices.IndexFunc(s.parts, func(p *part) bool { return p.Whole && !p.ended() }); i >= 0 {
		return s.update(s.parts[i])
	}
	if len(s.work) == 0 {
		return nil
	}
	p := &part{Branch: s.freeBranch(s.run.Branch), Whole: true}
	s.parts = append(s.parts, p)
	if !s.dropped && p.Branch == s.run.Branch {
		commits, err := s.site.Repo.Log(s.ctx, s.input.Onto, s.run.Tip)
		all := push{Head: s.run.Tip, Tickets: s.work.Tickets()}
		for _, c := range commits {
			all.Commits = append(all.Commits, carried{c.ID, c.ID})
		}
		s.order(p, all)
		return err
	}
	l, err := s.lay(s.work, nil)
	if err != nil {
		return err
	}
	if len(l.Aside) > 0 {
		return blocked(conflicts, "Push "+s.run.Target+" first, or run git pull and foreman sync.", "the run's work does not fit %s, in %s", s.input.Base, text.List(l.Conflicts, 6))
	}
	return s.orderLine(p, l, s.work)
}

func (s *sorter) orderLine(p *part, l *line.Line, w line.Work) error {
	made, err := commit(s.ctx, s.site.Repo, s.run, l, w)
	s.order(p, made)
	return err
}

func (s *sorter) order(p *part, made push) {
	p.take(made)
	s.input.Orders = append(s.input.Orders, order{push: made, Branch: p.Branch, Below: p.Below, Whole: p.Whole})
}

// confirmation checks what would leave, and says it.
func (s *sorter) confirmation() error {
	in, o, owners := &s.input, redaction(s.site, s.client), deliveries(s.run)
	s.destination(s.client.Repo)
	var made []redact.Replacement
	var fresh []git.Commit
	in.Work = Work{}
	for i := range in.Orders {
		order := &in.Orders[i]
		p := s.parts.on(order.Branch)
		page := s.parts.page(s.run, p, *in, o)
		order.Title, made = page.title, append(made, page.made...)
		in.Work.Changes, in.Work.Checks = append(in.Work.Changes, page.work.Changes...), append(in.Work.Checks, page.work.Checks...)
		in.Work.Risks, in.Work.Audit = union(in.Work.Risks, page.work.Risks), cmp.Or(page.work.Audit, in.Work.Audit)
		lines := []string{page.title, fmt.Sprintf("%s at %.10s, into %s, through the remote %s", p.Branch, order.Head, s.parts.base(p, *in), in.Remote)}
		if p.Pull != nil {
			lines[0] = p.Pull.URL
		}
		for _, c := range order.Commits {
			whose := "no ticket's"
			if d, ok := owners[c.Source]; ok {
				whose = d.ticket.ID + ": " + d.trust()
			}
			message, err := s.site.Repo.Message(s.ctx, c.Source)
			if err != nil {
				return err
			}
			subject, _, _ := strings.Cut(message, "\n")
			lines, fresh = append(lines, fmt.Sprintf("%.10s %s (%s)", c.Commit, subject, whose)), append(fresh, git.Commit{ID: c.Source})
		}
		for _, source := range p.sources() {
			if t, d := s.run.Delivery(source); d.RevertedBy != "" {
				lines = append(lines, "it still holds "+t.ID+", which you cancelled")
			}
		}
		s.say("Pull request", lines...)
		for _, a := range audits(s.run) {
			if slices.Contains(p.Tickets, a.Ticket) {
				if err := audit.ReadBack(s.ctx, a, s.site.Repo, order.Head); err != nil {
					return err
				}
			}
		}
	}
	in.Title, in.Head = in.Orders[0].Title, in.Orders[0].Head
	for _, why := range s.leftOut {
		in.Work.Risks = append(in.Work.Risks, "Left out: "+why+".")
	}
	allowed, err := scan(s.ctx, s.site.Repo, fresh, o, s.request.Allow) // by their ids on the run branch, which stay the same
	if err != nil {
		return err
	}
	messages, err := redactedBefore(s.ctx, s.site, s.run, fresh, o)
	s.say("Left out", s.leftOut...)
	s.say("Gates", "each head must pass the run's gates, and those of its tickets, before it is pushed")
	if in.Follow != nil {
		s.say("Follow", in.Follow.terms(s.run)...)
	}
	s.closing(s.run, made)
	s.say("Commit text", messages...)
	s.say("Allowed", allowed...)
	return err
}
