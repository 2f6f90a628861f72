package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
)

func (a *app) landCommand() *cobra.Command {
	var squash bool
	cmd := a.command("land", "Take all that is integrated to your branch", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		v, err := a.crew.View()
		if err != nil {
			return err
		}
		if r := v.Run; r != nil && r.Landed != nil && r.Landed.Tip == r.Tip && !r.Open() {
			return a.done("Run %s has landed already.", r.ID)
		}
		return a.land(ctx, squash, "")
	})
	cmd.Long = "Fast-forward the target branch, which must be checked out, to the run branch. If the target\n" +
		"has moved, it is first merged in and gated; if it was rewritten, the run's commits are made again\n" +
		"on top of it, and gated. Your uncommitted files stay as they are, or it refuses."
	cmd.Flags().BoolVar(&squash, "squash", false, "land as one commit")
	return cmd
}

// maxSheets bounds how often a landing is shown again because more was integrated meanwhile.
const maxSheets = 5

// land shows what would land, and lands exactly that. Job is the ticket of a foreman do that has just ended, if any.
func (a *app) land(ctx context.Context, squash bool, job string) error {
	for shown := 1; ; shown++ {
		l, err := a.crew.Landing(ctx)
		if err != nil {
			return err
		}
		others := slices.ContainsFunc(l.Run.Tickets, func(t *ledger.Ticket) bool { return t.ID != job && len(t.Commits) > 0 })
		if job != "" && a.yes && others { // --yes was said of this job, not of the rest
			a.sayf("Other tickets are integrated too, so nothing was landed. foreman land takes them all.")
			return badInput("not approved")
		}
		if job == "" || shown > 1 { // the job's digest has the notes already
			sections(a.err, (&crew.View{Run: l.Run}).Notes())
		}
		a.showLanding(l)
		if err := a.confirm(ctx, fmt.Sprintf("Land on %s?", l.Run.Target)); err != nil {
			return err
		}
		commit, err := a.crew.Land(ctx, crew.Land{Shown: l, Squash: squash, Progress: func(stage string) { a.sayf("%s", stage) }})
		switch {
		case err == nil:
			return a.done("Landed on %s, which is now at %.10s.", l.Run.Target, commit)
		case !errors.Is(err, crew.ErrChanged) || shown == maxSheets:
			return err
		}
		a.sayf("The run branch has changed since that was shown, so nothing was landed. Here it is again.")
	}
}

func (a *app) showLanding(l *crew.Landing) {
	var rows table
	for _, c := range l.Commits {
		_, d := l.Run.Delivery(c.ID)
		rows.add(c.ID[:10], c.Subject, strings.TrimSpace(fmt.Sprintf("%s %s", d.Verdict(), d.Assurance)))
	}
	a.sayf("To land")
	rows.write(a.err, "  ")
	if r := l.Review; r != nil {
		a.sayf("Codex review: %s", r.Text)
	}
	if rows = nil; len(l.LeftBehind) > 0 {
		for _, t := range l.LeftBehind {
			rows.add(t.ID, string(t.State), t.Title)
		}
		a.sayf("Left behind")
		rows.write(a.err, "  ")
	}
}
