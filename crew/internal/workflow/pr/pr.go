// Package pr is the workflow that pushes a run, opens its pull request and, if
// asked, takes that through the Codex bot's reviews. All that it has done is one
// value in the journal, so that a replay, or the next workflow, goes on from there.
package pr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify/gate"
)

const (
	name        = "pr"
	maxPatience = 8 * time.Minute
)

// PollInterval is the least time between two polls. Only tests change it.
var PollInterval = time.Minute

// errEarly is a poll's answer when the last one was less than an interval ago.
var errEarly = errors.New("the next poll is not due")

// Input is what the user confirmed. Its text has been redacted, and it holds no token.
type Input struct {
	Gate       bool   `json:"gate,omitempty"`
	Remote     string `json:"remote"`
	Host       string `json:"host"`
	Repository string `json:"repository"`
	Base       string `json:"base"`
	Onto       string `json:"onto,omitempty"` // the base's commit
	Head       string `json:"head"`
	Title      string `json:"title"`
	Body       string `json:"body"` // without the marker
	Work       Work   `json:"work"`

	Upstream string  `json:"upstream,omitempty"` // the remote that has the base, if Remote is a fork of it
	Draft    bool    `json:"draft,omitempty"`
	Template string  `json:"template,omitempty"` // the repository's, for the body
	Orders   []order `json:"orders,omitempty"`   // if there are any, they go out in place of Head
	Follow   *bounds `json:"follow,omitempty"`
	Watching bool    `json:"watching,omitempty"` // the orders are done, and this workflow follows the pull requests

	Deadline time.Time `json:"deadline"`
	From     Progress  `json:"from"` // what earlier workflows of the run did
}

// Progress is all that has happened on GitHub.
type Progress struct {
	Next    time.Time  `json:"next,omitzero"`     // GitHub is left alone until then
	Polled  time.Time  `json:"polled,omitzero"`   // when the evidence was last asked for
	Opening string     `json:"opening,omitempty"` // the head with which the pull request was, or will be, opened
	Pushed  string     `json:"pushed,omitempty"`
	Pull    *gate.Pull `json:"pull,omitempty"`     // as last seen, without its body
	BodySum string     `json:"body_sum,omitempty"` // of the body that foreman wrote
	Skipped []string   `json:"skipped,omitempty"`  // why review: codex let a head through unread

	Stage      *gate.Stage    `json:"stage,omitempty"` // set once the gate has begun
	First      string         `json:"first,omitempty"` // the head that it began with
	Initial    *gate.Decision `json:"initial,omitempty"`
	Correction correction     `json:"correction,omitzero"`
	Posting    string         `json:"posting,omitempty"` // a comment that may be there or not
	Posters    []string       `json:"posters,omitempty"` // all who tried one: the next process may have another's token
	Final      *gate.Decision `json:"final,omitempty"`
	Pass       *gate.Event    `json:"pass,omitempty"`
	Over       *stop          `json:"over,omitempty"` // why the gate can never pass

	Parts []*part `json:"parts,omitempty"` // pull requests of chosen tickets, and any that is followed
}

// spent reports whether the gate has ended, one way or the other.
func (p Progress) spent() bool { return p.Pass != nil || p.Over != nil }

// expired reports whether no time is left for another request.
func (p Progress) expired(now, deadline time.Time) bool {
	return now.After(deadline) || p.Next.After(deadline)
}

// clock is the workflow's time.
type clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

type wallClock struct{}

// Now drops the monotonic reading, which stands still while the machine sleeps.
func (wallClock) Now() time.Time { return time.Now().Round(0) }

