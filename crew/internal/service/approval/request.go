package approval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

const (
	requestKey = "leave" // as journals have it
	yes, no    = "yes", "no"

	maxWaiting  = 5 // workflows that may wait for approval at once
	maxMaterial = 64 << 10
)

// Request is a workflow that another program asks for. No agent is called until the user agrees.
type Request struct {
	Question string // such as "Let the lead plan this?"
	Source   string // who asks
	Goal     string
	Material string // came with the goal, and is not the user's word
}

// Ask records a workflow with the question that puts a request and a sheet to the user, and returns its id.
// The two share a journal line, so that no scheduler has reason to start before the answer. The workflow must begin with Await or Answer.
func Ask[In, Out any](ctx context.Context, c *client.Client, s *Sheet, r Request, kind flow.Kind[In, Out], in In) (id string, err error) {
	if _, run, err := c.Current(); err == nil {
		waiting := slices.DeleteFunc(slices.Clone(run.Flows), func(f *ledger.Flow) bool { return f.End != nil || Granted(f) })
		if len(waiting) >= maxWaiting {
			return "", refuse.Input("%d goals wait for the user's approval already; let them answer those first", len(waiting))
		}
	}
	if len(r.Material) > maxMaterial {
		return "", refuse.Input("the material is over the limit of 64 KiB; send the part that matters")
	}
	if err := cmp.Or(c.MayRequest(), s.Err()); err != nil {
		return "", err
	}
	j, err := c.Opened(ctx)
	if err != nil {
		return "", err
	}
	title, _, _ := strings.Cut(strings.TrimSpace(r.Goal), "\n\n")
	err = c.Request(ctx, j, func(tx *ledger.Tx) (err error) {
		id, err = kind.Start(tx, flow.Title(title), in, s.Survey.Terms, s.Builds)
		tx.Add(&ledger.FlowAsked{Flow: id, Question: ledger.Question{Key: requestKey, Text: r.text(s), Choices: []string{no, yes}, Yes: yes}})
		return err
	})
	return id, err
}

// text sets the goal off with a margin, so that none of it can pass for a fact of the sheet.
func (r Request) text(s *Sheet) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s It comes from %s.\n", r.Question, text.Clip(text.Line(r.Source), 200))
	fmt.Fprintf(&b, "\nGoal:\n  | %s\n", strings.ReplaceAll(strings.TrimSpace(text.Plain(r.Goal)), "\n", "\n  | "))
	if r.Material != "" {
		fmt.Fprintf(&b, "\nWith %d bytes of material: %s\n", len(r.Material), text.Clip(text.Line(r.Material), 200))
	}
	for _, f := range s.Facts {
		fmt.Fprintf(&b, "\n%s:\n  %s", f.Kind, strings.Join(f.Lines, "\n  "))
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&b, "\nWarning: %s", text.Line(warning))
	}
	return b.String()
}

// Answer waits for the answer to Ask's question, and returns the run once there is one. Granted reads it.
func Answer(f *flow.Flow) (*ledger.Run, error) {
	return f.Await(func(r *ledger.Run) bool {
		asked := r.Flow(f.ID).Questions
		return len(asked) > 0 && asked[0].Answer != ""
	})
}

// Await waits for the answer to Ask's question. A yes sets what the question showed, whatever has
// happened in between: the budget, if there is one, and for a workflow that builds, the run's terms.
func Await(f *flow.Flow, budget *config.Budget) error {
	run, err := Answer(f)
	if err != nil {
		return err
	}
	if !Granted(run.Flow(f.ID)) {
		return &flow.Stop{Reason: ledger.Reason{Code: ledger.UserCancelled, Text: "you declined it, and no agent was called"}}
	}
	head, err := f.Site.Repo.Resolve(f.Context(), site.BranchRef(run.Target))
	if err != nil {
		return err
	}
	if err := f.Site.SeeTarget(f.Context(), f.Journal); err != nil {
		return err
	}
	return f.Once("agreed", func(tx *ledger.Tx) error {
		if budget != nil {
			tx.Add(&ledger.RunBudgeted{Budget: *budget})
		}
		sched.FollowTarget(tx, head)
		if run.Flow(f.ID).Builds {
			agree(tx, f.Terms, false)
		}
		sched.TakeTarget(tx, false)
		return nil
	})
}

// Granted reports whether the user has agreed to a workflow's terms: by starting it, or by answering yes to Ask's question.
func Granted(f *ledger.Flow) bool {
	return len(f.Questions) == 0 || f.Questions[0].Key != requestKey || f.Questions[0].Answer == yes
}
