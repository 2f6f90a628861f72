package review

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// firstKey holds the first review's result while its fix is under way.
const firstKey = "first"

// Of returns a workflow's result. One that has none, since it waits for the reason
// given or was cut short, still reports any findings that it has.
func Of(f *ledger.Flow, waits string) Result {
	if r, ok := Kind().Output(f); ok {
		return r
	}
	r := Skip(waits)
	if f.End != nil {
		if r.Reason = f.End.Summary; f.End.Ending == ledger.Errored {
			r = down("", r.Reason)
		}
	}
	var first Result
	if data, ok := f.Recall(firstKey); ok && json.Unmarshal(data, &first) == nil {
		first.Reason += "; " + r.Reason
		return first
	}
	return r
}

// Standing returns a result as it holds now. If its ticket's worker has declined
// every finding, and no review has judged that, then one is due.
func (r Result) Standing(run *ledger.Run) Result {
	t := run.Ticket(r.Ticket)
	if r.Outcome != Findings || len(r.Earlier) > 0 || t == nil || !sched.WasDeclined(t) {
		return r
	}
	return Result{
		Outcome: Due, Reason: "the worker of " + t.ID + " declined every finding, so Codex judges its evidence first",
		Earlier: r.Findings, Declined: sched.Rebuttals(t, t.Last()),
	}
}

// ticket makes one ticket of all the findings. They stand even if that fails:
// a workflow that ends in an error is a review that is down, and a landing skips that.
func ticket(f *flow.Flow, in Input, r Result) (Result, error) {
	id, err := submit(f, in.Target, r.Findings, in.Fix)
	if err != nil {
		r.Reason += fmt.Sprintf(", and no ticket could be made of them: %v", err)
		return r, nil
	}
	if r.Ticket = id; in.Fix {
		return fix(f, in.Target, r)
	}
	r.Reason += ", which became ticket " + id
	return r, nil
}

// next says how the findings get resolved, or how the user gets their fix.
func next(run *ledger.Run, f *ledger.Flow, r Result) string {
	in, _ := Kind().Input(f)
	switch t := run.Ticket(r.Ticket); {
	case r.Outcome == Findings && r.Ticket == "" && len(flow.Since(run, f, f.Kind)) == 0:
		return "resolve them, or have that done with foreman review --fix"
	case t == nil:
		return ""
	case t.State == ledger.Proposed:
		return "foreman run resolves them, as ticket " + t.ID
	case t.State != ledger.Integrated:
		return ""
	case in.Target.Head != "":
		return fmt.Sprintf("your work and the fix are one commit on %s, and your checkout is as it was. "+
			"At the top of it, to take that commit in place of your edits: git reset -q && git diff-tree -p --binary %.10[2]s %.10[3]s | git apply && foreman land. "+
			"Or, to go on uncommitted with the fix: git diff-tree -p --binary %.10[2]s %[1]s | git apply, then foreman close",
			run.Branch, in.Target.At, in.Target.Head)
	}
	return fmt.Sprintf("the fix is on %s; foreman land takes it to %s", run.Branch, run.Target)
}

// fix waits for the findings' ticket, and reviews once more. It never goes round again.
func fix(f *flow.Flow, target Target, first Result) (Result, error) {
	id := first.Ticket
	if _, err := flow.Remember(f, firstKey, func() (Result, error) { return first, nil }); err != nil {
		return first, err
	}
	after, err := flow.Remember(f, "fixed", func() (fixed, error) { return await(f, id, target) })
	if err != nil || after.Short != "" {
		first.Reason += ", and " + after.Short
		return first, err
	}
	second, err := read(f, "again", after.Target, first.Findings, after.Declined)
	second.Ticket, second.Earlier, second.Declined = id, first.Findings, after.Declined
	second.Reason = fmt.Sprintf("after %s, %s", id, second.Reason)
	return second, err
}

// fixed is how the ticket ended.
type fixed struct {
	Short  string `json:"short,omitempty"` // why it was not integrated
	Target Target `json:"target"`          // of the second review

	Declined []sched.Disposition `json:"declined,omitempty"`
}

func await(f *flow.Flow, id string, target Target) (after fixed, err error) {
	if err := f.Stage(id + " resolves the findings"); err != nil {
		return after, err
	}
	t, err := f.AwaitTicket(id)
	if err != nil {
		return after, err
	}
	if after.Declined = sched.Rebuttals(t, t.Last()); sched.WasDeclined(t) {
		after.Target = target // nothing has changed
		return after, nil
	}
	if !t.State.Delivered() {
		return fixed{Short: fmt.Sprintf("%s is %s: %s", id, t.State, t.Reason.Text)}, nil
	}
	run, err := f.Run()
	if err != nil {
		return after, err
	}
	// The second review covers what the first did, and the fix. An older commit
	// cannot be joined to its fix without all that lies between, so there it is the fix alone.
	base := cmp.Or(target.Base, t.Last().Base)
	if parent, err := f.Site.Repo.Resolve(f.Context(), base+"^"); err == nil && target.Commit == base {
		base = parent
	}
	after.Target, err = Range(f.Context(), f.Site.Repo, base, run.Tip, target.Text+", with the fix")
	if target.Prompt != "" {
		after.Target.Base, after.Target.Prompt = "", fmt.Sprintf(
			"%s\n\n(Any uncommitted work has been committed since, with a fix: see git diff %s HEAD.)", target.Prompt, base)
	}
	return after, err
}

// submit proposes the ticket, and approves it if the user has. Uncommitted work
// comes with it as an attempt that has ended, so the worker starts from that.
func submit(f *flow.Flow, target Target, findings []verify.Finding, approved bool) (string, error) {
	var work ledger.Result
	data := struct {
		Findings string
		Carried  []string
	}{}
	draft := tickets.Draft{Title: "Resolve the findings of a code review", WriteSet: []string{"**"}}
	var err error
	if target.Head != "" {
		draft.Title, work.Snapshot = "Commit work in progress, with its review's findings resolved", target.At
		if work.Changes, err = f.Site.Repo.Changes(f.Context(), target.Head, target.At); err != nil {
			return "", err
		}
		for _, change := range work.Changes {
			data.Carried = append(data.Carried, change.Path)
		}
	}
	if data.Findings, err = prompt.Render(prompts, "findings.md", findings); err != nil {
		return "", err
	}
	if draft.Task, err = prompt.Render(prompts, "task.md", data); err != nil {
		return "", err
	}
	return flow.Record(f, "ticket", func(tx *ledger.Tx) (string, error) {
		draft.ID = flow.TicketID(tx.Run, f.ID+"-fix")
		t, err := draft.Ticket()
		if err != nil {
			return "", err
		}
		origin := ledger.Origin{Source: "review", Flow: f.ID, Findings: len(findings)}
		if work.Snapshot == "" {
			err = sched.Propose(tx, []tickets.Ticket{t}, origin)
		} else if err = sched.Deliver(tx, t, origin, tickets.Seat{}, target.Head, work); err == nil {
			tx.Add(&ledger.AttemptEnded{Ticket: t.ID, Reason: ledger.Reason{Code: ledger.Revised, Text: "this is your uncommitted work, as Codex reviewed it"}})
		}
		if err != nil || !approved {
			return t.ID, err
		}
		return t.ID, sched.Approve(tx, []string{t.ID})
	})
}
