package spec

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

const (
	sign     = "sign off"
	override = "override"
	andPlan  = " and plan"
	sendBack = "send it back"
)

// signOff puts the last draft to the user, and reports whether they sent it back to round one.
func (d *desk) signOff() (end flow.End[Output], again bool, err error) {
	if d.Last.Commit == "" {
		return end, false, plan.Stop(ledger.RoundsUsed, "after %d rounds there is no spec: %s", plan.MaxRounds, d.Last.Fault)
	}
	key := fmt.Sprintf("pass-%d/sign-off", d.pass)
	accept, unasked := sign, ""
	if d.contested() {
		accept = override
	} else if len(d.questions()) == 0 && len(d.Last.Notices) == 0 {
		unasked = sign
	}
	if err := d.f.Stage(d.label() + ": the spec waits for your sign-off"); err != nil {
		return end, false, err
	}
	answer, err := d.f.Ask(ledger.Question{Key: key, Text: d.brief(), Choices: []string{accept, accept + andPlan, sendBack, stop}, Yes: unasked})
	switch {
	case err != nil:
	case answer == stop:
		err = plan.Stop(ledger.UserCancelled, "you did not sign it off, and nothing was added.%s", d.keptAs())
	case answer == sendBack:
		answer, err = d.f.Ask(ledger.Question{Key: key + "/why", Text: "What should change? Your word settles any contention that it touches.", Free: true})
		d.Said = append(d.Said, plan.Said{Question: strings.Join(append(d.disputes(), "What should change in the draft?"), "\n"), Text: answer})
		d.Contentions = nil
		clear(d.latest)
		return end, true, err
	default:
		end, err = d.deliver(answer == accept+andPlan)
	}
	return end, false, err
}

// brief is the question at sign-off.
func (d *desk) brief() string {
	head, oneFamily := fmt.Sprintf("All say SHIP on %s in %s.", d.Path, d.label()), d.pair.Warning(&d.f.Terms)
	var goals, notes, advice, asked []string
	for _, v := range d.Last.Advice {
		for _, p := range v.Critique {
			advice = append(advice, v.Who+": "+p.Text)
		}
	}
	for _, who := range d.Last.Skipped {
		advice = append(advice, who+" gave no answer, and was skipped")
	}
	switch {
	case !d.Last.ships():
		head = fmt.Sprintf("There is no agreement on %s after %d rounds.", d.Path, plan.MaxRounds)
	case oneFamily != "" || len(advice) > 0:
		head = fmt.Sprintf("The author and the lead say SHIP on %s in %s.", d.Path, d.label())
	}
	for _, g := range d.Goals.List {
		goals = append(goals, g.ID+": "+g.Text)
	}
	for _, v := range d.Last.Verdicts[1:] {
		for _, p := range v.Critique {
			if v.Ships() && !slices.ContainsFunc(d.Contentions, func(c contention) bool { return c.Point.Same(p) }) {
				notes = append(notes, v.Who+": "+p.Text)
			}
		}
	}
	for _, q := range d.questions() {
		asked = append(asked, q.Text)
	}
	parts := []string{head + " Read it in " + d.copied}
	if oneFamily != "" {
		parts = append(parts, "Note that "+oneFamily+".")
	}
	for _, list := range []struct {
		title string
		lines []string
	}{
		{"Goals", goals},
		{"Open Contentions", d.disputes()},
		{"Noted, but no reason to revise", notes},
		{"The experts' advice, which has no vote", advice},
		{"Unanswered questions", asked},
		{"By a search of its words it lacks required parts, so --yes does not sign it", d.Last.Notices},
	} {
		if len(list.lines) > 0 {
			parts = append(parts, list.title+":\n"+text.Clip(plan.Bullets(list.lines), 8<<10))
		}
	}
	if d.contested() {
		parts = append(parts, "To override takes the spec as it stands, over these objections, and is recorded in it.")
	}
	return text.Plain(strings.Join(parts, "\n\n"))
}

