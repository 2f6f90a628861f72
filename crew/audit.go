package crew

import (
	"context"

	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
)

// Audit asks for a read-only investigation, whose report becomes a commit on the run branch.
type Audit struct {
	Scope string // the user's own words
	Fix   bool   // propose a ticket for each defect
}

// Audit starts one under a WorkflowSheet that builds, and returns the workflow's id.
// If the same audit is unfinished, it resumes that.
func (c *Crew) Audit(ctx context.Context, s *Sheet, how Approval, a Audit) (string, error) {
	id, resume, err := audit.Start(ctx, c.client, s.internal(), approval.Options(how), a.input())
	if resume && err == nil {
		err = c.Resume(ctx, Resume{AllowRed: how.AllowRed})
	}
	return id, err
}

// Err returns the refusal that the audit would meet for its own sake, or nil.
func (a Audit) Err() error { return a.input().Err() }

func (a Audit) input() audit.Input { return audit.Input{Scope: a.Scope, Fix: a.Fix} }
