package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/engine/daemon"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// trialTicket needs no tool but a shell, so that only the agent is on trial.
const trialTicket = `---
id: trial
title: Add a script that sums two numbers
write_set: [sum.sh]
gates: ["sh sum.sh 2 3 | grep -qx 5"]
---
Create sum.sh, a POSIX shell script that prints the sum of its two whole-number arguments.
For example, "sh sum.sh 2 3" prints 5. It need not check its arguments. Write no other file, and no tests.
`

// The bounds of one agent's trial.
var trialBudget = config.Budget{USD: 1, Tokens: 500_000}

const trialTimeout = 5 * time.Minute

// trials has each agent work and verify one tiny ticket, if the user agrees. Silent names those whose live call failed.
func (d *doctor) trials(ctx context.Context, silent []string) section.Section {
	s := section.Section{Title: "Live tickets"}
	terms := &d.survey.Terms
	var seats []tickets.Seat
	var lines []string
	for _, f := range d.survey.Found {
		switch {
		case f.Problem != "" || !d.repo.May(f.Agent) || slices.Contains(silent, f.Name): // each has its line already
		case !agent.CanWork(f.Agent, terms.Config.Shell):
			s.Add(section.Doubt, "mend its sandbox, or set `shell: open` in the config", "%s got no ticket, since it cannot be a worker here", f.Name)
		default:
			seat := d.cheapestSeat(f)
			seats = append(seats, seat)
			lines = append(lines, fmt.Sprintf("%s: %s; %s", seat, approval.Billing(f.Agent), agent.Confinement(f.Agent, terms.Config.Shell, terms.Config.Network)))
		}
	}
	if len(seats) == 0 {
		return s
	}
	cost := []string{
		"two short conversations for each agent, as worker and as verifier; four at most",
		fmt.Sprintf("no further call starts once an agent has reported %s or %d tokens", text.Dollars(trialBudget.USD), trialBudget.Tokens),
	}
	if !d.ApproveTrials([]approval.Fact{{Kind: approval.Agents, Lines: lines}, {Kind: "Cost", Lines: cost}}) {
		s.Add(section.Plain, "", "none was run; foreman doctor --live --yes gives each agent a tiny ticket in a scratch repository")
		return s
	}
	d.Progress("Giving a ticket to " + approval.SeatList(seats))
	found := make([]section.Section, len(seats))
	var g errgroup.Group
	g.SetLimit(terms.Config.Crew)
	for i, seat := range seats {
		g.Go(func() error {
			if run, err := runTrial(ctx, d.env, trialTerms(*terms, seat)); err != nil {
				found[i].Add(section.Bad, err.Error(), "%s: its ticket could not be run", seat)
			} else {
				reportTrial(&found[i], seat, run)
			}
			return nil
		})
	}
	_ = g.Wait() // each failure is a line
	for _, one := range found {
		s.Lines = append(s.Lines, one.Lines...)
	}
	return s
}

// cheapestSeat returns the agent's seat in the lowest class that has one, or else its default for the lowest.
func (d *doctor) cheapestSeat(f agent.Found) tickets.Seat {
	c := d.survey.Terms.Config.Seats
	seats := slices.Concat(c.Fast, c.Workhorse, c.Frontier, agent.DefaultSeats([]agent.Found{f}).Fast)
	return seats[slices.IndexFunc(seats, func(s tickets.Seat) bool { return s.Agent == f.Name })]
}

// trialTerms keeps what decides how an agent runs, and none of the project's commands.
func trialTerms(terms ledger.Terms, seat tickets.Seat) ledger.Terms {
	own, c, only := terms.Config, config.Default(), []tickets.Seat{seat}
	c.Env, c.Shell, c.Network, c.Prices, c.Agents = own.Env, own.Shell, own.Network, own.Prices, own.Agents
	c.Runner, c.Image, c.Kubernetes = own.Runner, own.Image, own.Kubernetes
	c.Seats, c.Roles.Verifier = config.Seats{Fast: only, Workhorse: only, Frontier: only}, only
	c.Timeout, c.Budget = trialTimeout, trialBudget
	terms.Config = c
	return terms
}

