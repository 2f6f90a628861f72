package crew

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/crew/internal/workflow/spec"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// Spec asks an author and the lead for a design that the user can sign off.
type Spec struct {
	Topic     string
	Out       string // from the top of the checkout; by default under docs/specs
	GoalsFile string // takes the place of the intake
	Scope     string // feature or app; if empty the intake asks, and a goals file means a feature

	Experts       []string // none, or some by name; by default they are chosen by the spec's words
	ExpertsReason string   // allows more than five
	Panel         bool     // two or three families read every draft too
}

// Spec starts a paired spec under a WorkflowSheet that does not build, and returns the
// workflow's id. If the same spec is unfinished, it resumes that one instead.
func (c *Crew) Spec(ctx context.Context, s *Sheet, p Spec) (id string, err error) {
	in, err := c.specInput(ctx, p)
	if err != nil {
		return "", err
	}
	roles := []tickets.Role{tickets.RoleLead, tickets.RoleAuthor}
	if !in.Experts.None {
		roles = append(roles, tickets.RoleReviewer)
	}
	if err := s.made.Staffed(c.client, roles...); err != nil {
		return "", err
	}
	if terms := &s.made.Survey.Terms; p.Panel {
		repo, err := c.site.Store.Repo()
		if err != nil {
			return "", err
		}
		if in.Panel, err = spec.SeatPanel(terms, sched.Allowed(terms.Config.SeatsFor(tickets.RoleReviewer), terms, repo)); err != nil {
			return "", refuse.AsInput(err)
		}
	}
	switch id, err := c.sameSpec(in, p.Out != ""); {
	case err != nil:
		return "", err
	case id != "":
		return id, c.Resume(ctx, Resume{})
	}
	return start(ctx, c, s, Approval{}, spec.Kind(), text.Clip(text.Line(in.Topic), 120), in)
}

