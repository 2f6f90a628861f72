package plan

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

const maxGoal = 1 << 20

// Request asks the lead for tickets: for a goal, for a spec, or in place of its last ones.
type Request struct {
	Goal     string
	Spec     *Spec
	Feedback string // what to change in the last plan's tickets that are still proposed

	Issue    ledger.Issue
	Material string
	Attach   []string
}

// Start records a plan under a sheet that the user has agreed to, and returns its id.
// If the same plan is unfinished, it returns that one, for the caller to resume.
// If it has finished and all its tickets are still proposed, it returns that one too.
func Start(ctx context.Context, c *client.Client, s *approval.Sheet, r Request) (id string, resume bool, err error) {
	in, title, err := r.input(c, s)
	if err != nil {
		return "", false, err
	}
	if _, run, err := c.Current(); err == nil && run.Open() {
		if id := Kind().Unfinished(run, in); id != "" {
			return id, true, nil
		}
		for _, m := range History([]*ledger.Run{run}) {
			if m.Holds && len(m.Pending) == len(m.Out.Tickets) && reflect.DeepEqual(m.In, in) {
				return m.Flow, false, nil
			}
		}
	}
	id, err = approval.Start(ctx, c, s, approval.Options{}, Kind(), title, in)
	return id, false, err
}

// RequestApproval records a plan for a goal that another program, named by source, has proposed, and returns its id.
func RequestApproval(ctx context.Context, c *client.Client, goal, material, source string) (id string, err error) {
	s, err := approval.ForWorkflow(ctx, c, false)
	if err != nil {
		return "", err
	}
	in, _, err := Request{Goal: goal}.input(c, s)
	if err != nil {
		return "", err
	}
	in.Unapproved, in.Budget, in.Source, in.Material = true, &s.Budget, source, material
	return approval.Ask(ctx, c, s, approval.Request{Question: "Let the lead plan this?", Source: source, Goal: goal, Material: material}, Kind(), in)
}

func (r Request) input(c *client.Client, s *approval.Sheet) (in Input, title string, err error) {
	given := func(s string) bool { return strings.TrimSpace(s) != "" }
	switch {
	case len(r.Goal)+len(r.Feedback) > maxGoal:
		err = refuse.Input("the goal is over the limit of 1 MiB; commit the bulk as a file, and name that")
	case given(r.Feedback):
		in, err = revision(c, r.Feedback)
		title = "revise: " + r.Feedback
	case r.Spec != nil:
		in, title = Input{Goal: r.Spec.Purpose(), Spec: r.Spec}, r.Spec.Path
		if given(r.Goal) {
			in.Said = []Said{{Text: r.Goal}}
		}
	case given(r.Goal):
		in.Goal = r.Goal
		title, _, _ = strings.Cut(strings.TrimSpace(r.Goal), "\n\n")
	default:
		err = refuse.Input("the goal is empty; say what you want done")
	}
	if err != nil {
		return in, "", err
	}
	if r.Material != "" {
		in.Issue, in.Material = r.Issue, r.Material
	}
	for _, path := range r.Attach { // a revision keeps the files of the plan before it
		if !slices.Contains(in.Files, path) {
			in.Files = append(in.Files, path)
		}
	}
	roles := []tickets.Role{tickets.RoleLead}
	if in.Spec != nil {
		roles = append(roles, tickets.RoleAuthor)
	}
	return in, flow.Title(title), s.Staffed(c, roles...)
}

// revision returns the last plan's input, with what the user has said since.
func revision(c *client.Client, feedback string) (Input, error) {
	runs, err := BranchRuns(c)
	if err != nil {
		return Input{}, err
	}
	made := History(runs)
	if len(made) == 0 {
		return Input{}, refuse.Input("there is no plan to revise; make one with foreman plan GOAL")
	}
	last := made[len(made)-1]
	if len(last.Pending) == 0 {
		return Input{}, refuse.Input("no ticket of the last plan is still proposed; change an approved one with foreman edit or tell, or plan anew")
	}
	in := last.In
	in.Replaces, in.Revises, in.Session = last.Pending, last.Key, last.Out.Session
	in.Unapproved, in.Budget = false, nil
	in.Said = append(last.Out.Said, Said{Text: feedback})
	if in.Spec != nil {
		if _, live := Trace(runs[len(runs)-1:], in.Spec.Ticket); !live {
			in.Spec.Ticket = ""
		}
	}
	return in, nil
}

// BranchRuns returns the client's run and the earlier ones of its branch, oldest first.
func BranchRuns(c *client.Client) ([]*ledger.Run, error) {
	j, err := c.Latest()
	if err != nil || j == nil {
		return nil, err
	}
	last, err := j.Read()
	if err != nil {
		return nil, err
	}
	all, _ := c.Runs() // an old, damaged journal must not stop new work
	all = all[:max(slices.IndexFunc(all, func(r *ledger.Run) bool { return r.ID == last.ID }), 0)]
	return append(slices.DeleteFunc(all, func(r *ledger.Run) bool { return r.Target != last.Target }), last), nil
}
