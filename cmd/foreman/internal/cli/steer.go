package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
)

func (a *app) steerCommands() []*cobra.Command {
	return []*cobra.Command{
		a.tellCommand(), a.retryCommand(), a.widenCommand(), a.acceptCommand(), a.cancelCommand(), a.pauseCommand(), a.resumeCommand(),
	}
}

// steered ends a command that made a request about one ticket, with where that ticket stands now.
func (a *app) steered(id string, err error) error {
	if err != nil {
		return err
	}
	v, err := a.crew.View()
	if err != nil {
		return err
	}
	t := v.Run.Ticket(id)
	if t == nil {
		return a.done("%s has ended.", id)
	}
	if why := v.Why(t.ID); why.Code != "" {
		return a.done("%s is %s: %s", t.ID, t.State, why.Text)
	}
	return a.done("%s is %s.", t.ID, t.State)
}

func (a *app) tellCommand() *cobra.Command {
	cmd := a.command("tell ID TEXT", "Answer a parked ticket, redirect a live worker, or ask for a fix", cobra.MinimumNArgs(2), func(ctx context.Context, args []string) error {
		return a.steered(args[0], a.crew.Tell(ctx, args[0], strings.Join(args[1:], " ")))
	})
	cmd.Long = "Give a ticket's worker a message in a new attempt, and restart its counts. A live worker is\n" +
		"stopped and its conversation resumed; an integrated ticket gets a follow-up commit, checked like\n" +
		"any other. foreman show says when the message has been delivered."
	return cmd
}

func (a *app) retryCommand() *cobra.Command {
	var how crew.Retry
	cmd := a.command("retry ID", "Try a stopped ticket again", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return a.steered(args[0], a.crew.Retry(ctx, args[0], how))
	})
	cmd.Long = "Restart a ticket's counts. One that stopped in its checks, through no fault of the worker's,\ntakes them up again without a new worker."
	cmd.Flags().BoolVar(&how.Up, "up", false, "one class up")
	cmd.Flags().BoolVar(&how.Gates, "gates", false, "call no worker, and run the gates again; a green result counts, marked flaky")
	cmd.MarkFlagsMutuallyExclusive("up", "gates")
	return cmd
}

func (a *app) widenCommand() *cobra.Command {
	cmd := a.command("widen ID PATH...", "Add paths to a ticket's write set", cobra.MinimumNArgs(2), func(ctx context.Context, args []string) error {
		_, t, err := a.ticket(args[0])
		if err != nil {
			return err
		}
		// A ticket with no files yet has no range, and then no name is known to be a file's.
		ends, _ := a.crew.Range(ctx, crew.DiffOf{ID: t.ID})
		changed, err := a.crew.Changes(ctx, ends)
		if err != nil {
			return err
		}
		paths, err := a.fromRoot(args[1:], changed...)
		if err != nil {
			return err
		}
		if err = a.crew.Widen(ctx, args[0], paths...); err == nil {
			a.sayf("The write set now covers %s.", strings.Join(paths, ", "))
		}
		return a.steered(args[0], err)
	})
	cmd.Long = "Add paths to a write set, unless another ticket holds them. Work that failed only for lack of\nthem goes on to its checks, without a new worker."
	return cmd
}

func (a *app) acceptCommand() *cobra.Command {
	return a.command("accept ID", "Waive a ticket's verdict, never its scope or gates", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return a.steered(args[0], a.crew.Accept(ctx, args[0]))
	})
}

// confirmed asks the question that the run calls for, if any, and makes a request that holds only for the view it returns.
// id is the ticket or workflow in question, or empty for the run. If nobody was asked, a change means another look, not a refusal.
func (a *app) confirmed(ctx context.Context, id string, question func(*crew.View) string, request func(*crew.Crew) error) (*crew.View, error) {
	for {
		v, err := a.view()
		if err != nil {
			return nil, err
		}
		asked := question(v)
		if asked != "" {
			if err := a.confirm(ctx, asked); err != nil {
				return nil, err
			}
		}
		err = request(a.crew.AsShown(v, id))
		if !errors.Is(err, crew.ErrChanged) || asked != "" && !a.yes {
			return v, err
		}
	}
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := a.command("cancel ID", "End a ticket or a workflow", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		id := args[0]
		question := func(v *crew.View) string {
			if t := v.Run.Ticket(id); t != nil && len(t.Commits) > 0 && v.Run.Open() {
				return id + " is on the run branch. Revert it?"
			}
			return ""
		}
		v, err := a.confirmed(ctx, id, question, func(c *crew.Crew) error { return c.Cancel(ctx, id) })
		if err != nil || question(v) == "" {
			return a.steered(id, err)
		}
		if v, err = a.crew.Follow(ctx, func(v *crew.View) bool { return !v.Active || !v.Run.Ticket(id).Reverting }); err != nil {
			return err
		}
		if err := a.steered(id, nil); err != nil || v.Run.Ticket(id).State == ledger.Cancelled {
			return err
		}
		return &exitError{code: exitStopped}
	})
	cmd.Long = "Stop a ticket and keep its snapshots. One that is integrated is reverted on the run branch,\nthrough the gates; that is refused while a ticket that comes after it is integrated."
	return cmd
}