// sameSpec returns the run's spec with that input, if it or the plan that it handed over to is
// unfinished. It refuses a second spec for a file that one is writing, or has proposed.
func (c *Crew) sameSpec(in spec.Input, pathGiven bool) (id string, err error) {
	_, run, err := c.current()
	if err != nil {
		return "", nil // there is no run, or starting a workflow will say what is wrong with it
	}
	for _, f := range run.Flows {
		was, _ := spec.Kind().Input(f)
		if f.Kind != spec.Kind().Name || was.Path != in.Path && (was.Topic != in.Topic || pathGiven) {
			continue
		}
		again := in
		again.Path = was.Path // the default holds the day on which it began
		out, _ := spec.Kind().Output(f)
		switch planning := out.Plan != "" && run.Flow(out.Plan).End == nil; {
		case (f.End == nil || planning) && startedWith(f, again):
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

func (c *Crew) specInput(ctx context.Context, p Spec) (in spec.Input, err error) {
	in = spec.Input{Topic: strings.TrimSpace(p.Topic), Scope: spec.Scope(strings.ToLower(strings.TrimSpace(p.Scope))), Waits: spec.DefaultWaits()}
	switch {
	case in.Topic == "":
		return in, refuse.Input("the topic is empty; say what the spec is about")
	case len(in.Topic) > maxMaterial:
		return in, refuse.Input("the topic is over the limit of 64 KiB; put the detail in a file, and give it as --goals")
	case in.Scope != "" && in.Scope != spec.Feature && in.Scope != spec.App:
		return in, refuse.Input("the scope is feature or app, not %q", p.Scope)
	}
	if in.Experts, err = spec.ParseExperts(p.Experts, p.ExpertsReason); err != nil {
		return in, refuse.AsInput(err)
	}
	if in.Path, err = specPath(cmp.Or(p.Out, spec.DefaultPath(in.Topic, time.Now()))); err != nil {
		return in, err
	}
	if ignored, _ := c.site.Repo.Ignores(ctx, in.Path); ignored {
		return in, refuse.Input("git ignores %s, so the spec could not land; choose another place with --out", in.Path)
	}
	if under, _ := c.site.Repo.Entries(ctx, "HEAD", in.Path); len(under) > 0 && under[0].Path != in.Path {
		return in, refuse.Input("%s is a folder; give --out the name of a file", in.Path)
	}
	if p.GoalsFile == "" {
		return in, nil
	}
	file, err := readText(p.GoalsFile, spec.MaxBytes)
	if err != nil {
		return in, err
	}
	in.Goals, in.Scope = spec.ReadGoals(file), cmp.Or(in.Scope, spec.Feature)
	if err := in.Goals.Check(in.Scope); err != nil {
		return in, refuse.Input("%s: %v", p.GoalsFile, err)
	}
	return in, nil
}

func specPath(name string) (string, error) {
	path := filepath.Clean(name)
	if !(tickets.WriteSet{"**"}).Covers(path) || strings.ContainsAny(path, "*`") || text.Line(path) != path {
		return "", refuse.Input("%q cannot be a spec: name a file inside the repository, and outside .git and .foreman", name)
	}
	return path, nil
}

func readText(path string, limit int) (string, error) {
	data, err := site.ReadInput(path)
	if err != nil {
		return "", err
	}
	content, err := text.Decode(path, data, limit)
	return content, refuse.AsInput(err)
}

// PlanAfter returns the plan that the user asked for as they signed off a spec, or nothing.
func (v *View) PlanAfter(f *ledger.Flow) string {
	out, _ := spec.Kind().Output(f)
	return out.Plan
}

// specToPlan returns a spec with the goals that no plan covers yet. One that foreman
// wrote must be signed off; by naming a file of their own the user vouches for it.
func (c *Crew) specToPlan(name string) (*plan.Spec, error) {
	path, err := specPath(name)
	if err != nil {
		return nil, err
	}
	runs, err := c.branchRuns()
	if err != nil {
		return nil, err
	}
	s, since, unsigned := &plan.Spec{Path: path}, 0, ""
	for i, run := range runs {
		for _, f := range run.Flows {
			if in, _ := spec.Kind().Input(f); f.Kind != spec.Kind().Name || in.Path != path {
				continue
			}
			if out, _ := spec.Kind().Output(f); out.Signed != nil {
				s, since = out.Signed, i
			} else if unsigned = f.ID; f.End == nil {
				return nil, refuse.Input("%s is not signed off yet: %s is still at work on it, or waits for you", path, f.ID)
			}
		}
	}
	made := slices.DeleteFunc(plan.History(runs), func(m plan.Made) bool {
		return !m.Holds || m.In.Spec == nil || m.In.Spec.Path != path
	})
	if _, live := plan.Trace(runs[since:], s.Ticket); !live {
		held := s.Ticket
		s.Ticket = ""
		switch s.Text, err = readText(filepath.Join(c.Root(), path), maxGoal); {
		case errors.Is(err, fs.ErrNotExist) && held != "":
			return nil, refuse.Input("%s is not here, and ticket %s no longer brings it; restore it from .foreman/drafts, and plan again", path, held)
		case errors.Is(err, fs.ErrNotExist) && unsigned != "":
			return nil, refuse.Input("%s was never signed off: %s ended first", path, unsigned)
		case err != nil:
			return nil, err
		case strings.TrimSpace(s.Text) == "":
			return nil, refuse.Input("%s is empty", path)
		}
	}
	if len(s.Goals) == 0 {
		return s, nil
	}
	// A later spec at the same path numbers its goals afresh, so their words must match too.
	if s.Goals = slices.DeleteFunc(s.Goals, func(g plan.Goal) bool {
		return slices.ContainsFunc(made, func(m plan.Made) bool {
			return slices.Contains(m.Out.Covers, g.ID) && slices.Contains(m.In.Spec.Goals, g)
		})
	}); len(s.Goals) == 0 {
		return nil, refuse.Input("every goal of %s is planned already; go on with foreman run, or change a proposed plan with foreman plan --revise TEXT", path)
	}
	return s, nil
}
