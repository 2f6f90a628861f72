package pr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

const maxNotes = 50 // for each pull request, so that strangers cannot fill the journal

// bounds are the limits of following that the user approved.
type bounds struct {
	Rounds int           `json:"rounds"`
	Time   time.Duration `json:"time"`
}

func (b bounds) terms(run *ledger.Run) []string {
	var limits []string
	if run.Budget.USD > 0 {
		limits = append(limits, text.Dollars(run.Budget.USD))
	}
	if run.Budget.Tokens > 0 {
		limits = append(limits, fmt.Sprintf("%d tokens", run.Budget.Tokens))
	}
	budget := "the run has no budget"
	if limits != nil {
		budget = "within the run's budget of " + strings.Join(limits, " and ")
	}
	return []string{
		fmt.Sprintf("in the background for up to %s, with at most %s of fixes for each pull request; %s",
			text.Count(int(b.Time.Hours()), "hour"), text.Count(b.Rounds, "round"), budget),
		"a red check, a review by someone with write access, or a conflict becomes a ticket under the run's approved terms",
		"a fix may write what that pull request's tickets could, and for a conflict all that it changes; it is pushed, and each review thread gets a reply, without asking again",
		"it never merges, and never forces a push",
	}
}

// follow looks at every open pull request once a minute, until all have ended or the time is up.
func (s *shipment) follow() error {
	s.unsettled = map[string]time.Time{}
	for {
		for _, p := range slices.Backward(s.Parts) { // one may have been merged into the one below it
			if !p.open() && p.Fix == nil && p.Resolver == nil {
				continue
			}
			if err := s.until(func() (string, error) { return "", s.visit(p) }); err != nil {
				if why, ok := errors.AsType[*stop](err); ok && why.Code == timeout {
					return incomplete(timeout, "To go on, give foreman pr --follow again.", "the time for following ran out")
				}
				return err
			}
		}
		if !slices.ContainsFunc(s.Parts, (*part).open) {
			break
		}
		if err := s.clock.Sleep(s.ctx, PollInterval); err != nil {
			return err
		}
	}
	run, err := s.f.Run()
	if err != nil {
		return err
	}
	for _, p := range s.Parts {
		if p.ended() && !p.Merged && slices.ContainsFunc(p.Tickets, func(id string) bool { return len(run.Ticket(id).Commits) > 0 }) {
			return incomplete("pr_closed", "Its tickets are still integrated: land, propose or cancel them.", "%s was closed without a merge", p.Pull.URL)
		}
	}
	return nil
}

// visit takes one pull request one step further. What stops that is reported, and the following goes on.
func (s *shipment) visit(p *part) error {
	before, _ := json.Marshal(p) // it holds nothing that JSON cannot
	err := s.step(p)
	if why, ok := errors.AsType[*stop](err); ok && why.Code != timeout {
		err = s.report(p, "%s", why.Text)
	}
	if after, _ := json.Marshal(p); !bytes.Equal(before, after) {
		err = errors.Join(err, s.save())
	}
	return err
}

func (s *shipment) step(p *part) error {
	now, err := s.client.State(s.ctx, p.Pull.Number)
	if err != nil {
		return err
	}
	all := stack(s.Parts)
	if err := all.see(s.ctx, s.f.Site, s.f.Journal, s.Input, p, now); err != nil {
		return err
	}
	switch {
	case !now.Open:
		return s.leave(p)
	case p.Refused:
		return nil // only its end is watched for
	case p.Sending != nil:
		return s.finishSending(p)
	case p.Resolver != nil:
		return s.takeResolved(p)
	case p.Fix != nil:
		return s.advance(p)
	}
	if behind, _ := s.f.Site.Repo.IsAncestor(s.ctx, now.Head, p.Head); behind && now.Head != p.Head {
		if tip, err := s.tip(s.ctx, s.f.Site.Repo, p.Branch); err != nil || tip != now.Head {
			return err // GitHub does not show the push yet
		}
	}
	if err := s.refresh(p, now.Body); err != nil {
		return err
	}
	stale := now.Conflicts
	if below := all.on(p.Below); below != nil && below.Merged {
		return s.restack(p, below)
	} else if below != nil && below.open() { // its fixes come along, so that the checks here run again
		has, _ := s.f.Site.Repo.IsAncestor(s.ctx, below.Head, p.Head)
		stale = stale || !has
	}
	if stale {
		if err := s.takeBase(p); err != nil || p.Fix != nil || p.Resolver != nil || p.Sending != nil {
			return err
		}
	}
	if err := s.readRemarks(p); err != nil || p.Fix != nil {
		return err
	}
	return s.readChecks(p)
}

