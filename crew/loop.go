package crew

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/loop"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/job"
	"github.com/foreman/foreman/tickets/text"
)

// Loop is a build and review loop: one ticket, a fixed panel and a bounded number of rounds.
type Loop struct{ in loop.Input }

// ReadLoop reads a job file. Even with an error it returns a Loop, whose Result can report that.
func ReadLoop(path string) (*Loop, error) {
	l := &Loop{}
	data, err := site.ReadInput(path)
	if err != nil {
		return l, err
	}
	l.in.Job, err = job.Parse(path, data)
	return l, refuse.AsInput(err)
}

// UnfinishedLoop returns the id of the open run's workflow for the same job, if that is still
// going, has a result that nobody has claimed, or has completed and its work has not landed.
func (c *Crew) UnfinishedLoop(l *Loop) (string, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if l.in.Folder, err = loop.Locate(cwd, l.in.Job.Artifacts); err != nil {
		return "", refuse.Input("artifacts_dir: %v", err)
	}
	v, err := c.View()
	if err != nil || v.Run == nil || !v.Run.Open() {
		return "", err
	}
	for _, f := range slices.Backward(v.Run.Flows) {
		if f.Kind != loop.Kind().Name {
			continue
		}
		in, err := loop.Kind().Input(f)
		if err != nil || in.Folder != l.in.Folder {
			continue
		}
		t := ticketOf(v.Run, f.ID)
		waiting := f.End != nil && t != nil && (f.End.Ending == ledger.Completed && t.State == ledger.Integrated ||
			unclaimed(v.Run, f) && t.State != ledger.Cancelled && t.State != ledger.Landed)
		switch same := reflect.DeepEqual(in.Job, l.in.Job); {
		case same && (f.End == nil || waiting):
			return f.ID, nil
		case f.End == nil:
			return "", refuse.Input("artifacts_dir: %s is still using %s; give another, or foreman cancel %s",
				f.ID, in.Folder, cmp.Or(t, &ledger.Ticket{Ticket: tickets.Ticket{ID: f.ID}}).ID)
		}
	}
	return "", nil
}

func ticketOf(run *ledger.Run, workflow string) *ledger.Ticket {
	if i := slices.IndexFunc(run.Tickets, func(t *ledger.Ticket) bool { return t.Flow == workflow }); i >= 0 {
		return run.Tickets[i]
	}
	return nil
}

// LoopSheet returns what starting a loop would cover. It reads as if the agents
// that the job names had consent, which Loop gives them.
func (c *Crew) LoopSheet(ctx context.Context, l *Loop) (*Sheet, error) {
	if id, err := c.UnfinishedLoop(l); err != nil || id != "" {
		return nil, cmp.Or(err, refuse.Input("this job is in the run already, as %s", id))
	}
	s, err := approval.ForWorkflow(ctx, c.client, true)
	if err != nil {
		return nil, err
	}
	if l.in.Reviewers = nil; s.Err() != nil {
		return exportSheet(s, nil)
	}
	if err := l.in.Seat(s.Survey.Found, s.Survey.Terms.Config.Seats.Frontier); err != nil {
		return nil, err
	}
	ticket, err := l.in.Ticket("loop")
	if err != nil {
		return nil, refuse.Input("builder.task_prompt: %v", err)
	}
	if err := c.describeLoop(ctx, s, l, ticket); err != nil {
		return nil, err
	}
	earlier, err := l.in.Folder.Earlier()
	if err != nil || len(earlier) == 0 {
		return exportSheet(s, err)
	}
	for i := range earlier {
		earlier[i] = c.shown(earlier[i])
	}
	if filepath.IsLocal(earlier[0]) {
		if tracked, err := c.site.Repo.Entries(ctx, "HEAD", earlier...); err != nil || len(tracked) > 0 {
			return nil, cmp.Or(err, refuse.Input("artifacts_dir: git tracks files in %s, where the rounds would go; give another folder", text.List(earlier, 6)))
		}
	}
	s.Warnings = append(s.Warnings, text.Line(text.List(earlier, 6))+": there already, and will be moved into a before-* folder beside")
	return exportSheet(s, nil)
}