// runTrial takes the ticket through a real run in a scratch repository, with a scheduler in this process.
// It returns the run as it stood at the first failure, or once the ticket was verified.
func runTrial(ctx context.Context, env site.Env, terms ledger.Terms) (run *ledger.Run, err error) {
	temp, err := os.MkdirTemp("", "foreman-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	repo, err := git.Empty(ctx, filepath.Join(temp, "trial"), env)
	if err != nil {
		return nil, err
	}
	s := site.New(repo, env, temp)
	j, err := openTrial(ctx, s, terms)
	if err != nil {
		return nil, err
	}
	// After an interrupt too, the scheduler has to stop the agent.
	watch, stopWatching := context.WithCancelCause(ctx)
	served := make(chan error, 1)
	go func() {
		err := daemon.Serve(context.WithoutCancel(ctx), s, nil)
		stopWatching(cmp.Or(err, errSchedulerLeft))
		served <- err
	}()
	run, err = s.Await(watch, j, func(run *ledger.Run) (bool, error) { return trialOver(run), nil })
	if errors.Is(err, errSchedulerLeft) {
		run, err = j.Read()
	}
	closing := j.Update(sched.Close)
	if errors.Is(closing, refuse.ErrBusy) { // the ticket is being integrated, which ends the run's work
		closing = nil
	}
	err = cmp.Or(err, closing, <-served)
	_ = s.Runner.Trim(context.WithoutCancel(ctx), math.MaxInt) // an idle container ends by itself too
	return run, err
}

var errSchedulerLeft = errors.New("the scheduler has no more work")

func openTrial(ctx context.Context, s *site.Site, terms ledger.Terms) (*ledger.Journal, error) {
	// The user's own identity, signing and hooks are checked in their own repository.
	for key, value := range map[string]string{"user.name": "foreman", "user.email": "foreman@localhost", "commit.gpgSign": "false", "core.hooksPath": ".git/hooks"} {
		if _, err := s.Repo.Run(ctx, "config", key, value); err != nil {
			return nil, err
		}
	}
	hooks, err := s.Repo.Hooks(ctx)
	if err != nil {
		return nil, err
	}
	terms.Hooks = hooks.Sum
	ticket, err := tickets.Parse("trial.md", []byte(trialTicket))
	if err != nil {
		return nil, err
	}
	if err := s.Store.Record(ledger.RepoEvent{Consent: terms.Config.Seats.Fast[0].Agent}); err != nil {
		return nil, err
	}
	j, err := (&client.Client{Site: s}).Opened(ctx)
	if err != nil {
		return nil, err
	}
	return j, j.Update(func(tx *ledger.Tx) error {
		tx.Add(&ledger.RunBudgeted{Budget: terms.Config.Budget}, &ledger.RunAgreed{Terms: terms})
		if err := sched.Propose(tx, []tickets.Ticket{ticket}, ledger.Origin{Source: "doctor"}); err != nil {
			return err
		}
		return sched.Approve(tx, []string{ticket.ID})
	})
}

// trialOver reports whether the ticket's first attempt has passed or failed. A trial waits for no limit, and makes no second attempt.
func trialOver(run *ledger.Run) bool {
	t := run.Tickets[0]
	a := t.Attempt(1)
	if a == nil {
		return run.Hold != nil || !t.State.Moving()
	}
	return run.Hold != nil || !t.State.Moving() || a.End != nil || a.Assurance != "" || firstFault(a) != nil
}

// firstFault returns the first job of an attempt that failed a try, or nil.
func firstFault(a *ledger.Attempt) *ledger.Job {
	for _, j := range a.Jobs {
		if len(j.Tries) > 0 && j.Tries[0].Result != nil && j.Tries[0].Result.Fault != "" {
			return j
		}
	}
	return nil
}

// trialSteps are the steps of a trial, each with the proof that it went well.
var trialSteps = []struct {
	name   string
	stage  ledger.Stage
	passed func(*ledger.Result) bool
}{
	{"worker", ledger.StageWork, func(res *ledger.Result) bool { return res.Wrote }},
	{"commit", ledger.StageCommit, func(res *ledger.Result) bool { return res.Commit != "" }},
	{"gate", ledger.StageGates, func(res *ledger.Result) bool { return len(res.Gates) > 0 && res.Gates[0].Green() }},
	{"verifier", ledger.StageVerify, func(res *ledger.Result) bool { return res.Review != nil && res.Review.Verdict != verify.Fail }},
}

func reportTrial(s *section.Section, seat tickets.Seat, run *ledger.Run) {
	t := run.Tickets[0]
	spent := fmt.Sprintf("cost %s, tokens %s", t.Usage().Cost(), t.Usage().Count())
	a := cmp.Or(t.Attempt(1), &ledger.Attempt{})
	for _, step := range trialSteps {
		res := &ledger.Result{}
		if j := a.Job(step.stage); j != nil && len(j.Tries) > 0 {
			res = cmp.Or(j.Tries[0].Result, res)
		}
		if res.Fault == "" && step.passed(res) {
			continue
		}
		why := cmp.Or(res.Detail, string(res.Fault), res.Reply, t.Reason.Text, sched.Blocker(run).Text)
		if res.Fault.Unavailable() {
			why = sched.Unavailable(seat, res).Text
		} else if len(res.Gates) > 0 {
			why = fmt.Sprintf("%s exited with %d\n%s", res.Gates[0].Command, res.Gates[0].Exit, res.Gates[0].Tail)
		}
		why = strings.TrimSpace(text.Plain(text.Clip(why, 1000)))
		s.Add(section.Bad, why+"\nmend that or seat another model, and run foreman doctor --live again", "%s failed its ticket at the %s (%s)", seat, step.name, spent)
		return
	}
	s.Add(section.Good, "", "%s took a ticket through worker, gate and verifier (%s)", seat, spent)
}
