package loop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/job"
	"github.com/foreman/foreman/tickets/text"
)

// The facts that a loop adds to its sheet.
const (
	roundsFact  approval.Kind = "Rounds"
	consentFact approval.Kind = "Consent for"
)

// Read sets the job from a file. After an error the input can still give a result that reports it.
func (in *Input) Read(name string) error {
	data, err := site.ReadInput(name)
	if err != nil {
		return err
	}
	in.Job, err = job.Parse(name, data)
	return refuse.AsInput(err)
}

// Unfinished sets the folder, and returns the id of the open run's loop for the same job, if that
// is still going, has a result that nobody has claimed, or has completed and its work has not landed.
func (in *Input) Unfinished(c *client.Client) (string, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if in.Folder, err = locate(cwd, in.Job.Artifacts); err != nil {
		return "", refuse.Input("artifacts_dir: %v", err)
	}
	j, err := c.Latest()
	if err != nil || j == nil {
		return "", err
	}
	run, err := j.Read()
	if err != nil || !run.Open() {
		return "", err
	}
	for _, f := range slices.Backward(run.Flows) {
		was, err := Kind().Input(f)
		if f.Kind != Kind().Name || err != nil || was.Folder != in.Folder {
			continue
		}
		t := ticketOf(run, f.ID)
		waiting := f.End != nil && t != nil && (f.End.Ending == ledger.Completed && t.State == ledger.Integrated ||
			flow.Unclaimed(run, f) && t.State != ledger.Cancelled && t.State != ledger.Landed)
		switch same := reflect.DeepEqual(was.Job, in.Job); {
		case same && (f.End == nil || waiting):
			return f.ID, nil
		case f.End == nil:
			cancel := f.ID
			if t != nil {
				cancel = t.ID
			}
			return "", refuse.Input("artifacts_dir: %s is still using %s; give another, or foreman cancel %s", f.ID, was.Folder, cancel)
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

// Sheet sets the seats, and returns what starting the loop would cover.
// It reads as if the agents that the job names had consent, which Start gives them.
func (in *Input) Sheet(ctx context.Context, c *client.Client) (*approval.Sheet, error) {
	if id, err := in.Unfinished(c); err != nil || id != "" {
		return nil, cmp.Or(err, refuse.Input("this job is in the run already, as %s", id))
	}
	in.Reviewers = nil
	s, err := approval.ForWorkflow(ctx, c, true)
	if err != nil || s.Err() != nil {
		return s, err
	}
	if err := in.findSeats(s.Survey.Found, s.Survey.Terms.Config.Seats.Frontier); err != nil {
		return nil, err
	}
	if err := in.describe(ctx, c, s); err != nil {
		return nil, err
	}
	earlier, err := in.Folder.earlierRounds()
	if err != nil || len(earlier) == 0 {
		return s, err
	}
	for i := range earlier {
		earlier[i] = fromRoot(c, earlier[i])
	}
	if filepath.IsLocal(earlier[0]) {
		if tracked, err := c.Site.Repo.Entries(ctx, "HEAD", earlier...); err != nil || len(tracked) > 0 {
			return nil, cmp.Or(err, refuse.Input("artifacts_dir: git tracks files in %s, where the rounds would go; give another folder", text.List(earlier, 6)))
		}
	}
	s.Warnings = append(s.Warnings, text.Line(text.List(earlier, 6))+": there already, and will be moved into a before-* folder beside")
	return s, nil
}

// fromRoot shortens an absolute path that lies in the checkout.
func fromRoot(c *client.Client, name string) string {
	if rel, err := filepath.Rel(c.Root(), name); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return name
}

// describe writes the sheet again for the loop's own ticket and panel. The terms that it records stay the config's.
func (in *Input) describe(ctx context.Context, c *client.Client, s *approval.Sheet) error {
	ticket, err := in.ticket("loop")
	if err != nil {
		return refuse.Input("builder.task_prompt: %v", err)
	}
	repo, err := c.Site.Store.Repo()
	if err != nil {
		return err
	}
	for _, name := range in.consentsTo(s) {
		if repo, err = repo.With(ledger.RepoEvent{Consent: name}); err != nil {
			return err
		}
	}
	dirty, err := c.Site.Repo.Dirty(ctx)
	if err != nil {
		return err
	}
	recorded, shown := s.Survey, *s.Survey
	defer func() { s.Survey = recorded }()
	config := &shown.Terms.Config
	config.Verify, config.Roles.Reviewer = tickets.Panel, nil
	for _, r := range in.Reviewers {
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
	in.describeVerification(s, func(word string) bool {
		return strings.HasPrefix(word, "./") || word == "cd" || environ.LookPath(c.Site.Env, word) != ""
	})
	s.AddFact(roundsFact, fmt.Sprintf("%d at most, kept in %s", in.Job.Rounds, text.Line(fromRoot(c, string(in.Folder)))))
	s.AddFact(consentFact, in.consentsTo(s)...)
	return nil
}

// consentsTo returns the agents that need consent, and get it by being named in the job.
func (in *Input) consentsTo(s *approval.Sheet) (names []string) {
	for _, a := range s.Survey.Terms.Agents {
		reviews := slices.ContainsFunc(in.Reviewers, func(r ledger.Reviewer) bool { return r.Seat.Agent == a.Name && in.names(r) })
		if a.Consent && (a.Name == in.Builder.Agent || reviews) {
			names = append(names, a.Name)
		}
	}
	return names
}

// Start records the loop under its Sheet, once the user has agreed to that, and returns its id.
func (in *Input) Start(ctx context.Context, c *client.Client, s *approval.Sheet, how approval.Options) (string, error) {
	if err := s.Err(); err != nil {
		return "", err
	}
	if err := approval.Consent(ctx, c, in.consentsTo(s)...); err != nil {
		return "", err
	}
	return approval.Start(ctx, c, s, how, Kind(), s.Tickets[0].Title, *in)
}
