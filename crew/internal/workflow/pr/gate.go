package pr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify/gate"
)

// gate runs the reviews: the automatic one, one correction at most, the final one, and PASS.
func (s *shipment) gate() error {
	switch {
	case s.Over != nil:
		return s.Over
	case s.Pass != nil:
		return s.until(func() (string, error) { return "", s.unmoved() })
	}
	if s.Initial == nil {
		if err := s.f.Stage("waiting for the automatic review of " + s.Pull.URL); err != nil {
			return err
		}
		if err := s.until(func() (string, error) { return s.review(&s.Initial) }); err != nil {
			return err
		}
	}
	if s.Initial.Outcome == gate.Findings && !s.Correction.Done {
		if err := s.correct(); err != nil {
			return err
		}
	}
	if s.Stage.Trigger == nil {
		trigger, err := s.post(*s.Pull, 0, gate.Trigger, s.undisturbed)
		if err != nil {
			return err
		}
		if trigger.At.Before(s.Stage.Ready) {
			return s.over(incomplete("protocol_drift", byHand, "a request for the final review is older than the gate"))
		}
		s.Stage.Trigger, s.Posting = &trigger, ""
		if err := s.save(); err != nil {
			return err
		}
	}
	if err := s.f.Stage("waiting for the final review"); err != nil {
		return err
	}
	// Each try at posting judges the evidence anew, so that PASS never rests on an old reading.
	pass, err := s.post(*s.Pull, 0, gate.PassLine(s.run, s.Stage.Pull.Head), s.passed)
	if err != nil {
		return err
	}
	s.Pass, s.Posting = &pass, ""
	return s.save()
}

// judge is the one poll of every step. It is recorded first, so that a kill earns no early one.
func (s *shipment) judge() (gate.Decision, error) {
	now := s.clock.Now()
	if now.Before(s.Polled.Add(PollInterval)) {
		return gate.Decision{}, errEarly
	}
	s.Polled = now
	if err := s.save(); err != nil {
		return gate.Decision{}, err
	}
	e, err := s.client.Evidence(s.ctx, *s.Stage)
	if err != nil {
		return gate.Decision{}, err
	}
	pull := e.Pull
	pull.Body, s.judged = "", true
	s.Pull = &pull
	return gate.Judge(*s.Stage, e), nil
}

// review looks once, and records the stage's decision if there is one.
func (s *shipment) review(decided **gate.Decision) (waiting string, err error) {
	d, err := s.judge()
	switch {
	case err != nil:
		return "", err
	case d.Outcome == gate.Waiting:
		*decided = nil // a thumbs-up can be taken back
		return d.Reason, nil
	}
	if *decided = &d; d.Outcome == gate.Stopped {
		return "", s.stopped(d)
	}
	return "", s.save()
}

func (s *shipment) stopped(d gate.Decision) error {
	if d.Code == "review_refused" {
		return s.over(incomplete(d.Code, "Waiting will not help. Once Codex can review again, comment @codex review on the pull request, and read its answer yourself.",
			"%s (%s)", d.Reason, d.URL))
	}
	return s.over(incomplete(d.Code, byHand, "%s (%s)", d.Reason, d.URL))
}

// over ends the gate for good.
func (s *shipment) over(why *stop) error {
	s.Over = why
	if err := s.save(); err != nil {
		return err
	}
	return why
}

// undisturbed lets the final review be asked for, unless the pull request has changed or someone else has asked.
func (s *shipment) undisturbed() (string, error) {
	if s.judged {
		return "", nil
	}
	d, err := s.judge()
	if err == nil && d.Outcome == gate.Stopped {
		err = s.stopped(d)
	}
	return "", err
}

// passed lets PASS be posted once the final review is clean.
func (s *shipment) passed() (string, error) {
	if waiting, err := s.review(&s.Final); waiting != "" || err != nil {
		return waiting, err
	}
	if s.Final.Outcome != gate.Clean {
		return "", s.over(incomplete("final_findings", byHand, "the final review has %s", text.Count(len(s.Final.Findings), "finding")))
	}
	err := s.unmoved()
	if why, ok := errors.AsType[*stop](err); ok {
		return "", s.over(&stop{why.Status, why.Code, why.Text, byHand})
	}
	return "", err
}

// unmoved stops unless the pull request is open at the head that was reviewed.
func (s *shipment) unmoved() error {
	pull, err := s.client.Pull(s.ctx, s.Pull.Number)
	if err == nil {
		err = s.saw(pull)
	}
	if head := s.Stage.Pull.Head; err == nil && pull.Head != head {
		return incomplete(headChanged, byHand, "the head moved from %.10s to %.10s", head, pull.Head)
	}
	return err
}

// post makes a comment exactly once, when ready allows it. The intent is recorded
// first. Whoever finds an intent with no comment waits before posting, since the
// request of a process that was killed may still be under way.
func (s *shipment) post(pull gate.Pull, thread int64, body string, ready func() (waiting string, err error)) (comment gate.Event, err error) {
	inFlight, post := s.Posting == body, github.Post{Pull: pull.Number, Thread: thread, Body: body}
	err = s.until(func() (string, error) {
		if s.Posting == body {
			found, err := s.client.Posted(s.ctx, post, s.Posters)
			switch {
			case err != nil:
				return "", err
			case found != nil:
				comment = *found
				return "", nil
			case inFlight:
				inFlight = false
				return fmt.Sprintf("an earlier try at the comment %.20q may still arrive", body), nil
			}
		}
		if waiting, err := ready(); waiting != "" || err != nil {
			return waiting, err
		}
		self, err := s.client.Self(s.ctx, pull)
		if err != nil {
			return "", err
		}
		s.Posting, s.Posters = body, slices.Compact(slices.Sorted(slices.Values(append(self, s.Posters...))))
		if err := s.save(); err != nil {
			return "", err
		}
		comment, err = s.client.Comment(s.ctx, post, s.Posters)
		return "", err
	})
	return comment, err
}
