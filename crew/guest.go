package crew

import (
	"context"
	"os"
	"path/filepath"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/crew/internal/workflow/pr"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Guest is an MCP client. Its methods are all that one may change: none approves,
// consents or lands, and none takes a command, a file to read or an environment.
type Guest struct {
	crew   *Crew
	source string
}

// Guest admits a client of that name, whose server was started in the folder from.
// It refuses foreman's own agents, even one that points its server at the user's checkout.
func (c *Crew) Guest(name, from string) (*Guest, error) {
	if inWorktree(from) {
		return nil, refuse.Input("nothing started in one of foreman's worktrees may start, approve or steer work")
	}
	if err := c.mayRequest(); err != nil {
		return nil, err
	}
	return &Guest{crew: c, source: approval.ClientSource + name}, nil
}

// MayReadReports refuses an agent that foreman started, since a verifier must not learn what the worker said.
// An MCP server passes the folder that it was started in, because some clients strip its environment. Others pass "".
func (c *Crew) MayReadReports(from string) error {
	if c.site.Env.Get("FOREMAN_ROLE") != "" || inWorktree(from) {
		return refuse.Input("an agent that foreman runs may not read reports or logs; go by your prompt and the files")
	}
	return nil
}

// inWorktree reports whether dir lies in one of foreman's worktrees.
func inWorktree(dir string) bool {
	for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), git.PoolMark)); err == nil {
			return true
		}
	}
	return false
}

// Plan records a goal, and returns its workflow's id. No agent is called until the user agrees.
func (g *Guest) Plan(ctx context.Context, goal, material string) (string, error) {
	return plan.RequestApproval(ctx, g.crew.client, goal, material, g.source)
}

// Audit records an audit, and returns its workflow's id. No agent is called until the user agrees.
func (g *Guest) Audit(ctx context.Context, scope, material string) (string, error) {
	return audit.RequestApproval(ctx, g.crew.client, scope, material, g.source)
}

// PullRequest asks for the run's pull request, and returns the request's id. Nothing is pushed until the user agrees.
func (g *Guest) PullRequest(ctx context.Context, gate bool) (string, error) {
	return pr.RequestApproval(ctx, g.crew.client, gate, g.source)
}

// Propose adds new tickets, all or none. They run under the user's config alone.
func (g *Guest) Propose(ctx context.Context, proposed []tickets.Ticket) error {
	return g.ProposeWith(ctx, proposed, nil)
}

// ProposeWith is Propose with material for some of the tickets, by their ids: text that is neither the user's nor the client's.
func (g *Guest) ProposeWith(ctx context.Context, proposed []tickets.Ticket, material map[string]string) error {
	for _, t := range proposed {
		if len(t.Gates)+len(t.Attach) > 0 || t.Network != nil || t.Shell != "" || !t.Seat.IsZero() || t.Verify != "" || t.Revise != "" {
			return refuse.Input("%s: only the user may set gates, attach, network, shell, seat, verify or revise", t.ID)
		}
	}
	return g.crew.propose(ctx, func(tx *ledger.Tx) error { return sched.Offer(tx, proposed, g.source, material) })
}

// Answer answers the question that a ticket's worker asked in that attempt. The
// worker is told who answered, and the verifier does not see the answer.
func (g *Guest) Answer(ctx context.Context, id string, attempt int, answer string) error {
	j, _, err := g.crew.current()
	if err != nil {
		return err
	}
	return g.crew.request(ctx, j, func(tx *ledger.Tx) error { return sched.Relay(tx, id, attempt, answer, g.source) })
}

// SetRole is Crew.SetRole.
func (g *Guest) SetRole(ctx context.Context, role tickets.Role, seats ...tickets.Seat) (remark string, err error) {
	return g.crew.SetRole(ctx, role, seats...)
}

// Asks reports whether a ticket is parked on its worker's own question.
func (v *View) Asks(t *ledger.Ticket) bool { return sched.Asks(t) }

// Unapproved reports whether a workflow lacks the user's approval to call any agent.
func (v *View) Unapproved(f *ledger.Flow) bool { return !approval.Granted(f) }

// Redactor returns a function that takes secrets and private values out of text, by
// the strictest rules. If dir is in a repository, it also knows git's name for the user.
func Redactor(ctx context.Context, dir string) func(string) string {
	private := site.Env(os.Environ()).Redaction()
	if s, err := site.Open(ctx, dir); err == nil {
		private = s.Redaction()
	}
	return func(s string) string {
		s, _ = redact.Text(s, private)
		return s
	}
}
