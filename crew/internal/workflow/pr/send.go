package pr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/service/landing"
	"github.com/foreman/foreman/tickets/text"
)

// deliverOrders gates and pushes each order, and sees to its pull request. One that is
// stopped holds back only those stacked on it. Every step is safe to repeat.
func (s *shipment) deliverOrders() error {
	var first error
	var held []string
	for _, o := range s.Orders {
		if slices.Contains(held, o.Below) {
			held = append(held, o.Branch)
			continue
		}
		err := s.deliverOrder(o)
		if _, stopped := errors.AsType[*stop](err); err != nil && !stopped {
			return err
		} else if stopped {
			first, held = cmp.Or(first, err), append(held, o.Branch)
			s.tell(s.explain(err).Text)
		}
	}
	return first
}

func (s *shipment) deliverOrder(o order) error {
	p := stack(s.Parts).on(o.Branch)
	if p == nil {
		p = &part{Branch: o.Branch, Below: o.Below, Whole: o.Whole}
		if o.Branch == s.branch && s.Stage == nil {
			p.BodySum = s.BodySum // foreman pr may have opened it before
		}
	}
	err := s.until(func() (string, error) {
		pull, err := s.client.Find(s.ctx, o.Branch)
		if err == nil && pull != nil && !pull.Open {
			err = incomplete("pr_closed", "Reopen it and give the command again.", "%s is closed", pull.URL)
		}
		return "", err
	})
	if err == nil && (len(o.Commits) > 0 || p.Head == "") && p.Head != o.Head {
		err = s.send(p, o.push)
	}
	if err != nil {
		return err
	}
	if stack(s.Parts).on(o.Branch) == nil {
		s.Parts = append(s.Parts, p)
	}
	p.take(o.push)
	if s.Follow != nil {
		p.Rounds, p.Refused, p.Notes = 0, false, nil // the user has just approved new rounds, so a push or a conflict that was left is tried again
		p.Handled = slices.DeleteFunc(p.Handled, func(key string) bool { return strings.HasPrefix(key, mergeKey) })
	}
	return s.until(func() (string, error) {
		body, err := s.bodyOf(p)
		if err != nil {
			return "", err
		}
		p.BodySum = cmp.Or(p.BodySum, sum(body))
		if err := s.save(); err != nil {
			return "", err
		}
		pull, err := s.client.Open(s.ctx, github.Proposal{Base: stack(s.Parts).base(p, s.Input), Branch: p.Branch, Title: o.Title, Body: body, Draft: s.Draft})
		if err != nil {
			return "", err
		}
		shown := pull.Body
		pull.Body, p.Pull = "", &pull
		return "", errors.Join(s.refresh(p, shown), s.save())
	})
}

// send pushes a head once that very tree has passed the gates, and review: codex.
func (s *shipment) send(p *part, next push) error {
	run, err := s.f.Run()
	if err != nil {
		return err
	}
	ids := union(p.Tickets, next.Tickets)
	var gates []string
	for _, id := range ids {
		gates = union(gates, run.Ticket(id).Gates)
	}
	what := fmt.Sprintf("the pull request of %s, at %.10s", text.List(ids, 6), next.Head)
	if err := landing.Gate(s.ctx, s.requests(), run, next.Head, gates, what, s.tell); err != nil {
		return refused(gateRed, err)
	}
	base, err := s.tip(s.ctx, s.f.Site.Repo, stack(s.Parts).base(p, s.Input))
	if err == nil {
		err = s.reviewed(base, next.Head)
	}
	if err != nil {
		return err
	}
	return s.pushTo(p.Branch, next.Head)
}

func (s *shipment) bodyOf(p *part) (string, error) {
	run, err := s.f.Run()
	if err != nil {
		return "", err
	}
	return stack(s.Parts).page(run, p, s.Input, redaction(s.f.Site, s.client)).body, nil
}

// refresh brings a body up to date, unless a person has edited it.
func (s *shipment) refresh(p *part, shown string) error {
	body, err := s.bodyOf(p)
	switch {
	case err != nil:
		return err
	case sum(shown) == sum(body):
	case sum(shown) != p.BodySum:
		return nil
	default:
		if err := s.client.SetBody(s.ctx, p.Pull.Number, body); err != nil {
			return err
		}
	}
	p.BodySum = sum(body)
	return nil
}
