package pr

import (
	"cmp"
	"context"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// askedWait is the wall clock of a pull request that another program asks for.
const askedWait = 45 * time.Minute

// Asked is a draft that waits for the user's approval.
type Asked struct {
	Input Input  `json:"input"`
	Tip   string `json:"tip"`   // of the run branch, when it was drafted
	After string `json:"after"` // the run's latest pr workflow at that time
}

// RequestApproval records a pull request that another program, named by source, asks for, and
// returns the request's id. Nothing is pushed or posted until the user agrees.
func RequestApproval(ctx context.Context, c *client.Client, gate bool, source string) (string, error) {
	j, run, err := c.Current()
	if err != nil {
		return "", err
	}
	d, err := Prepare(ctx, c.Site, j, Request{Gate: gate, Wait: askedWait})
	if err != nil {
		return "", err
	}
	if d.stop != nil {
		return "", refuse.Input("%s (%s). The user can see how to go on with foreman pr", d.stop.Text, d.stop.Code)
	}
	sheet := &approval.Sheet{Survey: &site.Survey{Terms: *cmp.Or(run.Terms, &ledger.Terms{})}}
	for _, f := range d.Facts {
		sheet.Facts = append(sheet.Facts, approval.Fact{Kind: approval.Kind(f.Label), Lines: f.Lines})
	}
	r := approval.Request{Question: "Send this to GitHub?", Source: source, Goal: "pull request: " + d.input.Title}
	return approval.Ask(ctx, c, sheet, r, RequestKind(), Asked{Input: d.input, Tip: run.Tip, After: latest(run)})
}

func latest(run *ledger.Run) (id string) {
	for _, f := range run.Flows {
		if f.Kind == name {
			id = f.ID
		}
	}
	return id
}

// RequestKind returns the workflow that waits for the answer, and then starts the pull request's own. Its output is that one's id.
func RequestKind() flow.Kind[Asked, string] {
	return flow.Kind[Asked, string]{Name: "request", Run: func(f *flow.Flow, in Asked) (flow.End[string], error) {
		run, err := approval.Answer(f)
		if err != nil {
			return flow.End[string]{}, err
		}
		stop := func(why string) error {
			return &flow.Stop{Reason: ledger.Reason{Code: ledger.UserCancelled, Text: why}}
		}
		if !approval.Granted(run.Flow(f.ID)) {
			return flow.End[string]{}, stop("you declined it, and nothing was pushed")
		}
		id, err := flow.Record(f, "start", func(tx *ledger.Tx) (string, error) {
			if tx.Run.Tip != in.Tip || latest(tx.Run) != in.After {
				return "", stop("the run has changed since this was asked for, so nothing was pushed; ask again, or use foreman pr")
			}
			return (&Draft{input: in.Input, wait: askedWait}).Start(tx, tx.Now)
		})
		return flow.End[string]{Ending: ledger.Completed, Summary: "approved; " + id + " has the pull request", Output: id}, err
	}}
}
