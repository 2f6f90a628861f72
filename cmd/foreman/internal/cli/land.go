package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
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
		if v.Run != nil && v.Run.Open() {
			sections(a.err, v.Notes())
		}
		return a.land(ctx, squash)
	})
	cmd.Long = "Fast-forward the target branch, which must be checked out, to the run branch. If the target\n" +
		"has moved, it is first merged in and gated; if it was rewritten, the run's commits are made again\n" +
		"on top of it, and gated. Your uncommitted files stay as they are, or it refuses."
	cmd.Flags().BoolVar(&squash, "squash", false, "land as one commit")
	return cmd
}

func (a *app) land(ctx context.Context, squash bool) error {
	l, err := a.crew.Landing(ctx)
	if err != nil {
		return err
	}
	a.showLanding(l)
	if err := a.confirm(ctx, fmt.Sprintf("Land on %s?", l.Run.Target)); err != nil {
		return err
	}
	commit, err := a.crew.Land(ctx, crew.Land{Squash: squash, Progress: func(stage string) { a.sayf("%s", stage) }})
	if err != nil {
		return err
	}
	return a.done("Landed on %s, which is now at %.10s.", l.Run.Target, commit)
}

func (a *app) showLanding(l *crew.Landing) {
	var rows table
	for _, c := range l.Commits {
		trust := ""
		if c.Ticket != nil {
			trust = strings.TrimSpace(fmt.Sprintf("%s %s", c.Ticket.Last().Verdict(), c.Ticket.Last().Assurance))
		}
		rows.add(c.ID[:10], c.Subject, trust)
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
