package plan

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

const (
	shownSubjects = 12
	shownTickets  = 200
)

// ground is what the lead plans on, as it was when the plan began.
type ground struct {
	Commit   string           `json:"commit"`
	Subjects []string         `json:"subjects,omitempty"`
	Others   []other          `json:"others,omitempty"`
	Old      []tickets.Ticket `json:"old,omitempty"`    // those that a revision replaces
	Attach   bool             `json:"attach,omitempty"` // the spec is not on the run branch, nor on its way there
}

// other is a ticket of the run that is no part of this plan.
type other struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	State    ledger.State     `json:"state"`
	WriteSet tickets.WriteSet `json:"write_set,omitempty"`
}

func (p *planner) survey() (g ground, err error) {
	run, err := Settled(p.f)
	if err != nil {
		return g, err
	}
	for _, t := range run.Tickets {
		if t.State == ledger.Proposed && slices.Contains(p.Replaces, t.ID) {
			g.Old = append(g.Old, t.Ticket)
		} else {
			g.Others = append(g.Others, other{t.ID, t.Title, t.State, t.WriteSet})
		}
	}
	g.Others, g.Commit = g.Others[max(len(g.Others)-shownTickets, 0):], run.Tip
	repo, ctx := p.f.Site.Repo, p.f.Context()
	if g.Subjects, err = repo.Subjects(ctx, run.Tip, shownSubjects); err != nil || p.Spec == nil {
		return g, err
	}
	there, err := repo.Show(ctx, run.Tip, p.Spec.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || string(there) == p.Spec.Text {
		return g, err
	}
	g.Attach = p.Spec.Ticket == ""
	g.Commit, err = CommitFile(p.f, "ground", run.Tip, p.Spec.Path, p.Spec.Text)
	return g, err
}

// Settled returns the run once its branch has caught up with the user's latest commit.
func Settled(f *flow.Flow) (*ledger.Run, error) {
	return f.Await(func(r *ledger.Run) bool {
		return !sched.Settling(r)
	})
}

// CommitFile returns a commit that is base with one file written, and keeps it under a name of the workflow's.
func CommitFile(f *flow.Flow, name, base, path, content string) (string, error) {
	repo, ctx := f.Site.Repo, f.Context()
	run, err := f.Journal.Read()
	if err != nil {
		return "", err
	}
	tree, err := repo.WithFile(ctx, base, path, []byte(content))
	if err != nil {
		return "", err
	}
	name = sched.FlowKey(f.ID) + "/" + name
	commit, err := repo.CommitTree(ctx, tree, []string{base}, "foreman: snapshot of "+name, false)
	if err != nil {
		return "", err
	}
	return commit, repo.Keep(ctx, site.RefPrefix(run.ID)+name, commit)
}