// leave ends the work for a pull request that was merged or closed.
func (s *shipment) leave(p *part) error {
	var atWork []string
	if p.Resolver != nil {
		atWork = append(atWork, p.Resolver.Ticket)
	}
	if p.Fix != nil {
		atWork = append(atWork, p.Fix.Ticket)
	}
	p.Fix, p.Resolver, p.Sending = nil, nil, nil
	return s.saveWith(func(tx *ledger.Tx) error {
		said := fmt.Sprintf("#%d was %s", p.Pull.Number, p.state())
		for _, id := range atWork {
			sched.Withdraw(tx, id, ledger.Reason{Code: ledger.UserCancelled, Text: said})
		}
		tx.Add(&ledger.FlowStaged{Flow: s.f.ID, Text: said})
		return nil
	})
}

// note shows the user something about a pull request, once in each following. An alarm also notifies them.
func (s *shipment) note(p *part, alarm bool, format string, args ...any) error {
	said := text.Clip(text.Line(s.explain(incomplete("", "", format, args...)).Text), 500)
	noted := &ledger.RunNoted{Text: fmt.Sprintf("#%d: %s", p.Pull.Number, said), Alarm: alarm, Flow: s.f.ID}
	run, err := s.f.Journal.Read()
	if err != nil || len(p.Notes) >= maxNotes && !alarm ||
		slices.ContainsFunc(run.Decisions, func(d ledger.Decision) bool { return d.Flow == noted.Flow && d.Text == noted.Text }) {
		return err
	}
	p.Notes = union(p.Notes, []string{said})
	return s.saveWith(func(tx *ledger.Tx) error {
		tx.Add(noted)
		return nil
	})
}

// report is a note of something that foreman leaves to the user.
func (s *shipment) report(p *part, format string, args ...any) error {
	return s.note(p, true, format, args...)
}

// once reports whether a key is new, and records it as handled.
func (p *part) once(key string) bool {
	if slices.Contains(p.Handled, key) {
		return false
	}
	p.Handled = append(p.Handled, key)
	return true
}

// maxUnsettled is how long a red check waits for the others, so that one round takes all.
const maxUnsettled = 15 * time.Minute

