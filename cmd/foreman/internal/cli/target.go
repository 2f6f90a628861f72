package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) syncCommand() *cobra.Command {
	var allowRed bool
	cmd := a.command("sync", "Bring your new commits into the run", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		took, err := a.crew.SyncTarget(ctx, allowRed, a.progress)
		if err != nil {
			return err
		}
		v, err := a.crew.View()
		switch {
		case err != nil:
			return err
		case !v.Run.Open():
			return a.done("Run %s is closed. The next one starts from %s as it is then.", v.Run.ID, v.Run.Target)
		case took:
			return a.done("The run has taken in %s at %.10s.", v.Run.Target, v.Run.Synced)
		}
		return a.done("The run is up to date with %s.", v.Run.Target)
	})
	cmd.Long = "Combine the target branch's new commits with the run, and keep the result if it passes the gates.\n" +
		"Approving work does the same. If they conflict with the run, a ticket that resolves that is proposed."
	cmd.Flags().BoolVar(&allowRed, "allow-red", false, "take them in even if gates are red, and make those gates advisory")
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	cmd := a.command("undo", "Take the last landing back", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		u, err := a.crew.Undoing(ctx)
		if err != nil {
			return err
		}
		var rows table
		for _, c := range u.Commits {
			rows.add(c.ID[:10], c.Subject)
		}
		a.sayf("%s", u.Text)
		rows.write(a.err, "  ")
		if err := a.confirm(ctx, fmt.Sprintf("Undo the last landing on %s?", u.Run.Target)); err != nil {
			return err
		}
		commit, err := a.crew.Undo(ctx, u, a.progress)
		if err != nil && u.Newer != nil {
			return fmt.Errorf("%w\nThe landing is of an earlier run, so a command about it needs --run %s", err, u.Run.ID)
		} else if err != nil {
			return err
		}
		var ids []string
		for _, t := range u.Tickets {
			ids = append(ids, t.ID)
		}
		var how string
		if a.crew = a.crew.On(u.Run.ID); u.Newer != nil {
			how = " with foreman land --run " + u.Run.ID
		}
		return a.done("%s is now at %.10s, and %s can land again%s.", u.Run.Target, commit, strings.Join(ids, ", "), how)
	})
	cmd.Long = "Take the last landing off the target branch, and make its tickets landable again. The branch moves\n" +
		"back if nothing was committed or pushed since. Otherwise a gated commit reverts the landing.\n" +
		"Your uncommitted files stay as they are, or it refuses."
	return cmd
}

func (a *app) progress(stage string) { a.sayf("%s", stage) }