// copyOut gives the user a copy to read. It is read-only, since edits to it would count for nothing.
func (d *desk) copyOut() (string, error) {
	run, err := d.f.Journal.Read()
	if err != nil {
		return "", err
	}
	if err := pagesync.Ensure(run.Checkout); err != nil {
		return "", err
	}
	file := filepath.Join(filepath.Dir(pagesync.Path(run.Checkout)), "drafts", path.Base(d.Path))
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	return file, renameio.WriteFile(file, []byte(d.annotated()), 0o400)
}

// keptAs says where the work is, for a workflow that stops in the middle.
func (d *desk) keptAs() string {
	if d.copied == "" {
		return ""
	}
	return "\nThe last draft is in " + d.copied
}

// deliver proposes the signed spec as a ticket whose work is done.
func (d *desk) deliver(thenPlan bool) (end flow.End[Output], err error) {
	content, decision := d.annotated(), "you signed off "+d.Path
	if d.contested() {
		content += "\nThe user overrode these objections, and signed off the spec as it stands above.\n"
		decision = "you overrode the objections to " + d.Path + ", and signed it off"
	}
	work := ledger.Result{Word: string(verify.Done), Reply: "DONE\nThe user signed it off.", Session: d.sessions[author]}
	if work.Snapshot, err = flow.Remember(d.f, "signed", func() (string, error) { return plan.CommitFile(d.f, "signed", d.base, d.Path, content) }); err != nil {
		return end, err
	}
	if work.Changes, err = d.f.Site.Repo.Changes(d.f.Context(), d.base, work.Snapshot); err != nil {
		return end, err
	}
	end.Output, err = flow.Record(d.f, "delivered", func(tx *ledger.Tx) (out Output, err error) {
		t, err := d.ticket(tx.Run, content)
		if err != nil {
			return out, err
		}
		out.Signed = &plan.Spec{
			Path: d.Path, Text: content, Topic: d.Topic, App: d.Scope == App, Goals: d.Goals.List, Ticket: t.ID,
			Authors: d.pair.Author, Session: d.sessions[author],
		}
		tx.Add(&ledger.RunNoted{Text: fmt.Sprintf("%s: %s (%s)", d.f.ID, decision, d.Last.Hash[:8])})
		if err := sched.Deliver(tx, t, ledger.Origin{Goal: d.Topic, Flow: d.f.ID}, d.Last.Verdicts[0].Seat, d.base, work); err != nil || !thenPlan {
			return out, err
		}
		out.Plan, err = plan.Kind().Start(tx, d.Path, plan.Input{Goal: d.Topic, Spec: out.Signed}, d.f.Terms, false)
		return out, err
	})
	if err != nil {
		return end, err
	}
	end.Ending = ledger.Completed
	end.Summary = fmt.Sprintf("%s. It became ticket %s, to land with the run.", decision, end.Output.Signed.Ticket)
	if thenPlan {
		end.Summary += " It went to the lead as " + end.Output.Plan + "."
	}
	return end, nil
}

// ticket holds the whole spec, so that it survives a failed gate, or a run that closes before it is approved.
func (d *desk) ticket(run *ledger.Run, content string) (tickets.Ticket, error) {
	t, err := tickets.Draft{
		ID: flow.TicketID(run, "SPEC"), Title: "Add the spec: " + d.Topic, WriteSet: []string{"**"}, Verify: tickets.Blind, Revise: tickets.ReviseNever,
		Commit:      cmp.Or(text.Clip(text.Line(d.Last.Verdicts[0].Commit), 200), "docs: add "+path.Base(d.Path)),
		Task:        "Put the spec under CONTEXT into " + d.Path + ", word for word. Build none of it.",
		Constraints: "The user has signed off this text. Change its layout only if a gate or a hook demands it, and never its meaning.",
		Context:     content,
	}.Ticket()
	t.WriteSet = tickets.WriteSet{d.Path} // a path, which must not be read as a list of patterns
	return t, err
}
