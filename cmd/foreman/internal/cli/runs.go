package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/tickets/text"
)

const dayAndTime = "Mon 2 Jan 15:04"

func (a *app) runsCommand() *cobra.Command {
	cmd := a.command("runs", "List this repository's runs, newest first", cobra.NoArgs, func(context.Context, []string) error {
		all, err := a.crew.History()
		if err != nil || a.json {
			return a.printRuns(all, err)
		}
		if len(all) == 0 {
			a.printf(`No run in this repository yet. Start one with foreman do "a small job".`)
			return nil
		}
		var rows table
		rows.add("RUN", "BRANCH", "STATE", "DONE", "COST", "OPENED", "TOOK", "GOAL")
		for _, s := range all {
			if s.Problem != "" {
				rows.add(s.Problem)
				continue
			}
			rows.add(s.ID, s.Target, s.Standing(), progress(s), s.Usage.Cost(), s.Opened.Local().Format(dayAndTime), text.Span(s.Updated.Sub(s.Opened)), text.Clip(s.Title, 80))
		}
		rows.write(a.out, "")
		return nil
	})
	cmd.Long = "Any command takes --run ID to mean one of them, as in foreman --run ID status."
	return cmd
}

func (a *app) printRuns(all []overview.Summary, err error) error {
	if err != nil {
		return err
	}
	return printJSON(a, report.RunsOf(all))
}

// inbox prints the open runs of all repositories.
func (a *app) inbox(ctx context.Context) error {
	all, err := crew.Inbox(ctx)
	if err != nil || a.json {
		return a.printRuns(all, err)
	}
	if len(all) == 0 {
		a.printf(`No repository has an open run. Start one in a project with foreman do "a small job".`)
		return nil
	}
	var rows table
	rows.add("STATE", "WAITED", "DONE", "COST", "REPOSITORY", "BRANCH", "GOAL")
	for _, s := range all {
		if s.Problem != "" {
			rows.add(s.Standing(), "-", "-", "-", s.Repository, "-")
			rows.add(s.Problem)
			continue
		}
		waited := "-"
		if !s.NeedsSince.IsZero() {
			waited = text.Span(time.Since(s.NeedsSince))
		}
		rows.add(s.Standing(), waited, progress(s), s.Usage.Cost(), s.Repository, s.Target, text.Clip(s.Title, 80))
		if s.Cause != "" {
			rows.add(s.Explain(time.Now()))
		}
	}
	rows.write(a.out, "")
	return nil
}

func progress(s overview.Summary) string {
	return fmt.Sprintf("%d/%d", s.Counts.Delivered, s.Counts.Tickets)
}