func (wallClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Kind returns the workflow. It takes its token from the environment of the process that runs it.
func Kind() flow.Kind[Input, Envelope] { return kind(wallClock{}) }

func kind(clock clock) flow.Kind[Input, Envelope] {
	return flow.Kind[Input, Envelope]{Name: name, Next: next, Present: present, Watches: watches, Run: func(f *flow.Flow, in Input) (flow.End[Envelope], error) {
		run, err := f.Journal.Read()
		if err != nil {
			return flow.End[Envelope]{}, err
		}
		s := &shipment{Input: in, f: f, ctx: f.Context(), clock: clock, run: run.ID, branch: run.Branch}
		if s.Progress, s.saves, err = recall(run.Flow(f.ID), in); err != nil {
			return flow.End[Envelope]{}, err
		}
		if err = s.ship(); site.DiskFull(err) {
			return flow.End[Envelope]{}, err
		}
		why := s.explain(err)
		if in.Watching && why != nil && why.Status == Blocked { // "the command" was given long ago
			why.Next = followAgain
		}
		e := ending(run, in, s.Progress, why)
		if !in.Watching || s.ctx.Err() != nil {
			return e, nil
		}
		return e, f.Journal.Update(func(tx *ledger.Tx) error {
			end(tx, f.ID, e)
			sched.CloseIfDone(tx) // all may have landed meanwhile
			return nil
		})
	}}
}

func watches(in Input) bool { return in.Watching }

func next(run *ledger.Run, f *ledger.Flow, e Envelope) string {
	if len(flow.Since(run, f, name)) > 0 {
		return ""
	}
	return e.Next
}

// shipment is one process's go at the workflow.
type shipment struct {
	Input
	Progress

	f           *flow.Flow
	ctx         context.Context
	clock       clock
	client      *github.Client
	run, branch string
	saves       int
	unsettled   map[string]time.Time // since when each head's checks have been red and not all done
	judged      bool                 // the evidence was judged, and nothing has been waited for since
}

func progressKey(n int) string { return fmt.Sprintf("progress-%d", n) }

// recall returns a workflow's latest progress, and how often that was saved.
func recall(f *ledger.Flow, in Input) (p Progress, saves int, err error) {
	var last json.RawMessage
	for data, ok := f.Recall(progressKey(1)); ok; data, ok = f.Recall(progressKey(saves + 1)) {
		last, saves = data, saves+1
	}
	if last == nil {
		return in.From, 0, nil
	}
	err = json.Unmarshal(last, &p)
	return p, saves, err
}

// save records the progress. It fails once the workflow has ended, so no write follows its end.
func (s *shipment) save() error { return s.saveWith(func(*ledger.Tx) error { return nil }) }

func (s *shipment) saveWith(change func(*ledger.Tx) error) error {
	_, err := flow.Record(s.f, progressKey(s.saves+1), func(tx *ledger.Tx) (Progress, error) {
		err := change(tx)
		return s.Progress, err
	})
	if err == nil {
		s.saves++
	}
	return err
}

func (s *shipment) ship() error {
	if err := s.until(s.connect); err != nil {
		return err
	}
	if s.Watching {
		return s.follow()
	}
	if len(s.Orders) > 0 {
		return s.deliverOrders()
	}
	if !s.Gate || s.Stage == nil {
		if err := s.deliver(); err != nil || !s.Gate {
			return err
		}
	}
	return s.gate()
}

func (s *shipment) connect() (_ string, err error) {
	if s.client, err = s.Input.connect(s.ctx, s.f.Site); err != nil {
		return "", err
	}
	if r := s.client.Repo; r.Host != s.Host || r.String() != s.Repository {
		return "", blocked(string(github.Unconfigured), again, "this process finds the repository %s/%s, not the one that you confirmed", r.Host, r)
	}
	return "", nil
}

// until repeats a request, a minute apart at least, for as long as it names something
// to wait for or GitHub asks for patience.
func (s *shipment) until(request func() (waiting string, err error)) error {
	patience := PollInterval // GitHub asks that it grow for as long as a limit holds
	for waiting := "the next step was not begun"; ; {
		if now := s.clock.Now(); s.Next.After(now) && !s.expired(now, s.Deadline) {
			if err := s.clock.Sleep(s.ctx, s.Next.Sub(now)); err != nil {
				return err
			}
			s.Next, s.judged = time.Time{}, false
		}
		if _, err := s.f.Run(); err != nil { // it waits while the run is paused
			return err
		}
		if s.expired(s.clock.Now(), s.Deadline) {
			return incomplete(timeout, "To wait longer, give the command again.", "the wall clock ran out: %s", waiting)
		}
		var err error
		wait := PollInterval
		if waiting, err = request(); errors.Is(err, errEarly) {
			waiting, s.Next = err.Error(), s.Polled.Add(PollInterval)
			continue
		}
		if e, ok := errors.AsType[*github.Error](err); ok && e.Wait > 0 {
			if waiting, wait = e.Error(), e.Wait; e.Kind == github.Limited {
				wait, patience = max(wait, patience), min(2*patience, maxPatience)
			}
		} else if err != nil || waiting == "" {
			return err
		}
		s.Next = s.clock.Now().Add(wait)
		if err := errors.Join(s.save(), s.f.Stage("waiting: "+waiting)); err != nil {
			return err
		}
	}
}

// redaction is what holds for text that goes to the client's repository. With no client it is the strictest.
func redaction(s *site.Site, c *github.Client) redact.Options {
	o := s.Redaction()
	if c != nil {
		o.Private, o.Secrets = c.Repo.Private, append(o.Secrets, c.Token())
		o.Repos = slices.DeleteFunc(Repositories(s), func(r string) bool { return strings.EqualFold(r, c.Repo.String()) })
	}
	return o
}

// Repositories returns the owner/name of every remote. None of them is known to be published.
func Repositories(s *site.Site) []string {
	remotes, _ := s.Repo.Run(context.Background(), "config", "--get-regexp", `^remote\..*url$`) // there may be none
	return github.Names(strings.Fields(remotes))
}

func (s *shipment) explain(err error) *stop {
	why := explain(err, redaction(s.f.Site, s.client))
	if why != nil && s.Gate && s.Over == nil && s.Pass == nil && s.Final != nil && s.Final.Outcome == gate.Clean {
		return incomplete("pass_not_posted", again, "the final review was clean, but PASS was not posted: %s", why.Text)
	}
	return why
}

// previous returns the run's last workflow that got as far as starting, with its input and progress.
func previous(run *ledger.Run) (in Input, p Progress, err error) {
	for _, f := range slices.Backward(run.Flows) {
		if f.Kind != name {
			continue
		}
		if in, err = Kind().Input(f); err != nil {
			return in, p, err
		}
		if !in.Deadline.IsZero() {
			p, _, err = recall(f, in)
			return in, p, err
		}
	}
	return Input{}, p, nil
}

// Start records the draft's workflow, which takes over from any that is unfinished,
// and returns its id. That of a draft which is blocked has ended already.
func (d *Draft) Start(tx *ledger.Tx, now time.Time) (string, error) {
	in, terms := d.input, ledger.Terms{}
	if tx.Run.Terms != nil {
		terms = *tx.Run.Terms
	}
	last, p, err := previous(tx.Run)
	if err != nil {
		return "", err
	}
	if in.Repository == "" { // GitHub was not reached, and what was left there is there still
		in.Host, in.Repository = last.Host, last.Repository
	}
	if last.Host == in.Host && last.Repository == in.Repository {
		in.From = p
	}
	if in.Gate && in.From.Stage != nil && len(last.Orders) == 0 { // the gate speaks of what it began with, and of its correction
		in.Title, in.Work = last.Title, last.Work
	}
	if d.stop != nil {
		in.Remote, in.Upstream = "", "" // either may be a URL with a token in it
	} else {
		if in.Deadline = now.Add(d.wait); last.Gate && in.Gate && in.From.Stage != nil && !p.spent() && !p.expired(now, last.Deadline) {
			in.Deadline = last.Deadline
		}
		for _, f := range tx.Run.Flows {
			if f.Kind == name {
				interrupt(tx, f.ID, "a later foreman pr took over")
			}
		}
		if hold := tx.Run.Hold; hold != nil && hold.Code == ledger.Paused {
			sched.Resume(tx, false)
		}
	}
	id, err := Kind().Start(tx, "pull request: "+in.Title, in, terms, false)
	if err == nil && d.stop != nil {
		end(tx, id, ending(tx.Run, in, in.From, d.stop))
	}
	return id, err
}

// interrupt ends a workflow that is still open, with the envelope of what it has done so far.
func interrupt(tx *ledger.Tx, id, why string) {
	if f := tx.Run.Flow(id); f.End == nil {
		end(tx, id, interrupted(tx.Run, f, why))
	}
}

func interrupted(run *ledger.Run, f *ledger.Flow, why string) flow.End[Envelope] {
	in, err := Kind().Input(f)
	p, _, recallErr := recall(f, in)
	if err = errors.Join(err, recallErr); err != nil {
		why += "; its record cannot be read: " + err.Error()
	}
	return ending(run, in, p, incomplete(string(ledger.UserCancelled), again, "%s", why))
}

func end(tx *ledger.Tx, id string, e flow.End[Envelope]) {
	out, _ := json.Marshal(e.Output) // it holds nothing that JSON cannot
	sched.EndFlow(tx, &ledger.FlowEnded{Flow: id, Ending: e.Ending, Summary: e.Summary, Output: out, Obstacle: e.Obstacle})
}

// Result returns the envelope of a workflow of this kind that has ended, however it did.
func Result(run *ledger.Run, f *ledger.Flow) (Envelope, bool) {
	if f.Kind != name || f.End == nil {
		return Envelope{}, false
	}
	if e, ok := Kind().Output(f); ok {
		return e, true
	}
	return interrupted(run, f, f.End.Summary).Output, true
}

// audits returns what the audits whose reports are on the run branch have established, oldest first.
func audits(run *ledger.Run) (all []audit.Output) {
	for _, f := range run.Flows {
		if out, ok := audit.Reported(f); ok && run.Ticket(out.Ticket) != nil && len(run.Ticket(out.Ticket).Commits) > 0 {
			all = append(all, out)
		}
	}
	return all
}
