package spec

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

const (
	maxTopic = 64 << 10
	maxFile  = 1 << 20 // of a spec that the user wrote
)

// Request is a spec as the user asks for it. crew.Spec explains its fields.
type Request struct {
	Topic, Out, GoalsFile, Scope string

	Experts       []string
	ExpertsReason string
	Panel         bool
}

// Sheet returns what starting a spec would cover, with a warning if one family would both write and read it.
func Sheet(ctx context.Context, c *client.Client) (*approval.Sheet, error) {
	s, err := approval.ForWorkflow(ctx, c, false)
	if err != nil {
		return nil, err
	}
	repo, err := c.Site.Store.Repo()
	if err != nil {
		return nil, err
	}
	if warning := plan.PairUnder(&s.Survey.Terms, repo).Warning(&s.Survey.Terms); warning != "" {
		s.Warnings = append(s.Warnings, warning)
	}
	return s, nil
}

// Start records a spec under a sheet that the user has agreed to, and returns its id.
// If the same spec is unfinished, it returns that one, for the caller to resume.
func Start(ctx context.Context, c *client.Client, s *approval.Sheet, r Request) (id string, resume bool, err error) {
	in, err := r.input(ctx, c.Site.Repo)
	if err != nil {
		return "", false, err
	}
	roles := []tickets.Role{tickets.RoleLead, tickets.RoleAuthor}
	if !in.Experts.None {
		roles = append(roles, tickets.RoleReviewer)
	}
	if err := s.Staffed(c, roles...); err != nil {
		return "", false, err
	}
	if r.Panel {
		repo, err := c.Site.Store.Repo()
		if err != nil {
			return "", false, err
		}
		terms := &s.Survey.Terms
		if in.Panel, err = seatPanel(terms, sched.Allowed(terms.Config.SeatsFor(tickets.RoleReviewer), terms, repo)); err != nil {
			return "", false, refuse.AsInput(err)
		}
	}
	if _, run, err := c.Current(); err == nil {
		if id, err := unfinished(run, in, r.Out != ""); id != "" || err != nil {
			return id, err == nil, err
		}
	}
	id, err = approval.Start(ctx, c, s, approval.Options{}, Kind(), flow.Title(in.Topic), in)
	return id, false, err
}

// unfinished returns the run's spec with that input, if it or the plan that it handed over to has not
// ended. It refuses a second spec for a file that another is writing or has proposed.
func unfinished(run *ledger.Run, in Input, pathGiven bool) (id string, err error) {
	for _, f := range run.Flows {
		was, _ := Kind().Input(f)
		if f.Kind != Kind().Name || was.Path != in.Path && (was.Topic != in.Topic || pathGiven) {
			continue
		}
		again := in
		again.Path = was.Path // the default path holds the date on which it began
		out, _ := Kind().Output(f)
		switch planning := out.Plan != "" && run.Flow(out.Plan).End == nil; {
		case (f.End == nil || planning) && Kind().StartedWith(f, again):
			return f.ID, nil
		case f.End == nil:
			return "", refuse.Input("%s is still writing %s, on other terms; go on with it in the dashboard, or foreman cancel %s", f.ID, was.Path, f.ID)
		case out.Signed != nil:
			if _, live := plan.Trace([]*ledger.Run{run}, out.Signed.Ticket); live {
				return "", refuse.Input("%s is signed off already; go on with foreman plan --spec %[1]s, or to write it anew, foreman cancel %s", was.Path, out.Signed.Ticket)
			}
		}
	}
	return "", nil
}

func (r Request) input(ctx context.Context, repo *git.Repo) (in Input, err error) {
	in = Input{Topic: strings.TrimSpace(r.Topic), Scope: Scope(strings.ToLower(strings.TrimSpace(r.Scope))), Waits: defaultWaits()}
	switch {
	case in.Topic == "":
		return in, refuse.Input("the topic is empty; say what the spec is about")
	case len(in.Topic) > maxTopic:
		return in, refuse.Input("the topic is over the limit of 64 KiB; put the detail in a file, and give it as --goals")
	case in.Scope != "" && in.Scope != Feature && in.Scope != App:
		return in, refuse.Input("the scope is feature or app, not %q", r.Scope)
	}
	if in.Experts, err = parseExperts(r.Experts, r.ExpertsReason); err != nil {
		return in, refuse.AsInput(err)
	}
	if in.Path, err = cleanPath(cmp.Or(r.Out, defaultPath(in.Topic, time.Now()))); err != nil {
		return in, err
	}
	if ignored, _ := repo.Ignores(ctx, in.Path); ignored {
		return in, refuse.Input("git ignores %s, so the spec could not land; choose another place with --out", in.Path)
	}
	if under, _ := repo.Entries(ctx, "HEAD", in.Path); len(under) > 0 && under[0].Path != in.Path {
		return in, refuse.Input("%s is a folder; give --out the name of a file", in.Path)
	}
	if r.GoalsFile == "" {
		return in, nil
	}
	file, err := readText(r.GoalsFile, maxBytes)
	if err != nil {
		return in, err
	}
	in.Goals, in.Scope = readGoals(file), cmp.Or(in.Scope, Feature)
	if err := in.Goals.Check(in.Scope); err != nil {
		return in, refuse.Input("%s: %v", r.GoalsFile, err)
	}
	return in, nil
}

func cleanPath(name string) (string, error) {
	clean := filepath.Clean(name)
	if !(tickets.WriteSet{"**"}).Covers(clean) || strings.ContainsAny(clean, "*`") || text.Line(clean) != clean {
		return "", refuse.Input("%q cannot be a spec: name a file inside the repository, and outside .git and .foreman", name)
	}
	return clean, nil
}

func readText(name string, limit int) (string, error) {
	data, err := site.ReadInput(name)
	if err != nil {
		return "", err
	}
	content, err := text.Decode(name, data, limit)
	return content, refuse.AsInput(err)
}
