package pr

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

//go:embed *.md
var files embed.FS

var prompts = prompt.NewSet(files)

// correction is the one ticket that the automatic review's findings may cause.
type correction struct {
	Ticket   string        `json:"ticket,omitempty"`
	Head     string        `json:"head,omitempty"` // with its change, if it made one; recorded before the push
	Resolved []Disposition `json:"resolved,omitempty"`
	Work     Work          `json:"work,omitzero"`
	Done     bool          `json:"done,omitempty"`
}

func (s *shipment) correct() error {
	if s.Correction.Ticket == "" {
		if err := s.saveWith(s.submit); err != nil {
			s.Correction = correction{}
			return err
		}
	}
	if s.Correction.Head == "" {
		if err := s.settle(); err != nil {
			return err
		}
	}
	if head := s.Correction.Head; head != s.First {
		if s.Pushed != head {
			err := s.until(func() (string, error) { _, _, err := s.reach(head); return "", err })
			if err == nil {
				err = s.push(head)
			}
			if err != nil {
				return err
			}
		}
		if err := s.until(func() (string, error) { _, waiting, err := s.reach(head); return waiting, err }); err != nil {
			return err
		}
	}
	s.Stage.Pull.Head, s.Correction.Done = s.Correction.Head, true
	return s.save()
}

// granted returns what the run's integrated tickets were approved to write and to run.
func granted(run *ledger.Run) (writes tickets.WriteSet, gates []string) {
	for _, t := range run.Tickets {
		if len(t.Commits) > 0 {
			writes, gates = append(writes, t.WriteSet...), append(gates, t.Gates...)
		}
	}
	slices.Sort(writes)
	slices.Sort(gates)
	return slices.Compact(writes), slices.Compact(gates)
}

// numbered is a finding as the prompts show it.
type numbered struct {
	verify.Finding
	Number int
}

func (s *shipment) numbered() (all []numbered) {
	for i, f := range s.Initial.Findings {
		all = append(all, numbered{f, i + 1})
	}
	return all
}

// submit proposes and approves the ticket. It is not built from a tickets.Draft, which would change line ends.
func (s *shipment) submit(tx *ledger.Tx) error {
	body, err := prompt.Render(prompts, "correction.md", s.numbered())
	if err != nil {
		return err
	}
	t := tickets.Ticket{
		ID: s.f.ID + "-correction", Title: "Address the review's findings", Kind: tickets.Build, Class: tickets.Workhorse,
		Revise: tickets.ReviseNever, Body: body,
	}
	for n := 2; tx.Run.Ticket(t.ID) != nil; n++ {
		t.ID = fmt.Sprintf("%s-correction-%d", s.f.ID, n)
	}
	t.WriteSet, t.Gates = granted(tx.Run)
	if err := sched.Propose(tx, []tickets.Ticket{t}, ledger.Origin{Source: s.f.ID, Flow: s.f.ID, Findings: len(s.Initial.Findings), Untrusted: true}); err != nil {
		return err
	}
	s.Correction.Ticket = t.ID
	tx.Add(&ledger.FlowStaged{Flow: s.f.ID, Text: fmt.Sprintf("%s gets %s", t.ID, text.Count(len(s.Initial.Findings), "finding"))})
	return sched.Approve(tx, []string{t.ID})
}

// settle waits for the ticket, and records the head and the dispositions that come of it.
func (s *shipment) settle() error {
	id := s.Correction.Ticket
	ctx, cancel := context.WithTimeout(s.ctx, s.Deadline.Sub(s.clock.Now()))
	defer cancel()
	run, err := s.f.Site.Await(ctx, s.f.Journal, func(r *ledger.Run) (bool, error) {
		t := r.Ticket(id)
		if t == nil {
			return false, incomplete(correctionFailed, byHand, "%s was withdrawn", id)
		}
		return !t.State.Moving(), nil
	})
	if s.judged = false; errors.Is(err, context.DeadlineExceeded) {
		return incomplete(timeout, "Give the command again once it is integrated.", "the wall clock ran out while %s was under way", id)
	} else if err != nil {
		return err
	}
	t, head := run.Ticket(id), s.First
	steer := fmt.Sprintf("Steer it with foreman tell or retry, then give the command again; foreman show %s has the evidence.", id)
	switch {
	case sched.WasDeclined(t): // the final review decides
	case t.State != ledger.Integrated || t.Reverting:
		return incomplete(correctionFailed, steer, "%s is %s: %s", id, t.State, t.Reason.Text)
	default:
		head, err = s.corrected(id)
	}
	if err != nil {
		return err
	}
	s.Correction.Head, s.Correction.Resolved = head, s.resolved(s.account(t, head), head)
	return s.save()
}

// corrected returns the tip, if all that it adds to the confirmed head is the ticket's, and may be pushed.
func (s *shipment) corrected(id string) (string, error) {
	run, err := settled(s.ctx, s.f.Site, s.f.Journal)
	if err != nil {
		return "", incomplete(correctionFailed, mend, "%v", err)
	}
	repo, o := s.f.Site.Repo, redaction(s.f.Site, s.client)
	unseen, err := repo.Log(s.ctx, s.Head, run.Tip)
	if err != nil {
		return "", err
	}
	for _, c := range unseen {
		if !slices.Contains(run.Ticket(id).Commits, c.ID) {
			return "", incomplete(correctionFailed, "Give the command again to see and confirm it.", "the run branch has gained %.10s beside the correction", c.ID)
		}
	}
	if _, err := scan(s.ctx, repo, unseen, o, nil); err != nil {
		return "", err
	}
	added, err := repo.Log(s.ctx, s.First, run.Tip)
	if err != nil {
		return "", err
	}
	s.Correction.Work = describe(run, added, o).work
	return run.Tip, readBack(s.ctx, repo, run, run.Tip)
}

// account returns the dispositions of a correction that was integrated or declined. Where its worker gave none
// that hold, they say so and give what is known: the final review is the check either way.
func (s *shipment) account(t *ledger.Ticket, head string) []sched.Disposition {
	a := t.Last()
	all, fault := s.dispositions(a.Outcome().Reply, head)
	for i := 0; fault != nil && i < len(s.Initial.Findings); i++ {
		all = append(all, sched.Disposition{Finding: strconv.Itoa(i + 1), Disposition: unstated, Evidence: fmt.Sprintf(
			"%s held this finding, and is %s. Its worker gave no usable account of it, and reported: %s",
			t.ID, strings.TrimSpace(fmt.Sprintf("%s %s %s", t.State, a.Verdict(), a.Assurance)), a.Outcome().Reply)})
	}
	return all
}

// correcting reports whether the run's correction is under way.
func correcting(run *ledger.Run) bool {
	_, p, _ := previous(run) // a record that cannot be read names no ticket
	t := run.Ticket(p.Correction.Ticket)
	return t != nil && t.State.Moving()
}
