package pr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/engine/suite"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// cause is what a fix is for.
type cause string

const (
	redChecks cause = "checks"
	reviews   cause = "review"
	conflict  cause = "conflict"
)

const (
	replyMark   = "<!-- foreman-reply" // tells foreman's replies from the user's own comments, which have the same author
	maxMaterial = 48 << 10
	logTail     = 60 // lines
)

// fix is one round of following: a ticket, its push, and the replies. A pull request has one at a time.
type fix struct {
	Cause  cause  `json:"cause"`
	Items  []item `json:"items"`
	Ticket string `json:"ticket"`
	Pushed string `json:"pushed,omitempty"`
	Failed bool   `json:"failed,omitempty"` // its change cannot be pushed
}

// item is one red check, or one thread of a review.
type item struct {
	Keys   []string `json:"keys"` // for Handled
	Where  string   `json:"where"`
	URL    string   `json:"url,omitempty"`
	Thread int64    `json:"thread,omitempty"`
	Reply  string   `json:"reply,omitempty"` // recorded before it is posted, so that it can be found again

	words string
}

// evidence returns what a red check says of itself, with its job's first failure and last lines.
func (s *shipment) evidence(c github.Check) string {
	said := text.Clip(c.Summary, 4000)
	log, err := s.client.Log(s.ctx, c)
	if err != nil {
		return said + "\nThere is no log: " + err.Error()
	}
	lines := strings.Split(strings.TrimSpace(log), "\n")
	tail := lines[max(0, len(lines)-logTail):]
	if len(tail) < len(lines) {
		first, _ := suite.Excerpt(strings.NewReader(log)) // a string can be read
		said += "\nThe first failure in the log:\n" + first + "\n\nThe end of the log:"
	}
	for _, l := range tail {
		said += "\n" + text.Clip(l, 300)
	}
	return said
}

// begin starts the ticket for a fix, if a round is left. Others' words go beside the ticket, never into it.
func (s *shipment) begin(p *part, f *fix) error {
	if p.Rounds >= s.Follow.Rounds {
		return s.report(p, "its rounds are used up, so %s is left to you; foreman pr --follow gives it more", f.Items[0].Where)
	}
	var material strings.Builder
	secrets := redact.Options{Private: true, Secrets: redaction(s.f.Site, s.client).Secrets}
	for i, it := range f.Items {
		words, _ := redact.Text(text.Plain(it.words), secrets)
		fmt.Fprintf(&material, "Finding %d, on %q, from %s\n%s\n\n", i+1, it.Where, text.Line(it.URL),
			prompt.Quote(text.Clip(strings.TrimSpace(words), maxMaterial/len(f.Items))))
	}
	body, err := prompt.Render(prompts, "fix.md", struct {
		Checks  bool
		Count   string
		Tickets []string
	}{f.Cause == redChecks, text.Count(len(f.Items), "finding"), p.Tickets})
	if err != nil {
		return err
	}
	return s.startFix(p, f, func(tx *ledger.Tx) (string, error) {
		t := tickets.Ticket{
			ID: flow.TicketID(tx.Run, fmt.Sprintf("pull-%d-%s", p.Pull.Number, f.Cause)), Title: "Address the review's comments",
			Kind: tickets.Build, Class: tickets.Workhorse, Revise: tickets.ReviseNever, Body: body,
		}
		if f.Cause == redChecks {
			t.Title = "Fix the failing checks"
		}
		for _, id := range p.Tickets {
			own := tx.Run.Ticket(id)
			t.WriteSet, t.Gates, t.Shared = union(t.WriteSet, own.WriteSet), union(t.Gates, own.Gates), t.Shared || own.Shared
			if own.State == ledger.Integrated {
				t.After = append(t.After, id)
			}
		}
		return t.ID, sched.Propose(tx, []tickets.Ticket{t}, ledger.Origin{
			Source: s.f.ID, Flow: s.f.ID, Findings: len(f.Items), Untrusted: true, Material: material.String(),
		})
	})
}

