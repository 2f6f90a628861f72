package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Options are the user's choices in approving a sheet.
type Options struct {
	OneAtATime bool // a crew of one, which is cheaper
	AllowRed   bool // gates that are red on the baseline become advisory
	ShareAll   bool // no ticket waits for another's paths, for the rest of the run
	AutoWiden  bool // as widen: auto, for the rest of the run
}

// Approve records the sheet and starts the scheduler. It refuses if a ticket no longer reads as the sheet has it.
func (s *Sheet) Approve(ctx context.Context, c *client.Client, how Options) error {
	return s.record(ctx, c, how, true, s.approveTickets)
}

// ApproveByHand approves tickets that the user will do themselves, so a lack of agents is no problem.
func (s *Sheet) ApproveByHand(ctx context.Context, c *client.Client) error {
	byHand := *s
	byHand.Problems = slices.DeleteFunc(slices.Clone(s.Problems), func(p string) bool { return slices.Contains(s.seatProblems, p) })
	return byHand.record(ctx, c, Options{}, true, func(tx *ledger.Tx) error {
		err := s.approveTickets(tx)
		for _, t := range s.Tickets {
			err = cmp.Or(err, sched.Reserve(tx, t.ID))
		}
		return err
	})
}

// Start records a workflow under a sheet from ForWorkflow that the user has agreed to, and returns its id.
func Start[In, Out any](ctx context.Context, c *client.Client, s *Sheet, how Options, kind flow.Kind[In, Out], title string, in In) (id string, err error) {
	err = s.record(ctx, c, how, !kind.FixedCommit, func(tx *ledger.Tx) (err error) {
		id, err = kind.Start(tx, title, in, s.Survey.Terms, s.Builds)
		return err
	})
	return id, err
}

// record writes the sheet's terms and budget in one journal line with the work that they were approved for.
func (s *Sheet) record(ctx context.Context, c *client.Client, how Options, takeTarget bool, addWork func(*ledger.Tx) error) error {
	if err := cmp.Or(c.MayRequest(), s.Err()); err != nil {
		return err
	}
	if err := c.SeeTarget(ctx); err != nil {
		return err
	}
	j, err := c.OpenedFor(ctx, addWork)
	if err != nil {
		return err
	}
	head, err := c.TargetHead(ctx, j)
	if err != nil {
		return err
	}
	terms := *s.termsUnder(how)
	return c.Request(ctx, j, func(tx *ledger.Tx) error {
		if tx.Run.Budget != s.Budget {
			tx.Add(&ledger.RunBudgeted{Budget: s.Budget})
		}
		sched.FollowTarget(tx, head)
		if s.Builds {
			agree(tx, terms, how.AllowRed)
		}
		pending := pendingTickets(tx.Run)
		if err := addWork(tx); err != nil || !takeTarget {
			return err
		}
		waiting := slices.DeleteFunc(pendingTickets(tx.Run), func(id string) bool { return slices.Contains(pending, id) })
		sched.TakeTarget(tx, how.AllowRed, waiting...)
		return nil
	})
}

// agree makes terms those under which the run builds.
func agree(tx *ledger.Tx, terms ledger.Terms, allowRed bool) {
	if !sameTerms(tx.Run.Terms, terms) {
		tx.Add(&ledger.RunAgreed{Terms: terms})
	}
	if tx.Run.Hold == nil {
		sched.Resume(tx, allowRed)
	} else if allowRed {
		tx.Add(&ledger.RunAllowedRed{})
	}
}

func pendingTickets(run *ledger.Run) (ids []string) {
	for _, t := range run.Tickets {
		if t.State == ledger.Pending {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func (s *Sheet) approveTickets(tx *ledger.Tx) error {
	if tx.Run.Target != s.target {
		return refuse.Guard("the branch has %w", refuse.ErrChanged)
	}
	ids := make([]string, len(s.Tickets))
	for i, shown := range s.Tickets {
		t, err := sched.Find(tx.Run, shown.ID)
		if err != nil {
			return err
		}
		if !t.Latest().Equal(shown.Ticket) {
			return refuse.Input("%s has %w", t.ID, refuse.ErrChanged)
		}
		ids[i] = t.ID
	}
	return sched.Approve(tx, ids)
}

// budgetAfter returns the budget that an open run has once a config with the given budget is approved.
// That is the config's, except that a budget set with foreman resume stands until the config's own changes.
func budgetAfter(run *ledger.Run, configured config.Budget) config.Budget {
	// The config was last approved either with the run's terms or with its latest workflow.
	var approved []config.Budget
	if run.Terms != nil {
		approved = append(approved, run.Terms.Config.Budget)
	}
	for _, f := range slices.Backward(run.Flows) {
		if Granted(f) {
			approved = append(approved, f.Terms.Config.Budget)
			break
		}
	}
	if approved == nil {
		approved = []config.Budget{{}}
	}
	if setByResume := !slices.Contains(approved, run.Budget); setByResume && slices.Contains(approved, configured) {
		return run.Budget
	}
	return configured
}

// Consent lets foreman call agents that bill another account, in this repository, from now on.
// Naming an agent that needs no consent does nothing.
func Consent(ctx context.Context, c *client.Client, agents ...string) error {
	if len(agents) == 0 {
		return nil
	}
	if err := c.MayRequest(); err != nil {
		return err
	}
	repo, err := c.Site.Store.Repo()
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
			survey, err := c.Site.Survey(ctx, c.Checkout(), false)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(survey.Found, func(f agent.Found) bool { return f.Name == name }) {
				return refuse.Input("there is no agent %q, built in or under `agents` in the config; those that need consent are %s",
					name, strings.Join(agent.NeedConsent(), ", "))
			}
		}
	}
	return c.Site.Store.Record(events...)
}