// readChecks starts a fix for the head's red checks, except those that are red on the base too.
func (s *shipment) readChecks(p *part) error {
	head := p.Pull.Head
	checks, hidden, err := s.client.Checks(s.ctx, head)
	if err != nil {
		return err
	}
	if hidden != nil {
		err = s.report(p, "the token may not read the %s, so foreman cannot fix those; it follows the rest. "+
			"To follow all, give foreman pr --follow with a token that may", strings.Join(hidden, " or the "))
	}
	key := func(c github.Check) string { return fmt.Sprintf("check %.10s %s", head, c.Name) }
	var red []github.Check
	pending, green := false, 0
	for _, c := range checks {
		switch {
		case c.State == github.Green:
			green++
		case c.State == github.Pending:
			pending = true
		case c.State == github.Unfinished:
			err = errors.Join(err, s.report(p, "the check %s did not finish at %.10s, and needs a person: %s", c.Name, head, c.URL))
		case !slices.Contains(p.Handled, key(c)):
			red = append(red, c)
		}
	}
	if green > 0 && green == len(checks) && hidden == nil && p.once("green "+head) {
		s.tell(fmt.Sprintf("#%d is green at %.10s, and waits for its review and merge", p.Pull.Number, head))
	}
	if err != nil || len(red) == 0 {
		return err
	}
	base, err := s.tip(s.ctx, s.f.Site.Repo, p.Pull.Base)
	if err != nil {
		return err
	}
	onBase, _, err := s.client.Checks(s.ctx, base)
	if err != nil {
		return err
	}
	var ours []github.Check
	for _, c := range red {
		is := func(state github.CheckState) bool {
			return slices.ContainsFunc(onBase, func(b github.Check) bool { return b.Name == c.Name && b.State == state })
		}
		if pending = pending || is(github.Pending); !is(github.Red) {
			ours = append(ours, c)
		} else if p.once(key(c)) {
			err = errors.Join(err, s.report(p, "the check %s is red on %s too, so foreman does not fix it", c.Name, p.Pull.Base))
		}
	}
	if s.unsettled[head].IsZero() {
		s.unsettled[head] = s.clock.Now()
	}
	if err != nil || len(ours) == 0 || pending && s.clock.Now().Sub(s.unsettled[head]) < maxUnsettled {
		return err
	}
	f := &fix{Cause: redChecks}
	for _, c := range ours {
		it := item{Keys: []string{key(c)}, Where: "the check " + c.Name, URL: c.URL}
		if p.Rounds < s.Follow.Rounds {
			it.words = s.evidence(c)
		}
		f.Items = append(f.Items, it)
	}
	return s.begin(p, f)
}

// remarkKey names a remark. GitHub numbers reviews, comments on lines and other comments apart, so an id is not enough.
func remarkKey(r github.Remark) string {
	switch {
	case r.Thread != 0:
		return fmt.Sprint("remark ", r.ID)
	case r.State != "":
		return fmt.Sprint("review ", r.ID)
	}
	return fmt.Sprint("comment ", r.ID)
}

// isReply reports whether foreman wrote a comment. A person who quotes one may copy its mark, but not to the start of a line.
func isReply(body string) bool { return strings.Contains(body, "\n"+replyMark) }

// readRemarks starts one fix for all that people with write access have asked for in reviews. The rest is only shown.
func (s *shipment) readRemarks(p *part) error {
	remarks, err := s.client.Remarks(s.ctx, p.Pull.Number)
	if err != nil {
		return err
	}
	f, writers := &fix{Cause: reviews}, map[string]bool{}
	earlier := map[int64]string{} // what was said in each thread before, by those who may ask for changes
	for _, r := range remarks {
		key := remarkKey(r)
		answered := slices.Contains(p.Handled, key)
		if isReply(r.Body) || !answered && slices.Contains(p.Handled, "shown "+key) {
			continue
		}
		may, known := writers[r.Actor]
		if r.Review && !known && !answered {
			if may, err = s.client.MayWrite(s.ctx, r); err != nil {
				return err
			}
			writers[r.Actor] = may
		}
		words := r.Actor + " wrote:\n" + r.Body + "\n"
		i := slices.IndexFunc(f.Items, func(it item) bool { return it.Thread == r.Thread })
		switch {
		case answered:
			if r.Thread != 0 {
				earlier[r.Thread] += "Earlier, and answered already, " + words
			}
		case !r.Review || !may:
			why := "is not known to have write access"
			if !r.Review {
				why = "asked for no change in a review"
			}
			if len(p.Notes) < maxNotes && p.once("shown "+key) {
				err = s.note(p, false, "not acted on, since %s %s: %q %s", r.Actor, why, text.Clip(text.Line(r.Body), 200), r.URL)
			}
		case i >= 0:
			f.Items[i].Keys, f.Items[i].words = append(f.Items[i].Keys, key), f.Items[i].words+words
		default:
			where := "the review as a whole"
			if r.Thread != 0 {
				where = fmt.Sprintf("%s:%d", r.Path, r.Line)
			}
			f.Items = append(f.Items, item{Keys: []string{key}, Thread: r.Thread, Where: where, URL: r.URL, words: earlier[r.Thread] + words})
		}
		if err != nil {
			return err
		}
	}
	if len(f.Items) == 0 {
		return nil
	}
	return s.begin(p, f)
}
