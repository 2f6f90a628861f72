package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
)

func (a *app) cleanCommand() *cobra.Command {
	cmd := a.command("clean", "Give the disk back", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		done, err := a.crew.Clean(ctx, nil)
		if err != nil {
			return err
		}
		dropped := []crew.Unlanded{}
		var declined error
		if len(done.Kept) > 0 {
			var rows table
			for _, u := range done.Kept {
				rows.add(u.What, u.Where)
			}
			a.sayf("The only copy of work that has not landed:")
			rows.write(a.err, "  ")
			if declined = a.confirm(ctx, "Delete it for good?"); declined == nil {
				freed := done.Bytes
				dropped = done.Kept
				if done, err = a.crew.Clean(ctx, dropped); err != nil {
					return err
				}
				done.Bytes += freed
			}
		}
		if !a.json {
			a.printf("Gave back %.1f MB.", float64(done.Bytes)/1e6)
		} else if err := printJSON(a, struct {
			Schema  int             `json:"schema"`
			Bytes   int64           `json:"bytes"`
			Dropped []crew.Unlanded `json:"dropped"`
			Kept    []crew.Unlanded `json:"kept"`
		}{report.Schema, done.Bytes, dropped, append([]crew.Unlanded{}, done.Kept...)}); err != nil {
			return err
		}
		return declined
	})
	cmd.Long = "Remove idle worktrees, and the logs, attachments, snapshots and branches of closed runs. Open runs and\n" +
		"all journals stay. The only copy of work that has not landed is named first, and goes only if you agree."
	return cmd
}
