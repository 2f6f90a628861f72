package crew

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

const (
	maxGoal     = 1 << 20
	maxMaterial = 64 << 10
)

// Plan asks the lead for tickets: for a goal, for a spec, or in place of its last ones.
type Plan struct {
	Goal     string // the user's own words; with Spec, any that they add
	Spec     string // the path of a spec, from the top of the checkout
	Feedback string // what to change in the last plan's tickets that are still proposed
}

// Plan starts the lead under a WorkflowSheet that does not build, and returns the workflow's id.
// If the same plan is unfinished, it resumes that one instead; if it is finished and
// all its tickets are still proposed, it returns that one, and calls nobody.
func (c *Crew) Plan(ctx context.Context, s *Sheet, p Plan) (id string, err error) {
	in, title, err := c.planInput(s, p)
	if err != nil {
		return "", err
	}
	for _, f := range c.unfinished(plan.Kind().Name) {
		if startedWith(f, in) {
			return f.ID, c.Resume(ctx, Resume{})
		}
	}
	if _, run, err := c.current(); err == nil && run.Open() {
		for _, m := range plan.History([]*ledger.Run{run}) {
			if m.Holds && len(m.Pending) == len(m.Out.Tickets) && reflect.DeepEqual(m.In, in) {
				return m.Flow, nil
			}
		}
	}
	return start(ctx, c, s, Approval{}, plan.Kind(), title, in)
}

// requestPlan records a goal that is not the user's own. The workflow first asks
// their leave, showing the request and the sheet, and until then calls nobody.
func (c *Crew) requestPlan(ctx context.Context, s *Sheet, goal, material, source string) (id string, err error) {
	if len(material) > maxMaterial {
		return "", refuse.Input("the material is over the limit of 64 KiB; send the part that matters")
	}
	in, title, err := c.planInput(s, Plan{Goal: goal})
	if err = cmp.Or(err, c.mayRequest(), s.Err()); err != nil {
		return "", err
	}
	in.Unapproved, in.Source, in.Material = true, text.Clip(text.Line(source), 200), material
	in.Budget = &s.made.Budget // a yes sets what the question shows, whatever happens in between
	j, err := c.opened(ctx)
	if err != nil {
		return "", err
	}
	err = c.request(ctx, j, func(tx *ledger.Tx) (err error) {
		id, err = plan.Kind().Start(tx, title, in, s.made.Survey.Terms, false)
		tx.Add(approval.Request(id, describeRequest(in, s)))
		return err
	})
	return id, err
}

func (c *Crew) planInput(s *Sheet, p Plan) (in plan.Input, title string, err error) {
	given := func(s string) bool { return strings.TrimSpace(s) != "" }
	switch {
	case len(p.Goal)+len(p.Feedback) > maxGoal:
		err = refuse.Input("the goal is over the limit of 1 MiB; commit the bulk as a file, and name that")
	case given(p.Feedback):
		in, err = c.revision(p.Feedback)
		title = "revise: " + p.Feedback
	case p.Spec != "":
		if in.Spec, err = c.specToPlan(p.Spec); err != nil {
			return in, "", err
		}
		if in.Goal, title = in.Spec.Purpose(), in.Spec.Path; given(p.Goal) {
			in.Said = []plan.Said{{Text: p.Goal}}
		}
	case given(p.Goal):
		in.Goal = p.Goal
		title, _, _ = strings.Cut(strings.TrimSpace(p.Goal), "\n\n")
	default:
		err = refuse.Input("the goal is empty; say what you want done")
	}
	if err != nil {
		return in, "", err
	}
	roles := []tickets.Role{tickets.RoleLead}
	if in.Spec != nil {
		roles = append(roles, tickets.RoleAuthor)
	}
	return in, text.Clip(text.Line(title), 120), s.made.Staffed(c.client, roles...)
}

// revision returns the last plan's input, with what has been said since.
func (c *Crew) revision(feedback string) (plan.Input, error) {
	runs, err := c.branchRuns()
	if err != nil {
		return plan.Input{}, err
	}
	made := plan.History(runs)
	if len(made) == 0 {
		return plan.Input{}, refuse.Input("there is no plan to revise; make one with foreman plan GOAL")
	}
	last := made[len(made)-1]
	if len(last.Pending) == 0 {
		return plan.Input{}, refuse.Input("no ticket of the last plan is still proposed; change an approved one with foreman edit or tell, or plan anew")
	}
	in := last.In
	in.Replaces, in.Revises, in.Session = last.Pending, last.Key, last.Out.Session
	in.Unapproved, in.Budget = false, nil
	in.Said = append(last.Out.Said, plan.Said{Text: feedback})
	if in.Spec != nil {
		if _, live := plan.Trace(runs[len(runs)-1:], in.Spec.Ticket); !live {
			in.Spec.Ticket = ""
		}
	}
	return in, nil
}

// branchRuns returns the run that requests mean and those before it on its branch, oldest first.
func (c *Crew) branchRuns() (runs []*ledger.Run, err error) {
	j, err := c.latest()
	if err != nil || j == nil {
		return nil, err
	}
	last, err := j.Read()
	if err != nil {
		return nil, err
	}
	all, _ := c.Runs() // a damaged journal of long ago must not stop new work
	all = all[:max(slices.IndexFunc(all, func(r *ledger.Run) bool { return r.ID == last.ID }), 0)]
	return append(slices.DeleteFunc(all, func(r *ledger.Run) bool { return r.Target != last.Target }), last), nil
}

// describeRequest is the question that an unapproved plan asks. The request's text
// is set off by a margin, so that none of it can pass for a fact of the sheet.
func describeRequest(in plan.Input, s *Sheet) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Let the lead plan this? It comes from %s.\n", in.Source)
	fmt.Fprintf(&b, "\nGoal:\n  | %s\n", strings.ReplaceAll(strings.TrimSpace(text.Plain(in.Goal)), "\n", "\n  | "))
	if in.Material != "" {
		fmt.Fprintf(&b, "\nWith %d bytes of material: %s\n", len(in.Material), text.Clip(text.Line(in.Material), 200))
	}
	for _, f := range s.Facts {
		fmt.Fprintf(&b, "\n%s:\n  %s", f.Label, strings.Join(f.Lines, "\n  "))
	}
	return b.String()
}
