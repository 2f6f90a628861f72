package crew

import (
	"context"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/tickets/text"
)

const maxScope = 16 << 10

// Audit asks for a read-only investigation, whose report becomes a commit on the run branch.
type Audit struct {
	Scope string // the user's own words
	Fix   bool   // propose a ticket for each defect
}

// Audit starts one under a WorkflowSheet that builds, and returns the workflow's id.
// If the same audit is unfinished, it resumes that.
func (c *Crew) Audit(ctx context.Context, s *Sheet, how Approval, a Audit) (string, error) {
	if err := a.Err(); err != nil {
		return "", err
	}
	kind, in := audit.Kind(), audit.Input(a)
	for _, f := range c.unfinished(kind.Name) {
		if startedWith(f, in) {
			if err := c.Approve(ctx, s, how); err != nil {
				return "", err
			}
			return f.ID, c.Resume(ctx, Resume{AllowRed: how.AllowRed})
		}
	}
	if err := s.made.Staffed(c.client, audit.Role); err != nil {
		return "", err
	}
	return start(ctx, c, s, how, kind, text.Clip(text.Line(a.Scope), 120), in)
}

// Err returns the refusal that the audit would meet for its own sake, or nil.
func (a Audit) Err() error {
	switch {
	case strings.TrimSpace(a.Scope) == "":
		return refuse.Input(`say what to audit, as in foreman audit "error handling in store/"`)
	case len(a.Scope) > maxScope:
		return refuse.Input("the scope is over the limit of 16 KiB; commit the bulk as a file, and name that")
	}
	return nil
}
