package pr

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify/gate"
)

// Envelope is the result of the workflow. Scripts rely on its JSON. It holds no
// credential, local path, prompt or session id.
type Envelope struct {
	Schema     int    `json:"schema"`
	RunID      string `json:"run_id"`
	Status     Status `json:"status"`
	ReasonCode string `json:"reason_code"`
	Reason     string `json:"reason"`

	Repository string `json:"repository"`
	Base       string `json:"base_branch"`
	Branch     string `json:"task_branch"`
	Head       string `json:"head_sha"`
	Number     *int   `json:"pr_number"`
	URL        string `json:"pr_url"`

	Summary   string          `json:"work_summary"`
	Resources []Resource      `json:"resources_consulted"`
	Changes   []Artifact      `json:"changes_or_artifacts"`
	Checks    []string        `json:"tests_and_verification"`
	Audit     *audit.Evidence `json:"audit_evidence"`
	Gate      *Quality        `json:"quality_gate"` // null until a gate has begun
	Findings  Findings        `json:"review_findings"`
	Risks     []string        `json:"risks_or_blockers"`
	Next      string          `json:"next_action"`
	Leftovers []Leftover      `json:"leftover_resources"`

	// Pulls is there for chosen tickets, and when following. The keys above then describe the first of them.
	Pulls []PullRequest `json:"pull_requests,omitempty"`
}

// PullRequest is one of several.
type PullRequest struct {
	Number  int      `json:"number"` // 0 if it was not opened
	URL     string   `json:"url"`
	State   string   `json:"state"` // open, merged, closed or unopened
	Branch  string   `json:"branch"`
	Base    string   `json:"base_branch"`
	Head    string   `json:"head_sha"`
	Tickets []string `json:"tickets"`
	Rounds  int      `json:"rounds"`
	Notes   []string `json:"notes"` // what foreman saw, and left to the user
}

// Resource is something that the result rests on.
type Resource struct {
	Resource string `json:"resource"`
	Evidence string `json:"evidence"`
}

// Artifact is something that the run made.
type Artifact struct {
	Artifact string `json:"artifact"`
	Kind     string `json:"kind"`
	Evidence string `json:"evidence"`
}

// Quality is how far the gate got.
type Quality struct {
	InitialSHA     string       `json:"initial_review_sha"`
	InitialVerdict gate.Outcome `json:"initial_review_verdict"`
	Corrections    int          `json:"correction_count"`
	TriggerURL     string       `json:"final_trigger_url"`
	FinalSHA       string       `json:"final_review_sha"`
	FinalVerdict   gate.Outcome `json:"final_review_verdict"`
	Accepted       int          `json:"accepted_review_count"`
	PassURL        string       `json:"pass_url"`
}

// Findings is what became of the bot's findings.
type Findings struct {
	Forwarded []Finding     `json:"forwarded"`
	Resolved  []Disposition `json:"resolved"`
	StillOpen []Finding     `json:"still_open"`
}

