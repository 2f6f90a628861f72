package pr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify/gate"
)

// GitHub takes 65,536 characters. Escaping makes a goal nine times as long at worst.
const (
	maxBody  = 50000
	maxGoals = 4000
	maxTitle = 120
)

// Work is the envelope's account of what is proposed.
type Work struct {
	Changes []Artifact      `json:"changes"`
	Checks  []string        `json:"checks"`
	Risks   []string        `json:"risks"`
	Report  string          `json:"report,omitempty"`
	Audit   *audit.Evidence `json:"audit,omitempty"`
}

// delivery is a ticket's commit on the run branch.
type delivery struct {
	ledger.Delivery
	ticket *ledger.Ticket
}

// deliveries returns them by commit, without those that were reverted.
func deliveries(run *ledger.Run) map[string]delivery {
	all := map[string]delivery{}
	for _, t := range run.Tickets {
		for _, d := range t.Deliveries {
			if d.RevertedBy == "" {
				all[d.Commit] = delivery{d, t}
			}
		}
	}
	return all
}

// gates returns what the gates said of the combined tree when the commit was integrated.
func (d delivery) gates() []ledger.Gate {
	for _, j := range slices.Backward(d.ticket.Attempt(d.Attempt).Jobs) {
		if j.Kind == ledger.JobIntegrate && j.Result != nil && slices.ContainsFunc(j.Result.Picks, func(p ledger.Pick) bool { return p.Commit == d.Commit }) {
			return j.Result.Gates
		}
	}
	return nil
}

func (d delivery) verdict() string { return cmp.Or(string(d.Verdict()), "no verdict") }

func (d delivery) trust() string { return d.verdict() + ", " + string(d.Assurance) }