// startFix starts the round of a fix.
func (s *shipment) startFix(p *part, f *fix, propose func(*ledger.Tx) (id string, err error)) error {
	p.Fix = f
	err := s.start(p, func(tx *ledger.Tx) (_ string, err error) {
		f.Ticket, err = propose(tx)
		return f.Ticket, err
	})
	if err != nil {
		p.Fix = nil
	}
	return err
}

// start proposes and approves a ticket, and counts the round, in one journal line.
func (s *shipment) start(p *part, propose func(*ledger.Tx) (id string, err error)) error {
	p.Rounds++
	err := s.saveWith(func(tx *ledger.Tx) error {
		id, err := propose(tx)
		if err != nil {
			return err
		}
		tx.Add(&ledger.FlowStaged{Flow: s.f.ID, Text: fmt.Sprintf("#%d, round %d of %d: %s is at work", p.Pull.Number, p.Rounds, s.Follow.Rounds, id)})
		return sched.Approve(tx, []string{id})
	})
	if err != nil {
		p.Rounds--
		return err
	}
	_ = s.requests().Announce(s.ctx, s.f.Journal) // the round is recorded, and the next look announces it again
	return nil
}

// advance takes a fix one step further, once its ticket has stopped moving.
func (s *shipment) advance(p *part) error {
	run, err := s.f.Run()
	if err != nil {
		return err
	}
	f, t := p.Fix, run.Ticket(p.Fix.Ticket)
	integrated := t != nil && t.State.Delivered() && !t.Reverting
	switch {
	case t != nil && !integrated && t.State != ledger.Cancelled:
		return s.requests().Announce(s.ctx, s.f.Journal) // if it has stopped, the ticket itself calls the user
	case integrated && f.Cause == conflict:
		p.Fix = nil // the next look merges the base
		return nil
	case integrated && f.Pushed == "" && !f.Failed:
		return s.layFix(run, p)
	}
	for i := range f.Items {
		if err := s.answer(p, t, i); err != nil {
			return err
		}
	}
	for _, it := range f.Items {
		p.Handled = union(p.Handled, it.Keys)
	}
	p.Fix = nil
	return nil
}

// layFix puts the ticket's commit on the branch as it is now, with whatever anyone has pushed there.
func (s *shipment) layFix(run *ledger.Run, p *part) error {
	repo, f := s.f.Site.Repo, p.Fix
	head, err := s.tip(s.ctx, repo, p.Branch)
	if err != nil {
		return err
	}
	work, err := line.Unlanded(s.ctx, repo, run)
	if err != nil {
		return err
	}
	work = only(work, f.Ticket)
	l, err := lay(s.ctx, repo, run, work, head)
	if err != nil {
		return err
	}
	var sources []git.Commit
	for _, c := range work {
		sources = append(sources, git.Commit{ID: c.ID})
	}
	if _, err = scan(s.ctx, repo, sources, redaction(s.f.Site, s.client), nil); err == nil && len(l.Aside) > 0 {
		err = s.refit(run, p, work, head)
	}
	if f.Failed = err != nil; f.Failed || p.Resolver != nil {
		return err
	}
	next, err := commit(s.ctx, repo, run, l, work)
	if err == nil {
		p.Sending = &next
	}
	return err
}

// refit has a resolver redo a fix that does not fit the branch.
func (s *shipment) refit(run *ledger.Run, p *part, work line.Work, head string) error {
	if len(work) > 1 {
		return blocked(conflicts, mend, "the commits of %s do not fit the branch, so they were not pushed; bring them there by hand", p.Fix.Ticket)
	}
	c := work[0]
	message, err := s.f.Site.Repo.Message(s.ctx, c.ID)
	if err != nil {
		return err
	}
	return s.resolveApart(run, p, clash{from: c.Parents[0], to: c.ID, onto: head, name: p.Branch, work: []string{c.ID}},
		resolver{Parents: []string{head}, Message: message, Source: c.ID})
}

