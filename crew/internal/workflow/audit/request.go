package audit

import (
	"context"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

const maxScope = 16 << 10

// Err returns the refusal that the input would meet, or nil.
func (in Input) Err() error {
	switch {
	case strings.TrimSpace(in.Scope) == "":
		return refuse.Input(`say what to audit, as in foreman audit "error handling in store/"`)
	case len(in.Scope) > maxScope:
		return refuse.Input("the scope is over the limit of 16 KiB; commit the bulk as a file, and name that")
	}
	return nil
}

// Start records an audit under a sheet that the user has agreed to, and returns its id.
// If the same audit is unfinished, it returns that one, for the caller to resume.
func Start(ctx context.Context, c *client.Client, s *approval.Sheet, how approval.Options, in Input) (id string, resume bool, err error) {
	if err := in.Err(); err != nil {
		return "", false, err
	}
	if _, run, err := c.Current(); err == nil {
		if id := Kind().Unfinished(run, in); id != "" {
			return id, true, s.Approve(ctx, c, how)
		}
	}
	if err := s.Staffed(c, role); err != nil {
		return "", false, err
	}
	id, err = approval.Start(ctx, c, s, how, Kind(), flow.Title(in.Scope), in)
	return id, false, err
}

// RequestApproval records an audit that another program, named by source, has proposed, and returns its id.
func RequestApproval(ctx context.Context, c *client.Client, scope, material, source string) (id string, err error) {
	s, err := approval.ForWorkflow(ctx, c, true)
	if err != nil {
		return "", err
	}
	in := Input{Scope: scope, Material: material, Unapproved: true, Budget: &s.Budget}
	if strings.TrimSpace(scope) == "" {
		return "", in.Err()
	}
	if err := s.Staffed(c, role); err != nil {
		return "", err
	}
	return approval.Ask(ctx, c, s, approval.Request{Question: "Audit this, and commit the report on the run branch?", Source: source, Goal: scope, Material: material}, Kind(), in)
}

// present adds the audit's JSON, and what was redacted in its report.
func present(_ *ledger.Run, f *ledger.Flow, r flow.Result, _ string) flow.Result {
	if f.End == nil {
		return r
	}
	out, _ := Kind().Output(f)
	redacted := flow.List{Title: "Redacted in the report"}
	for _, made := range out.Replacements {
		redacted.Items = append(redacted.Items, flow.Item{Text: text.Line(made.String())})
	}
	r.Lists, r.JSON = []flow.List{redacted}, flow.Encode(struct {
		Schema  int           `json:"schema"`
		Status  ledger.Ending `json:"status"`
		Summary string        `json:"summary"`
		Output
	}{1, r.Ending, r.Text, out})
	return r
}