func (a *app) closeCommand() *cobra.Command {
	cmd := a.command("close", "End the run without landing it", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		question := func(v *crew.View) string {
			cancelled := func(t *ledger.Ticket) bool { return t.State.Moving() || t.State == ledger.NeedsUser }
			if v.Run.Open() && (v.Active || v.Overview.Counts.Landable > 0 || slices.ContainsFunc(v.Run.Tickets, cancelled)) {
				return "The run has work that has not landed. Close it?"
			}
			return ""
		}
		v, err := a.confirmed(ctx, "", question, func(c *crew.Crew) error { return c.Close(ctx) })
		if err != nil {
			return err
		}
		return a.done("Run %s is closed. %s and its snapshots stay until foreman clean.", v.Run.ID, v.Run.Branch)
	})
	cmd.Long = "Stop what runs and end the run. Proposed tickets carry over to the next one; the run branch\nand every snapshot stay."
	return cmd
}

func (a *app) pauseCommand() *cobra.Command {
	return a.command("pause", "Stop the agents and save their work, counting no failure", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if err := a.crew.Pause(ctx); err != nil {
			return err
		}
		return a.done("Paused. foreman resume goes on.")
	})
}

// resume goes on with the run. The usual cure for a failed baseline is in the config, so it says if that cure is not in force.
func (a *app) resume(ctx context.Context, how crew.Resume) error {
	v, err := a.crew.View()
	if err == nil && (v.Blocker.Code == ledger.BaselineRed || v.Blocker.Code == ledger.SetupFailed) {
		if s, err := a.crew.Sheet(ctx); err == nil && s.Ask && len(s.Tickets) == 0 {
			a.sayf("The config has changed, but the run keeps the one that you approved. To use the new one, run foreman approve.")
		}
	}
	return a.crew.Resume(ctx, how)
}

func (a *app) resumeCommand() *cobra.Command {
	var how crew.Resume
	cmd := a.command("resume", "Go on after a pause, a crash or a stop", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if how.Budget.USD < 0 || how.Budget.Tokens < 0 {
			return badInput("a budget cannot be negative")
		}
		if err := a.resume(ctx, how); err != nil {
			return err
		}
		return a.done("Resumed. Watch with foreman, or wait with foreman run.")
	})
	cmd.Long = "Continue the agents' conversations, restart the tickets and workflows that an account stopped,\n" +
		"gate a failed baseline again, and revive a dead scheduler."
	cmd.Flags().BoolVar(&how.AllowRed, "allow-red", false, "go on though gates are red on the baseline; those become advisory")
	cmd.Flags().Float64Var(&how.Budget.USD, "budget-usd", 0, "set the run's budget in dollars")
	cmd.Flags().Int64Var(&how.Budget.Tokens, "budget-tokens", 0, "set the run's budget in tokens")
	cmd.Flags().BoolVar(&how.Adopt, "adopt", false, "keep a run branch that someone else moved forward, once it passes the gates")
	cmd.Flags().BoolVar(&how.Restore, "restore", false, "put back a run branch that someone else moved or deleted")
	cmd.MarkFlagsMutuallyExclusive("adopt", "restore")
	return cmd
}

func (a *app) answerCommand() *cobra.Command {
	cmd := a.command("answer [WORKFLOW] TEXT", "Answer a workflow's question, and follow it on", cobra.MinimumNArgs(1), func(ctx context.Context, args []string) error {
		v, err := a.view()
		if err != nil {
			return err
		}
		var ids []string
		for _, it := range v.Overview.Items {
			if it.Flow != nil && it.Phase == overview.Stopped {
				ids = append(ids, it.ID)
			}
		}
		// A mistyped id must not pass for an answer, or for its first word.
		kind, n, _ := strings.Cut(strings.ToLower(args[0]), "-")
		if _, err := strconv.Atoi(n); err == nil && slices.ContainsFunc(v.Run.Flows, func(f *ledger.Flow) bool { return f.Kind == kind }) {
			ids, args = []string{kind + "-" + n}, args[1:]
		} else if len(args) > 1 && v.Run.Ticket(args[0]) != nil {
			return badInput("%s is a ticket; answer it with foreman tell, or if it opens your answer, put that in quotes", args[0])
		}
		if len(ids) != 1 {
			return badInput("%d workflows wait for an answer; see foreman status. To answer a ticket use foreman tell, and to change a plan, foreman plan --revise", len(ids))
		}
		if err := a.crew.Answer(ctx, ids[0], "", strings.Join(args, " ")); err != nil {
			return err
		}
		_, err = a.followProposals(ctx, ids[0], false)
		return err
	})
	cmd.Long = "Answer with a choice's number or text or, where the question allows, in your own words."
	return cmd
}
