// Package audit is the workflow of a read-only investigation. An agent answers
// with findings and citations; foreman compares each citation with the audited
// commit, writes the report itself, and delivers it as a ticket.
package audit

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// An audit's own reason codes.
const (
	unverified ledger.Code = "audit_evidence_unverified"
	defective  ledger.Code = "findings"
)

// role is who investigates.
const role = tickets.RoleReviewer

// maxAnswers bounds the first answer and those that mend it.
const maxAnswers = 3

//go:embed *.md
var files embed.FS

var prompts = prompt.NewSet(files)

// Input is what the user asked for.
type Input struct {
	Scope string `json:"scope"`
	Fix   bool   `json:"fix,omitempty"`

	Material string `json:"material,omitempty"` // came with the scope, and is not the user's word

	// Unapproved makes the audit wait for the user's approval, and only then set Budget.
	Unapproved bool           `json:"unapproved,omitempty"`
	Budget     *config.Budget `json:"budget,omitempty"`
}

// Output is what came of an audit. Without a report it holds only the reason.
type Output struct {
	Code         ledger.Code          `json:"reason_code"`
	Report       string               `json:"report"` // its path
	Ticket       string               `json:"ticket"` // the one that delivers it
	Evidence     *Evidence            `json:"audit_evidence"`
	Proposed     []string             `json:"proposed"`
	Replacements []redact.Replacement `json:"replacements"`
}

// Kind returns the workflow.
func Kind() flow.Kind[Input, Output] {
	return flow.Kind[Input, Output]{Name: "audit", Run: run, Next: next, Present: present}
}

func next(run *ledger.Run, f *ledger.Flow, out Output) string {
	switch {
	case flow.Proposes(run, f):
		return "read the proposed fixes with foreman show, and start them with foreman run"
	case out.Code == defective && len(out.Proposed) == 0 && len(flow.Since(run, f, f.Kind)) == 0:
		return "audit with --fix to have tickets proposed"
	}
	return ""
}

func run(f *flow.Flow, in Input) (flow.End[Output], error) {
	out := Output{Proposed: []string{}, Replacements: []redact.Replacement{}}
	summary, err := conduct(f, in, &out)
	if stop, ok := errors.AsType[*flow.Stop](err); ok {
		out.Code, summary, err = stop.Code, stop.Text, nil
	}
	end := flow.End[Output]{Ending: ledger.Completed, Summary: summary, Output: out}
	if out.Code != "" {
		end.Ending = ledger.StoppedShort
	}
	return end, err
}

func stopf(code ledger.Code, format string, args ...any) error {
	return &flow.Stop{Reason: ledger.Reason{Code: code, Text: fmt.Sprintf(format, args...)}}
}

func conduct(f *flow.Flow, in Input, out *Output) (summary string, err error) {
	if in.Unapproved {
		if err := approval.Await(f, in.Budget); err != nil {
			return "", err
		}
	}
	if _, err := f.Site.Await(f.Context(), f.Journal, func(r *ledger.Run) (bool, error) { return len(r.Flow(f.ID).Jobs) > 0 || !sched.Settling(r), nil }); err != nil {
		return "", err
	}
	commit, err := flow.Record(f, "commit", func(tx *ledger.Tx) (string, error) { return tx.Run.Tip, nil })
	if err != nil {
		return "", err
	}
	found, seat, err := investigate(f, in, commit)
	if err != nil {
		return "", err
	}
	if err := deliver(f, in, commit, found, seat, out); err != nil {
		return "", err
	}
	t, err := f.AwaitTicket(out.Ticket)
	if err != nil {
		return "", err
	}
	if !t.State.Delivered() {
		return "", stopf(t.Reason.Code, "The report is written, but its ticket %s is %s: %s", t.ID, t.State, t.Reason.Text)
	}
	now, err := f.Run()
	if err != nil {
		return "", err
	}
	if err := ReadBack(f.Context(), *out, f.Site.Repo, now.Tip); err != nil {
		return "", err
	}
	where := fmt.Sprintf("The report is %s on %s.", out.Report, now.Branch)
	if len(found.Findings) == 0 {
		return fmt.Sprintf("No defect was established in %.10s. %s", commit, where), nil
	}
	if in.Fix {
		where += " It proposed " + strings.Join(out.Proposed, ", ") + "."
	}
	return "", stopf(defective, "%s in %.10s:\n- %s\n%s",
		text.Count(len(found.Findings), "defect"), commit, strings.Join(out.Evidence.Findings, "\n- "), where)
}