func (d delivery) results() string {
	var parts []string
	for _, g := range d.gates() {
		flaky := slices.ContainsFunc(d.ticket.Attempt(d.Attempt).FlakyGates(), func(f ledger.Gate) bool { return f.Command == g.Command })
		if g.Green() && flaky {
			parts = append(parts, g.Command+": passed on a rerun (flaky)")
		} else if g.Green() {
			parts = append(parts, g.Command+": passed")
		} else {
			parts = append(parts, g.Command+": red at baseline")
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "no gates")
}

// page is the pull request's text. It comes from the tickets and the checks, never from a worker's report.
type page struct {
	title, body string
	work        Work
	leftOut     []string
	made        []redact.Replacement

	options  redact.Options
	template string
	partial  bool       // it holds chosen tickets, so the others are not missing
	below    *gate.Pull // the pull request that it is stacked on
	beneath  []string   // the tickets of that one, and of those below it
}

// clean redacts before it cuts, so that no half of a secret is left.
func (p *page) clean(s string, limit int) string {
	s, made := redact.Text(text.Plain(s), p.options)
	p.made = append(p.made, made...)
	return text.Clip(strings.TrimSpace(s), limit)
}

func describe(run *ledger.Run, commits []git.Commit, o redact.Options) page {
	p := page{options: o}
	p.describe(run, commits, deliveries(run))
	return p
}

func (p *page) describe(run *ledger.Run, commits []git.Commit, owners map[string]delivery) {
	var held []*ledger.Ticket
	var goals, tasks, titles, rows []string
	others := 0
	for _, c := range commits {
		d, ok := owners[c.ID]
		if !ok {
			others++
			continue
		}
		held = append(held, d.ticket)
		if goal := d.ticket.Goal; goal != "" && !slices.Contains(goals, goal) {
			goals = append(goals, goal)
		} else if task := opening(d.ticket.Section("TASK")); goal == "" && !slices.Contains(tasks, task) && !corrects(run, d.ticket) {
			tasks = append(tasks, task) // a ticket that came from no plan is its own goal
		}
		id, title, gates := p.clean(d.ticket.ID, 100), text.Line(p.clean(d.ticket.Title, 200)), text.Line(p.clean(d.results(), 1000))
		titles = append(titles, title)
		rows = append(rows, fmt.Sprintf("| %s | %.10s | %s | %s | %s |\n",
			redact.Markdown(id+": "+title), c.ID, redact.Markdown(gates), d.verdict(), d.Assurance))
		p.work.Changes = append(p.work.Changes, Artifact{id + ": " + title, "commit", c.ID})
		p.work.Checks = append(p.work.Checks, fmt.Sprintf("%s: %s; %s", id, gates, d.trust()))
	}
	goal := p.clean(strings.Join(slices.Concat(goals, tasks), "\n\n"), maxGoals)
	switch first, _, _ := strings.Cut(goal, "\n"); {
	case len(titles) == 1 || len(titles) > 1 && len(goals) != 1:
		if p.title = titles[0]; len(titles) > 1 {
			p.title += fmt.Sprintf(" (and %d more)", len(titles)-1)
		}
	default:
		p.title = cmp.Or(first, run.Branch)
	}
	p.title = redact.Inert(text.Clip(text.Line(p.title), maxTitle))
	for _, t := range run.Tickets {
		if p.partial || corrects(run, t) {
			continue // the workflow accounts for its own tickets
		}
		if t.State == ledger.Proposed || sched.Unfinished(t) && t.State != ledger.Integrated {
			p.leftOut = append(p.leftOut, fmt.Sprintf("%s is %s", t.ID, t.State))
		}
	}
	if others > 0 {
		p.work.Risks = append(p.work.Risks, "No verifier has read "+text.Count(others, "commit")+" from outside any ticket.")
	}
	if len(p.leftOut) > 0 {
		p.work.Risks = append(p.work.Risks, "Not included: "+p.clean(strings.Join(p.leftOut, ", "), 1000)+".")
	}
	for _, a := range audits(run) {
		if p.partial && !slices.Contains(held, run.Ticket(a.Ticket)) {
			continue
		}
		p.work.Report, p.work.Audit = a.Report, a.Evidence
		p.work.Changes = append(p.work.Changes, Artifact{a.Report, "audit_report", "audited " + a.Evidence.Commit})
	}
	p.body = p.links(run, held) + fillTemplate(p.template, goal, rows, p.work.Risks)
}

// corrects reports whether a ticket is one that this workflow made.
func corrects(run *ledger.Run, t *ledger.Ticket) bool {
	f := run.Flow(t.Flow)
	return f != nil && f.Kind == name
}

// links opens the body. An issue is closed only if every ticket for it is here, beneath this, or has landed.
func (p *page) links(run *ledger.Run, held []*ledger.Ticket) (lines string) {
	if p.below != nil {
		lines = fmt.Sprintf("Stacked on #%d, which should be merged first.\n\n", p.below.Number)
	}
	var linked []ledger.Issue
	for _, t := range held {
		if t.Issue.Number == 0 || slices.Contains(linked, t.Issue) {
			continue
		}
		word := "Closes"
		if slices.ContainsFunc(run.Tickets, func(o *ledger.Ticket) bool {
			return o.Issue == t.Issue && o.Kind == tickets.Build && o.State != ledger.Landed && !slices.Contains(p.beneath, o.ID) &&
				!slices.ContainsFunc(held, func(h *ledger.Ticket) bool { return h == o || h.Resolves != nil && slices.Contains(h.After, o.ID) })
		}) {
			word = "Part of"
		}
		if name := t.Issue.String(); p.clean(name, len(name)) == name { // or it is in a repository that may be private
			lines += word + " " + name + ".\n\n"
		}
		linked = append(linked, t.Issue)
	}
	return lines
}

const legend = "Gates ran on the combined tree. A verdict comes from a model that saw the ticket and the diff, but not the worker's report. " +
	"Assurance says whose it was: another model family's (cross-family), the worker's own family's (same-family), " +
	"nobody's for a lone document (exempt), or waived by the user (self-reviewed)."

func body(goal string, rows, risks []string) string {
	var b strings.Builder
	if goal != "" {
		b.WriteString("## Goal\n\n" + quoted(goal) + "\n\n")
	}
	b.WriteString("## Tickets\n\n| Ticket | Commit | Gates | Verdict | Assurance |\n|---|---|---|---|---|\n")
	for i, row := range rows {
		if b.Len()+len(row) > maxBody {
			fmt.Fprintf(&b, "\nAnd %d more; each commit's message says how it was checked.\n", len(rows)-i)
			break
		}
		b.WriteString(row)
	}
	for _, risk := range risks {
		b.WriteString("\n" + redact.Markdown(risk) + "\n")
	}
	return b.String() + "\n" + legend
}

func quoted(s string) string { return "> " + strings.ReplaceAll(redact.Markdown(s), "\n", "\n> ") }