// Finding is one of the bot's, with its body byte for byte.
type Finding struct {
	URL      string `json:"url"`
	Priority string `json:"priority"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Body     string `json:"body"`
	Next     string `json:"next_step,omitempty"`
}

// Disposition is what the correction says of a finding.
type Disposition struct {
	Finding     string `json:"finding_url"`
	Disposition string `json:"disposition"`
	Evidence    string `json:"evidence"`
	URL         string `json:"url"` // of the evidence, at the final head
}

// Leftover is something on GitHub that a job which is not complete leaves there.
type Leftover struct {
	Kind          string `json:"kind"`
	Repository    string `json:"repository"`
	Base          string `json:"base_branch,omitempty"`
	Branch        string `json:"branch,omitempty"`
	Head          string `json:"head_sha,omitempty"`
	Report        string `json:"artifact_path,omitempty"`
	Marker        string `json:"marker,omitempty"`
	Recovery      string `json:"recovery,omitempty"`
	Number        int    `json:"number,omitempty"`
	URL           string `json:"url,omitempty"`
	State         string `json:"state,omitempty"`
	Draft         *bool  `json:"draft,omitempty"`
	Certification string `json:"certification_status,omitempty"`
}

// listed returns a copy that is never null.
func listed[T any](items []T) []T { return append([]T{}, items...) }

// ending assembles the envelope. With no stop, the job is complete.
func ending(run *ledger.Run, in Input, p Progress, why *stop) flow.End[Envelope] {
	e := Envelope{
		Schema: 1, RunID: run.ID, Status: Complete, Repository: in.Repository, Base: in.Base, Branch: run.Branch, Head: cmp.Or(p.Pushed, in.Head),
		Summary: in.Title, Resources: []Resource{}, Changes: listed(in.Work.Changes), Checks: listed(in.Work.Checks), Audit: in.Work.Audit,
		Findings: Findings{[]Finding{}, listed(p.Correction.Resolved), []Finding{}}, Risks: append(listed(in.Work.Risks), listed(p.Skipped)...),
		Next: "Review the pull request. foreman never merges it.", Leftovers: []Leftover{},
	}
	for i, change := range p.Correction.Work.Changes {
		if change.Kind == "commit" && !slices.Contains(e.Changes, change) {
			e.Changes, e.Checks = append(e.Changes, change), append(e.Checks, p.Correction.Work.Checks[i])
		}
	}
	if p.Pull != nil {
		e.Number, e.URL = &p.Pull.Number, p.Pull.URL
	}
	several := in.Watching || len(in.Orders) > 0
	if several {
		e.several(in, p)
	}
	ended, obstacle := ledger.Completed, ledger.Reason{}
	if why != nil {
		obstacle = ledger.Reason{Code: ledger.Code(why.Code), Text: strings.TrimSuffix(why.Text, ".") + ". " + why.Next}
		e.Status, e.ReasonCode, e.Reason, e.Next, ended = why.Status, why.Code, why.Text, why.Next, ledger.StoppedShort
		e.Risks, e.Leftovers = append(e.Risks, why.Text), leftovers(run, in, p)
		if several {
			e.Leftovers = partsLeft(in, p)
		}
		if why.Code == string(ledger.Broken) {
			ended = ledger.Errored
		}
	}
	if p.Stage != nil && !several {
		e.reviews(p)
	}
	return flow.End[Envelope]{Ending: ended, Summary: e.String(), Output: e, Obstacle: obstacle}
}

// several makes the envelope speak of the parts that were ordered, or are followed.
func (e *Envelope) several(in Input, p Progress) {
	e.Number, e.URL = nil, ""
	parts := stack(slices.Clone(p.Parts))
	for _, o := range in.Orders {
		if parts.on(o.Branch) == nil {
			parts = append(parts, &part{Branch: o.Branch, Tickets: o.Tickets})
		}
	}
	for _, part := range parts {
		if !in.Watching && !slices.ContainsFunc(in.Orders, func(o order) bool { return o.Branch == part.Branch }) {
			continue
		}
		r := PullRequest{State: part.state(), Branch: part.Branch, Head: part.Head, Tickets: listed(part.Tickets), Rounds: part.Rounds, Notes: listed(part.Notes)}
		if part.Pull != nil {
			r.Number, r.URL, r.Base, r.Head = part.Pull.Number, part.Pull.URL, part.Pull.Base, cmp.Or(part.Head, part.Pull.Head)
		}
		if e.Pulls = append(e.Pulls, r); e.Number == nil && part.Pull != nil {
			e.Number, e.URL, e.Branch, e.Base, e.Head = &r.Number, r.URL, r.Branch, r.Base, r.Head
		}
	}
	switch {
	case in.Watching:
		e.Next = "Bring the merged work to your branch with git pull."
	case in.Follow != nil:
		e.Next = "foreman follows in the background; see foreman status. It never merges."
	}
}

func partsLeft(in Input, p Progress) []Leftover {
	left := []Leftover{}
	for _, part := range p.Parts {
		if part.Head != "" && !part.Merged {
			left = append(left, Leftover{Kind: "branch", Repository: in.Repository, Branch: part.Branch, Head: part.Head})
		}
	}
	return left
}

func (e *Envelope) reviews(p Progress) {
	e.Gate = &Quality{InitialSHA: p.First, InitialVerdict: e.count(p.Initial)}
	if p.Stage.Trigger != nil {
		e.Gate.TriggerURL, e.Gate.FinalSHA, e.Gate.FinalVerdict = p.Stage.Trigger.URL, p.Stage.Pull.Head, e.count(p.Final)
	}
	for _, verdict := range []gate.Outcome{e.Gate.InitialVerdict, e.Gate.FinalVerdict} {
		if verdict == gate.Clean || verdict == gate.Findings {
			e.Gate.Accepted++
		}
	}
	if p.Correction.Ticket != "" {
		e.Gate.Corrections, e.Findings.Forwarded = 1, findings(p.Initial, "")
	}
	if !p.Correction.Done {
		e.Findings.StillOpen = findings(p.Initial, e.Next)
	}
	e.Findings.StillOpen = append(e.Findings.StillOpen, findings(p.Final, "Fix or answer it on the pull request.")...)
	if p.Pass != nil {
		e.Gate.PassURL = p.Pass.URL
	}
	if p.Stage.Pull.Head != e.Head {
		e.Risks = append(e.Risks, fmt.Sprintf("The gate speaks of %.10s, not of the head.", p.Stage.Pull.Head))
	}
}

// count lists a review among the resources, and returns its outcome.
func (e *Envelope) count(d *gate.Decision) gate.Outcome {
	if d == nil {
		return gate.Waiting
	}
	e.Resources = append(e.Resources, Resource{d.URL, d.Reason})
	return d.Outcome
}

func findings(d *gate.Decision, next string) []Finding {
	list := []Finding{}
	if d == nil {
		return list
	}
	for _, f := range d.Findings {
		at := strings.LastIndexByte(f.Target, ':')
		line, _ := strconv.Atoi(f.Target[at+1:])
		list = append(list, Finding{f.Key, f.Severity, f.Target[:max(at, 0)], line, f.Reason, next})
	}
	return list
}

func leftovers(run *ledger.Run, in Input, p Progress) []Leftover {
	if p.Pushed == "" && p.Pull == nil {
		return []Leftover{}
	}
	branch := Leftover{Kind: "branch", Repository: in.Repository, Branch: run.Branch, Head: p.Pushed}
	rest := branch
	rest.Kind, rest.Base = "commit_without_pr", in.Base
	rest.Recovery = "Give the command again, or open one pull request from this branch as it is."
	switch {
	case p.Pull != nil:
		rest = Leftover{Kind: "pull_request", Repository: in.Repository, Number: p.Pull.Number, URL: p.Pull.URL, State: "closed", Draft: &p.Pull.Draft, Certification: "none"}
		if p.Pull.Open {
			rest.State = "open"
		}
		if p.Pass != nil && p.Pull.Head == p.Stage.Pull.Head {
			rest.Certification = "pass"
		} else if p.Stage != nil {
			rest.Certification = "pending"
		}
	case in.Work.Report != "":
		rest.Kind, rest.Report, rest.Marker = "audit_artifact_committed_pr_missing", in.Work.Report, gate.PendingLine(run.ID, p.Pushed)
	}
	return []Leftover{branch, rest}
}

// String returns the envelope for people, without its next action. Its first line says the most.
func (e Envelope) String() string {
	var b strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "\n%-11s %s", label, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n            "))
	}
	if e.Status == Complete {
		fmt.Fprintf(&b, "complete: %s", e.URL)
	} else {
		fmt.Fprintf(&b, "%s (%s): %s", e.Status, e.ReasonCode, e.Reason)
	}
	if len(e.Pulls) == 0 {
		line("Branch", "%s at %.10s, into %s", e.Branch, e.Head, e.Base)
	}
	for _, p := range e.Pulls {
		line("Pull", "%s (%s): %s", cmp.Or(p.URL, p.Branch), p.State, strings.Join(append([]string{strings.Join(p.Tickets, ", ")}, p.Notes...), "\n"))
	}
	for _, check := range e.Checks {
		line("Checked", "%s", check)
	}
	if q := e.Gate; q != nil {
		line("Review 1", "%s, on %.10s; %s", q.InitialVerdict, q.InitialSHA, text.Count(q.Corrections, "correction"))
		if q.TriggerURL != "" {
			line("Review 2", "%s, on %.10s", q.FinalVerdict, q.FinalSHA)
		}
		if q.PassURL != "" {
			line("PASS", "%s", q.PassURL)
		}
	}
	for _, d := range e.Findings.Resolved {
		line("Resolved", "%s: %s\n%s", d.Disposition, d.Finding, strings.TrimSpace(d.Evidence+"\n"+d.URL))
	}
	for _, f := range e.Findings.StillOpen {
		line("Still open", "%s at %s:%d, %s\n%s", f.Priority, f.Path, f.Line, f.URL, f.Body)
	}
	for _, risk := range e.Risks {
		if risk != e.Reason {
			line("Note", "%s", risk)
		}
	}
	for _, l := range e.Leftovers {
		line("Left behind", "%s %s", strings.ReplaceAll(l.Kind, "_", " "), cmp.Or(l.URL, l.Branch))
	}
	return text.Plain(b.String())
}
