package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

func approvalFlags(cmd *cobra.Command, how *crew.Approval) *cobra.Command {
	cmd.Flags().BoolVar(&how.AllowRed, "allow-red", false, "go on though gates are red on the baseline; those become advisory")
	cmd.Flags().BoolVar(&how.OneAtATime, "one-at-a-time", false, "use a crew of one, which is cheaper")
	cmd.Flags().BoolVar(&how.ShareAll, "share-all", false, "let tickets change the same paths at once, for the rest of the run")
	cmd.Flags().BoolVar(&how.AutoWiden, "auto-widen", false, "let a ticket take paths that nobody holds, for the rest of the run")
	return cmd
}

// agree makes a sheet, asks for the consent that it lacks, shows it, and returns it once the user has agreed.
func (a *app) agree(ctx context.Context, how *crew.Approval, draft func() (*crew.Sheet, error)) (*crew.Sheet, error) {
	s, err := draft()
	if err != nil {
		return nil, err
	}
	if given, err := a.askConsent(ctx, s.Consent); err != nil {
		return nil, err
	} else if given {
		if s, err = draft(); err != nil {
			return nil, err
		}
	}
	if s.Err() != nil || !s.Ask && !how.ShareAll && !how.AutoWiden {
		return s, s.Err()
	}
	return s, a.askApproval(ctx, s, how)
}

// askApproval shows a sheet and asks. If the user takes up an offer, it shows the sheet as that leaves it, and asks again.
func (a *app) askApproval(ctx context.Context, s *crew.Sheet, how *crew.Approval) error {
	shown, offers := *s, s.OffersUnder(*how)
	shown.Facts, shown.Waves, shown.Warnings = s.FactsUnder(*how), s.WavesUnder(*how), s.WarningsUnder(*how)
	a.showSheet(&shown)
	plain := a.yes || !interactive() || len(s.Tickets) < 2
	offer := func(gain, key, flag string) {
		if !plain {
			flag = "answer " + key
		}
		if gain != "" {
			a.sayf("%-13s %s (%s)", "Offer", gain, flag)
		}
	}
	offer(offers.ShareAll, "s", "--share-all")
	offer(offers.AutoWiden, "w", "--auto-widen")
	if plain {
		return a.confirm(ctx, "Approve?")
	}
	answer, err := a.ask(ctx, "Approve? [y]es, [o]ne at a time (cheaper), [N]o")
	switch answer = strings.ToLower(answer); {
	case answer == "o" || answer == "one":
		how.OneAtATime = true
	case answer == "y" || answer == "yes":
	case answer == "s" && offers.ShareAll != "":
		how.ShareAll = true
		return a.askApproval(ctx, s, how)
	case answer == "w" && offers.AutoWiden != "":
		how.AutoWiden = true
		return a.askApproval(ctx, s, how)
	case err == nil:
		err = badInput("not approved; the tickets stay proposed")
	}
	return err
}

// agreeToWorkflow is agree for starting a workflow.
func (a *app) agreeToWorkflow(ctx context.Context, how *crew.Approval, builds bool) (*crew.Sheet, error) {
	return a.agree(ctx, how, func() (*crew.Sheet, error) { return a.crew.WorkflowSheet(ctx, builds) })
}

// askConsent asks about each agent, where there is someone to ask. With --yes nothing is asked, and nothing given.
func (a *app) askConsent(ctx context.Context, agents []ledger.Agent) (given bool, err error) {
	if a.yes || !interactive() {
		return false, nil
	}
	for _, agent := range agents {
		account := "another account"
		if agent.Billing != "" {
			account += fmt.Sprintf(" (%s)", agent.Billing)
		}
		yes, err := a.askYes(ctx, fmt.Sprintf("%s bills %s. May foreman use it in this repository?", agent.Name, account))
		if err == nil && yes {
			given, err = true, a.crew.Consent(ctx, agent.Name)
		}
		if err != nil {
			return false, err
		}
	}
	return given, nil
}

func (a *app) showSheet(s *crew.Sheet) {
	byID := map[string]crew.SheetTicket{}
	for _, t := range s.Tickets {
		byID[t.ID] = t
	}
	for i, wave := range s.Waves {
		a.sayf("Wave %d", i+1)
		var rows table
		for _, id := range wave {
			t := byID[id]
			if t.Revised {
				t.Title += " (revised)"
			}
			rows.add(t.ID, t.Title)
			rows.add(fmt.Sprintf("%s (%s)", tickets.JoinSeats(t.Seats, " or "), t.Why))
			rows.add(reach(t.Ticket))
		}
		rows.write(a.err, "  ")
	}
	for _, f := range s.Facts {
		for i, line := range f.Lines {
			if i > 0 {
				f.Label = ""
			}
			a.sayf("%-13s %s", f.Label, line)
		}
	}
	for _, w := range s.Warnings {
		a.sayf("%-13s %s", "Warning", w)
	}
}

// reach says what a ticket may touch, and what it waits for.
func reach(t tickets.Ticket) string {
	s := "writes " + strings.Join(t.WriteSet, ", ")
	if t.Kind == tickets.Scout {
		s = "a scout: reads only"
	}
	if len(t.After) > 0 {
		s += "; after " + strings.Join(t.After, ", ")
	}
	return s
}

// approve shows the sheet for those tickets, or all proposed ones, and approves it if the user agrees.
// It returns the ids that it approved.
func (a *app) approve(ctx context.Context, how crew.Approval, ids ...string) ([]string, error) {
	s, err := a.agree(ctx, &how, func() (*crew.Sheet, error) { return a.crew.Sheet(ctx, ids...) })
	if err != nil {
		return nil, err
	}
	ids = nil
	for _, t := range s.Tickets {
		ids = append(ids, t.ID)
	}
	return ids, a.crew.Approve(ctx, s, how)
}
