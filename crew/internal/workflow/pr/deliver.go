package pr

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/verify/gate"
)

// deliver pushes the head and sees to its pull request. Every step is safe to repeat.
func (s *shipment) deliver() error {
	if err := s.until(s.look); err != nil {
		return err
	}
	if err := s.push(s.Head); err != nil {
		return err
	}
	body := s.Body
	marker := gate.PendingLine(s.run, s.Head)
	if s.Gate {
		body += "\n\n" + marker
	}
	if s.Pull == nil {
		s.BodySum = sum(body)
		if err := s.save(); err != nil {
			return err
		}
		err := s.until(func() (string, error) {
			pull, err := s.client.Open(s.ctx, github.Proposal{Base: s.Base, Branch: s.branch, Title: s.Title, Body: body, Draft: s.Draft})
			if err != nil {
				return "", err
			}
			return "", s.saw(pull)
		})
		if err != nil {
			return err
		}
	}
	return s.until(func() (string, error) {
		pull, waiting, err := s.reach(s.Head)
		if waiting != "" || err != nil {
			return waiting, err
		}
		if err := s.write(pull, body, marker); err != nil || !s.Gate {
			return "", err
		}
		s.First, s.Stage = s.Head, &gate.Stage{Pull: *s.Pull, Marker: marker, Ready: pull.Created}
		return "", s.save()
	})
}

// look finds the branch's pull request, so that nothing is pushed to one that cannot take it.
func (s *shipment) look() (string, error) {
	pull, err := s.client.Find(s.ctx, s.branch)
	if err != nil {
		return "", err
	}
	if pull == nil {
		s.Opening, s.Pull = s.Head, nil
		return "", s.save()
	}
	if err := s.saw(*pull); err != nil {
		return "", err
	}
	if s.Gate && (s.Opening != s.Head || pull.Head != s.Head) {
		// A thumbs-up names no commit, so it can only be read as the opening head's.
		return "", incomplete(headChanged, byHand, "the gate must begin at the head that the pull request was opened with, and the run or its branch has moved on")
	}
	return "", nil
}

// saw records the pull request, and stops unless it is open for review as foreman made it.
func (s *shipment) saw(pull gate.Pull) error {
	if pull.Body = ""; s.Pull == nil || *s.Pull != pull {
		s.Pull = &pull
		if err := s.save(); err != nil {
			return err
		}
	}
	switch {
	case !pull.Open:
		return incomplete("pr_closed", "Reopen it and give the command again; if it was merged, foreman pr --follow records that.", "%s is closed, and a run has only one pull request", pull.URL)
	case pull.Draft && !s.Draft:
		return incomplete("pr_draft", "Mark it ready for review, then give the command again.", "%s is a draft", pull.URL)
	case pull.Base != s.Base || pull.Branch != s.branch:
		return incomplete("pr_changed", "Put its base back, or give the command again with --base.", "%s goes from %s into %s, not into %s", pull.URL, pull.Branch, pull.Base, s.Base)
	}
	return nil
}

// reach reads the pull request, which must have that head. GitHub may show an older one for a while after a push.
func (s *shipment) reach(head string) (pull gate.Pull, waiting string, err error) {
	if pull, err = s.client.Pull(s.ctx, s.Pull.Number); err == nil {
		err = s.saw(pull)
	}
	if err != nil || pull.Head == head {
		return pull, "", err
	}
	if behind, _ := s.f.Site.Repo.IsAncestor(s.ctx, pull.Head, head); behind { // an unknown commit is not behind
		return pull, "GitHub does not show the push yet", nil
	}
	return pull, "", incomplete(headChanged, "Someone else has pushed to the branch; review the pull request by hand.",
		"the pull request's head is %.10s, not %.10s", pull.Head, head)
}

// write brings the body up to date, unless a person has edited it or the gate has begun.
func (s *shipment) write(pull gate.Pull, body, marker string) error {
	switch ours := sum(pull.Body) == s.BodySum; {
	case s.Stage != nil || strings.Contains(pull.Body, marker):
		return nil
	case sum(pull.Body) == sum(body):
	case !ours && !s.Gate:
		return nil
	case !ours:
		return s.client.SetBody(s.ctx, pull.Number, pull.Body+"\n\n"+marker)
	default:
		if err := s.client.SetBody(s.ctx, pull.Number, body); err != nil {
			return err
		}
	}
	s.BodySum = sum(body)
	return s.save()
}

func sum(body string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n")))))
}

func (s *shipment) push(head string) error {
	if s.Pushed != head && s.Onto != "" { // an earlier release recorded no base
		if err := s.reviewed(s.Onto, head); err != nil {
			return err
		}
	}
	if err := s.pushTo(s.branch, head); err != nil {
		return err
	}
	s.Pushed, s.judged = head, false
	return s.save()
}

func (s *shipment) pushTo(branch, head string) error {
	if err := s.f.Stage(fmt.Sprintf("pushing %.10s", head)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, gitTimeout)
	defer cancel()
	switch err := s.f.Site.Repo.Push(ctx, s.Remote, head, branch); {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return blocked("github_write_approval_timeout", again, "the push took more than %s", gitTimeout)
	case denied(err.Error()):
		return blocked(pushDenied, mend, "the push was refused, and foreman never forces one: %v", err)
	default:
		return blocked("github_write_approval_aborted", mend, "the push failed: %v", err)
	}
}

// denied reports whether the same push would be refused again.
func denied(complaint string) bool {
	says := func(sign string) bool { return strings.Contains(complaint, sign) }
	return slices.ContainsFunc([]string{"rejected]", "denied", "error: 403", "Authentication failed", "could not read Username"}, says) &&
		!slices.ContainsFunc([]string{"Internal Server Error", "(failure)", "cannot lock ref"}, says)
}