// finishSending gates and pushes what was recorded.
func (s *shipment) finishSending(p *part) error {
	next, repo := *p.Sending, s.f.Site.Repo
	err := s.send(p, next)
	why, stopped := errors.AsType[*stop](err)
	if stopped && (why.Code == gateRed || why.Code == codexReview) {
		if p.Sending = nil; p.Fix != nil {
			p.Fix.Failed = true
		}
		return err
	}
	if stopped { // the branch may have moved, before an earlier try at this push or after it
		tip, tipErr := s.tip(s.ctx, repo, p.Branch)
		if unmoved, _ := repo.IsAncestor(s.ctx, tip, next.Head); unmoved || tipErr != nil {
			if p.Refused = why.Code == pushDenied; p.Refused {
				s.tell(fmt.Sprintf("#%d waits for you, since a push was refused", p.Pull.Number))
				return s.report(p, "%s. %s", text.Clip(text.Line(why.Text), 400), followAgain)
			}
			return err
		}
		if there, _ := repo.IsAncestor(s.ctx, next.Head, tip); !there {
			p.Sending = nil // it is made again, on top of that
			return nil
		}
	} else if err != nil {
		return err
	}
	p.take(next)
	s.tell(fmt.Sprintf("pushed %.10s to #%d", next.Head, p.Pull.Number))
	if p.Sending = nil; p.Fix != nil {
		p.Fix.Pushed = next.Head
	}
	return nil
}

// answer says what became of an item: in its thread if it is a review's, and else to the user if it was not fixed.
func (s *shipment) answer(p *part, t *ledger.Ticket, i int) error {
	f, it := p.Fix, &p.Fix.Items[i]
	verdict, evidence := f.outcome(t, i)
	if f.Cause != reviews {
		if f.Pushed != "" || f.Failed { // a failure was reported when it happened
			return nil
		}
		return s.report(p, "%s is left to you. %s %s", it.Where, verdict, evidence)
	}
	if it.Reply == "" {
		evidence, _ = redact.Text(text.Plain(evidence), redaction(s.f.Site, s.client))
		if it.Reply = verdict; evidence != "" {
			it.Reply += " Its worker, a model, says:\n\n" + quoted(text.Clip(evidence, 2000))
		}
		it.Reply += fmt.Sprintf("\n\n%s %s %s -->", replyMark, s.run, it.Keys[0])
	} else if it.Keys == nil {
		return nil
	}
	if _, err := s.post(*p.Pull, it.Thread, it.Reply, func() (string, error) { return "", nil }); err != nil {
		if e, ok := errors.AsType[*github.Error](err); !ok || e.Kind != github.NotFound && e.Kind != github.Rejected {
			return err
		}
		if err := s.report(p, "the reply to %s was not posted: %v", it.URL, err); err != nil { // the thread may be gone
			return err
		}
	}
	p.Handled, it.Keys, s.Posting = union(p.Handled, it.Keys), nil, ""
	return s.save()
}

// outcome words what was done about an item, with the worker's own account of that if it gave one.
func (f *fix) outcome(t *ledger.Ticket, i int) (verdict, evidence string) {
	if f.Pushed == "" && (t == nil || !sched.WasDeclined(t)) {
		return "foreman pushed no change for this, and leaves it to the author.", ""
	}
	all, _ := sched.ParseDispositions(t.Last().Outcome().Reply) // with none, the reply says only what is known
	at := slices.IndexFunc(all, func(d sched.Disposition) bool { return d.Finding == strconv.Itoa(i+1) })
	switch {
	case at >= 0 && all[at].Disposition == sched.Declined:
		return "foreman changed nothing for this.", all[at].Evidence
	case f.Pushed == "":
		return "foreman changed nothing for this.", ""
	case at >= 0 && all[at].Disposition == sched.Fixed:
		return fmt.Sprintf("foreman fixed this in %.10s.", f.Pushed), all[at].Evidence
	}
	return fmt.Sprintf("foreman pushed %.10s for this review. Its worker did not say what it did about this comment.", f.Pushed), ""
}