// investigate returns the first answer in which neither the code nor the second reader finds a fault.
func investigate(f *flow.Flow, in Input, commit string) (answer, tickets.Seat, error) {
	brief := struct {
		Input
		Commit, Last string
		Faults       []string
	}{Input: in, Commit: commit}
	var last flow.Answer
	call := ledger.Call{Role: role, Words: []string{
		string(verify.Done), string(verify.DoneWithConcerns), string(verify.NeedsContext), string(verify.Blocked),
	}}
	for n := 1; n <= maxAnswers; n++ {
		stage := fmt.Sprintf("auditing %.10s", commit)
		if n > 1 {
			stage = fmt.Sprintf("answer %d went back: %s", n-1, text.Clip(brief.Faults[0], 200))
		}
		words, err := prompt.Render(prompts, "audit.md", brief)
		if err = cmp.Or(err, f.Stage(stage)); err != nil {
			return answer{}, last.Seat, err
		}
		call.Prompt = words
		if last, err = f.Insist(flow.Request{Name: fmt.Sprintf("audit-%d", n), Commit: commit, Call: call}); err != nil {
			return answer{}, last.Seat, err
		}
		if status := verify.Status(last.Word); status == verify.NeedsContext || status == verify.Blocked {
			return answer{}, last.Seat, stopf(ledger.Code(strings.ToLower(last.Word)),
				"The auditor could not finish, and no report was written. Audit again with a scope that settles this:\n%s", text.Clip(last.Reply, 2000))
		}
		found, faults, err := read(last.Reply, in.Fix, func(path string) ([]byte, error) { return f.Site.Repo.Show(f.Context(), commit, path) })
		if err == nil && len(faults) == 0 {
			faults, err = secondReading(f, in, commit, n, last, &found)
		}
		if err != nil || len(faults) == 0 {
			return found, last.Seat, err
		}
		brief.Last, brief.Faults, call.Session = last.Reply, faults[:min(len(faults), 20)], last.Session
	}
	return answer{}, last.Seat, stopf(unverified, "After %d answers the evidence still does not hold, so no report was written:\n- %s\n"+
		"Audit again, with a narrower scope or another reviewer seat.", maxAnswers, strings.Join(brief.Faults, "\n- "))
}

// written is a report that is a commit, and not yet a ticket.
type written struct {
	Output
	Work ledger.Result
}

// deliver commits the report, sends it to the checks, and proposes the fixes.
func deliver(f *flow.Flow, in Input, commit string, found answer, seat tickets.Seat, out *Output) error {
	for i := 0; in.Fix && i < len(found.Findings); i++ {
		out.Proposed = append(out.Proposed, fmt.Sprintf("%s-fix-%d", f.ID, i+1))
	}
	w, err := flow.Remember(f, "report", func() (written, error) { return write(f, in, commit, found, out.Proposed) })
	if err != nil {
		return err
	}
	*out = w.Output
	var fixes []tickets.Ticket
	for i, id := range out.Proposed {
		t, err := found.Findings[i].ticket(id, *out)
		if err != nil {
			return err
		}
		fixes = append(fixes, t)
	}
	report, err := tickets.Draft{
		ID: out.Ticket, Title: "Add an audit report", WriteSet: []string{out.Report}, Verify: tickets.Blind, Revise: tickets.ReviseNever,
		Task: "Record the audit of: " + text.Clip(text.Line(in.Scope), 2000),
		Constraints: "The report is written. If a check rejects it, mend only its layout. Leave every statement as it is, " +
			"and the " + blockName + " block byte for byte.",
	}.Ticket()
	if err != nil {
		return err
	}
	origin := ledger.Origin{Goal: "Audit: " + in.Scope, Source: f.ID, Flow: f.ID, Material: in.Material}
	return f.Once("deliver", func(tx *ledger.Tx) error {
		if err := sched.Deliver(tx, report, origin, seat, commit, w.Work); err != nil {
			return err
		}
		tx.Add(&ledger.FlowStaged{Flow: f.ID, Text: "the citations hold; the report goes through the checks"})
		return cmp.Or(sched.Approve(tx, []string{report.ID}), sched.Propose(tx, fixes, origin))
	})
}

func write(f *flow.Flow, in Input, commit string, found answer, fixes []string) (w written, err error) {
	ctx, repo := f.Context(), f.Site.Repo
	now, err := f.Run()
	if err != nil {
		return w, err
	}
	if w.Report, err = freePath(f, now); err != nil {
		return w, err
	}
	r := newReport(in.Scope, commit, found, fixes, f.Site.Redaction())
	page, err := r.page()
	if err != nil {
		return w, err
	}
	w.Ticket, w.Evidence, w.Proposed, w.Replacements = f.ID+"-report", &r.evidence, fixes, r.made
	tree, err := repo.WithFile(ctx, commit, w.Report, []byte(page))
	if err != nil {
		return w, err
	}
	w.Work = ledger.Result{Word: string(verify.Done), Reply: string(verify.Done) + "\n\n" + found.Summary.String()}
	if w.Work.Snapshot, err = repo.CommitTree(ctx, tree, []string{commit}, "Audit report", false); err != nil {
		return w, err
	}
	if w.Work.Changes, err = repo.Changes(ctx, commit, w.Work.Snapshot); err != nil {
		return w, err
	}
	return w, repo.Keep(ctx, site.RefPrefix(now.ID)+sched.FlowKey(f.ID)+"/report/"+w.Work.Snapshot, w.Work.Snapshot)
}

// freePath names the report after the run. A further audit of the run adds a number, so that none replaces another.
func freePath(f *flow.Flow, run *ledger.Run) (string, error) {
	stem := ".github/audits/" + strings.ToLower(run.ID)
	path := stem + ".md"
	for n := 2; ; n++ { // each round passes a file or a ticket
		_, err := f.Site.Repo.Show(f.Context(), run.Tip, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if err != nil && !slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return slices.Contains(t.WriteSet, path) }) {
			return path, nil
		}
		path = fmt.Sprintf("%s-%d.md", stem, n)
	}
}

// Reported returns the output of an audit that has written its report, whether or not it has ended.
func Reported(f *ledger.Flow) (Output, bool) {
	var w written
	data, ok := f.Recall("report")
	ok = ok && f.Kind == Kind().Name && json.Unmarshal(data, &w) == nil
	return w.Output, ok
}
