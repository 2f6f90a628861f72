package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
)

func (a *app) prCommand() *cobra.Command {
	p := crew.DefaultPullRequest()
	cmd := a.command("pr [ID...]", "Open a pull request for the run, or for chosen tickets", cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		p.IDs = ids
		d, err := a.crew.PullDraft(ctx, p)
		if err != nil {
			return err
		}
		if d.Ask {
			a.showSheet(&crew.Sheet{Facts: d.Facts})
			if err := a.confirm(ctx, "Send this to GitHub?"); err != nil {
				return err
			}
		}
		r, err := a.crew.Ship(ctx, d, a.narrator.tell)
		if err != nil {
			return err
		}
		return a.result(r)
	})
	cmd.Long = "Push what is integrated and open one pull request, or find the run's own. The token comes from\n" +
		"GH_TOKEN, GITHUB_TOKEN or gh auth token. It never forces, merges, closes or deletes.\n\n" +
		"With ids it proposes only those tickets and what they come after. With --each, every ticket gets its own.\n\n" +
		"With --follow it stays in the background until they are merged. A red check, a review by someone with\n" +
		"write access, or a conflict then becomes a ticket, whose fix is checked and pushed.\n\n" +
		"With --gate it waits for the Codex bot's review, makes one correction at most, asks for one final\n" +
		"review, and comments PASS if that is clean. Giving the command again goes on where it stopped."
	flags := cmd.Flags()
	flags.BoolVar(&p.Gate, "gate", false, "take the pull request through the Codex bot's reviews")
	flags.IntVar(&p.Minutes, "wait", p.Minutes, "give up after `MINUTES`, from 15 to 120")
	flags.StringVar(&p.Remote, "remote", "", "push to the remote `NAME` (default: your branch's, else origin)")
	flags.StringVar(&p.Base, "base", "", "propose it for `BRANCH` (default: the run's target)")
	flags.StringVar(&p.Upstream, "upstream", "", "propose it to the remote `NAME`, of which --remote is a fork")
	flags.BoolVar(&p.Draft, "draft", false, "open it as a draft")
	flags.BoolVar(&p.Each, "each", false, "open one for each ticket, stacked where one comes after another")
	flags.BoolVar(&p.Follow, "follow", false, "see it through checks and reviews, in the background")
	flags.IntVar(&p.Rounds, "rounds", p.Rounds, "with --follow, make at most `N` fixes for each pull request")
	flags.IntVar(&p.Hours, "hours", p.Hours, "with --follow, stop after `N` hours, 168 at most")
	flags.StringArrayVar(&p.AllowSecrets, "allow-secret", nil, "push although `COMMIT:PATH:LINE` looks like a secret")
	return cmd
}
