package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

func (a *app) landCommand() *cobra.Command {
	var squash bool
	cmd := a.command("land [ID...]", "Take integrated work to your branch", cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		v, err := a.crew.View()
		if err != nil {
			return err
		}
		if landed(v.Run, ids) {
			return a.done("%s has landed already.", cmp.Or(strings.Join(ids, ", "), "Run "+v.Run.ID))
		}
		return a.land(ctx, squash, "", ids...)
	})
	cmd.Long = "Put all that is integrated, or those tickets and what they come after, on top of the target branch,\n" +
		"which must be checked out. Each delivery is one commit, and the result is gated as that exact tree.\n" +
		"If the work conflicts with your commits, a ticket that resolves that is proposed.\n" +
		"Your uncommitted files stay as they are, or it refuses."
	cmd.Flags().BoolVar(&squash, "squash", false, "land as one commit")
	return cmd
}

// landed reports whether there is nothing to land because all that was asked for has landed.
func landed(r *ledger.Run, ids []string) bool {
	if r == nil || r.Landed == nil {
		return false
	}
	if len(ids) > 0 {
		return !slices.ContainsFunc(ids, func(id string) bool { return r.Ticket(id) == nil || r.Ticket(id).State != ledger.Landed })
	}
	return (r.Landed.Noticed || !r.Open()) && !slices.ContainsFunc(r.Tickets, func(t *ledger.Ticket) bool { return len(t.Commits) > 0 })
}

// maxSheets bounds how often a landing is shown again because more was integrated meanwhile.
const maxSheets = 5

// land shows what would land, and lands exactly that. Job is the ticket of a foreman do that has just ended, if any.
func (a *app) land(ctx context.Context, squash bool, job string, ids ...string) error {
	for shown := 1; ; shown++ {
		l, err := a.crew.LandingOf(ctx, ids...)
		if err != nil {
			return err
		}
		if job == "" || shown > 1 { // the job's digest has the notes already
			sections(a.err, l.Notes())
		}
		a.showLanding(l)
		if a.yes && len(ids) == 0 && len(l.Remainders) > 0 {
			return stoppedShort("nothing was landed, since you may have left the rest of %s out on purpose; keep it out with foreman cancel %[1]s, "+
				"or add it with foreman land %[1]s", l.Remainders[0].Ticket)
		}
		if err := a.confirm(ctx, fmt.Sprintf("Land on %s?", l.Run.Target)); err != nil {
			return err
		}
		commit, err := a.crew.Land(ctx, crew.Land{Shown: l, Squash: squash, Progress: a.progress})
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
	if len(l.Conflicts) > 0 {
		a.sayf("This does not fit on %s as it is, in %s.", l.Run.Target, text.List(l.Conflicts, 6))
	} else if l.TargetMoved {
		a.sayf("%s has moved, so these commits are made again on top of it, and gated.", l.Run.Target)
	}
	for _, r := range l.Remainders {
		a.sayf("Warning: %s", r.Text)
	}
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
