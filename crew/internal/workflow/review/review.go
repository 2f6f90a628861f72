// Package review has Codex review a change in its own review mode, and turns what it finds into one ticket.
package review

import (
	"cmp"
	"embed"
	"path/filepath"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/sched"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

//go:embed *.md
var files embed.FS

var prompts = prompt.NewSet(files)

// Outcome is what a review came to.
type Outcome string

// The outcomes. Due is only ever said of a landing.
const (
	Clean    Outcome = "clean"
	Findings Outcome = "findings"
	Down     Outcome = "down"
	Skipped  Outcome = "skipped"
	Due      Outcome = "due"
)

// Result is a review's answer. After a fix it is that of the second review.
type Result struct {
	Outcome  Outcome          `json:"outcome"`
	Detail   ledger.Code      `json:"detail,omitempty"`  // why Codex is down
	Reason   string           `json:"reason"`            // the outcome for people
	Target   string           `json:"target,omitempty"`  // what was reviewed, for people
	Commit   string           `json:"commit,omitempty"`  // the commit or snapshot that Codex saw
	Base     string           `json:"base,omitempty"`    // the commit that it was compared with
	Summary  string           `json:"summary,omitempty"` // all of Codex's text that is in no finding
	Findings []verify.Finding `json:"findings"`

	LeftOut []string `json:"left_out,omitempty"` // uncommitted paths that a review with no target did not read

	Ticket   string              `json:"ticket,omitempty"`           // the ticket that was made of findings
	Earlier  []verify.Finding    `json:"earlier_findings,omitempty"` // those that it was given, once it is integrated
	Declined []sched.Disposition `json:"declined,omitempty"`         // those of them that its worker rebutted; the second review has judged that
}

// Ending returns how a workflow or command with this result ends.
func (r Result) Ending() ledger.Ending {
	switch r.Outcome {
	case Clean:
		return ledger.Completed
	case Down:
		return ledger.Errored
	default:
		return ledger.StoppedShort
	}
}

// Input is one review.
type Input struct {
	Target Target `json:"target"`
	Fix    bool   `json:"fix,omitempty"`  // run a ticket of the findings, and review again
	Gate   bool   `json:"gate,omitempty"` // it stands before a landing, and only proposes that ticket

	// Of a review before a landing, whose worker declined every finding: those findings, and its evidence.
	Earlier  []verify.Finding    `json:"earlier_findings,omitempty"`
	Declined []sched.Disposition `json:"declined,omitempty"`
}

// Kind returns the workflow.
func Kind() flow.Kind[Input, Result] {
	return flow.Kind[Input, Result]{Name: "review", FixedCommit: true, Run: play, Next: next, Present: present}
}

func play(f *flow.Flow, in Input) (flow.End[Result], error) {
	r, err := read(f, "review", in.Target, in.Earlier, in.Declined)
	if err == nil && r.Outcome == Findings && (in.Fix || in.Gate) {
		r, err = ticket(f, in, r)
	}
	r.LeftOut = in.Target.LeftOut
	return flow.End[Result]{Ending: r.Ending(), Summary: r.Reason, Output: r}, err
}

// read runs one review. Earlier findings, if any, are what the change claims to resolve or rebut.
func read(f *flow.Flow, name string, target Target, earlier []verify.Finding, rebuttals []sched.Disposition) (Result, error) {
	run, err := f.Run()
	if err != nil {
		return Result{}, err
	}
	listed, err := prompt.Render(prompts, "findings.md", earlier)
	if err != nil {
		return Result{}, err
	}
	data := struct {
		Prompt, Earlier, Complete string
		Rebuttals                 []sched.Disposition
	}{Prompt: target.Prompt, Complete: verify.CodexComplete}
	for _, d := range rebuttals[:min(len(rebuttals), len(earlier), 20)] {
		d.Finding, d.Path, d.Evidence = text.Clip(d.Finding, 20), text.Clip(d.Path, 200), text.Clip(d.Evidence, 1<<10)
		data.Rebuttals = append(data.Rebuttals, d)
	}
	if len(earlier) > 0 {
		data.Earlier = text.Clip(listed, 16<<10) // guidance travels as an argument
	}
	guidance, err := prompt.Render(prompts, "guidance.md", data)
	if err := cmp.Or(err, f.Stage("Codex reviews "+target.Text)); err != nil {
		return Result{}, err
	}
	if target.Head != "" {
		if err := f.Site.Repo.Keep(f.Context(), site.RefPrefix(run.ID)+"flow."+f.ID+"/uncommitted", target.At); err != nil {
			return Result{}, err
		}
	}
	answer, err := f.Call(flow.Request{Name: name, Commit: target.At, Call: ledger.Call{
		Role: tickets.RoleReviewer, Seats: []tickets.Seat{seat(f.Terms)}, Prompt: guidance, Once: true, Review: &target.CodexReview,
	}})
	if err != nil {
		return Result{}, err
	}
	r := classify(answer)
	r.Target, r.Commit, r.Base = target.Text, target.At, target.Base
	return r, nil
}

// seat returns the reviewer role's Codex, or else the account's default.
func seat(terms ledger.Terms) tickets.Seat {
	seats := terms.Config.SeatsFor(tickets.RoleReviewer)
	if i := slices.IndexFunc(seats, func(s tickets.Seat) bool { return s.Agent == Codex }); i >= 0 {
		return seats[i]
	}
	return tickets.Seat{Agent: Codex}
}

// classify reads a call that has ended. Only a finished review with no findings is clean.
// Findings stand even if the call has a fault, as when the reviewer left a file behind.
func classify(answer flow.Answer) Result {
	var roots []string
	if s := answer.Session; s != nil {
		resolved, _ := filepath.EvalSymlinks(s.Dir) // a worktree that is gone leaves only its name
		roots = []string{s.Dir, cmp.Or(resolved, s.Dir)}
	}
	got, err := verify.ParseCodexReview(answer.Reply, roots...)
	r := Result{Outcome: Clean, Reason: "Codex finished its review and found nothing"}
	switch {
	case got.Verdict == verify.Fail:
		r = Result{Outcome: Findings, Reason: "Codex has " + text.Count(len(got.Findings), "finding")}
	case answer.Err() != nil:
		return down(answer.Fault, answer.Err().Error())
	case err != nil:
		r = down("", err.Error())
	}
	r.Summary, r.Findings = got.Summary, append([]verify.Finding{}, got.Findings...)
	for i := range r.Findings {
		r.Findings[i].By = Codex
	}
	return r
}

func down(fault ledger.Code, why string) Result {
	switch fault {
	case ledger.Misconfigured, ledger.BadModel, ledger.UsageLimit, ledger.NoLogin:
	case ledger.NoCredit:
		fault = ledger.UsageLimit
	case ledger.AccountBlocked:
		fault = ledger.NoLogin
	case ledger.Outdated:
		fault = ledger.Misconfigured
	default:
		fault = "unknown"
	}
	return Result{Outcome: Down, Detail: fault, Reason: why, Findings: []verify.Finding{}}
}

// Skip returns the result of a review that was not made.
func Skip(why string) Result {
	return Result{Outcome: Skipped, Reason: why, Findings: []verify.Finding{}}
}