// shown returns an absolute path from the top of the checkout, if it lies there.
func (c *Crew) shown(path string) string {
	if rel, err := filepath.Rel(c.Root(), path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// describeLoop writes the sheet again for the loop's own ticket and panel. The terms that it records stay the config's.
func (c *Crew) describeLoop(ctx context.Context, s *approval.Sheet, l *Loop, ticket tickets.Ticket) error {
	repo, err := c.site.Store.Repo()
	if err != nil {
		return err
	}
	for _, name := range l.named(s) {
		if repo, err = repo.With(ledger.RepoEvent{Consent: name}); err != nil {
			return err
		}
	}
	dirty, err := c.site.Repo.Dirty(ctx)
	if err != nil {
		return err
	}
	agreed, shown := s.Survey, *s.Survey
	defer func() { s.Survey = agreed }()
	config := &shown.Terms.Config
	config.Verify, config.Roles.Reviewer = tickets.Panel, nil
	for _, r := range l.in.Reviewers {
		config.Roles.Reviewer = append(config.Roles.Reviewer, r.Seat)
		if a, _ := shown.Terms.Agent(r.Seat.Agent); !repo.May(a) {
			s.AddProblem(fmt.Sprintf("reviewers: the standard panel has %s, which bills another account; name it there, or give --consent %[1]s", a.Name))
		}
	}
	s.Survey, s.Facts, s.Consent = &shown, nil, nil
	s.Tickets, s.Waves = []approval.Ticket{{Ticket: ticket}}, [][]string{{ticket.ID}}
	s.Seat(&s.Tickets[0], repo)
	s.Inspect(ticket, c.Root(), dirty)
	s.Describe(repo, dirty)
	s.AddFact("Rounds", fmt.Sprintf("%d at most, kept in %s", l.in.Job.Rounds, text.Line(c.shown(string(l.in.Folder)))))
	s.AddFact("Consent for", l.named(s)...)
	return nil
}

// named returns the agents that need consent, and have it from being named in the job.
func (l *Loop) named(s *approval.Sheet) (names []string) {
	for _, a := range s.Survey.Terms.Agents {
		reviews := slices.ContainsFunc(l.in.Reviewers, func(r ledger.Reviewer) bool { return r.Seat.Agent == a.Name && l.in.Names(r) })
		if a.Consent && (a.Name == l.in.Builder.Agent || reviews) {
			names = append(names, a.Name)
		}
	}
	return names
}

// Loop starts a loop under a LoopSheet that the user has agreed to, and returns the workflow's id.
func (c *Crew) Loop(ctx context.Context, s *Sheet, l *Loop, how Approval) (string, error) {
	if err := s.Err(); err != nil {
		return "", err
	}
	if err := c.Consent(ctx, l.named(&s.made)...); err != nil {
		return "", err
	}
	return start(ctx, c, s, how, loop.Kind(), s.Tickets[0].Title, l.in)
}

// Result returns the result of the loop's workflow in a run. If that has not ended
// with one, or run is nil since it never began, it is the state so far with the status and reason given.
// Its text is YAML.
func (l *Loop) Result(run *ledger.Run, id string, status ledger.Ending, reason string) (Result, error) {
	r := l.result(run, id, status, reason)
	doc, err := r.YAML()
	return Result{Ending: r.Status, Text: doc, JSON: encode(r)}, err
}

func (l *Loop) result(run *ledger.Run, id string, status ledger.Ending, reason string) loop.Result {
	var t *ledger.Ticket
	if run != nil && run.Flow(id) != nil {
		f := run.Flow(id)
		if r, ok := loop.Kind().Output(f); ok {
			return r
		}
		if t = ticketOf(run, id); f.End != nil {
			status, reason = f.End.Ending, f.End.Summary
		}
	}
	r := loop.Tally(l.in.Job, t)
	r.Status, r.Reason = status, reason
	return r
}
