package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
)

func (a *app) specCommand() *cobra.Command {
	var p crew.Spec
	cmd := a.command("spec TOPIC", "Have two models write a design for you to sign off", cobra.MinimumNArgs(1), func(ctx context.Context, args []string) (err error) {
		if p.Topic = strings.Join(args, " "); p.Out != "" {
			if p.Out, err = a.pathFromRoot(p.Out); err != nil {
				return err
			}
		}
		s, err := a.agree(ctx, &crew.Approval{}, func() (*crew.Sheet, error) { return a.crew.SpecSheet(ctx) })
		if err != nil {
			return err
		}
		id, err := a.crew.Spec(ctx, s, p)
		if err == nil {
			_, err = a.followProposals(ctx, id, false)
		}
		return err
	})
	cmd.Long = "The lead asks a few product questions and fixes the goals. An author of another family then\n" +
		"drafts the spec, for up to seven rounds, until it and the lead say SHIP. You sign it off, and\n" +
		"foreman plan --spec turns it into tickets. --yes signs off only a spec that leaves no objection or\n" +
		"question open, and has its required parts. Ctrl-C pauses; giving the same command again goes on."
	flags := cmd.Flags()
	flags.StringVar(&p.GoalsFile, "goals", "", "take the goals from `FILE`, and skip the questions")
	flags.StringVar(&p.Scope, "scope", "", "feature, or app for a `SCOPE` of three goals or more that takes several plans")
	flags.StringVar(&p.Out, "out", "", "write the spec to `FILE` rather than docs/specs/DATE-topic-design.md")
	flags.StringSliceVar(&p.Experts, "experts", nil, "none, or the `EXPERTS` beside architecture and test: security, backend, ui, ai (default: by the spec's words)")
	flags.StringVar(&p.ExpertsReason, "experts-reason", "", "the `REASON` to allow more than five experts")
	flags.BoolVar(&p.Panel, "panel", false, "have two or three families read every draft too")
	return cmd
}
