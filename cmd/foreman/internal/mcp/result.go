package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/verify"
)

type resultQuery struct {
	ID  string `json:"id"            jsonschema:"a ticket's or a workflow's"`
	Run string `json:"run,omitempty" jsonschema:"an earlier run's id; by default the run of the branch that is checked out"`
}

type result struct {
	Notice string `json:"notice"`
	item
	Usage     report.Usage `json:"usage"`
	Truncated bool         `json:"truncated" jsonschema:"some text or list was cut; the user sees all of it with foreman show"`

	Question string   `json:"question,omitempty" jsonschema:"what a workflow asks; only the user can answer it"`
	Summary  string   `json:"summary,omitempty"  jsonschema:"how a workflow ended"`
	Tickets  []string `json:"tickets,omitempty"  jsonschema:"those that a workflow proposed"`
	Pull     *pull    `json:"pull_request,omitempty"`

	Text     string   `json:"text,omitempty" jsonschema:"the ticket"`
	WriteSet []string `json:"write_set,omitempty"`
	Commit   string   `json:"commit,omitempty"`
	Report   string   `json:"report,omitempty" jsonschema:"the worker's last message: a claim, not evidence"`
	Changes  []change `json:"changes,omitempty"`
	Gates    []gate   `json:"gates,omitempty"`
	Review   string   `json:"review,omitempty" jsonschema:"the verifier's summary"`
	Findings []note   `json:"findings,omitempty"`
	Flags    []note   `json:"flags,omitempty" jsonschema:"parts of the diff that deserve a look, such as a deleted test"`
	Facts    []fact   `json:"facts,omitempty" jsonschema:"what the change did to the existing tests, as measured"`
}

type fact struct {
	Text  string `json:"text"`
	Quote string `json:"excused_by,omitempty" jsonschema:"the words of the ticket or the user that call for it"`
}

// pull is the gist of a pull request's envelope.
type pull struct {
	Status     string   `json:"status" jsonschema:"complete, incomplete or blocked"`
	ReasonCode string   `json:"reason_code,omitempty"`
	URL        string   `json:"pr_url,omitempty"`
	Head       string   `json:"head_sha,omitempty"`
	Risks      []string `json:"risks_or_blockers,omitempty"`
	Next       string   `json:"next_action,omitempty"`
}

type change struct {
	Kind  verify.ChangeKind `json:"kind"`
	Path  string            `json:"path"`
	Plus  int               `json:"plus"`
	Minus int               `json:"minus"`
}

type gate struct {
	Command  string `json:"command"`
	Green    bool   `json:"green"`
	Advisory bool   `json:"advisory,omitempty"`
	Output   string `json:"output,omitempty" jsonschema:"the end of it, if the gate is red"`
}

type note struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
	Text   string `json:"text"`
}

func (s *server) result(ctx context.Context, q resultQuery) (result, error) {
	c, err := s.open(ctx, q.Run)
	if err != nil {
		return result{}, err
	}
	if err := c.MayReadReports(s.From); err != nil {
		return result{}, err
	}
	now, err := s.look(ctx, q.Run)
	if err != nil {
		return result{}, err
	}
	b, out := s.budget(), result{Notice: notice}
	switch it, found := now.Overview.Item(q.ID); {
	case now.Run == nil:
		return out, fmt.Errorf("this branch has no run yet, and so no %q", q.ID)
	case !found:
		return out, fmt.Errorf("run %s has no ticket or workflow %q; status lists them", now.Run.ID, q.ID)
	case it.Ticket != nil:
		out.ticket(b, now.View, it)
	default:
		out.workflow(b, now.View, it)
	}
	out.Truncated = b.cut
	return out, nil
}

// ticket spends the budget on the evidence before the ticket's text, which the caller often wrote.
func (out *result) ticket(b *budget, v *crew.View, it overview.Item) {
	d := report.DetailOf(v, it, it.Ticket.Last())
	out.item, out.Usage, out.Commit = itemOf(v, it).within(b, mediumText), d.Usage, d.Commit
	if e := d.Evidence; e != nil {
		out.Report = b.text(e.Report, reportText)
		out.Changes = first(b, e.Changes, 40, func(c verify.Change) change { return change{c.Kind, b.text(c.Path, shortText), c.Plus, c.Minus} })
		out.Gates = first(b, e.Gates, 20, func(g report.Gate) gate {
			return gate{b.text(g.Command, shortText), g.Green, g.Advisory, b.tail(g.Output, mediumText)}
		})
		if e.Review != nil {
			out.Review = b.text(e.Review.Summary, mediumText)
			out.Findings = first(b, e.Review.Findings, 10, func(f verify.Finding) note {
				return note{string(f.Position), b.text(f.Target, shortText), b.text(f.Reason, mediumText)}
			})
		}
		out.Facts = first(b, e.Facts, 10, func(f report.Fact) fact {
			return fact{b.text(f.Text, mediumText), b.text(cmp.Or(f.Excuse, &verify.Excuse{}).Quote, shortText)}
		})
		out.Flags = first(b, e.Flags, 10, func(f verify.Flag) note {
			return note{string(f.Kind), b.text(f.Path, shortText), b.text(f.Text, shortText)}
		})
	}
	out.WriteSet, out.Text = b.lines(d.WriteSet, 40), b.text(d.Text, longText)
}

// workflow leaves out the workflow's stored output, which holds session ids and local paths.
func (out *result) workflow(b *budget, v *crew.View, from overview.Item) {
	f, w, it := from.Flow, report.WorkflowOf(v, from), itemOf(v, from)
	it.Reason = w.Reason
	out.item, out.Usage, out.Summary = it.within(b, mediumText), w.Usage, b.text(w.Summary, reportText)
	if w.Question != nil {
		out.Question = b.text(w.Question.Text, longText)
	}
	if e := (pull{}); f.Kind == "pr" && json.Unmarshal(v.Result(f, "").JSON, &e) == nil {
		out.Pull = &pull{e.Status, e.ReasonCode, b.text(e.URL, shortText), e.Head, b.lines(e.Risks, 10), b.text(e.Next, mediumText)}
	}
	for _, t := range v.Run.Tickets {
		if t.Flow == f.ID {
			out.Tickets = append(out.Tickets, t.ID)
		}
	}
	out.Tickets = first(b, out.Tickets, 100, func(id string) string { return id })
}
