package crew

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Approval is how a sheet is approved.
type Approval struct {
	OneAtATime bool // a crew of one, which is cheaper
	AllowRed   bool // gates that are red on the baseline become advisory
}

// Approve records the sheet and starts the scheduler. It refuses if a ticket no longer reads as the sheet has it.
func (c *Crew) Approve(ctx context.Context, s *Sheet, how Approval) error {
	return c.agree(ctx, s, how, s.approve)
}

func (s *Sheet) approve(tx *ledger.Tx) error {
	ids := make([]string, len(s.Tickets))
	for i, shown := range s.Tickets {
		t, err := sched.Find(tx.Run, shown.ID)
		if err != nil {
			return err
		}
		if !t.Latest().Equal(shown.Ticket) {
			return refuse.Input("%s has changed since it was shown; look again", t.ID)
		}
		ids[i] = t.ID
	}
	return sched.Approve(tx, ids)
}

// agree records a sheet's terms together with what they were approved for.
func (c *Crew) agree(ctx context.Context, s *Sheet, how Approval, with func(*ledger.Tx) error) error {
	if err := cmp.Or(c.mayRequest(), s.Err()); err != nil {
		return err
	}
	j, err := c.opened(ctx)
	if err != nil {
		return err
	}
	head, err := c.targetHead(ctx, j)
	if err != nil {
		return err
	}
	terms := s.survey.Terms
	if how.OneAtATime {
		terms.Config.Crew = 1
	}
	return c.request(ctx, j, func(tx *ledger.Tx) error {
		// A budget that resume has raised stands until the config's own changes.
		if budget := terms.Config.Budget; budget != configuredBudget(tx.Run) {
			tx.Add(&ledger.RunBudgeted{Budget: budget})
		}
		sched.FollowTarget(tx, head)
		if s.builds {
			if !sameTerms(tx.Run.Terms, terms) {
				tx.Add(&ledger.RunAgreed{Terms: terms})
			}
			if tx.Run.Hold == nil {
				sched.Resume(tx, how.AllowRed)
			} else if how.AllowRed {
				tx.Add(&ledger.RunAllowedRed{})
			}
		}
		return with(tx)
	})
}

func configuredBudget(r *ledger.Run) config.Budget {
	if r.Terms != nil {
		return r.Terms.Config.Budget
	}
	for _, f := range slices.Backward(r.Flows) {
		if plan.Agreed(f) {
			return f.Terms.Config.Budget
		}
	}
	return config.Budget{}
}

func (c *Crew) targetHead(ctx context.Context, j *ledger.Journal) (string, error) {
	run, err := j.Read()
	if err != nil {
		return "", err
	}
	head, err := c.site.Repo.Resolve(ctx, site.BranchRef(run.Target))
	if err != nil {
		return "", refuse.Guard("the run's target branch %s is gone (%v); make it again, or foreman close", run.Target, err)
	}
	return head, nil
}

// Consent lets foreman call agents that bill another account, in this repository, from now on.
// Naming an agent that needs no consent does nothing.
func (c *Crew) Consent(ctx context.Context, agents ...string) error {
	if len(agents) == 0 {
		return nil
	}
	if err := c.mayRequest(); err != nil {
		return err
	}
	repo, err := c.site.Store.Repo()
	if err != nil {
		return err
	}
	var events []ledger.RepoEvent
	for _, name := range agents {
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case repo.Consent[name]:
		case slices.Contains(agent.NeedConsent(), name):
			events = append(events, ledger.RepoEvent{Consent: name})
		case !agent.IsBuiltIn(name): // a misspelt name must not pass for consent
			survey, err := c.site.Survey(ctx, c.configured(), false)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(survey.Found, func(f agent.Found) bool { return f.Name == name }) {
				return refuse.Input("there is no agent %q, built in or under `agents` in the config; those that need consent are %s",
					name, strings.Join(agent.NeedConsent(), ", "))
			}
		}
	}
	return c.site.Store.Record(events...)
}
